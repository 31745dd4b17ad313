# SPDX-License-Identifier: GPL-2.0-only
"""ktraceprof's itrace, on programs that run here."""

import collections
import os
import re
import signal
import subprocess
import time

from commands import BIN, TOP, refused
from profiles import build, report, rows
from stacks import PLAIN, folded, measure, workload
from terminal import Terminal


def record(*words, **options):
    return measure("itrace", "--no-kernel", *words, **options)


def trace(*ways, options=()):
    """The program must give the result that it gives alone."""
    alone = subprocess.check_output(["./branches", *ways], text=True)
    assert record("-o", "/dev/null", *options, "./branches", *ways) == alone


def totals():
    calls, instructions = collections.Counter(), collections.Counter()
    for row in rows():
        calls[row["NAME"]] += row["CALLS"] or 0
        instructions[row["NAME"]] += row["BASE"]
    return calls, instructions


def paths(module="branches"):
    """Of the program's own functions, from main() on."""
    return {" ".join(re.findall(f"{module}::([\\w.]+)", path.split("::main")[-1]))
            for path in folded()}


def callgrind(*command):
    subprocess.run(["valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=counts",
                    "--compress-strings=no", "--compress-pos=no", "--separate-recs=1", *command],
                   check=True, stdout=subprocess.DEVNULL)
    calls, instructions = collections.Counter(), collections.Counter()
    lines = iter(open("counts"))
    for line in lines:
        if line.startswith("fn="):
            function = line[3:-1]
        elif line.startswith("cfn="):
            callee = line[4:-1]
        elif line.startswith("calls="):
            calls[callee] += int(line[6:].split()[0])
            next(lines)
        elif line[0].isdigit():
            instructions[function] += int(line.split()[1])
    return calls, instructions


def test_itrace_counts_as_callgrind_does():
    """Without stubs: callgrind leaves their instructions out."""
    for options in ["-O2"], ["-O0"]:
        workload("branches", "-fno-plt", *options)
        trace("plain", "leap", "20")
        calls, instructions = totals()
        their_calls, their_instructions = callgrind("./branches", "plain", "leap", "20")
        for name in "fib", "even", "odd", "compare", "plain", "after", "sink", "leap", "main":
            assert (calls["branches::" + name], instructions["branches::" + name]) == (
                their_calls[name], their_instructions[name]), name


def test_itrace_counts_as_a_stepper_does():
    workload("branches", "-static")
    subprocess.run(["gcc", "-O2", "-D_GNU_SOURCE", "-o", "stepper",
                    TOP / "scripts/bench/stepper.c"], check=True)
    steps = subprocess.run(["setarch", "-R", "./stepper", "./branches", "plain", "leap"],
                           check=True, capture_output=True).stderr.split()[0]
    subprocess.run(["setarch", "-R", BIN / "ktraceprof", "itrace", "./branches", "plain", "leap"],
                   check=True, capture_output=True)
    assert sum(totals()[1].values()) == int(steps)


def test_itrace_follows_every_way():
    for options in ["-Wl,-z,lazy"], ["-static"], ["-no-pie", "-fcf-protection", "-Wl,-z,now"]:
        workload("branches", *options)
        trace("plain", "exec", "leap", "signals", "threads", "children", "rewrite")
        found, calls = paths(), totals()[0]
        if "-static" not in options:
            assert {"plain even odd", "plain compare", "leap sink sink sink sink", "leap after",
                    "signals handler", "signals after", "add", "children"} <= found, found
            assert re.search(r"::plain;libc.so.6::qsort;", "\n".join(folded()))
        assert not [path for path in found if re.search("(sink|handler).* after|odd even", path)]
        for name, count in dict(main=2, even=501, handler=3, add=3, after=2).items():
            assert calls["branches::" + name] == count, name
        assert not [name for name in calls if ".plt" in name]


def test_itrace_starts_from_the_real_stack():
    subprocess.run(["gcc", "-xc", "-", "-o", "late"], check=True, input=b"""
        #include <unistd.h>
        void work(void) {}
        void loop(void) { write(1, "", 1); for (;;) { usleep(20000); work(); } }
        int main(void) { loop(); }""")
    with subprocess.Popen(["./late"], stdout=subprocess.PIPE) as program:
        program.stdout.read(1)
        try:
            record("-e", "0.3", "-p", str(program.pid))
        finally:
            program.kill()
    assert all(re.search(";late::_start;.*;late::main;late::loop", path) for path in folded())
    assert paths("late") == {"loop", "loop work"} and totals()[0]["late::loop"] == 0


def test_itrace_follows_coroutines():
    workload("branches")
    trace("coroutines")
    assert {path for path in paths() if "resumed" in path} == {
        "ping yield_turn resumed", "pong yield_turn resumed"}, paths()
    assert [totals()[0]["branches::" + name] for name in ("ping", "pong", "resumed")] == [1, 1, 10]


def test_itrace_watches_a_switch_that_once_stayed_on_its_stack():
    build("frames", source="frames.c")
    record("./frames", "yield")
    assert {path for path in paths("frames") if path.endswith("nothing")} == {
        "coroutine nothing", "yield earlier pushes nothing"}, paths("frames")


