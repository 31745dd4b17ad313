# SPDX-License-Identifier: GPL-2.0-only
"""ktraceprof's cstack, on programs that run here."""

import collections
import contextlib
import os
import re
import shutil
import subprocess
import time

from commands import CAPTURES, TOP, Skip, can_attach_to_sibling, need_perf, refused, run
from profiles import build, report, rows

PLAIN = TOP / "build/bin/ktraceprof"


def workload(name, *options):
    build(name, "-O2", *options, source=f"../workloads/kt_{name}.c")


def measure(verb, *words, program="ktraceprof", **options):
    """The program's output, and the report unless the words send that elsewhere."""
    need_perf()
    if "-p" in words and not can_attach_to_sibling():
        raise Skip("this machine does not allow attaching to another process")
    return run(program, verb, "-o", "-", *words, **options).stdout.decode()


def record(*words, **options):
    return measure("cstack", *words, **options)


def states(pid):
    return [open(f"/proc/{pid}/task/{tid}/stat").read().rsplit(") ")[-1][0]
            for tid in os.listdir(f"/proc/{pid}/task")]


@contextlib.contextmanager
def settled(*command, busy=0):
    """The program, once all but its busy threads sleep."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        program.facts = b"".join(iter(program.stdout.readline, b"ready\n")).decode().split()
        for _ in range(100):
            time.sleep(0.1)
            if states(program.pid).count("R") <= busy:
                break
        yield program


def folded(*words):
    lines = [line.rsplit(" ", 1) for line in report("--format=folded", *words).splitlines()]
    paths = collections.Counter()
    # A path can occur twice, as when a JIT compiler has compiled a function again.
    for path, count in lines:
        paths[path] += int(count)
    return dict(paths)


def stacks(*words):
    """After a run with -e 0: each thread's first row, with the names of all its frames."""
    threads = {}
    for row in rows(*words):
        if row["Section"] == "Stack":
            threads.setdefault(row["Thread"], dict(row, frames=[]))["frames"].append(row["Name"])
    return list(threads.values())


def test_cstack_shares_are_true():
    workload("shop")
    text = record("-s", "2ms", "--", "./shop", "5000", program=PLAIN)
    truth = {name: int(time) for name, time in re.findall(r"^(\w+) (\d+)$", text, re.M)}
    paths = folded()

    def share(pattern):
        return sum(n for path, n in paths.items() if re.search(pattern, path)) / sum(paths.values())

    for name, pattern in dict(work="", nap="", refill="", count_cash="", main=".*futex@",
                              take=".*mutex@queue_mu", pay=r".*mutex@till\+0x40",
                              enter=".*spinlock@door").items():
        wanted = truth[name] / sum(truth.values())
        assert abs(share(f"shop::{name}\\b{pattern}") - wanted) < 0.03, (name, wanted, paths)
    assert share(r"^(shop::_start|libc.so.6::\S*(clone|unnamed)\S*);") > 0.99, paths

    table = rows()
    for mutex, holder, thread, waiter in (("queue_mu", "refill", "filler", "take"),
                                          ("till+0x40", "count_cash", "cashier", "pay")):
        parties = [row for row in table if row["Primitive"] == "mutex@" + mutex and row["Role"]]
        for role, function in ("holder", holder), ("waiter", waiter):
            first = next(row for row in parties if row["Role"] == role)
            assert ("Path", first["Path"], f"shop::{function}") in [
                (row["Section"], row["Path"], row["Name"]) for row in table]
        assert parties[0]["Holder"].endswith("@" + thread)


def test_cstack_does_not_take_naps_for_work():
    build("naps", source="naps.c")
    for work in "0", "300":
        text = record("-s", "2ms", "--", "./naps", work, program=PLAIN)
        awake = float(re.search(r"^awake (\S+)$", text, re.M)[1])
        if not awake:
            raise Skip("this kernel keeps no scheduler statistics")
        total, running = map(int, re.search(r"(\d+) of 1 thread: (\d+) running", text).groups())
        deviation = (awake * total) ** 0.5
        assert -5 * deviation < running - awake * total < 4 * deviation + 10, (awake, text)


