# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# In a guest that counts instructions: what recording adds to a page fault. With one
# CPU, that includes all that the reader does meanwhile.

set -e
cp "$PROGRAMS/bench/faults" .
# With so many faults, the reader has little left to do after the program has ended.
count=540000

row() {
	local label=$1
	shift
	printf '  %-44s %8d\n' "$label" $(($("$@" ./faults $count 2>/dev/null) - base))
}

sleep 5 # for the boot to settle
base=$(./faults $count)
row 'ktraceprof traps' ktraceprof traps -o report --
grep -q '^Samples lost: 0$' report
row 'perf record -e page-faults -c 1' perf record -q -e page-faults -c 1 -o /tmp/perf.data --
ktracer --args 0 --traps -B
row 'ktracer --traps, with no reader' env
