#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""tprof.py KTRACEPROF SOURCE...: tprof beside perf, natively. It writes in the current folder."""

import json
import re
import statistics
import subprocess
import sys

KTRACEPROF = sys.argv[1]
COMPILER = ["gcc", "-w", "-O2", "-S", *sys.argv[2:]]
CC1 = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
# Debian's zstd is stripped, but its static library is not.
COMPRESSOR = ["./compress", CC1]
ROUNDS = 15


def output(*command):
    return subprocess.run(command, check=True, text=True, capture_output=True).stdout


def perf(rate, command):
    return ["perf", "record", "-q", "-N", "-F", str(rate), "-o", "perf.data", "--", *command]


def tprof(rate, command):
    return [KTRACEPROF, "tprof", "-s", f"{10**6 // rate}us", "-o", "/dev/null", "--", *command]


def compare(label, command):
    """Both watch the same run, at different rates so that they do not synchronize."""
    output(*tprof(4000, perf(3701, command)))
    theirs = re.findall(r"^ *(\d+) +\S+ +\[.\] (.*?) *$", output(
        "perf", "report", "--stdio", "-q", "-F", "sample,dso,sym", "-s", "dso,sym"), re.M)
    ours = [row for row in map(json.loads, output(
        KTRACEPROF, "report", "--format", "json", "-rsel", "001", "-pnm").splitlines())
        if row["LAB"] == "SYM" and row["Process"] not in ("perf", "perf-exec")]
    our_total, their_total = sum(row["TKS"] for row in ours), sum(int(n) for n, _ in theirs)

    def gap(name):
        return abs(sum(int(n) for n, other in theirs if other == name) / their_total -
                   sum(row["TKS"] for row in ours if row["Name"].split("(")[0] == name) / our_total)

    top = [name for _, name in sorted(theirs, key=lambda row: -int(row[0])) if name[:2] != "0x"]
    print(f"  {label}: the top ten symbols differ by at most "
          f"{100 * max(map(gap, top[:10])):.2f} points, in {our_total} ticks")


def measure(*command):
    """Wall seconds, CPU seconds and MiB."""
    output("/usr/bin/time", "-o", "time", "-f", "%e %U %S %M", *command)
    wall, user, system, memory = map(float, open("time").read().split())
    return wall, user + system, memory / 1024


def slowdown():
    """The workload times itself, so that a profiler's start and its report do not count."""
    ways = {"alone": COMPRESSOR, "ktraceprof tprof": tprof(1000, COMPRESSOR),
            "perf record": perf(1000, COMPRESSOR)}
    times = {way: [] for way in ways}
    for _ in range(ROUNDS):
        for way, command in ways.items():
            times[way].append(float(output(*command)))
    for way, all_times in times.items():
        print(f"  At 1 kHz, {way:18} least {min(all_times):.3f} s, "
              f"median {statistics.median(all_times):.3f} s")


def reduction():
    """Both get about a million samples."""
    busy = ["timeout", "48", "sh", "-c", 'while :; do "$@" & ./compress "$0"; wait; done', CC1,
            *COMPILER]
    for command in tprof(20000, busy), perf(20000, busy):
        subprocess.run(command, capture_output=True)
    ours = re.search(r"Total ticks: (\d+)", output(KTRACEPROF, "report"))[1]
    theirs = re.search(r"SAMPLE events: +(\d+)", output("perf", "report", "--stats"))[1]
    # perf's rows are by command, module and symbol, as ktraceprof's first report is.
    for count, program, words in ((ours, KTRACEPROF, "report -rsel 001 -pnm"),
                                  (ours, KTRACEPROF, "report"), (theirs, "perf", "report --stdio")):
        command = [program, *words.split()]
        wall, cpu, memory = min(measure(*command) for _ in range(5))
        lines = output(*command).count("\n")
        print(f"  {count:>8} samples, {program.split('/')[-1] + ' ' + words:32} {wall:5.2f} s, "
              f"{cpu:5.2f} CPU s, {memory:4.0f} MiB, {lines:7} lines")


compare("gcc", COMPILER)
compare("zstd", [*COMPRESSOR, "12"])
slowdown()
reduction()
