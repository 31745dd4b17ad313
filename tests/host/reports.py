# SPDX-License-Identifier: GPL-2.0-only
"""Reports of records, capture files, and the commands' own parts."""

import csv
import gzip
import os
import pathlib
import re
import subprocess

from commands import CAPTURES, EINVAL, IA64, SAMPLE, TOP, dump, records, refused, run


def test_every_recorded_capture_opens_whole():
    """NAME.csv.gz is what the release that made NAME.ktr printed. Later ones may add columns."""
    captures = sorted(CAPTURES.glob("*.ktr"))
    assert captures
    for capture in captures:
        with gzip.open(capture.with_suffix(".csv.gz"), "rt") as file:
            wanted = list(csv.DictReader(file))
        got = list(csv.DictReader(dump("-A", "--format", "csv", capture=capture).splitlines()))
        assert wanted == [{name: row[name] for name in wanted[0]} for row in got], capture


def test_events_have_no_duration():
    capture = CAPTURES / "x86-64-data-v1.ktr"
    spans = dump("-H", "--tree", "-j0", "-JSpanUSec", "-fH:x:E", capture=capture).split()
    assert set(spans) == {"-"}
    chrome = dump("--format", "chrome", capture=capture).splitlines()
    switches = [line for line in chrome if '"name":"sched:sched_switch"' in line]
    assert switches and all('"ph":"i"' in line and '"dur"' not in line for line in switches)


def test_formats_agree_and_awk_fields_line_up():
    text = [line.split() for line in dump("-AH").splitlines()]
    table = list(csv.reader(dump("-A", "--format", "csv").splitlines()))
    objects = records("-A")
    assert text == table[1:] and len(text) == len(objects) > 100
    for fields, record in zip(text, objects):
        assert list(record) == table[0]
        for field, value in zip(fields, record.values()):
            assert value == (None if field == "-" else type(value)(field))


def test_a_file_name_that_suggests_a_format_gets_a_warning():
    profile = CAPTURES / "profiles/x86-64-tprof-stacks-v1.ktr"
    for command, name, wanted in ((("ktracedump", "-i", SAMPLE), "a.pftrace", "perfetto"),
                                  (("ktracedump", "-i", SAMPLE), "a.CSV", "csv"),
                                  (("ktraceprof", "report", "-i", profile), "a.svg", "svg")):
        assert f"not as {wanted}; only --format".encode() in run(*command, "-o", name).stderr
        assert b"--format" not in run(*command, "-o", name, "--format", wanted).stderr
        assert b"--format" not in run(*command, "-o", "a.text").stderr


def test_columns_have_their_numbers():
    names = ("H SeqNum ZSeq Cpu PID TID SpnD Caller COff Function AbsTime AbsSec ElTime ElUSec "
             "StkPtr SyMsk TPR Nargs").split()
    names += [f"{name}{n}" for name, count in (("arg", 8), ("SymArg", 8), ("global", 4))
              for n in range(count)]
    names += "PSR Comm Ctx Module FuncAddr WallTime RetVal DurUSec Depth Parent Link".split()
    names += "SpanUSec SelfUSec Call Args".split()
    for number, name in enumerate(names, 1):
        assert list(records("-j0", f"-J{number}")[0]) == [name]
    assert list(records("-j0", "-Jfunction", "-JCPU")[0]) == ["Cpu", "Function"]


def test_line_types():
    report = dump("-F")
    assert re.fullmatch("C+QN+(CF{9}HT+){2}", "".join(line[0] for line in report.splitlines()))
    assert f"Q total # of traces gathered = {len(records())}\n" in report
    assert re.search(r"^C Spu 1; \d+ traces; The columns mean:\nF 1 H - Line type - %1s\n"
                     r"F 2 ZSeq - Rank in time over all CPUs - %6llu$", report, re.M)
    assert re.search("^H +ZSeq Cpu +PID SpnD Function +ElUSec SyMsk SymArg0$", report, re.M)
    assert not re.search("^[CQFHTN] ", dump("-F", "-jH"), re.M)
    assert dump("-FND", "-i", SAMPLE) == dump("-NF")


def test_sorting():
    rows = records("-A")
    by_time = sorted(rows, key=lambda row: (row["AbsTime"], row["Cpu"]))
    assert [row["ZSeq"] for row in by_time] == list(range(len(rows)))
    for column in "AbsTime", "ZSeq", "PID", "Function", "ElUSec", "WallTime":
        assert records("-A", "-S", column) == sorted(by_time, key=lambda row: row[column]), column
    assert records("-j0", "-JZSeq", "-S", "StkPtr") == [
        {"ZSeq": row["ZSeq"]} for row in sorted(by_time, key=lambda row: int(row["StkPtr"], 16))]


