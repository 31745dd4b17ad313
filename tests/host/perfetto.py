# SPDX-License-Identifier: GPL-2.0-only
"""--format perfetto, as Perfetto's trace processor reads it."""

import collections
import re

from commands import BIN, CAPTURES, DATA, IA64, RETURNS, SAMPLE, SCHED, STREAM, dump, records, run
from terminal import Terminal
from trace_processor import query

PROBLEMS = "select name, value from stats where value and severity != 'info'"
CALLS = "category not in ('event', 'trap', 'wakeup', 'mark', 'loss')"


def export(capture, *words):
    return run("ktracedump", "-i", capture, "--format=perfetto", *words).stdout


def nanoseconds(seconds):
    return round(seconds * 1e9)


def test_perfetto_nests_the_calls_as_the_tree_does():
    for capture in RETURNS, SAMPLE, IA64, SCHED:
        problems, slices = query(export(capture), PROBLEMS,
                                 f"select name, depth, dur, category from slice where {CALLS}")
        rows = [row for row in records("--tree", "-JDurUSec", "-JH", capture=capture)
                if row["H"] in "TR"]
        assert not problems, problems
        assert all(length >= 0 for _, _, length, _ in slices)
        assert (collections.Counter((name, depth) for name, depth, _, _ in slices) ==
                collections.Counter((row["Function"], row["Depth"]) for row in rows)), capture
        assert (sorted((name, length) for name, _, length, kind in slices if kind == "exact") ==
                sorted((row["Function"], round(row["DurUSec"] * 1000)) for row in rows
                       if row["DurUSec"] is not None)), capture


def test_perfetto_has_arguments_threads_and_cpus():
    def argument(name):
        return f"extract_arg(arg_set_id, 'debug.{name}')"

    (fsync,), tracks, (queued, *_), marks = query(
        export(SCHED),
        f"""select ts, tid, thread.name, {argument('file')}, {argument('RetVal')},
            {argument('Caller')}, {argument('SyMsk')} from slice
            join thread_track on track_id = thread_track.id join thread using (utid)
            where slice.name = 'ext4_sync_file'""",
        """select own.name, parent.name from track own
           join track parent on own.parent_id = parent.id""",
        f"select {argument('Args')} from slice where name = 'block:block_bio_queue' order by ts",
        "select name from slice where category = 'mark'")
    row, = records("-A", "-f", "Function:x:ext4_sync_file", capture=SCHED)
    assert fsync == (nanoseconds(row["AbsSec"]), row["TID"], "dd", '"file"', "0", row["Caller"],
                     row["SyMsk"])
    assert {("Interrupts of CPU 0", "CPU 0"), ("Interrupts of CPU 1", "CPU 1")} <= set(tracks)
    assert queued[0] == records("-SAbsTime", "-f", "Function::bio_queue", capture=SCHED)[0]["Args"]
    assert ("mark:half",) in marks


def test_perfetto_has_spans_only_on_request():
    """Spans would make each slice's arguments differ, which takes most of Perfetto's memory."""
    spans = "select count(*) from args where key = 'debug.SpanUSec'"
    assert query(export(SAMPLE), spans) == [[(0,)]]
    [(count,)], = query(export(SAMPLE, "-JSpanUSec"), spans)
    assert count > 10


def test_perfetto_finds_our_waits_and_wakers():
    states, flows, running = query(
        export(SCHED),
        """select tid, ts, dur, state from thread_state join thread using (utid)
           where name = 'dd' and state in ('D', 'S')""",
        """select waker.name from flow
           join slice first on slice_out = first.id join slice second on slice_in = second.id
           join thread_track a on first.track_id = a.id join thread waker on a.utid = waker.utid
           join thread_track b on second.track_id = b.id join thread woken on b.utid = woken.utid
           where woken.name = 'dd' order by first.ts""",
        "select distinct cpu from sched join thread using (utid) where tid")
    switches = records("-A", "-SAbsTime", "--where", 'event:sched:sched_switch:prev_comm=="dd"',
                       capture=SCHED)
    ours = [(row["TID"], nanoseconds(row["AbsSec"]), round(row["SleepUSec"] * 1000),
             re.search(r"prev_state=(\w)", row["Args"])[1]) for row in switches if row["SleepUSec"]]
    assert sorted(states) == ours and len(ours) >= 2
    assert ("jbd2/dm-0-8",) in flows
    assert sorted(running) == [(0,), (1,)]


def test_a_filter_leaves_the_states_of_threads_whole():
    statement = """select ts, dur, state from thread_state join thread using (utid)
                   where name = 'dd' order by ts"""
    (whole,) = query(export(SCHED), statement)
    assert len(whole) > 4
    assert query(export(SCHED, "-f", "Comm:x:dd"), statement) == [whole]


def test_perfetto_says_when_a_thread_leaves_the_filter():
    for capture in CAPTURES / "x86-64-mixed-v1.ktr", CAPTURES / "arm64-mixed-v1.ktr":
        problems, departures = query(
            export(capture), PROBLEMS,
            """select tid, ts from slice join thread_track on track_id = thread_track.id
               join thread using (utid) where slice.name like 'left the trace%'""")
        last, = records("-A", "--where", 'event:sched:sched_switch:prev_comm=="gone"',
                        capture=capture)
        assert not problems, problems
        assert (last["TID"], nanoseconds(last["AbsSec"])) in departures, departures


def test_perfetto_says_what_is_missing_and_keeps_text():
    (losses,), (names,) = [query(export(capture), statement) for capture, statement in (
        (STREAM, "select name from slice where category = 'loss'"),
        (RETURNS, "select name from thread"))]
    assert any(re.match("CPU 0 overwrote 68 records", text) for text, in losses), losses
    assert ('a;b"c',) in names


def test_perfetto_takes_a_fifth_of_the_chrome_format():
    for capture in RETURNS, SAMPLE, DATA, SCHED:
        assert 5 * len(export(capture)) <= len(dump("--format=chrome", capture=capture)), capture


def test_perfetto_is_not_written_to_a_terminal():
    with Terminal(BIN / "ktracedump", "-i", SAMPLE, "--format=perfetto") as terminal:
        terminal.wait("binary; name a file with -o(.|\n)*^status 22")
