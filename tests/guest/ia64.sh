# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
# What only ia64 has. /assembly lists the labels of the kernel's assembly files.

# fields CASE NAME...: those fields of the PSR, in the fixture's call of that case.
fields() {
	local case=$1
	shift
	rows '' --psr-fields -f "arg0:x:$case" | tr , '\n' | grep -E "^($(echo "$*" | tr ' ' '|'))=" | xargs
}

check_changing_fields() {
	same "up=0 ac=0 i=0 pk=0 pp=1 si=0" "$(fields 0x50 up ac i pk pp si)"
	same "up=0 ac=0 i=0 pk=1 pp=0 si=0" "$(fields 0x51 up ac i pk pp si)"
	same "up=1 ac=1 i=0 pk=0 pp=0 si=1" "$(fields 0x52 up ac i pk pp si)"
	same "0x0 0xe0 0x100e0 0x50" "$(rows TPR -f 'arg0:x:0x10|0x3.|0x52' | xargs)"
}

# Bit 44, the register bank, is on in all C code, and only an interruption shows it.
test_kprobes_read_the_whole_psr() {
	ktracer -a ktf_target -B
	fixture contexts
	ktracedump >report
	has '^C Hook: kprobe' report
	has '^C PSR: .* 0xffffffffffffffff$' report
	same 0x1010 "$(rows PSR | sed 's/........$//' | sort -u)"
	same "ic=1 i=1 dt=1 rt=1 cpl=0 it=1 ss=0 ri=0 bn=1" "$(fields 0x10 ic i dt rt cpl it ss ri bn)"
	check_changing_fields
}

test_ftrace_says_which_bits_it_read() {
	need_ftrace
	ktracer --hook ftrace -a ktf_target -B
	fixture contexts
	ktracedump >report
	has '^C PSR: .* 0x00000018ffffffff; not read: cpl, is, id, da, dd, ss, ri, ed, bn, ia, vm$' report
	same 0x10 "$(rows PSR | sed 's/........$//' | sort -u)"
	same "ic=1 i=1 cpl=- it=1 bn=-" "$(fields 0x10 ic i cpl it bn)"
	check_changing_fields
}

test_no_ftrace_hook_without_the_patch() {
	[ "$HOOKS" = kprobe ] || skip "this kernel has ftrace"
	fails "$ENOSYS" 'without the ftrace hook' ktracer --hook ftrace -a ktf_target -B
	same "$FREED" "$(state)"
}

test_nargs_is_the_callers_output_registers() {
	ktracer -a ktf_takes_three -B
	fixture contexts
	same "ktf_passes_three 3 0x1 0x2 0x3 - - - - -" "$(rows 'Caller Nargs' -a | xargs)"
	ktracer --args 2 -B
	fixture contexts
	same "2 0x1 0x2 -" "$(rows 'Nargs arg0 arg1 arg2')"
}

# Without tracepoints, the module probes this function for task names too. The kernel then calls
# both handlers through an aggregate kprobe, which adds a frame above them.
test_arguments_where_probes_share_an_address() {
	ktracer -a __set_task_comm --workload-only -D -N -w 'exec kt_work named one two' >/dev/null
	same "0x0 0x0" "$(rows arg2 | tail -n 2 | xargs)" "whether each rename was an exec"
	same 1 "$(rows arg0 | sort -u | grep -c '^0xe')"
}

test_callers_that_the_kernel_planted() {
	ktracer -a ia64_handle_irq -a "$GETPPID" -D -N -w 'kt_work named one; usleep 50000' >/dev/null
	same "ia64_leave_kernel ia64_handle_irq
ia64_ret_from_syscall sys_getppid" "$(rows 'Caller Function' | sort -u)"
}

test_clock_is_the_itc() {
	ktracer -a ktf_target -B
	ktracedump -N >header
	has "^C Clock: the processor's counter.* $(awk '/^itc MHz/ { print $4 + 0; exit }' /proc/cpuinfo)" header
}

test_no_assembly_is_traceable() {
	checked ktracer --list 'vmlinux:*' | awk '{ print $1 }' | sort -u >traceable
	[ "$(wc -l <traceable)" -gt 5000 ]
	[ "$(wc -l </assembly)" -gt 100 ]
	prints_nothing awk 'NR == FNR { labels[$0] = 1; next } $0 in labels' /assembly traceable
	fails "$EINVAL" 'cannot be traced.*assembly' ktracer -a ia64_leave_kernel
}

test_kprobes_take_every_traceable_function() {
	[ "$HOOKS" = kprobe ] || skip "this kernel's list is ftrace's"
	need_steps
	mount_debugfs
	ktracer --list >traceable
	ktracer -a '*' -I 2>err
	lacks refused err
	# The module has one for each function, four for task changes and one for its self-test.
	# The kernel has one for kretprobes.
	same $(($(wc -l <traceable) + 6)) "$(wc -l </sys/kernel/debug/kprobes/list)"
	ktracer -U
	same 1 "$(grep -cw ia64_do_page_fault /sys/kernel/debug/kprobes/blacklist)"
	lacks '^ia64_do_page_fault ' traceable
}

# Tasks are freed in softirqs. The kprobe for that then nests within the kprobes of a task that
# keeps the same CPU busy.
test_steps_that_the_kernel_forgets_are_finished() {
	local before
	[ "$HOOKS" = kprobe ] || skip "after ftrace's code, the fixture's kprobe needs no step"
	need_steps
	before=$(cat /proc/kt_fixture)
	ktracer -a ktf_empty -B
	taskset -c 1 sh -c 'until [ -e enough ]; do echo empty 5000 >/proc/kt_fixture; done' &
	trap 'touch enough' EXIT
	until_true free_tasks
	touch enough
	wait $!
	ktracer -h
	same $(($(cat /proc/kt_fixture) - before)) "$(counts | awk '{ printf "%d", $1 + $2 + $3 }')" calls
}

free_tasks() {
	taskset -c 1 sh -c '/bin/sh -c :; /bin/sh -c :'
	[ "$(cat /sys/module/ktracer/parameters/rescued_steps)" -gt "$((${rescued:=$(cat /sys/module/ktracer/parameters/rescued_steps)} + 2))" ]
}

test_cpus_stay_while_hooks_are_installed() {
	local online=/sys/devices/system/cpu/cpu1/online
	ktracer -a ktf_target -I
	echo 0 2>err >$online && fail "CPU 1 left"
	has busy err
	same 1 "$(cat $online)"
}