def test_filters_leave_elapsed_times_alone():
    rows = records("-A")
    for before, row in zip(rows, rows[1:]):
        same_cpu = before["Cpu"] == row["Cpu"]
        assert row["ElTime"] == (row["AbsTime"] - before["AbsTime"] if same_cpu else 0)
    wanted = [row for row in rows if row["SyMsk"].endswith("_") and row["TID"] != -1]
    assert wanted and wanted == records("-A", "-f", "SyMsk::_$", "-f", "TID:v:-1")


def test_defaults_come_from_the_environment():
    env = dict(os.environ, KTRACEDUMP_OPTS="-j0 -JCpu -JPID -f 'Function::a b|.'")
    assert list(records("-jCpu", env=env)[0]) == ["PID"]
    refused("in KTRACEDUMP_OPTS: .*-q", "ktracedump", env=dict(env, KTRACEDUMP_OPTS="-q"))


def test_bad_options():
    for message, *words in (
            ("no column 'Func'.* Function ", "-JFunc"), ("no format", "-JPID%n"),
            ("once for each", "-JCpu,PID"), ("ktracer OPTIONS -- COMMAND", "--", "ls"),
            ("no format", "-JFunction%d"), ("two colons", "-fCpu:1"), ("flag", "-fCpu:q:1"),
            ("regular expression", "-fCpu::("), ("SyMsk", "-fPSR::_Q_DI"), ("-J", "-j0"),
            ("text, csv, json", "--format", "xml"), ("needs a value", "-S"),
            ("--summary=Caller", "--summary", "Caller"), ("no column 'x'", "--summary=Cpu,x"),
            ("leave out --tree", "--summary", "--tree"), ("leave out -S", "--tree", "-SPID"),
            ("leave out -i", "--follow"), ("leave out -F", "--format=chrome", "-F"),
            ("not a hyphen.*'-NF'", "\u2013NF"), ("-i x.ktr", "x.ktr")):
        refused(message, "ktracedump", "-i", SAMPLE, *words)


def test_bad_captures():
    whole = SAMPLE.read_bytes()
    for message, data in (("empty", b""), ("not a capture", dump().encode()),
                          ("compressed", gzip.compress(whole)), ("follows its end", whole * 2),
                          ("binary mode", whole.replace(b"\r\n", b"\n")),
                          ("newer", whole[:8] + b"\x63" + whole[9:]), ("truncated", whole[:500])):
        refused(message, "ktracedump", "-i", "-", input=data)
    refused("cannot open nowhere", "ktracedump", "-i", "nowhere", status=2)


def test_truncated_capture_gives_its_whole_chunks_and_fails():
    done = run("ktracedump", "-Hi", "-", "-jZSeq", input=SAMPLE.read_bytes()[:-100], status=EINVAL)
    assert done.stdout.decode() == dump("-H", "-jZSeq", "-fCpu:x:0")
    assert re.search(rb"truncated, and holds \d+ of its \d+ records; copy", done.stderr)


def test_saving_again_changes_nothing():
    os.symlink("real.ktr", "link.ktr")
    pathlib.Path("real.ktr").write_text("old")
    assert dump("--save", "link.ktr", "-o", "report", "-AF") == ""
    assert dump("-AF", capture="real.ktr") == dump("-AF") == pathlib.Path("report").read_text()
    refused("both name", "ktracedump", "-i", "real.ktr", "--save", "./new", "-o", "new")
    refused("would replace", "ktracedump", "-i", "real.ktr", "-o", "link.ktr")
    assert sorted(os.listdir()) == ["link.ktr", "real.ktr", "report"]
    assert os.stat("real.ktr").st_mode & 0o777 == 0o600


def test_save_says_that_it_takes_no_filter():
    said = run("ktracedump", "-i", SAMPLE, "-f", "Cpu:x:none", "--save", "all.ktr").stderr
    assert re.search(rb"saved [1-9]\d* records, which is all", said)


def test_install():
    subprocess.run(["make", "-s", "-C", TOP, "install-tools", "PREFIX=/opt/k",
                    f"DESTDIR={os.getcwd()}"], check=True)
    assert os.access("opt/k/bin/ktracer", os.X_OK)
    assert os.path.exists("opt/k/share/man/man8/ktracedump.8")
    assert os.path.exists("opt/k/include/ktracer/kt_dbg.h")


def test_ia64_records_decode():
    rows = {row["arg0"]: row for row in records("-A", "-f", "Function:x:ktf_target", capture=IA64)}
    for row in rows.values():
        bits = zip("pQPDI", (21, 13, 15, 17, 14))
        psr = int(row["PSR"], 16)
        assert row["SyMsk"] == "".join(letter if psr >> bit & 1 else "_" for letter, bit in bits)
        assert psr >> 44 & 1 and row["arg7"] == "0x77777777"
    assert [rows[case]["SyMsk"] for case in ("0x10", "0x13", "0x50", "0x51")] == [
        "_Q_DI", "_Q_D_", "pQ_D_", "_QPD_"]
    assert rows["0x30"]["TPR"] == "0xe0"
    assert len(records("--psr-fields", "-f", "PSR:w:pk=1", capture=IA64)) == 1
