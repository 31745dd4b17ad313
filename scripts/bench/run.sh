#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# run.sh: the benchmark. PARTS and KERNELS narrow it; see docs/performance.md.

. "$(dirname "$0")/../lib.sh"

out=$BUILD/bench/data

in_guest() {
	local script=$1
	shift
	"$TOP/scripts/guest.sh" -o "$out" "$@" sh "/project/scripts/bench/$script.sh"
}

part_cost() {
	for kernel in ${KERNELS-$ALL_KERNELS}; do
		echo "Instructions added to a call: Linux $kernel, emulated"
		[[ $(arch_of "$kernel") == amd64 ]] && root=bench || root=guest
		in_guest cost -k "$kernel" -r "$root" -c 1 -i
	done
}

part_switch() {
	for kernel in ${KERNELS-$X86_KERNELS}; do
		echo "Seconds to switch tracing of all functions: Linux $kernel, in a guest"
		in_guest switch -k "$kernel"
	done
}

part_writer() {
	echo "Nanoseconds for the ring's writer: native, $(sed -n 's/^model name.*: //p' /proc/cpuinfo | head -n 1)"
	"$BUILD/bench/writer"
}

# report LABEL COMMAND...: the best of three runs. A line counts as a record.
report() {
	local label=$1 lines
	shift

	lines=$("$@" 2>/dev/null | wc -l)
	for _ in 1 2 3; do
		/usr/bin/time -o "$out/time" -f '%U %S %M' "$@" >/dev/null 2>&1
		cat "$out/time"
	done | awk -v label="$label" -v lines="$lines" '
		NR == 1 || $1 + $2 < cpu { cpu = $1 + $2 }
		END { printf "  %-34s %9d %8.2f %8.2f %8.0f\n", label, lines, cpu, lines / cpu / 1e6, $3 / 1024 }'
}

part_report() {
	local dump=$BUILD/bin/ktracedump

	[[ -v KEEP_TRACES && -e $out/trace.dat ]] || in_guest record -r bench -m 3072
	echo "Printing a trace of all functions: native"
	printf '  %-34s %9s %8s %8s %8s\n' "" records "CPU s" "M/CPU s" MiB
	report "trace-cmd report" trace-cmd report -i "$out/trace.dat"
	report "ktracedump" "$dump" -i "$out/1.ktr"
	report "ktracedump" "$dump" -i "$out/10.ktr"
	report "ktracedump -S AbsTime -J Caller" "$dump" -i "$out/10.ktr" -S AbsTime -J Caller
	report "ktracedump --format json" "$dump" -i "$out/10.ktr" --format json
	report "ktracedump -S Function" "$dump" -i "$out/10.ktr" -S Function
	echo "  A capture takes $(($(stat -c %s "$out/10.ktr") / 10000000)) bytes a record."
}

for part in ${PARTS-cost writer switch report}; do
	"part_$part"
	echo
done
