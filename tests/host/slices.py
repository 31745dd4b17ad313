# SPDX-License-Identifier: GPL-2.0-only
"""--where, --since, --until, --under, --depth, -S and --summary, worked out from the plain rows."""

import collections
import re

from commands import DATA, IA64, RETURNS, SAMPLE, dump, records, refused, run


def all_rows(capture, *words):
    return records("-A", "-SAbsTime", *words, capture=capture)


def check_where(capture, condition, meets, *more):
    wanted = [row for row in all_rows(capture) if meets(row)]
    assert 0 < len(wanted) < len(all_rows(capture)), condition
    assert wanted == all_rows(capture, "--where", condition, *more), condition


def value_of(row, name):
    """The text that Args shows for an argument or a field, or None."""
    found = re.search(rf"(?:^|[, ]){re.escape(name)}=([^, ]+)", row["Args"] or "")
    return found and found[1]


def test_where_compares_results_and_durations():
    def duration(row):
        return row["DurUSec"] or 0

    check_where(RETURNS, "dur>1ms", lambda row: duration(row) > 1000)
    check_where(RETURNS, "DurUSec >= 57.675", lambda row: duration(row) >= 57.675)
    check_where(RETURNS, "durusec>57675ns", lambda row: duration(row) > 57.675)
    check_where(RETURNS, "ret==-ENOENT", lambda row: (row["RetVal"] or "").startswith("-ENOENT"))
    check_where(RETURNS, "ret<0", lambda row: (row["RetVal"] or "").startswith("-"))
    check_where(RETURNS, "vfs_*:ret>0 && dur<1ms",
                lambda row: row["Function"].startswith("vfs_") and duration(row) < 1000 and
                re.fullmatch(r"[1-9]\d*|0x[1-9a-f].*", row["RetVal"] or ""))


def test_where_compares_columns():
    check_where(SAMPLE, "Cpu==1", lambda row: row["Cpu"] == 1)
    check_where(SAMPLE, "pid<0", lambda row: row["PID"] == -1)
    check_where(SAMPLE, "Ctx!=task", lambda row: row["Ctx"] != "task")
    check_where(SAMPLE, 'SyMsk~"*_"', lambda row: row["SyMsk"].endswith("_"))
    check_where(SAMPLE, "PSR & 0x200", lambda row: int(row["PSR"], 16) & 0x200)
    check_where(IA64, "ElUSec>100.5", lambda row: row["ElUSec"] > 100.5)
    check_where(SAMPLE, "Cpu==1", lambda row: row["Cpu"] == 1 or row["SpnD"] == 1,
                "--where", "SpnD==1")


def test_where_compares_arguments_by_their_types():
    check_where(RETURNS, "dfd<0", lambda row: value_of(row, "dfd") == "-100")
    check_where(RETURNS, "count>5", lambda row: int(value_of(row, "count") or 0) > 5)
    check_where(RETURNS, "may_block==true", lambda row: value_of(row, "may_block") == "true")
    check_where(RETURNS, "*_sys_openat:(int)arg0==-100",
                lambda row: row["Function"].endswith("_sys_openat") and
                row["arg0"].endswith("ffff9c"))


def test_where_knows_the_names_of_signals_and_open_flags():
    check_where(DATA, "next_pid>SIGKILL", lambda row: int(value_of(row, "next_pid") or 0) > 9)
    refused("SIGKILL is no known name of a value of vec", "ktracedump", "-i", DATA,
            "--where", "vec==SIGKILL")
    refused("O_CLOEXEC does not fit into 8 bits", "ktracedump", "-i", RETURNS,
            "--where", "(u8)count==O_CLOEXEC")


