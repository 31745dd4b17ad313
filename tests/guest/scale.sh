# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Many kprobes, or many possible CPUs. tests/run.sh boots a special guest for each kind.

available() {
	awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo
}

probes() {
	checked awk 'END { print NR }' /sys/kernel/debug/kprobes/list
}

has_fewer_probes() {
	[ "$(probes)" -lt "$1" ]
}

has_left_the_kernel() {
	! grep -qs '^State:.[RSDI]' "/proc/$1/status"
}

# SIGSTOP stays pending until the load is done.
load_with_a_signal_pending() {
	insmod "$MODULES/kt_fixture.ko" &
	until_true grep -q ^kt_fixture /proc/modules
	kill -STOP $! 2>/dev/null || true
	until_true has_left_the_kernel $!
	kill -CONT $! 2>/dev/null || true
	wait $!
}

# With 128 possible CPUs, a pool for each function would take more than a small guest has.
test_returns_leave_memory_to_others() {
	local before

	before=$(available)
	# A timer calls tcp_orphan_update(), and the kernel skips a kprobe that interrupts another.
	ktracer -A 8k --hook kprobe -a 'tcp*' -a 'inet*' -a 'udp*' -r 'tcp_orphan*' -a ktf_recurse \
		--returns -B
	[ $((before - $(available))) -lt 65536 ] || fail "$(available) KiB are left of $before"
	fixture part
	kt_work crowd 100 'recurse 10 100'
	ktracedump -N >header
	lacks 'could not be hooked|missed' header
	same 1000 "$(count_rows -f Function:x:ktf_recurse -f RetVal::0x)"
}

# On arm64 with one CPU, where thousands of kprobes take only seconds.
test_modules_load_while_kprobes_are_removed() {
	local all remover

	mount_debugfs
	ktracer --hook kprobe -a '[a-f]*' -m kt_fixture -I
	all=$(probes)
	rmmod kt_fixture
	ktracer -a vfs_read &
	remover=$!
	# With an equal share of the CPU, the removal could end before both loads have begun.
	renice -n 8 -p $remover
	until_true has_fewer_probes $((all - 500))
	insmod "$MODULES/kt_fixture.ko"
	! has_fewer_probes 10 || fail "the module had to wait for all $all"
	rmmod kt_fixture
	load_with_a_signal_pending
	! has_fewer_probes 10 || fail "with a signal pending, the module had to wait for all $all"
	wait $remover
	listed >list
	has '^ktf_target$' list
	has_fewer_probes 10 || fail "$(probes) probes are left"
}

# The kernel lets a user lock memory for each online CPU, and this guest has one of 128.
test_ticks_need_rings_only_for_online_cpus() {
	trap 'echo 3 >/proc/sys/kernel/perf_event_paranoid' EXIT
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	ulimit -l 64
	kt_work nobody ktraceprof tprof -event page-faults -c 1 -o report -- kt_traps 100 >/dev/null
	has '^ +SYM +100 .* take_page_fault$' report
}
