#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""run.py BIN [PATTERN]...: the commands in BIN on captures and on programs here, with no module."""

import re
import sys

import answers
import branches
import exports
import marks
import options
import profiles
import reports
import sample_dumps
import stacks
import traps
import viewer
from commands import run_tests

run_tests({name[5:]: test
           for module in (reports, answers, exports, viewer, profiles, traps, stacks, marks,
                          branches, sample_dumps, options)
           for name, test in vars(module).items() if name.startswith("test_") and
           re.search("|".join(sys.argv[2:]), name)})