def test_where_compares_fetched_values_and_fields():
    def is_unlink(row):
        return row["Function"] == "vfs_unlink"

    check_where(DATA, 'dentry=="a.log"', is_unlink)
    check_where(DATA, 'vmlinux:vfs_*:dentry~"*.log"', is_unlink)
    check_where(DATA, "dentry -> d_inode -> i_mode == 0100644", is_unlink)
    check_where(DATA, "vec!=9", lambda row: value_of(row, "vec") not in (None, "9"))
    check_where(DATA, 'next_comm!~"swapper*"',
                lambda row: not (value_of(row, "next_comm") or "swapper").startswith("swapper"))
    check_where(DATA, 'event:*_exec:filename=="/busybox/sh"',
                lambda row: value_of(row, "filename") == "/busybox/sh")


def test_where_tells_a_field_from_a_column_of_its_name():
    check_where(DATA, "pid==188", lambda row: row["PID"] == 188)
    check_where(DATA, "(pid)==188", lambda row: value_of(row, "pid") == "188")
    check_where(DATA, "event:sched:sched_waking:pid==185 && PID==188",
                lambda row: value_of(row, "pid") == "185" and row["PID"] == 188)
    for words, warns in ((["--where", "pid==188"], True), (["--summary=PID,pid"], True),
                         (["--where", "PID==188"], False), (["--summary=cpu,(pid)"], False)):
        said = run("ktracedump", "-i", DATA, *words).stderr.decode()
        assert ("pid is taken as the column PID; write (pid)" in said) == warns, (words, said)
        assert warns or "taken as" not in said, said


def test_where_knows_the_names_that_an_event_prints():
    check_where(DATA, "vec==TIMER", lambda row: "[action=TIMER]" in (row["Args"] or ""))


def test_where_counts_the_rows_that_it_cannot_judge():
    for operator in "==", "!=":
        done = run("ktracedump", "-Hi", DATA, "--where",
                   f"*(long *)((long)dentry-0x7fffffff){operator}0")
        assert not done.stdout and b"left out 1 row whose value" in done.stderr


def test_where_trusts_only_proven_bounds():
    spans = [row["SpanUSec"] for row in records("--tree", "--where", "SpanUSec<50us")]
    assert spans and all(float(re.split(r"<|\.\.", span)[-1]) < 50 for span in spans)
    spans = [row["SpanUSec"] for row in records("--tree", "--where", "SpanUSec>1us")]
    assert spans and all(float(re.match(r">?([\d.]*?)($|\.\.)", span)[1]) > 1 for span in spans)


def test_mistakes_in_a_slice_are_refused():
    for message, *words in (
            ("no column 'dentri'.*Did you mean dentry", "--where", 'dentri=="a"'),
            ("no column 'nope'", "--where", "Cpu==9 && nope==1", "-fCpu:x:9"),
            ("no column 'nope'", "--summary=Function,nope"),
            ("record it with .*--fetch", "--where", "dentry->d_flags==1"),
            ("vec is a number", "--where", 'vec=="a"'),
            ("Comm is a text", "--where", "Comm>3"),
            ("RX is no known name", "--where", "vec==RX"),
            ("NOPE is no known name", "--where", "vec==NOPE"),
            ("dur takes a time", "--where", "dur>5"),
            ("in --where 'ret': 'ret' needs one of", "--where", "ret"),
            ("takes seconds since boot", "--since", "noon"),
            ("swap the two times", "--since", "-1", "--until", "-2"),
            ("--depth takes", "--depth", "-1"),
            ("an order of its own", "--tree", "-S", "-AbsTime")):
        refused(message, "ktracedump", "-i", DATA, *words)
    refused("record with 'ktracer --returns'", "ktracedump", "-i", SAMPLE, "--where", "dur>1ms")
    refused("does not know the end", "ktracedump", "--follow", "--since", "-1")
    refused("need the whole trace", "ktracedump", "--follow", "--under", "vfs_read")


