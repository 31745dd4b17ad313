#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# run.sh [--plan] TARGET: run the tests of "make TARGET", which is one of check, test, test-all,
# test-debug, test-ia64, test-install and soak. With --plan, only print the jobs in their order.
# KERNELS and SUITES narrow the guests' part; see docs/development.md.

. "$(dirname "$0")/../scripts/lib.sh"

cd "$TOP"
results=$BUILD/test-results
# "make lint" builds the modules with these flags too, so that they need no second build.
export KBUILD_EXTRA_WARN=1 KCFLAGS=-Werror
# "make test" runs most boots on this kernel, and the smoke set on the others.
main_kernel=6.12

boots=()
declare -A seconds_of suites_of

# define BOOT SECONDS [SUITE[:TEST]]...: a kind of guest, its rough duration on an emulated stock
# x86-64 kernel, and what it runs, in this order. run_boot() has the options of each guest.
define() {
	boots+=("$1")
	seconds_of[$1]=$2 suites_of[$1]=${*:3}
}

# Each test of tests/guest belongs to one of these boots.
define common 430 ia64 records rings witness names modules processes returns conditions values \
	trees lifetimes clock follow readers profiles commands errors lockdown
define sessions 120 sessions one_shot self_test
define data 200 fetches tracepoints callers scopes hangs masks
define wrapper 120 wrapper why
define slow 300 leaks:loads_leave_nothing_behind stacks steps unwinder passes memory
define answers 130 waits guide
define examples 170 examples
define events 35 events
define many-cpus 70 scale:{returns_leave_memory_to_others,ticks_need_rings_only_for_online_cpus}
define many-kprobes 25 scale:modules_load_while_kprobes_are_removed
define counted 10 counted
define starved 100 leaks:{each_allocation_can_fail,kmemleak_finds_nothing}
define soak 240 soak
# These crash or hibernate a guest, under the control of a program in tests/host.
define dumps 60
define kdump 70
define hibernation 60
# These run some tests again in another setting, so SUITES selects them only by the boot's name.
repeats="preempt parallel smoke"
# What depends on preemption, or on the clock that a stable TSC allows.
define preempt 80 records:contexts_{by_ftrace,by_kprobe,beside_another_tracer} \
	records:times_agree_with_the_kernels witness:same_calls_as_the_function_tracer rings
# What needs CPUs that truly race, and patches no code while it runs.
define parallel 30 rings:{reader_racing_writers_sees_no_torn_record,nmis_that_lap_the_ring_are_counted}
# A quick test of each mechanism that differs between kernels.
define smoke 45 records:{contexts_by_ftrace,contexts_by_kprobe,system_call_shows_its_own_arguments} \
	modules:init_and_exit_are_traced_at_every_load processes:names_follow_fork_and_exec \
	returns:{values_and_recursion,types_from_btf} profiles:known_traps_are_counted_exactly \
	fetches:bad_pointers_are_faults tracepoints:sched_equals_ftrace \
	wrapper:entries_are_as_without_returns hangs:runq_freezes_on_a_delay \
	callers:stacks_equal_the_kernels self_test:it_passes_and_leaves_other_traces_alone
# The debug kernel is slow. In its place, it runs the paths where KASAN and lockdep are likeliest to report.
debug_smoke="records:contexts_by_ftrace rings:nmis_that_lap_the_ring_are_counted"
debug_smoke+=" modules:tracer_can_unload_while_recording sessions:eight_record_the_same_returns"
debug_smoke+=" returns:calls_asleep_outlive_the_hook_and_the_module fetches:bad_pointers_are_faults"
debug_smoke+=" wrapper:entries_are_as_without_returns errors:misused_ioctls_change_nothing"

