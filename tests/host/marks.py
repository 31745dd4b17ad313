# SPDX-License-Identifier: GPL-2.0-only
"""ktraceprof's pmu_trace, by page faults, which any machine counts exactly."""

import collections
import os
import re
import signal
import subprocess
import time

from commands import BIN, TOP, Skip, refused, run
from profiles import build, rows
from stacks import PLAIN, measure, states, workload

INCLUDE = f"-I{TOP}/include"
SOURCE = TOP / "tests/workloads/kt_marks.c"


def record(*words, **options):
    return measure("pmu_trace", "-m", "page-faults,task-clock", *words, **options)


def samples():
    threads = collections.defaultdict(list)
    for row in rows():
        if row["Section"] == "Sample":
            threads[row["Thread"]].append(row)
    return list(threads.values())


def test_marks_count_in_threads_and_children():
    for compiler in (["gcc", "-O2", "-flto"], ["gcc", "-O0", "-static"], ["g++", "-xc++", "-O2"],
                     ["gcc", "-O2", "-no-pie", "-Wl,--gc-sections", "-std=c99", "-D_GNU_SOURCE"]):
        subprocess.run([*compiler, "-Wall", "-Wextra", "-Werror", INCLUDE, "-o", "marks", SOURCE],
                       check=True, capture_output=True)
        subprocess.run(["./marks", "faults"], check=True)
        text = record("-s", "", "env", "-i", "./marks", "faults")
        assert len(samples()) == 3
        for thread in samples():
            assert [(row["Origin"], row["page-faults"]) for row in thread[1:]] == [
                ("TRG(0xa)", 10), ("TRG(0x14)", 20), ("TRG(0x1e)", 30)], thread
            assert all(row["Function"].startswith("marks::faults") for row in thread)
        assert re.search(r"^PMU Trace Buffer 3, Kernel Thread Id \d+, Samples 1 - 4 "
                         r"\[PF: page-faults, TC: task-clock\]$", text, re.M), text
        assert re.search(r"^ +3 +median +20 +\d+ TRG\(0xa\) -> TRG\(0x14\)$", text, re.M)


def test_an_idle_mark_takes_two_instructions():
    workload("marks", INCLUDE)
    measure("itrace", "--function", "exact", "./marks", "exact")
    assert [row["BASE"] for row in rows()[1:]] == [50 * (3 * 2 + 2001 + 1)]


def test_marks_in_a_library():
    workload("marks", INCLUDE)
    subprocess.run(["gcc", INCLUDE, "-shared", "-fPIC", "-xc", "-", "-o", "lib.so"], check=True,
                   input=b"#include <ktracer/pmu.h>\nvoid mark() { KTRACE_PMU_TAKE_SAMPLE(4); }")
    record("-s", ",,NO_EVENT", "./marks", "load", "./lib.so")
    assert [(row["Origin"], row["Function"]) for row in rows()] == [("TRG(0x4)", "lib.so::mark")]
    assert "lib.so were off" in record("env", "-i", "./marks", "load", "./lib.so")


def test_regions_bound_the_samples():
    workload("marks", INCLUDE)
    assert "Samples 1 - 2 " in record("-s", "", "./marks", "regions")
    assert [(row["Origin"], row["page-faults"]) for row in samples()[0]] == [
        ("ENABLE", 0), ("DISABLE", 7)]
    measure("itrace", "--marks", "./marks", "regions")
    counts = {row["NAME"]: row for row in rows()}
    assert counts["marks::touch"]["CALLS"] == 1 and 2001 < counts["marks::regions"]["BASE"] < 2020
    assert not counts["marks::main"]["BASE"] and "marks::ktrace_pmu_read" not in counts


def test_periodic_samples_mix_in_order():
    workload("marks", INCLUDE)
    record("-s", "2000000,10%,task-clock", "./marks", "busy")
    thread = samples()[0]
    origins = [row["Origin"] for row in thread]
    between = thread[origins.index("TRG(0x1)") + 1:origins.index("TRG(0x2)") + 1]
    assert len(between) > 20 and {row["Origin"] for row in between[:-1]} == {"PERIOD"}
    assert sum(row["task-clock"] for row in between) == rows()[-1]["task-clock"]
    assert sum(row["Function"] == "marks::busy" for row in between) > len(between) / 2


def test_marks_pass_any_seccomp_filter():
    workload("marks", INCLUDE)
    record("-s", "", "./marks", "sandboxed")
    assert [row["Origin"] for row in samples()[0]] == ["ENABLE", "TRG(0x1)", "DISABLE"]
    subprocess.run(["strip", "marks"], check=True)
    measure("itrace", "--marks", "./marks", "sandboxed")
    assert 2001 < rows()[0]["CUM"] < 2100


