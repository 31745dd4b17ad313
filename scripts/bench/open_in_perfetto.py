#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""open_in_perfetto.py BIN CAPTURE: the time and memory that the trace processor needs for it."""

import resource
import subprocess
import sys
import time

from commands import BIN, Skip
from trace_processor import query

trace = subprocess.run([BIN / "ktracedump", "-i", sys.argv[2], "--format", "perfetto"], check=True,
                       capture_output=True).stdout
start = time.monotonic()
try:
    [(slices,)], errors = query(trace, "select count(*) from slice",
                                "select name from stats where severity = 'error' and value > 0")
except Skip as reason:
    print(f"  skipped: {reason}")
    sys.exit()
memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
print(f"  {len(trace) / 1e6:.0f} MB, {slices} slices and {len(errors)} kinds of error, "
      f"in {time.monotonic() - start:.0f} s and {memory:.1f} GiB")
