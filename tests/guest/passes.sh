# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# itrace with the module, which adds the kernel's calls to the program's tree.

# calls_below USER-FUNCTION KERNEL-FUNCTION: counts the kernel calls, in the CSV file "tree".
calls_below() {
	awk -F, -v user="::$1$" -v kernel="::$2$" '
		$3 <= level { level = 0 }
		$2 == "U" && $7 ~ user { level = $3 }
		level && $2 == "K" && $7 ~ kernel { calls += $4 }
		END { print calls + 0 }' tree
}

# The same, but not below USER-FUNCTION's callees, which may fault on the C library's data.
calls_in() {
	awk -F, -v user="::$1$" -v kernel="::$2$" '
		{ owner[$3] = $2 == "U" ? $7 : owner[$3 - 1] }
		$2 == "K" && owner[$3] ~ user && $7 ~ kernel { calls += $4 }
		END { print calls + 0 }' tree
}

test_system_calls_and_faults_show_their_functions() {
	local first_in_fault='lock_vma_under_rcu|lock_mm_and_find_vma|down_read_trylock|do_mem_abort'

	ktraceprof itrace --function touch -o report -- kt_marks regions
	has "^The kernel's rows count calls, not instructions" report
	lacks 'ptrace|int3|debug_exception|brk|Note:' report
	ktraceprof report --format csv >tree
	same 3 "$(calls_below '_*munmap' '__[a-z0-9]+_sys_munmap')"
	same 3 "$(calls_below '_*munmap' unmap_vmas)"
	same 108 "$(calls_in touch handle_mm_fault)" "one fault for each page"
	ktraceprof report -ring0 0 >collapsed
	prints_nothing sed -n '/::\[kernel\]$/d; /vmlinux::/p' collapsed

	ktraceprof report -arc >arcs
	same 3 "$(grep -A1 'munmap:.*INTRPT' arcs | grep -c ' K .*_sys_munmap:vmlinux')"
	same 108 "$(grep -A1 ' touch:.*INTRPT' arcs | grep -cE " K .*($first_in_fault):")"
	same 1 "$(grep -B1 -E " ($first_in_fault):" arcs | awk '/ touch:/ { print $4 }' | uniq | wc -l)" \
		"instructions that faulted"
	same "$(grep -c INTRPT arcs)" "$(checked ktraceprof report -arc -ring0 0 | grep -c ' K ')"
	same "$FREED" "$(state)"
}

# Where the compiler makes them, the wrappers of these system calls are tail calls.
test_read_and_write_show_their_functions() {
	ktraceprof itrace --function relay -o report -- kt_marks relay
	ktraceprof report --format csv >tree
	same 3 "$(calls_below write vfs_write)"
	same 3 "$(calls_below read vfs_read)"
	same 3 "$(calls_below read '(anon_)?pipe_read')"
	lacks ptrace report
}

# fresh() and again() alternate in calling one function, with the same stack pointer.
test_faults_and_interrupts_find_their_callers() {
	ktraceprof itrace --function turns -o report -- kt_marks turns
	lacks 'ptrace|int3|debug_exception|brk|Note:' report
	ktraceprof report --format csv >tree
	same 50 "$(calls_below fresh handle_mm_fault)"
	same 0 "$(calls_below again handle_mm_fault)"
	[ "$(calls_below spin hrtimer_interrupt)" -gt 0 ] || fail "no interrupt of the timer shows"
	ktraceprof itrace --no-kernel --function turns --format csv -o plain -- kt_marks turns
	same "$(grep kt_marks:: plain | cut -d, -f2-)" "$(grep kt_marks:: tree | cut -d, -f2-)" "instructions"
}

test_a_thread_without_the_counter_lives() {
	[ "$ARCH" = x86_64 ] || skip "only x86 can forbid the counter"
	ktraceprof itrace --function touch -o report -- kt_marks timeless
	has '^Note: Faults and interrupts are left out' report
	has _sys_munmap report
}

test_a_running_trace_is_left_alone() {
	ktracer -a "$GETPPID" -B
	ktraceprof itrace --function touch -o report -- kt_marks regions
	lacks "kernel's calls are left out" report
	has _sys_munmap report
	is_on
	same 1 "$(listed | wc -l)"
}
