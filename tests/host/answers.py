# SPDX-License-Identifier: GPL-2.0-only
"""Trees, summaries and streamed captures, worked out again from the plain records."""

import collections
import math
import pathlib
import subprocess

from commands import BIN, CAPTURES, RETURNS, STREAM, dump, records, refused, run


def nanoseconds(microseconds):
    return round(float(microseconds) * 1000)


def test_tree_nests_as_the_durations_do():
    open_calls = collections.defaultdict(list)
    nested = 0
    for row in records("--tree", "-JDurUSec", "-f", "Ctx:x:task", capture=RETURNS):
        start, stack = round(row["AbsSec"] * 1e9), open_calls[row["TID"]]
        while stack and stack[-1][0] <= start:
            stack.pop()
        if row["DurUSec"] is not None:
            if row["Link"] != "stack" and stack and row["Depth"] == stack[-1][2] + 1:
                assert row["Parent"] == stack[-1][1]
                nested += 1
            assert row["Depth"] >= len(stack) and float(row["SpanUSec"]) == row["DurUSec"]
            stack.append((start + nanoseconds(row["DurUSec"]), row["Function"], row["Depth"]))
        else:
            assert row["SpanUSec"] is None or row["SpanUSec"][0] in "<>" or ".." in row["SpanUSec"]
    assert nested > 100


def test_tree_holds_each_record_once():
    assert sorted(row["ZSeq"] for row in records("--tree", "-JZSeq", capture=RETURNS)) == list(
        range(len(records(capture=RETURNS))))


def time_covered(rows):
    total, until = 0, collections.defaultdict(int)
    for row in rows:
        start = round(row["AbsSec"] * 1e9)
        end = start + nanoseconds(row["DurUSec"] or 0)
        total += max(end - max(start, until[row["TID"]]), 0)
        until[row["TID"]] = max(end, until[row["TID"]])
    return total


def test_summary_agrees_with_the_records():
    groups = collections.defaultdict(list)
    for row in records("-A", "-JSelfUSec", capture=RETURNS):
        groups[row["Function"], row["Cpu"]].append(row)
    summary = records("--summary=Function,Cpu", capture=RETURNS)
    assert len(summary) == len(groups) > 50
    for line in summary:
        rows = groups[line["Function"], line["Cpu"]]
        times = sorted(row["DurUSec"] for row in rows if row["DurUSec"] is not None)
        assert (line["Calls"], line["Returns"]) == (len(rows), len(times))
        if not times:
            assert line["TotalUSec"] is line["P50USec"] is None
            continue
        results = [row["RetVal"] or "" for row in rows]
        errors = sum(value.startswith("-E") for value in results)
        assert line["Errors"] in (errors, f"{errors}?")
        assert line["Errors"] != errors or not any(value.endswith("?") for value in results)
        assert nanoseconds(line["TotalUSec"]) == time_covered(rows)
        assert nanoseconds(line["SelfUSec"]) == sum(nanoseconds(row["SelfUSec"] or 0)
                                                    for row in rows)
        for name, share in ("P50", 50), ("P90", 90), ("P99", 99), ("Max", 100):
            assert line[name + "USec"] == times[math.ceil(len(times) * share / 100) - 1]
        buckets = collections.Counter(2 ** int(math.log2(nanoseconds(time))) for time in times)
        assert line["Histogram"] == "/".join(f"{low / 1000:.3f}:{count}"
                                             for low, count in sorted(buckets.items()))
    totals = [line["TotalUSec"] or 0 for line in summary]
    assert totals == sorted(totals, reverse=True)


def test_edges_of_interrupts_leave_the_threads_tree():
    report = dump("--tree", "-j0", "-JFunction", capture=CAPTURES / "arm64-v1.ktr")
    threads, interrupts = report.split("\nSoftirqs of CPU" if "\nSoftirqs" in report
                                       else "\nInterrupts of CPU", 1)
    assert "finish_task_switch" in threads and "finish_task_switch" not in interrupts
    assert "__do_softirq" in interrupts and "__do_softirq" not in threads


