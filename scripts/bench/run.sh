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

# count_instructions SCRIPT TITLE
count_instructions() {
	for kernel in ${KERNELS-$X86_KERNELS $ARM_KERNELS}; do
		echo "$2: Linux $kernel, emulated"
		[[ $(arch_of "$kernel") == amd64 ]] && root=bench || root=guest
		in_guest "$1" -k "$kernel" -r "$root" -c 1 -i
	done
}

part_cost() {
	count_instructions cost "Instructions added to a call"
}

part_many() {
	count_instructions many "Instructions added with many functions hooked"
}

part_data() {
	count_instructions data "Instructions added by data, events and scopes"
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

# measure LABEL RECORDS COMMAND...: prints the time and the memory of the command.
measure() {
	local label=$1 records=$2
	shift 2

	/usr/bin/time -o "$out/time" -f '%U;%S;%M' "$@" >/dev/null 2>&1
	echo "$label;$records;$(<"$out/time")"
}

# measure_dump TRACE OPTION...
measure_dump() {
	local dump=("$BUILD/bin/ktracedump" -i "$out/$1.ktr")

	measure "$*" "$("${dump[@]}" -N | sed -n 's/^Q .* = //p')" "${dump[@]}" "${@:2}"
}

# The two tools alternate, so that other load on the machine affects both.
measure_reports() {
	local lines

	lines=$(trace-cmd report -i "$out/trace.dat" | wc -l)
	for _ in 1 2 3 4 5; do
		measure "trace-cmd report" "$lines" trace-cmd report -i "$out/trace.dat"
		measure_dump 1M
		measure_dump 10M
	done
	measure_dump 10M -S AbsTime -J Caller
	measure_dump 10M --format json
	measure_dump 1M -S Function
	measure_dump 10M -S Function
	measure_dump 10M --tree
	measure_dump 10M --format folded
	measure_dump returns --tree
	measure_dump returns --summary
	measure_dump returns --format chrome
	measure_dump returns --format perfetto
	measure_dump returns --irqs-off
}

need_traces() {
	[[ -v KEEP_TRACES && -e $out/trace.dat ]] || in_guest record -r bench -m 4096
	KEEP_TRACES=yes
}

part_view() {
	need_traces
	echo "ktraceview on 10 million records, in tmux at 160x50: native, milliseconds"
	python3 "$TOP/scripts/bench/view.py" "$BUILD/bin/ktraceview" "$out/10M.ktr"
}

part_perfetto() {
	need_traces
	echo "Opening 10 million records in Perfetto's trace processor: native, as WebAssembly"
	PYTHONPATH=$TOP/tests/host python3 "$TOP/scripts/bench/open_in_perfetto.py" "$BUILD/bin" "$out/10M.ktr"
}

part_report() {
	need_traces
	echo "Printing a trace of all functions: native, the best run"
	printf '  %-34s %9s %8s %8s %8s\n' "" records "CPU s" "M/CPU s" MiB
	measure_reports | awk -F';' '
		!($1 in cpu) { order[n++] = $1; cpu[$1] = $3 + $4 }
		$3 + $4 < cpu[$1] { cpu[$1] = $3 + $4 }
		{ records[$1] = $2; memory[$1] = $5 / 1024 }
		END {
			for (i = 0; i < n; i++) {
				k = order[i]
				printf "  %-34s %9d %8.2f %8.2f %8.0f\n", k, records[k], cpu[k],
					records[k] / cpu[k] / 1e6, memory[k]
			}
		}'
	echo "  A capture takes $(($(stat -c %s "$out/10M.ktr") / 1000000)) MB for 10M."
	for format in chrome perfetto; do
		echo "  As $format, the trace with returns takes" \
			"$(($("$BUILD/bin/ktracedump" -i "$out/returns.ktr" --format $format 2>/dev/null | wc -c) / 1000000)) MB."
	done
}

# Each command starts with none of the dump in the page cache.
part_dump() {
	local form options
	local -A forms=([ELF]='' [compressed]='-z -R')

	echo "Reading the dump of a guest of 4 GiB, with buffers for 100,000 calls on each of 2 CPUs: native"
	for form in "${!forms[@]}"; do
		DUMP_OPTIONS=${forms[$form]} in_guest crash -m 4096 -e -d "$out/memory" >/dev/null
		sync "$out/memory"
		for options in '' --tree '--save /dev/null'; do
			dd if="$out/memory" iflag=nocache count=0 status=none
			# shellcheck disable=SC2086
			/usr/bin/time -o "$out/time" -f '%e %M' "$BUILD/bin/ktracedump" -m "$out/memory" $options >/dev/null
			awk -v label="$form, -m $options" '{ printf "  %-34s %6.2f s %5.0f MiB\n", label, $1, $2 / 1024 }' "$out/time"
		done
		rm -f "$out/memory"
	done
}

part_tprof() {
	echo "tprof beside $(perf --version): native"
	mkdir -p "$out"
	cp "$BUILD/bench/compress" "$out"
	(cd "$out" && python3 "$TOP/scripts/bench/tprof.py" "$BUILD/bin/ktraceprof" -D_GNU_SOURCE \
		"-I$TOP"/{include,tools/lib} "$TOP"/tools/lib/{analysis,capture,report,table}/*.c)
}

part_call_graphs() {
	echo "tprof -g beside 'perf record --call-graph dwarf', $(perf --version): native"
	mkdir -p "$out"
	(cd "$out" && python3 "$TOP/scripts/bench/call_graphs.py" "$BUILD/bin/ktraceprof" -D_GNU_SOURCE \
		"-I$TOP"/{include,tools/lib} "$TOP"/tools/lib/{analysis,capture}/*.c)
}

part_traps() {
	for kernel in ${KERNELS-$X86_KERNELS}; do
		echo "Instructions added to a page fault: Linux $kernel, emulated"
		in_guest traps -k "$kernel" -r bench -c 1 -i
	done
}

natively() {
	echo "$1: native"
	mkdir -p "$out"
	(cd "$out" && python3 "$TOP/scripts/bench/programs.py" "$BUILD" "$1")
}

part_cstack() {
	natively cstack
}

part_pmu_trace() {
	natively pmu_trace
}

part_itrace() {
	natively itrace
	for kernel in ${KERNELS-6.12}; do
		echo "itrace: Linux $kernel, emulated"
		in_guest steps -k "$kernel"
	done
}

for part in ${PARTS-cost many data writer switch report perfetto view dump tprof call_graphs traps cstack pmu_trace itrace}; do
	"part_$part"
	echo
done
