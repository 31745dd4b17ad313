#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""unwinder.py BIN FILES: the parents in FILES.ktr against the kernel's stacks in FILES.txt.

They hold two runs of one workload. A call's true parent is the nearest
frame on its stack that can be traced.
"""

import collections
import csv
import re
import subprocess
import sys
import tempfile

DUMP = [sys.argv[1] + "/ktracedump", "-i", sys.argv[2] + ".ktr", "--format", "csv"]
LEAST_SHARE = 0.98
# An interrupt's first and last calls run in task context, and are left out by their stack.
INTERRUPT = re.compile(r"asm_(sysvec_|common_interrupt)|el[01]t?h?_64_irq")


def table(*options):
    done = subprocess.run(DUMP + list(options), check=True, capture_output=True, text=True)
    return list(csv.DictReader(done.stdout.splitlines()))


def between_marks(calls):
    marks = [at for at, call in enumerate(calls) if call[0].endswith("sys_getppid")]
    return calls[marks[0]:marks[1]]


def unwound(traceable):
    text = open(sys.argv[2] + ".txt").read()
    pattern = r"kt_work-\d+ +\[\d+\] ..\..*: (\S+) <-(\S+)\n.*<stack trace>\n((?: => .*\n)+)"
    for function, caller, stack in re.findall(pattern, text):
        frames = [line.split()[1].split(".cold")[0] for line in stack.splitlines()]
        if function in frames and not INTERRUPT.search(stack):
            above = frames[frames.index(function) + 1:]
            # On arm64, a function that has saved no frame yet hides its caller.
            above = [caller.split(".cold")[0]] + above
            yield function, caller, next((frame for frame in above if frame in traceable), "-")


def aligned(ours, theirs):
    """The pairs of calls that the two runs have in common."""
    with tempfile.NamedTemporaryFile("w") as file:
        print(*(call[:2] for call in ours), sep="\n", file=file, flush=True)
        same = subprocess.run(["diff", "--minimal", "--changed-group-format=",
                               "--unchanged-group-format=%de %dE %dn\n", file.name, "-"],
                              input="".join(f"{call[:2]}\n" for call in theirs),
                              capture_output=True, text=True).stdout
    for line in same.splitlines():
        a, b, size = map(int, line.split())
        yield from zip(ours[a:a + size], theirs[b:b + size])


rows = table("--tree", "-S", "AbsTime", "-J", "Caller")
theirs = between_marks(list(unwound({row["Function"] for row in table("-NF")})))
ours = between_marks([(row["Function"], row["Caller"], row["Parent"], row["Link"])
                      for row in rows])
pairs = list(aligned(ours, theirs))
wrong = collections.Counter((*our, their[2]) for our, their in pairs if our[2] != their[2])
share = 1 - sum(wrong.values()) / len(pairs)

good = share >= LEAST_SHARE and len(pairs) > max(2000, 0.8 * len(theirs))
print("ok" if good else "FAIL", "parents_agree_with_the_kernels_unwinder",
      f"({share:.2%} of {len(pairs)}; the kernel has {len(theirs)})")
for (function, caller, parent, link, true), count in [] if good else wrong.most_common(20):
    print(f"    {count} times {function} from {caller} is under {parent} by {link}, not {true}")