def test_an_interrupt_that_wakes_a_thread_ends_no_call():
    """On Linux 5.10 with threadirqs, irq_exit_rcu() wakes ksoftirqd from the thread's own stack."""
    rows = records("-JParent", "-JCaller", capture=CAPTURES / "x86-64-threadirqs-v1.ktr")
    assert ("irq_exit_rcu", "try_to_wake_up") in {(row["Caller"], row["Function"]) for row in rows}
    assert [row["Parent"] for row in rows if row["Function"] == "ktf_spin"] == ["ktf_mask"] * 20


def test_a_return_from_an_interrupt_ends_no_call():
    """On a preemptible kernel, irqentry_exit() makes calls on the thread's stack, at any depth."""
    rows = records("-JParent", "-JCaller", capture=CAPTURES / "x86-64-preempt-v1.ktr")
    assert "irqentry_exit" in {row["Caller"] for row in rows}
    assert [row["Parent"] for row in rows if row["Function"] == "ktf_spin"] == ["ktf_mask"] * 120


def test_summary_without_returns_ranks_by_calls():
    counts = collections.Counter(row["Function"] for row in records("-f", "Cpu:x:1"))
    summary = records("--summary", "-f", "Cpu:x:1")
    assert {line["Function"]: line["Calls"] for line in summary} == counts
    assert list(summary[0]) == ["H", "Function", "Calls"]
    assert summary[0]["Calls"] == max(counts.values())
    names = [line["Function"] for line in records("--summary", "-SFunction")]
    assert names == sorted(names)


def test_results_sort_as_numbers():
    results = [row["RetVal"] for row in records("-SRetVal", "-f", "Function::sys_openat$", "-f",
                                                "RetVal:v:^-$", capture=RETURNS)]
    assert results[0] == "-ENOENT" and results[-1].isdigit()


def test_stream_opens_wherever_it_is_cut():
    whole = STREAM.read_bytes()
    counts = [len(run("ktracedump", "-Hi", "-", input=whole[:-cut]).stdout.splitlines())
              for cut in range(1, 1500, 100)]
    assert counts == sorted(counts, reverse=True) and len(set(counts)) > 1


def test_gaps_show_in_every_format_and_survive_saving():
    dump("--save", "again.ktr", capture=STREAM)
    assert dump(capture="again.ktr") == dump(capture=STREAM)
    cut = pathlib.Path("again.ktr").read_bytes()[:-99]
    refused("truncated", "ktracedump", "-i", "-", input=cut)
    assert dump("-Hf", "Function:x:nothing", capture=STREAM) == "G CPU 0 lost 68 records here\n"
    assert {"H": "G", "Cpu": 0, "Lost": 68} in records(capture=STREAM)
    assert b"CPU 0 lost 68" in run("ktracedump", "-i", STREAM, "--format=csv").stderr
    assert "CPU 0 lost 68" in dump("--format=chrome", capture=STREAM)
    assert "CPU 0 overwrote 68" in dump("--tree", capture=STREAM)


def test_stream_opens_after_a_power_cut():
    whole = STREAM.read_bytes()
    rows = dump("-H", capture=STREAM)
    # The zeros begin after the last chunk, within a header, and within a payload.
    for cut in 0, 56, 400, 700, 1000:
        kept = whole[:len(whole) - cut]
        done = run("ktracedump", "-Hi", "-", input=kept + bytes(4096))
        assert done.stdout == run("ktracedump", "-Hi", "-", input=kept).stdout
        assert b"are damaged, as after a power cut" in done.stderr
        assert cut or done.stdout.decode() == rows


def test_stream_that_is_damaged_within_is_an_error():
    damaged = bytearray(STREAM.read_bytes())
    damaged[-1000:-600] = bytes(400)
    refused("is damaged at byte", "ktracedump", "-i", "-", input=damaged)


def test_redirected_report_is_private_despite_a_warning():
    pathlib.Path("cut.ktr").write_bytes(STREAM.read_bytes() + bytes(100))
    subprocess.run(["sh", "-c", 'umask 022; "$0" -i cut.ktr >report 2>&1', BIN / "ktracedump"],
                   check=True)
    assert pathlib.Path("report").stat().st_mode & 0o777 == 0o600


def test_second_input_is_refused():
    refused("-i is given twice", "ktracedump", "-i", STREAM, "-i", RETURNS)
    refused("-i is given twice", "ktraceprof", "report", "-i", STREAM, "-i", RETURNS)
    assert dump(env={"KTRACEDUMP_OPTS": f"-i {STREAM}"}) == dump()