def test_itrace_follows_goroutines():
    subprocess.run(["go", "build", TOP / "tests/programs/grow.go"], check=True,
                   env={**os.environ, "GOCACHE": os.path.abspath("cache")})
    record("./grow")
    own = {" ".join(re.findall(r"::main\.(\w+)(?=;|$)", path)) for path in folded()}
    assert {path for path in own if "after" in path} == {"main after", "worker after"}
    assert max(path.count("grow") for path in own) == 301
    assert all(path.startswith("main grow") for path in own if "grow" in path)
    assert (totals()[0]["grow::main.grow"], totals()[0]["grow::main.after"]) == (301, 4)


def test_itrace_shows_progress():
    workload("branches")
    with Terminal(PLAIN, "itrace", "--no-kernel", "-o", "report", "./branches", "linger") as shown:
        shown.wait(r"[1-9]\d+ instructions traced in \d+ s")
        shown.keys("C-d")
        shown.wait("status 0")


def test_itrace_follows_exceptions():
    subprocess.run(["g++", "-O1", "-fno-reorder-blocks-and-partition", "-o", "throw",
                    TOP / "tests/programs/throw.cc"], check=True)
    record("./throw")
    assert {path for path in paths("throw") if re.search("after|tidy|thrower", path)} == {
        "after", "outer middle tidy", "outer middle thrower"}, paths("throw")
    assert totals()[0]["throw::after()"] == 3
    for name in "middle", "throw::middle", "middle()", "_ZL6middlev":
        record("--function", name, "./throw")
        assert [(row["NAME"], row["CALLS"]) for row in rows() if row["LV"] == 1] == [
            ("throw::middle()", 3)], name


def test_signals_change_no_count():
    workload("branches")
    trace("plain", options=["--function", "plain"])
    once = totals()[1]
    trace("storm", options=["--function", "plain"])
    calls, instructions = totals()
    assert calls["branches::handler"] > 5
    for name in "fib", "even", "odd", "compare":
        assert instructions["branches::" + name] == 500 * once["branches::" + name], name
    assert [row["NAME"] for row in rows() if row["LV"] == 1] == ["branches::plain"]


def test_arcs_in_every_form():
    workload("branches")
    trace("5", options=["--function", "fib"])
    total = sum(totals()[1].values())
    arcs = rows("-arc")
    kinds = collections.Counter(row["Type"] for row in arcs)
    assert (kinds["CALL"], kinds["RETURN"]) == (14, 15) and kinds["JUMP"]
    assert all(re.fullmatch(r"kt_branches.c:\d+", row["Line"]) for row in arcs)
    assert [(row["Symbol:Module"], row["Instr"]) for row in rows("-arc", "-c")] == [
        ("fib:branches", total)]
    listing = dict(re.findall(r"^ +(\w+):\t((?:\w\w )+)", subprocess.check_output(
        ["objdump", "--disassemble=fib", "--insn-width=15", "branches"], text=True), re.M))
    steps = rows("-arc", "-ssx")
    assert len(steps) == total == sum(row["Instr"] for row in arcs)
    for row in steps:
        at = int(next(iter(listing)), 16) + int(row["Offset"], 16)
        assert listing[f"{at:x}"].replace(" ", "") == row["Bytes"]
        assert (row["Type"] == "CALL") == row["Code"].startswith("call")
    assert "Bytes" not in report("-arc", "-ss")
    assert "the first 10 of" in record("--max-arcs", "10", "-arc", "./branches", "5")
    assert "No function nosuch" in record("--function", "nosuch", "./branches")
    refused("forms of itrace's -arc", "ktraceprof", "report", "-ss")


def test_itrace_does_no_harm_to_odd_programs():
    build("hazards", source="hazards.c")
    for mode, note in dict(ignore="ignores SIGTRAP", hold="holds a SIGTRAP", rseq="restartable",
                           seccomp="", patch="").items():
        text = record("./hazards", mode)
        assert note in text and ("let go" in text) == bool(note), text[:900]
    assert "only picks a variant" in record("--function", "strcmp", "./hazards", "patch")


def test_killing_itrace_leaves_the_program_whole():
    workload("branches")
    with subprocess.Popen(["./branches", "linger", "plain"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as program:
        def status():
            return "".join(open(f"/proc/{program.pid}/task/{tid}/status").read()
                           for tid in os.listdir(f"/proc/{program.pid}/task"))

        def wait_until(traced):
            while bool(re.search(r"TracerPid:\t[1-9]", status())) != traced:
                time.sleep(0.002)

        record("-e", "0.2", "-p", str(program.pid))
        assert totals()[0]["branches::fib"] > 100
        for moment in range(10):
            with subprocess.Popen([BIN / "ktraceprof", "itrace", "-p", str(program.pid)],
                                  stderr=subprocess.DEVNULL, start_new_session=True) as profiler:
                wait_until(True)
                time.sleep(moment * 0.01)
                os.killpg(profiler.pid, signal.SIGKILL)
            wait_until(False)
        assert " rwxp " not in open(f"/proc/{program.pid}/maps").read()
        assert program.communicate()[0] == subprocess.check_output(["./branches", "plain"])