# why_not KERNEL NAME: prints the reason if this boot or suite cannot run on this kernel.
why_not() {
	case $1:$2 in
	ia64-*:ia64) ;;
	ia64-*:wrapper) echo "ia64 has no return wrapper" ;;
	*:ia64) echo "only for ia64" ;;
	ia64-*:common | ia64-*:sessions | ia64-*:data | ia64-*:smoke) ;;
	ia64-*:*)
		[[ " ${suites_of[common]} ${suites_of[sessions]} ${suites_of[data]} " == *" $2 "* ]] ||
			echo "these small kernels have no perf events, network, cgroups, watchdogs or dumps"
		;;
	debug:starved) ;;
	*:starved) echo "only the debug kernel has fault injection" ;;
	arm64-*:counted | arm64-*:many-kprobes) ;;
	*:counted) echo "only arm64 has an emulated PMU" ;;
	*:many-kprobes) echo "thousands of kprobes take too long on x86-64" ;;
	arm64-*:soak) echo "the fixture cannot raise NMIs on arm64" ;;
	arm64-*:kdump | arm64-*:hibernation | arm64-*:preempt) echo "written for x86-64" ;;
	arm64-*:parallel) echo "arm64's CPUs run in parallel in every boot" ;;
	debug:unwinder | debug:passes) echo "tracing all functions takes too long under lockdep" ;;
	debug:preempt) echo "this kernel is preemptible in every boot" ;;
	debug:stacks | debug:steps | debug:memory | debug:guide | debug:examples | debug:many-cpus | \
		debug:dumps | debug:kdump | debug:hibernation)
		echo "this small kernel has no disks, NFS, System V IPC, dumps or more than 8 CPUs"
		;;
	esac
}

