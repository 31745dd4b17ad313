# SPDX-License-Identifier: GPL-2.0-only
"""ktraceprof on profiles that were recorded in guests."""

import collections
import csv
import gzip
import re

from commands import CAPTURES, dump, refused, run

X86 = CAPTURES / "profiles/x86-64-traps-v1.ktr"
IA64 = CAPTURES / "profiles/ia64-traps-v1.ktr"


def report(capture, *words):
    return run("ktraceprof", "report", "-i", capture, "-lmrg", capture.with_suffix(".msi"),
               *words).stdout.decode()


def table(capture, *words):
    return list(csv.DictReader(report(capture, "--format", "csv", *words).splitlines()))


def test_every_recorded_profile_opens_whole():
    """NAME.csv.gz is what the release that made NAME.ktr printed. Later ones may add columns."""
    captures = sorted(CAPTURES.glob("profiles/*.ktr"))
    assert captures
    for capture in captures:
        with gzip.open(capture.with_suffix(".csv.gz"), "rt") as file:
            wanted = list(csv.DictReader(file))
        assert wanted == [{name: row[name] for name in wanted[0]} for row in table(capture)]


def test_trap_tables_add_up():
    rows = table(X86, "--traps-reported", "diverr,GPFLT", "--detail-cutoff", "0")
    total = int(re.search(r"^Trap samples: (\d+)", report(X86), re.M)[1])
    sums = collections.Counter()
    for row in rows:
        assert int(row["Samples"]) == sum(int(row[name]) for name in ("DIVERR", "GPFLT", "Other"))
        sums[row["Section"]] += int(row["Samples"])
    assert sums == dict.fromkeys(["Trap", "Thread", "Module", "Function", "Line"], total)
    assert [(row["Function"], row["DIVERR"]) for row in rows if row["Section"] == "Line" and
            row["DIVERR"] != "0"] == [("kt_traps::take_divide", "19")]
    assert dump("-H", "-fFunction:x:DIVERR", capture=X86).count("\n") == 19


def test_unobservable_traps_are_never_zero():
    assert re.search("Not observable on this kernel: VHPT ITLB DTLB .* SYSCALL", report(IA64))
    rows = table(IA64, "--traps-reported", "UNALIGN,DTLB")
    assert {row["DTLB"] for row in rows} == {"-"} and "DTLB" not in {row["Name"] for row in rows}
    assert ("kt_traps::take_unaligned", "23") in [(row["Name"], row["UNALIGN"]) for row in rows]


def test_wrong_kinds_get_the_list():
    for kinds, cause in {"DTLB": "no trap 'DTLB'",
                         "NMI,IPI,IRQ,BREAK,TIMER,PGFLT,APIC": "seventh"}.items():
        refused(f"{cause}.* DIVERR DEBUG .* SYSCALL", "ktraceprof", "report", "-i", X86,
                "--traps-reported", kinds)


def test_cutoffs():
    def shares(cutoff):
        return [float(row["Percent"]) for row in table(X86, "--summary-cutoff", cutoff)
                if row["Section"] == "Function"]

    every = shares("0")
    assert shares("1.5,,0") == [share for share in every if share > 1.5]
    assert shares("100,,3") == every[:3]
    assert sum(shares(",60,0")[:-1]) <= 60 < sum(shares(",60,0"))
    assert "[Minimum entries: 3, percent cutoff: 100.00, cumulative percent cutoff: 100.00]" in \
        report(X86, "--summary-cutoff", "100,,3")
