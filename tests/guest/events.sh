# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2153
# --stop-on. The kernel complains here, so this suite has a boot of its own.

cause() {
	[ -e /sys/module/kt_trouble ] || insmod "$MODULES/kt_trouble.ko"
	echo "$1" >/sys/module/kt_trouble/parameters/cause
}

# stops_on EVENT COMPLAINT COMMAND...: COMMAND makes the kernel log COMPLAINT, and freezes the trace.
stops_on() {
	local event=$1 complaint=$2
	shift 2

	ktracer -m "$MODULES/kt_trouble.ko" -a ktf_target --stop-on "$event" -B 2>/dev/null
	"$@"
	until_true is_frozen
	fixture count 1
	dmesg -c >kernel
	has "$complaint" kernel
	ktracedump >report
	has "^C Stopped: .*, by --stop-on $event on CPU" report
	lacks '^T.*ktf_target' report
}

is_frozen() {
	[ "$(state)" = "$ARMED" ]
}

test_warning() {
	ktracer -a ktf_target --stop-on oom,lockup -B
	cause warn
	is_on
	stops_on warn 'as the test asked' cause warn
	grep -A3 '^C Open on CPU' report >open
	has '^C +\??ktt_cause$' open
	has '^C Stopped: .*; that CPU was running sh, thread [0-9]+ of process [0-9]+, in ktt_cause' report
	ktracer --stop-on none -B
	cause warn
	is_on
	dmesg -c >/dev/null
}

# Untraced calls lie between vfs_write and param_attr_store, so only the missing return shows that
# vfs_write is still in progress.
test_call_without_its_return_is_open() {
	cause warn
	for cpus in all 0; do
		ktracer --force -f -a vfs_write -a param_attr_store --returns --stop-on warn --cpus $cpus -B
		taskset -c 0 sh -c 'echo first >/dev/null; echo warn >/sys/module/kt_trouble/parameters/cause'
		checked ktracedump | grep -A2 '^C Open on CPU 0' >open.$cpus
	done
	dmesg -c >/dev/null
	same "C    param_attr_store
C    vfs_write" "$(tail -n 2 open.all)"
	has '^C   \?param_attr_store$' open.0
}

test_hung_task() {
	trap 'echo 120 >/proc/sys/kernel/hung_task_timeout_secs' EXIT
	echo 1 >/proc/sys/kernel/hung_task_timeout_secs
	stops_on hung-task 'blocked for more than' cause sleep
	has "^C Stopped: .*; the hung task is sh, thread $(sed -n 's/.*task sh:\([0-9]*\) blocked.*/\1/p' kernel | head -n 1) " report
	grep -A2 '^C Open' report >open
	has '^C Open in the hung task.*, sh:$' open
	has '^C +\??ktt_cause$' open
	lacks '^C Open on CPU' open
}

test_soft_lockup() {
	trap 'echo 10 >/proc/sys/kernel/watchdog_thresh' EXIT
	echo 1 >/proc/sys/kernel/watchdog_thresh
	stops_on lockup 'soft lockup' cause spin
	has "^C Stopped: .*; that CPU was running sh, thread $(sed -n 's/.*stuck for .*sh:\([0-9]*\).*/\1/p' kernel | head -n 1) " report
}

# The module knows a lockup by the caller of print_modules(), which a return hook replaces.
test_soft_lockup_with_returns() {
	if [ "$ARCH" = aarch64 ] && is_before 5.11; then
		skip "this kernel does not tell a kretprobe's return address"
	fi
	ktracer --returns=print_modules
	test_soft_lockup
}

test_rcu_stall() {
	trap 'echo 21 >/sys/module/rcupdate/parameters/rcu_cpu_stall_timeout' EXIT
	echo 3 >/sys/module/rcupdate/parameters/rcu_cpu_stall_timeout
	stops_on rcu-stall 'detected stall' stall
	has '^C Stopped: .*; (that CPU was running sh, |dmesg names the CPU)' report
}

# RCU reports a stall only during a grace period, so keep starting them.
stall() {
	sh -c 'for _ in $(seq 20); do usleep 200000; : >/tmp/churn; rm /tmp/churn; done' &
	cause stall
	wait $!
}

test_oom_killer() {
	sh -c 'echo 1000 >/proc/self/oom_score_adj; exec sleep 100' &
	until_true grep -q 1000 /proc/$!/oom_score_adj
	stops_on oom 'Killed process' sh -c 'echo f >/proc/sysrq-trigger; sleep 1'
	has "^C Stopped: .*; the victim is sleep, thread $! of process $!$" report
}

test_unknown_event_is_refused() {
	fails "$EINVAL" 'one of warn, hung-task' ktracer --stop-on warn,bug
	ktracer --stop-on all -t >status
	same 5 "$(grep -c '^Watch: --stop-on' status)"
}

# The kernel marks a frame with "?" if its unwinder has not reached it.
test_backtrace_of_an_oops_goes_through_the_wrapper() {
	need_btf
	[ -e /sys/module/kt_trouble ] || insmod "$MODULES/kt_trouble.ko"
	ktracer -a vfs_write -a param_attr_store --returns --return-hook wrapper -B
	echo 0 >/proc/sys/kernel/panic_on_oops
	sh -c 'echo oops >/sys/module/kt_trouble/parameters/cause' || true
	dmesg -c | sed -nE '/Call [Tt]race/,$s/^\[[ 0-9.]*\] +([a-z_0-9]+)\+0x.*/\1/p' | xargs >frames
	has 'param_attr_store .* vfs_write kt_stub[a-z_]* ksys_write' frames
	if has_static_prototypes; then
		has 'param_attr_store kt_stub' frames
	fi
	same "vfs_write param_attr_store" "$(rows Function | tail -n 2 | xargs)"
}

# The kernel reports this from the very top of the double-fault stack, but in the task's context.
test_a_stack_overflow_is_reported_with_the_wrapper() {
	need_btf
	[ "$ARCH" = x86_64 ] || skip "only x86-64 has a stack for this report"
	[ "$KERNEL" != debug ] || skip "this kernel's stacks have no guard pages"
	ktracer -a handle_stack_overflow --returns --return-hook wrapper -B
	echo 0 >/proc/sys/kernel/panic_on_oops
	sh -c 'echo overflow >/proc/kt_fixture' || true
	dmesg -c >log
	has 'stack guard page was hit' log
	has 'RIP: 0010:ktf_dispatch' log
	lacks 'RIP: 0010:kt_stub' log
	ktracedump -N >header
	has '^C At least 1 return was missed' header
}