def test_periods_that_end_in_the_kernel():
    if os.geteuid():
        raise Skip("only root can try both kinds of user")
    command = "-s", "5000000,0,task-clock", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", \
        "count=10000", "status=none"
    record(*command)
    periods = samples()[0]
    assert len(periods) >= 0.8 * sum(row["task-clock"] for row in periods) / 5e6 > 5
    assert sum(row["Function"] == "libc.so.6::read" for row in periods) > len(periods) / 2

    if int(open("/proc/sys/kernel/perf_event_paranoid").read()) != 2:
        return
    text = subprocess.check_output(["setpriv", "--bounding-set=-all", "--inh-caps=-all", PLAIN,
                                    "pmu_trace", "-o", "-", *command], text=True)
    assert int(re.search(r"^Samples lost: (\d+)", text, re.M)[1]) > 5, text
    assert "can sample those that end in the kernel" in text


def test_time_on_another_kind_of_core_is_reported():
    if len(os.sched_getaffinity(0) & {0, 1}) < 2:
        raise Skip("this takes CPUs 0 and 1")
    workload("marks", INCLUDE)
    build("hybrid.so", "-shared", "-fPIC", source="hybrid.c")
    text = subprocess.check_output(
        ["taskset", "1", "env", "LD_PRELOAD=./hybrid.so", PLAIN, "pmu_trace", "-o", "-", "-s", "",
         "-m", "cycles", "./marks", "wander"], text=True)
    assert [(row["Origin"], row["cycles"] is None) for row in samples()[0]] == [
        ("TRG(0x1)", False), ("UNCOUNTED", True), ("TRG(0x3)", True), ("TRG(0x4)", False)], text
    assert "Threads ran on another kind of core 1 time" in text


def test_ignored_signals_end_no_wait():
    workload("sleeper")
    for verb in "pmu_trace", "itrace":
        waits = re.findall(r"^\w+ (\d+)$", measure(verb, "-o", "report", "./sleeper"), re.M)
        assert len(waits) == 6
        assert measure(verb, "-o", "report", "./sleeper", "threads") == "0 waits failed\n"
        with subprocess.Popen(["./sleeper", "forever"], stdin=subprocess.PIPE) as program:
            while states(program.pid) != ["S"]:
                time.sleep(0.01)
            measure(verb, "-e", "0.1", "-p", str(program.pid))
        assert program.returncode == 0


def test_lost_marks_are_counted():
    workload("marks", INCLUDE)
    with subprocess.Popen([BIN / "ktraceprof", "pmu_trace", "-s", "", "-m", "task-clock",
                           "-o", "out", "./marks", "flood", "200000"]) as profiler:
        children = f"/proc/{profiler.pid}/task/{profiler.pid}/children"
        child = ""
        while not child or not re.search("(?s)/marks\n.*libc", open(f"/proc/{child}/maps").read()):
            child = open(children).read().strip()
        profiler.send_signal(signal.SIGSTOP)
        while ") t " not in open(f"/proc/{child}/stat").read():
            time.sleep(0.1)
        profiler.send_signal(signal.SIGCONT)
    text = open("out").read()
    kept, lost = map(int, re.search(r"^Samples: (\d+)\nSamples lost: (\d+)", text, re.M).groups())
    assert lost and 200000 <= kept + lost < 200100 and f"LOST({lost})" in text, text[:900]


def switch_of(pid):
    symbols = subprocess.check_output(["nm", "marks"], text=True)
    base = int(open(f"/proc/{pid}/maps").read().split("-")[0], 16)
    with open(f"/proc/{pid}/mem", "rb") as memory:
        memory.seek(base + int(re.search(r"(\w+) . ktrace_pmu_watched", symbols)[1], 16))
        return memory.read(8)


def test_marks_of_a_running_program():
    workload("marks", INCLUDE)
    with subprocess.Popen(["./marks", "forever"]) as program:
        try:
            record("-s", "", "-e", "0.3", "-p", str(program.pid))
            assert len(samples()[0]) > 5 and program.poll() is None
            assert switch_of(program.pid) == bytes(8)
        finally:
            program.kill()


def test_pmu_trace_says_what_it_cannot():
    text = measure("pmu_trace", "true")
    assert "No mark was passed" in text
    assert ("no PMU" in text) == bool(run("ktraceprof", "pmu_trace", "-m", "instructions,cycles",
                                          "true", status=None).returncode)
    refused("page-faults, context-switches", "ktraceprof", "pmu_trace", "-m", "faults", "true")
    refused("twice", "ktraceprof", "pmu_trace", "-m", "task-clock,task-clock", "true")
    refused("RATE,VARIATION", "ktraceprof", "pmu_trace", "-s", "1ms", "true")
    refused("no stacks", "ktraceprof", "report", "--format", "folded")
    refused("-a belongs to", "ktraceprof", "pmu_trace", "-a")
