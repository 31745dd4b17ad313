# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
# pmu_trace and itrace on each kernel. tests/host covers what does not depend on the kernel.

# total COLUMN NAME: over all rows of the tree.
total() {
	checked ktraceprof report --format csv | awk -F, -v at="$1" -v name="$2" '$7 == name { sum += $at } END { print sum }'
}

test_marks_count_page_faults() {
	ktraceprof pmu_trace -m page-faults -s '' -o report -- kt_marks faults
	same 3 "$(grep -cE '^ +3 +20 0x[0-9a-f]+ \(kt_marks::faults\) +TRG\(0x14\)$' report)"
}

test_every_way_to_branch() {
	local ways='plain exec leap signals threads children rewrite'

	# shellcheck disable=SC2086
	same "$(checked kt_branches $ways)" "$(checked ktraceprof itrace --no-kernel --format folded -o paths -- kt_branches $ways)"
	same '2 501 3 3 2' "$(for name in main even handler add after; do total 4 kt_branches::$name; done | xargs)"
	has '::main;kt_branches::plain;kt_branches::even;kt_branches::odd ' paths
	has '::main;kt_branches::plain;libc.so.6::qsort;.*::compare ' paths
	has '::main;kt_branches::leap;kt_branches::after ' paths
	has '::main;kt_branches::signals;kt_branches::handler' paths
	has '::main;kt_branches::signals;kt_branches::after ' paths
}

test_known_sequence_is_counted() {
	local idle=2

	[ "$ARCH" = x86_64 ] || idle=3
	ktraceprof itrace --no-kernel --function exact -o report -- kt_marks exact
	same $((50 * (3 * idle + 2001 + 1))) "$(total 5 kt_marks::exact)"
}

test_signals_change_no_count() {
	ktraceprof itrace --no-kernel --function plain -o report -- kt_branches plain
	once=$(total 5 kt_branches::fib)
	same "$(checked kt_branches storm)" "$(checked ktraceprof itrace --no-kernel --max-arcs 0 -o report -- kt_branches storm)"
	same $((500 * once)) "$(total 5 kt_branches::fib)"
}

is_traced() {
	grep -q '^TracerPid:.[1-9]' "/proc/$1"/task/*/status
}

has_code_cache() {
	grep -q ' rwxp ' "/proc/$1/maps"
}

test_killed_itrace_leaves_the_program_whole() {
	mkfifo input
	kt_branches linger plain <input >result &
	program=$!
	exec 7>input
	ktraceprof itrace --no-kernel -p $program 7>&- &
	until_true has_code_cache $program
	usleep 300000
	kill -KILL $!
	until_true eval '! is_traced $program'
	lacks ' rwxp ' /proc/$program/maps
	exec 7>&-
	wait $program
	same "$(checked kt_branches plain)" "$(cat result)"
}

test_ignored_signals_end_no_wait() {
	for measurement in pmu_trace 'itrace --no-kernel'; do
		# shellcheck disable=SC2086
		ktraceprof $measurement -o report -- kt_sleeper
	done
}

test_coroutines_keep_their_callers() {
	ktraceprof itrace --no-kernel --format folded -o paths -- kt_branches coroutines
	same 10 "$(total 4 kt_branches::resumed)"
	prints_nothing sed -nE '/::(ping|pong);kt_branches::yield_turn;kt_branches::resumed /d; /::resumed /p' paths
	lacks '::ping;.*::pong|::pong;.*::ping' paths
}