def test_cstack_knows_every_primitive():
    for options in ["-pie"], ["-static"]:
        workload("waits", *options)
        with settled("./waits", "all", busy=1) as program:
            record("-e", "0", "-p", str(program.pid), program=PLAIN)
        heap, semaphores, queue, pipe, socket, poller = program.facts
        found = collections.defaultdict(set)
        for row in stacks():
            found[row["Thread"].split("@")[1]].add(
                (row["Primitive"], (row["Holder"] or "@").split("@")[1]))
            assert bool(row["Spinning"]) == ("on_spinlock" in row["Thread"])
        assert found["on_mutex"] == {("mutex@" + name, "keeper")
                                     for name in ("plain", "shelf+0x28", heap, "inherited")}, found
        assert {name.split("@")[0] for name, _ in found["on_file"]} == {"regular_fd", "char_dev_fd"}
        assert re.fullmatch(r"kernel@\w+", found["on_kernel"].pop()[0])
        for thread, wanted in dict(
                cond="cond-var@bell", reading="rwlock@book keeper", writing="rwlock@book keeper",
                spinlock="spinlock@door", sem="sem@tickets", futex="futex@word",
                sem_id="sem_id@" + semaphores, msgq_id="msgq_id@" + queue, pipe="pipe_fd@" + pipe,
                socket="sock_fd@" + socket, poll="multi_file_desc@polled",
                epoll="multi_file_desc@" + poller, **{"return": "mutex@again main"}).items():
            assert found["on_" + thread] == {tuple((wanted + " ").split(" ")[:2])}, (thread, found)
        assert found["on_nothing"] == {(None, "")}


def test_cstack_cannot_tell_the_holders_of_another_libc():
    subprocess.run(["musl-gcc", "-D_GNU_SOURCE", "-O2", "-static", "-o", "shop",
                    TOP / "tests/workloads/kt_shop.c"], check=True)
    text = record("./shop", "600")
    assert "cannot tell who holds" in text and "mutex@queue_mu" in text, text
    assert not [row for row in rows() if row["Role"] == "holder"]


def test_cstack_finds_a_deadlock():
    workload("waits")
    for prefix in [], ["unshare", "--pid", "--fork"]:
        if subprocess.run([*prefix, "true"], capture_output=True).returncode:
            raise Skip("this machine allows no PID namespace")
        with settled(*prefix, "./waits", "ring") as program:
            for duration in "0", "0.2":
                text = record("-e", duration, "-p", str(program.pid))
                ring = re.findall(r"holds mutex@(\S+), and waits for mutex@(\S+)", text)
                assert len(ring) == 3 and {held for held, _ in ring} == {
                    "forks", "forks+0x28", "forks+0x50"}, text
                assert all(ring[i - 1][1] == ring[i][0] for i in range(3))


def test_cstack_agrees_with_eu_stack():
    for options in ["-fomit-frame-pointer"], ["-O0"], ["-static", "-fno-omit-frame-pointer"]:
        workload("waits", *options)
        with settled("./waits", "shapes", busy=3) as program:
            record("-e", "0", "-p", str(program.pid))
            theirs = subprocess.check_output(["eu-stack", "-n0", "-p", str(program.pid)], text=True)
            ours = stacks("--no-inline")
            record("-e", "0", "--frame-depth", "32", "-p", str(program.pid))
        assert len(ours) == 7 and sum(row["Running"] for row in ours) == 3
        for row in ours:
            wanted = re.findall(r"^#\d+ +0x\w+ ?(.*)", re.search(
                f"^TID {row['Thread'].split('@')[0]}:\n((#.*\n)*)", theirs, re.M)[1], re.M)
            if row["Blocked"] and "with_alloca" in wanted:
                row["frames"] = [name for name in row["frames"] if "*unknown*" not in name]
            if row["Running"] and "descend" in wanted:
                row["frames"].remove("[none]::*read-later*")
            assert len(wanted) == len(row["frames"]), (wanted, row["frames"])
            for name, frame in zip(wanted, row["frames"]):
                assert not re.match("with_|rest|stretch|descend|handler|main", name) or \
                    frame == "waits::" + name, (wanted, row["frames"])
        assert [row["frames"][-1] for row in stacks("--no-inline")
                if len(row["frames"]) in (33, 34)].count("[none]::*deeper*") == 2