# Prints SUITE:TEST for each test in tests/guest.
all_tests() {
	(cd tests/guest && grep -oE '^test_\w+' ./*.sh) | sed -E 's,^\./(.*)\.sh:test_,\1:,'
}

# Dies if the boots or SUITES name a test that does not exist, or if a test is in no boot.
check_names() {
	local tests name listed=" ${suites_of[*]} $debug_smoke "

	tests=$'\n'$(all_tests)$'\n'
	for name in $listed ${SUITES-}; do
		[[ -v suites_of[$name] || $tests == *$'\n'"$name"[:$'\n']* ]] ||
			die "there is no suite, test or boot '$name'; the boots are: ${boots[*]}"
	done
	for name in $tests; do
		[[ $listed == *" $name "* || $listed == *" ${name%:*} "* ]] ||
			die "no boot runs $name; add it to one in tests/run.sh"
	done
}

# selected_suites BOOT: prints what SUITES selects of this boot.
selected_suites() {
	local entry wanted

	[[ " $repeats " != *" $1 "* ]] || return 0
	for entry in ${suites_of[$1]}; do
		for wanted in $SUITES; do
			if [[ $wanted == "$entry" || ${wanted%:*} == "$entry" ]]; then
				echo "$wanted"
			elif [[ $wanted == "${entry%:*}" ]]; then
				echo "$entry"
			fi
		done
	done
}

# is_in_target KERNEL BOOT: whether the target has this boot, if SUITES is not set.
is_in_target() {
	case $target:$1:$2 in
	soak:*) [[ $2 == soak ]] ;;
	test:"$main_kernel":*) [[ " smoke slow soak kdump preempt " != *" $2 "* ]] ;;
	test:*) [[ $2 == smoke ]] ;;
	*) [[ $2 != smoke ]] ;;
	esac
}

# How many times as long a boot takes on this kernel as on a stock x86-64 one.
slowdown() {
	case $1 in
	debug) echo 6 ;;
	arm64-* | ia64-*) echo 2 ;;
	*) echo 1 ;;
	esac
}

# plan_kernel KERNEL: adds "SECONDS COMMAND..." lines to $planned, and result lines to $skips.
plan_kernel() {
	local kernel=$1 boot suites suite runnable reason
	local -A skipped=()

	if [[ $kernel == ia64-* && ! ${QEMU_IA64-} ]]; then
		skips+=("skip $kernel: QEMU_IA64 names no emulator")
		return
	fi
	for boot in "${boots[@]}"; do
		suites=${suites_of[$boot]}
		if [[ ! ${SUITES-} ]]; then
			is_in_target "$kernel" "$boot" || continue
		elif [[ " $SUITES " != *" $boot "* ]]; then
			suites=$(selected_suites "$boot")
			[[ $suites ]] || continue
		fi
		[[ $kernel:$boot != debug:smoke ]] || suites=$debug_smoke
		reason=$(why_not "$kernel" "$boot")
		if [[ $reason ]]; then
			skipped[$reason]+=" $boot"
			continue
		fi
		runnable=''
		for suite in $suites; do
			reason=$(why_not "$kernel" "${suite%:*}")
			if [[ $reason ]]; then
				skipped[$reason]+=" $suite"
			else
				runnable+=" $suite"
			fi
		done
		[[ $runnable || ! $suites ]] || continue
		planned+=("$((${seconds_of[$boot]} * $(slowdown "$kernel"))) run_boot $kernel $boot$runnable")
	done
	for reason in "${!skipped[@]}"; do
		skips+=("skip $kernel (${skipped[$reason]# }): $reason")
	done
}

# check NAME COMMAND...: runs a program that prints result lines. It fails unless the program
# prints at least one, and exits with 0.
check() {
	local name=$1 started=$SECONDS output
	shift

	output=$(mktemp)
	if ! "$@" 2>&1 | sed -uE "s,^(ok|FAIL|skip) ,\1 $name/," | tee -a "$results" "$output"; then
		echo "FAIL $name (it exited with an error): $(tail -n 1 "$output")" | tee -a "$results"
	elif ! grep -qE '^(ok|FAIL|skip) ' "$output"; then
		echo "FAIL $name (it ran no test)" | tee -a "$results"
	fi
	echo "took $((SECONDS - started)) s: $name"
	rm "$output"
}

run_unit() {
	CMOCKA_MESSAGE_OUTPUT=TAP "$@" 2>&1 |
		sed -E '/^(1\.\.|# (not )?ok|test_[a-z]*: (warning|INFO))/d; s/^ok [0-9]+ - /ok /; s/^not ok [0-9]+ - /FAIL /'
}

run_unit_tests() {
	local source name

	for source in tests/unit/test_*.c; do
		name=$(basename "$source" .c)
		check "unit/${name#test_}" run_unit "$BUILD/sanitized/tests/$name"
	done
	check fuzz "$TOP/tests/fuzz/run.sh" replay "$BUILD/sanitized"
	check model "$TOP/tests/model/run.sh"
	check harness "$TOP/tests/harness.sh"
}

# run_host_tests GROUP
run_host_tests() {
	check "host-$1" python3 "$TOP/tests/host/run.py" "$BUILD/sanitized/bin" "^$1:"
}

run_install_tests() {
	check install "$TOP/tests/install/run.sh"
}

compare_reports() {
	"$BUILD/bin/ktracedump" -AF -i "$1.ktr" | cmp - "$1.txt" && echo "ok same_report_on_the_host"
}

# check_guest_files NAME FOLDER: the host's half of the tests that leave files in the guest's /out.
check_guest_files() {
	if grep -qF "ok $1/unwinder:" "$results"; then
		check "$1/unwinder" python3 "$TOP/tests/host/unwinder.py" "$BUILD/bin" "$2/unwound"
	fi
	if grep -qF "ok $1/trees:capture_for_the_check_of_bounds " "$results"; then
		check "$1/trees" run_unit "$BUILD/tests/test_bounds" "$2/timed.ktr"
	fi
	if grep -qF "ok $1/commands:capture_gives_the_same_report_" "$results"; then
		check "$1/commands" compare_reports "$2/travelled"
	fi
	if grep -qF "ok $1/wrapper:values_and_recursion " "$results"; then
		check "$1/stubs" python3 "$TOP/tests/host/stubs.py" "$BUILD/kernels/${1%-*}/ktracer_stubs.ko"
	fi
	[[ ! -e $2/tally ]] || cat "$2/tally"
}

# run_boot KERNEL BOOT [SUITE[:TEST]]...
run_boot() {
	local kernel=$1 boot=$2 suites=${*:3} name=$1-$2 out=$BUILD/guest/$1-$2
	local options=(-t 3600) variables='' crashes="oops hang no_module"

	case $boot in
	dumps | kdump)
		[[ $boot == dumps ]] || crashes=kdump
		# shellcheck disable=SC2086
		check "$name" python3 "$TOP/tests/host/dumps.py" "$BUILD/sanitized/bin" "$kernel" $crashes
		return
		;;
	hibernation)
		check "$name" python3 "$TOP/tests/host/hibernation.py" "$BUILD/bin" "$kernel"
		return
		;;
	answers) options+=(-r answers) ;;
	events) options+=(-e) ;;
	many-cpus) options+=(-c 128 -m 512 -a "tsc=reliable maxcpus=1") ;;
	many-kprobes) options+=(-c 1) ;;
	counted) options+=(-i -v -c 1) ;;
	preempt) options+=(-a preempt=full) ;;
	parallel) local -x PARALLEL=1 ;;
	starved) local -x STARVED=1 ;;
	soak)
		local -x STARVED=1
		options=(-r soak -c 4 -m 2048 -a "tsc=reliable preempt=full"
			-t $((2 * soak_seconds + 20 * soak_loads + 1500 * $(slowdown "$kernel"))))
		variables="DURATION=$soak_seconds LOADS=$soak_loads "
		suites+=" leaks"
		;;
	esac
	# Scan for what the boot's tests have leaked. Lockdown forbids the scan, so it stays last.
	if [[ $kernel == debug && " starved soak events " != *" $boot "* ]]; then
		suites=$(sed -E 's/( ?lockdown.*)?$/ leaks:kmemleak_finds_nothing &/' <<<"$suites")
	fi

	rm -rf "$out"
	check "$name" "$TOP/scripts/guest.sh" -k "$kernel" -o "$out" "${options[@]}" \
		"${variables}sh /project/tests/guest/run.sh $suites"
	check_guest_files "$name" "$out"
}

# start_job COMMAND...: in the background, once a core is free. A guest keeps about one core busy.
start_job() {
	while (($(jobs -rp | wc -l) >= $(nproc))); do
		wait -n || true
	done
	(
		job=$*
		trap '(($? == 0)) || echo "FAIL $job (the harness failed)" | tee -a "$results"' EXIT
		"$@"
	) &
}

build() {
	make -s "-j$(nproc)" "$@"
}

build_programs() {
	local jobs=${planned[*]}

	build tools
	[[ $jobs != *run_boot* ]] || build workloads build/tests/test_bounds
	[[ $jobs != *"run_boot arm64-"* ]] || build arm64
	# Without an emulator too, as the cross build is a test of its own.
	[[ ${kernels[*]} != *ia64-* ]] || build ia64
	[[ $jobs != *run_host_tests* && $jobs != *dump* ]] ||
		build test-programs OUT=build/sanitized \
			CFLAGS="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
}

count() {
	grep -c "^$1 " "$results" || true
}

plan_only=''
[[ ${1-} != --plan ]] || { plan_only=yes && shift; }
target=${1-} planned=() skips=() soak_seconds=60 soak_loads=4
case $target in
check) KERNELS='' SUITES='' ;;
test) : "${KERNELS:=$X86_KERNELS $ARM_KERNELS}" ;;
test-all) : "${KERNELS:=$ALL_KERNELS debug}" ;;
test-debug) : "${KERNELS:=debug}" ;;
test-ia64) : "${KERNELS:=$IA64_KERNELS}" ;;
test-install) KERNELS='' planned=("1 run_install_tests") ;;
soak) KERNELS=${KERNELS:-debug} SUITES='' soak_seconds=${DURATION-1800} soak_loads=${LOADS-200} ;;
*) die "see the head of $0 for the targets" ;;
esac
check_names
if [[ " check test test-all " == *" $target "* && ! ${SUITES-} ]]; then
	planned+=("110 run_host_tests profilers" "70 run_host_tests reports" "35 run_unit_tests")
fi
read -ra kernels <<<"$KERNELS"
for kernel in "${kernels[@]}"; do
	check_kernel_name "$kernel"
	plan_kernel "$kernel"
done
# Longest first, so that the short jobs fill the cores at the end.
((${#planned[@]} == 0)) || mapfile -t planned < <(printf '%s\n' "${planned[@]}" | sort -srn)

if [[ $plan_only ]]; then
	printf '%s\n' "${planned[@]}" "${skips[@]}"
	exit
fi

build_programs
: >"$results"
((${#skips[@]} == 0)) || printf '%s\n' "${skips[@]}" >"$results"
for line in "${planned[@]}"; do
	read -ra words <<<"$line"
	start_job "${words[@]:1}"
done
wait

echo
grep '^skip ' "$results" || true
grep '^FAIL ' "$results" || true
echo "$(count ok) passed, $(count FAIL) failed, $(count skip) skipped, in $SECONDS s"
(($(count ok) > 0)) || die "no test has passed"
(($(count FAIL) == 0))
