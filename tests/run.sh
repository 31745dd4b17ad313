#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# run.sh [ia64|debug|soak|install]: the tests of "make test", or those of the target of that name.
# KERNELS and SUITES narrow the guests' part.

. "$(dirname "$0")/../scripts/lib.sh"

cd "$TOP"
results=$BUILD/test-results
# As lint builds the modules, which then need no second build.
export KBUILD_EXTRA_WARN=1 KCFLAGS=-Werror
all_suites="records rings witness names modules processes returns conditions values trees lifetimes clock follow readers profiles commands errors lockdown"
# These are slow, and take the same ways on the other kernels.
declare -A more_suites=([6.1]="stacks steps" [6.12]="unwinder guide passes memory" [newest]=examples
	[arm64-6.1]="stacks steps" [arm64-6.12]="unwinder passes")
declare -A crashes=([6.1]=kdump [6.12]="hang no_module" [newest]=oops [arm64-6.12]="oops no_module")
no_emulator="QEMU_IA64 names no emulator"
# These depend on preemption, and on the clock that a stable TSC allows.
hard_suites="$(echo records:{contexts_by_{ftrace,kprobe},contexts_beside_another_tracer} \
	records:times_agree_with_the_kernels witness:same_calls_as_the_function_tracer) rings"
# These want CPUs that truly race, and patch no code while it runs.
racing_suites=$(echo rings:{reader_racing_writers_sees_no_torn_record,nmis_that_lap_the_ring_are_counted})

# check NAME COMMAND...: a program that prints result lines. It must end well too.
check() {
	local name=$1 started=$SECONDS own
	shift

	own=$(mktemp)
	"$@" 2>&1 | sed -uE "s,^(ok|FAIL|skip) ,\1 $name/," | tee -a "$results" "$own" ||
		echo "FAIL $name (it ended badly): $(tail -n 1 "$own")" | tee -a "$results"
	echo "took $((SECONDS - started)) s: $name, up to $(tail -n 1 "$own" | cut -d' ' -f2)"
	rm "$own"
}

run_unit() {
	CMOCKA_MESSAGE_OUTPUT=TAP "$@" 2>&1 |
		sed -E '/^(1\.\.|# (not )?ok|test_[a-z]*: (warning|INFO))/d; s/^ok [0-9]+ - /ok /; s/^not ok [0-9]+ - /FAIL /'
}

# boot NAME KERNEL KERNEL-ARGUMENTS SUITES
boot() {
	local out=$BUILD/guest/$1

	rm -f "$out"/{travelled,unwound,timed}.*
	check "$1" "$TOP/scripts/guest.sh" -k "$2" -a "$3" -o "$out" sh /project/tests/guest/run.sh "$4"
	[[ $4 != *unwinder* ]] || check "$1" python3 "$TOP/tests/host/unwinder.py" "$BUILD/bin" "$out/unwound"
	[[ ! -e $out/timed.ktr ]] || check "$1" run_unit "$BUILD/tests/test_bounds" "$out/timed.ktr"
	[[ $4 != *"$all_suites" ]] || check "$1" compare_travelled "$out/travelled"
}

compare_travelled() {
	"$BUILD/bin/ktracedump" -AF -i "$1.ktr" | cmp - "$1.txt" && echo "ok same_report_on_the_host"
}

# boot_ia64 KERNEL SUITES
boot_ia64() {
	local wanted

	if [[ ${QEMU_IA64-} ]]; then
		boot "$1" "$1" '' "$2"
		return
	fi
	for wanted in $2; do
		sed -n "s/^test_\([a-z0-9_]*\)() {$/${wanted%:*}:\1/p" "$TOP/tests/guest/${wanted%:*}.sh" |
			grep -w "^$wanted" | sed "s,.*,skip $1/&: $no_emulator," >>"$results"
	done
}

# A guest keeps about one core busy.
in_parallel() {
	while (($(jobs -rp | wc -l) >= $(nproc))); do
		wait -n
	done
	"$@" &
}

run_on_host() {
	local source name

	for source in "$TOP"/tests/unit/test_*.c; do
		name=$(basename "$source" .c)
		check "unit/${name#test_}" run_unit "$BUILD/sanitized/tests/$name"
	done
	check fuzz "$TOP/tests/fuzz/run.sh" replay "$BUILD/sanitized"
	check model "$TOP/tests/model/run.sh"
	check host python3 "$TOP/tests/host/run.py" "$BUILD/sanitized/bin"
}