def test_cstack_finds_the_inlined_frames_of_eu_stack():
    workload("waits")
    with settled("./waits", "primitives") as program:
        record("-e", "0", "-p", str(program.pid))
        theirs = subprocess.check_output(["eu-stack", "-in0", "-p", str(program.pid)], text=True)
    ours = [row for row in stacks() if row["Blocked"]]
    for row in ours:
        wanted = re.search(f"^TID {row['Thread'].split('@')[0]}:\n((#.*\n)*)", theirs, re.M)[1]
        assert wanted.count("\n") == len(row["frames"]), (wanted, row["frames"])
    assert any(name.endswith(" [inlined]") for row in ours for name in row["frames"])


def share(within, wanted):
    """Of the samples whose path matches the first pattern, those that match the second too."""
    paths = {path: count for path, count in folded().items() if re.search(within, path)}
    assert sum(paths.values()) >= 5, folded()
    return sum(n for path, n in paths.items() if re.search(wanted, path)) / sum(paths.values())


def test_cstack_reaches_main_from_deep_stacks():
    build("frames", source="frames.c")
    text = record("./frames", "deep", "500")
    assert share("::inner", "::main(;frames::descend){501};frames::inner") == 1
    assert re.search(r"^Stacks: [\d.]+% whole, 0.00% cut, 0.00% broken$", text, re.M), text[:900]
    text = record("--frame-depth", "32", "./frames", "deep", "40")
    cut = float(re.search(r"^Stacks: .* ([\d.]+)% cut", text, re.M)[1])
    assert abs(cut - 100 * share("", "deeper")) < 0.01, (cut, folded())
    assert share("::inner", "deeper") == 1, folded()
    assert "were cut at 32 frames, and end in *deeper*; raise --frame-depth" in text


def test_cstack_follows_frame_pointers():
    for options in ["-O0"], ["-O2"], ["-O2", "-mno-omit-leaf-frame-pointer"]:
        build("frames", "-g0", "-fno-omit-frame-pointer", "-fno-asynchronous-unwind-tables",
              *options, source="frames.c")
        record("-s", "1ms", "./frames", "chain")
        assert share("::spin", r"^frames::_start;.*::main;frames::outer;frames::padded;"
                               r"frames::inner;frames::spin$") == 1, folded()


def test_cstack_passes_trampolines_and_names_signal_frames():
    build("frames", source="frames.c")
    record("./frames", "trampoline")
    for leaf in "::spin", "nanosleep":
        assert share(leaf, r"::main(;frames::evaluate;\[anon\]::[^;]*){2};frames::evaluate;") == 1
    record("./frames", "signal")
    assert share("::spin", "::main;libc.so.6::raise;.*::__restore_rt;frames::handler;") == 1


def test_cstack_neither_drops_nor_invents_callers_of_assembly():
    build("frames", "-fno-omit-frame-pointer", source="frames.c")
    record("-s", "2ms", "./frames", "assembly")
    paths = {re.sub(r"[^;]*::", "", path.split("::main;")[-1]) for path in folded()
             if path.endswith("::spin")}
    assert paths == {"assembly;pushes;inner;spin", "assembly;by_pointer;pushes;inner;spin",
                     "assembly;*unknown*;aligns;inner;spin"}, paths