def test_since_and_until_include_their_times():
    rows = all_rows(RETURNS)
    first, last = (f"{rows[index]['AbsSec']:.9f}" for index in (100, 200))
    assert rows[100:201] == all_rows(RETURNS, "--since", first, "--until", last)
    end = float(re.search(r"C Stopped: .*, ([\d.]+) s after", dump("-N", capture=RETURNS))[1])
    wanted = [row for row in rows if end - 0.09 <= row["AbsSec"] <= end - 0.05]
    assert wanted and wanted == all_rows(RETURNS, "--since=-0.09", "--until", "-50ms")
    assert re.search(rf"records are from 12\.6\d+ to 12\.7\d+ s .* ends at {end:.6f} s",
                     dump("--since", "99", capture=RETURNS))


def test_under_and_depth_cut_the_trees():
    rows = records("--tree", capture=RETURNS)
    shallow = records("--tree", "--depth", "1", capture=RETURNS)
    assert shallow == [row for row in rows if row["Depth"] <= 1]
    below, root = [], None
    for row in rows:
        if root is not None and row["Depth"] <= root:
            root = None
        if root is None and re.fullmatch("vfs_write|vfs_stat.*", row["Function"]):
            root = row["Depth"]
        if root is not None:
            below.append((row["Depth"] - root, row))
    under = "--under", "vfs_write", "--under", "vfs_stat*"
    assert max(level for level, _ in below) > 1
    assert [row for _, row in below] == records("--tree", *under, capture=RETURNS)
    shown = dump("--tree", "-H", "-j0", "-JCall", "--depth=1", *under, capture=RETURNS)
    wanted = ["  " * level + row["Function"] for level, row in below if level <= 1]
    assert wanted == shown.replace("?", " ").splitlines()


def test_under_takes_a_module():
    module = next(row["Module"] for row in all_rows(RETURNS) if row["Function"] == "ktf_tree_big")
    below = records("--under", "ktf_tree_big", capture=RETURNS)
    assert below and below == records("--under", f"{module}:ktf_tree_big", capture=RETURNS)
    assert not records("--under", "vmlinux:ktf_tree_big", capture=RETURNS)
    refused("takes a function's name", "ktracedump", "-i", RETURNS, "--under", "vmlinux:")


def test_descending_sorts_put_empty_cells_last():
    rows = all_rows(RETURNS)
    for column in "DurUSec", "Function", "AbsTime", "PID":
        wanted = sorted((row for row in rows if row[column] is not None),
                        key=lambda row: row[column], reverse=True)
        wanted += [row for row in rows if row[column] is None]
        assert wanted == records("-A", "-S", f"-{column}", capture=RETURNS), column
    durations = [row["USEC"] for row in records("-T", "-S", "-DurUSec", capture=RETURNS)]
    assert durations[0] == max(row["DurUSec"] or 0 for row in rows) and durations[-1] is None
    groups = records("--summary", "-S", "-Function", capture=RETURNS)
    names = [group["Function"] for group in groups]
    assert names == sorted(set(names), reverse=True)


def test_summary_groups_by_values():
    for capture, typed in ((RETURNS, "count"), (DATA, "(pid)"), (DATA, "dentry->d_inode->i_mode")):
        name = typed.strip("()")
        wanted = collections.Counter(value_of(row, name) for row in all_rows(capture))
        groups = records(f"--summary={typed}", capture=capture)
        assert wanted == {group[typed]: group["Calls"] for group in groups}, name
    wanted = collections.Counter(re.findall(r"\[action=(\w+)]", str(all_rows(DATA))))
    groups = records("--summary=vec", "--where", "vec>=0", capture=DATA)
    assert wanted == {group["vec"]: group["Calls"] for group in groups}
    wanted = {str(int(value_of(row, "count")) % 256) for row in all_rows(RETURNS)
              if value_of(row, "count")}
    groups = records("--summary=(u8)count", "--where", "count>=0", capture=RETURNS)
    assert wanted == {group["(u8)count"] for group in groups}
    groups = records("--summary=dentry,ret,Stack", "--where", "vfs_unlink:dur>0s", capture=DATA)
    assert [(group["dentry"], group["ret"], group["Stack"].split("+")[0]) for group in groups] == [
        ('"a.log"', "0", "do_unlinkat")]