# soak KERNEL SECONDS LOADS
soak() {
	local out=$BUILD/guest/$1-soak

	rm -f "$out/tally"
	STARVED=1 check "$1" "$TOP/scripts/guest.sh" -k "$1" -r soak -c 4 -m 2048 -t $((2 * $2 + 20 * $3 + 1500)) \
		-a "tsc=reliable preempt=full" -o "$out" \
		"DURATION=$2 LOADS=$3 sh /project/tests/guest/run.sh soak leaks"
	[[ ! -e $out/tally ]] || cat "$out/tally"
}

run_guests() {
	local kernel

	for kernel; do
		if [[ $(arch_of "$kernel") == ia64 ]]; then
			in_parallel boot_ia64 "$kernel" "${SUITES-ia64 $all_suites}"
		else
			in_parallel boot "$kernel" "$kernel" tsc=reliable "${SUITES-${more_suites[$kernel]-} $all_suites}"
		fi
	done
}

# boot_apart KERNEL SUITE OPTION...: for tests that need a guest of their own kind.
boot_apart() {
	check "$1" "$TOP/scripts/guest.sh" -k "$1" -o "$BUILD/guest/$1-${2%%:*}" "${@:3}" sh /project/tests/guest/run.sh "$2"
}

run_other_boots() {
	local kernel

	for kernel; do
		[[ $kernel != "${PREEMPTED-6.1}" ]] ||
			in_parallel boot "$kernel-preempt" "$kernel" preempt=full "$hard_suites"
		# shellcheck disable=SC2086
		[[ ! -v crashes[$kernel] ]] ||
			in_parallel check "$kernel/dumps" python3 "$TOP/tests/host/dumps.py" "$BUILD/sanitized/bin" "$kernel" ${crashes[$kernel]}
		case $kernel in
		6.12)
			in_parallel soak "$kernel" 60 4
			PARALLEL=1 in_parallel boot "$kernel-parallel" "$kernel" tsc=reliable "$racing_suites"
			in_parallel boot_apart "$kernel" events -e
			in_parallel check "$kernel" python3 "$TOP/tests/host/hibernation.py" "$BUILD/bin" "$kernel"
			in_parallel boot_apart "$kernel" "scale:returns_leave_memory_to_others scale:ticks_need_rings_only_for_online_cpus" -c 128 -m 512 -a "tsc=reliable maxcpus=1"
			;;
		arm64-6.12)
			in_parallel boot_apart "$kernel" counted -i -v -c 1
			in_parallel boot_apart "$kernel" scale:modules_load_while_kprobes_go -c 1
			;;
		esac
	done
}

case ${1-all} in
all) read -ra kernels <<<"${KERNELS-$ALL_KERNELS}" ;;
ia64) read -ra kernels <<<"${KERNELS-$IA64_KERNELS}" ;;
*) read -ra kernels <<<"${KERNELS-debug}" ;;
esac
make -s -C "$TOP" "-j$(nproc)" tools workloads build/tests/test_bounds
[[ ${kernels[*]} != *arm64-* ]] || make -s -C "$TOP" "-j$(nproc)" arm64
[[ ${kernels[*]} != *ia64-* ]] || make -s -C "$TOP" "-j$(nproc)" ia64
: >"$results"

case ${1-all} in
all)
	make -s -C "$TOP" "-j$(nproc)" test-programs OUT=build/sanitized \
		CFLAGS="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
	in_parallel run_on_host
	run_guests "${kernels[@]}"
	[[ -v SUITES ]] || run_other_boots "${kernels[@]}"
	;;
ia64) run_guests "${kernels[@]}" ;;
debug)
	check debug "$TOP/scripts/guest.sh" -k debug -t 3600 sh /project/tests/guest/run.sh \
		"${SUITES-${all_suites% lockdown} $(echo leaks:{loads_leave_nothing_behind,kmemleak_finds_nothing}) lockdown}"
	[[ -v SUITES ]] || STARVED=1 check debug-starved "$TOP/scripts/guest.sh" -k debug \
		sh /project/tests/guest/run.sh leaks:each_allocation_can_fail leaks:kmemleak_finds_nothing
	;;
install) check install "$TOP/tests/install/run.sh" ;;
soak) soak "${kernels[0]}" "${DURATION-1800}" "${LOADS-200}" ;;
esac
wait

count() {
	grep -c "^$1 " "$results" || true
}

echo
grep -E '^(FAIL|skip) ' "$results" | grep -v "$no_emulator" || true
! grep -q "$no_emulator" "$results" ||
	echo "skip $(grep -c "$no_emulator" "$results") tests on ia64: $no_emulator"
echo "$(count ok) passed, $(count FAIL) failed, $(count skip) skipped"
(($(count FAIL) == 0))