def test_cstack_stops_a_threads_clock_after_one_sample():
    build("frames", source="frames.c")
    build("clocks.so", "-shared", "-fPIC", source="clocks.c")
    text = record("-s", "30ms", "./frames", "chain", program=PLAIN,
                  env={"LD_PRELOAD": os.path.abspath("clocks.so")})
    ran_ns = sorted(map(int, re.findall(r"^clock ran for (\d+)$", text, re.M)))
    assert len(ran_ns) > 3 and ran_ns[len(ran_ns) // 2] < 5e6, ran_ns


def test_cstack_sleeps_after_a_thread_has_exited():
    """The clock event of a thread that has exited stays readable until it is closed."""
    build("frames", source="frames.c")
    build("clocks.so", "-shared", "-fPIC", source="clocks.c")
    text = record("-s", "100ms", "sh", "-c", "for i in 1 2 3; do ./frames chain; done; sleep 0.2",
                  program=PLAIN, env={"LD_PRELOAD": os.path.abspath("clocks.so")})
    samples = int(re.search(r"^Samples: (\d+)", text, re.M)[1])
    assert 0 < int(re.search(r"^polled (\d+) times$", text, re.M)[1]) < 100 * samples, text[:900]


def test_cstack_reaches_the_start_of_node():
    record("-s", "2ms", "node", "-e", "for (let i = 0; i < 100; i++)"
           "Array.from({ length: 2e4 }, Math.random).sort((x, y) => x - y)")
    # Debian's node has no names for its built-in functions.
    assert share(r"Builtins_Array(TimSort|From)|\[anon]::", "node::Start") > 0.97


def test_cstack_tells_how_to_fix_javas_stacks():
    subprocess.run(["javac", "-d", ".", TOP / "tests/programs/Busy.java"], check=True)
    # The code of Java's first compiler leaves the frame pointer of an outer frame in place.
    for words in ["cstack", "java"], ["tprof", "-g", "java", "-XX:TieredStopAtLevel=1"]:
        assert "start Java with -XX:+PreserveFramePointer" in measure(*words, "Busy"), folded()
        assert share(r"\[anon\]::[^;]*$", r"^\[none]::\*broken\*;[^;]*$") == 1, folded()
    record("java", "-XX:+PreserveFramePointer", "Busy")
    assert share(r"\[anon\]::[^;]*$", r"::JavaMain;.*(;\[anon\]::[^;]*){8}$") > 0.6, folded()
    assert share(r"\[anon\]::[^;]*$", "::JavaMain;") > 0.9, folded()


def test_32_bit_stacks_end_with_the_reason():
    build("narrow", "-m32", "-static", "-nostdlib", source="narrow.c")
    try:
        subprocess.run("./narrow", check=True)
    except OSError:
        raise Skip("this kernel runs no 32-bit programs")
    for words in ["cstack"], ["tprof", "-g"]:
        text = measure(*words, "./narrow")
        assert "most of them in narrow; only 64-bit code can be unwound" in text, text
        assert share("narrow::spin", r"\*broken\*;narrow::spin(;|$)") == 1, folded()


def test_cstack_names_each_program():
    build("frames", source="frames.c")
    shutil.copy("frames", "twin")
    text = record("--thread", "all", "sh", "-c", "./frames chain; ./twin chain; :")
    assert set(re.findall(r"^Hot Call Paths \(Thread \d+@main of (\w+)", text, re.M)) >= {
        "sh", "frames", "twin"}, text
    assert {row["Program"] for row in rows("--thread", "all")} >= {"sh", "frames", "twin"}
    assert share("twin::spin", r"^\[program\]::twin;twin::_start;") == 1


def test_options_match_any_alias():
    record("sh", "-c", "sleep 0.3; :")
    # The shell waits while its child sleeps. On a busy machine, it may take as long to start.
    asleep = {call: sum(n for path, n in folded().items() if f"libc.so.6::{call}" in path)
              for call in ("wait4", "clock_nanosleep")}
    assert asleep["wait4"] > asleep["clock_nanosleep"] / 2 > 2, folded()
    build("frames", source="frames.c")
    record("./frames", "chain")
    run("ktraceprof", "genmsi")
    for words in [], ["-lmrg", "ktrace.msi"]:
        assert any(path.endswith("frames::spin") for path in folded(*words))
        assert not any("::spin" in path for path in folded("--skip-functions", "__twirl", *words))


def test_cstack_changes_nothing():
    workload("calm")
    text = record("-s", "500us", "./calm", "1000")
    assert text.startswith("calm\n") and int(re.search(r"of (\d+) threads", text)[1]) > 10
    with subprocess.Popen(["./calm", "2000"], stdout=subprocess.PIPE) as program:
        for moment in range(12):
            with subprocess.Popen([PLAIN, "cstack", "-s", "1ms", "-p", str(program.pid)],
                                  stdout=subprocess.DEVNULL) as profiler:
                time.sleep(moment * 0.02)
                profiler.kill()
        assert program.stdout.read() == b"calm\n"
    with subprocess.Popen([PLAIN, "cstack", "sh", "-c", "echo go; exec ./calm 500"],
                          stdout=subprocess.PIPE) as profiler:
        assert profiler.stdout.readline() == b"go\n"
        profiler.kill()
        assert profiler.stdout.read() == b"calm\n"


def test_cstack_of_a_crowd_stays_unbiased():
    workload("waits")
    with settled("./waits", "crowd", "1000") as program:
        text = record("-s", "100us", "-e", "1", "-p", str(program.pid))
    taken, due = map(int, re.search(r"(\d+) of (\d+) rounds", text).groups())
    assert f"fell short by {100 - 100 * taken / due:.0f}%" in text and "of 1001 threads" in text
    paths = folded()
    assert abs(sum(n for path, n in paths.items() if "::few" in path) / sum(paths.values()) -
               0.25) < 0.005
    assert os.path.getsize("ktrace.ktr") < 100000


def test_cstack_report_options():
    shutil.copy(CAPTURES / "profiles/x86-64-cstack-v1.ktr", "ktrace.ktr")
    gathered = "-lmrg", CAPTURES / "profiles/x86-64-cstack-v1.msi"

    def section(name, *words):
        return [row for row in rows(*gathered, *words)
                if row["Section"] == name and not row["Depth"] and not row["Role"]]

    text = report(*gathered)
    assert re.findall(r"^(\w[\w ]+) \(All Threads\)$", text, re.M) == [
        "Function Summary", "Blocking Primitives Summary", "Blocking Primitives Details",
        "Hot Call Paths", "Call Graph", "Function Indexes"]
    total = int(re.search(r"^Samples: (\d+)", text, re.M)[1])
    whole = "--summary-cutoff", "0", "--callpath-cutoff", "0"
    assert total == sum(folded(*gathered).values())
    assert total == sum(folded(*gathered, "--thread=all").values())
    for name in "Function", "Path":
        for words in [], ["--thread", "all"]:
            assert sum(row["Hits"] for row in section(name, *whole, *words)) == total
    assert len(re.findall(r"^Hot Call Paths \(Thread \d+@", report(*gathered, "--thread=all"),
                          re.M)) == 5
    names = [row["Name"] for row in section("Index")]
    assert names == sorted(names) and {row["Name"] for row in section("Graph")} <= set(names)

    assert len(section("Function", "--summary-cutoff", "100,,2")) == 2
    assert len(section("Function", "--summary-cutoff", "0,1,0")) == 1
    assert len(section("Primitive", "--prim-cutoff", "100,,1")) == 1
    assert len(section("Path", "--callpath-cutoff=100,,0", "--prim-cutoff=100,,0")) == 0
    assert "[Minimum entries: 1, percent cutoff: 50.00," in report(*gathered, "-prim-cutoff=50,,1")
    for measure in "Running", "Blocked":
        counts = [row[measure] for row in section("Path", "--sort-by=samples-" + measure.lower())]
        assert counts == sorted(counts, reverse=True) and counts[0]
    leaf = section("Function")[0]
    assert sum(folded(*gathered, "--skip-functions", leaf["Name"]).values()) == total - leaf["Hits"]
    assert sum(folded(*gathered, "--skip-functions", "filler,taker").values()) > 0.99 * total
    assert report(*gathered, "-showx").count("\nhit ") >= len(folded(*gathered))

    refused("belongs to tprof", "ktraceprof", "report", "-clip", "1")
    refused("belongs to cstack", "ktraceprof", "tprof", "--thread", "all", "true")
    refused("sum-all", "ktraceprof", "report", "--thread", "some")
    refused("option of a run", "ktraceprof", "report", "--kernel-stack")
    refused("give -p", "ktraceprof", "cstack", "-e", "0", "true")
    refused("8192", "ktraceprof", "cstack", "--frame-depth", "9000", "true")
    refused("ktraceprof report", "ktracedump", "-i", "ktrace.ktr")
