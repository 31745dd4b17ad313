# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154
# For tests/host/unwinder.py: one workload under -R, and again under the kernel's
# unwinder. In a single run, ktracer would record the unwinder's own calls too.

test_stacks_are_recorded() {
	mount_tracefs
	stopped_work varied
	ktracer -A 100k -p "$worker" -R
	finish_work
	ktracer -h
	counts | grep -q ' 0 0$' || fail "records were lost: $(counts)"
	ktracedump --save /out/unwound.ktr

	stopped_work varied
	cd "$TRACEFS" || exit
	trap 'echo 0 >options/func_stack_trace; echo nop >current_tracer; echo >set_ftrace_pid
		echo 1 >tracing_on; echo 4 >buffer_size_kb' EXIT
	echo 32768 >buffer_size_kb
	echo "$worker" >set_ftrace_pid
	echo function >current_tracer
	echo 1 >options/func_stack_trace
	finish_work
	echo 0 >tracing_on
	cat trace >/out/unwound.txt
}
