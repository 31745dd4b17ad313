# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2153,SC2154
# The return wrapper, and each of its hazards.

WRAP='--return-hook wrapper'
# getppid() calls this function, and so does getpid().
PID_LOOKUP=__task_pid_nr_ns

# wrap OPTION...: starts a trace with the wrapper.
wrap() {
	describe_fixture
	# shellcheck disable=SC2086
	ktracer $WRAP "$@" -B
}

nothing_was_missed() {
	ktracedump -N >header
	has '^C Return hooks: [1-9][0-9]* functions? wrapped' header
	lacks 'missed' header
}

test_values_and_recursion() {
	wrap -a ktf_echo -a ktf_recurse --returns
	fixture echoes
	fixture recurse 30
	same "-ENOENT -1 0 1 4096 4097 4294967295 1099511627776 -9223372036854775808" \
		"$(rows RetVal -f Function:x:ktf_echo | xargs)"
	same "$(seq 30 -1 1 | awk '{ printf "0x%x %d\n", $1, $1 + 256 }')" \
		"$(rows 'arg0 RetVal' -f Function:x:ktf_recurse)"
	rows DurUSec -f Function:x:ktf_recurse | sort -crn
	nothing_was_missed
}

# An interrupt's SpnD is left out, because it includes that of the interrupted code.
entries() {
	rows 'SpnD Caller COff Function SyMsk Ctx' -a | sed -E '/irq$/{s/^[0-9]+ //; s/( 0x[0-9a-f]+) +0x[0-9a-f]+/\1/}'
}

test_entries_are_as_without_returns() {
	describe_fixture
	ktracer -a ktf_target -a 'ktf_tail_*' -B
	fixture contexts
	fixture tail
	entries >wanted
	wrap --returns
	fixture contexts
	fixture tail
	same "$(cat wanted)" "$(entries)"
	same 0 "$(count_rows -f DurUSec:x:- -f Ctx:v:nmi)"
	same 273 "$(rows RetVal -f 'Function::ktf_tail' | sort -u)"
}

test_another_session_sees_through_tail_calls() {
	wrap --returns=ktf_tail_outer
	ktracer --session other -a ktf_tail_middle -B
	fixture tail
	same ktf_dispatch_returns "$(rows Caller --session other)"
}

# call_sites EVENT OPTION...: the callers that this event reports while a tmpfs is mounted.
call_sites() {
	local event=$1
	shift

	mkdir -p empty
	ktracer -e "$event" "$@" --save sites.ktr -o report -- mount -t tmpfs -o size=1m none empty
	umount empty
	rows Args -i sites.ktr -f "Function:x:$event" -f Ctx:x:task |
		sed -E 's/^call_site=([^+]*\+0x[0-9a-f]+).*/\1/' | sort -u
}

# shellcheck disable=SC2086
test_an_event_reports_the_true_caller() {
	need_btf
	call_sites kmem:kfree >plain
	has '^put_fs_context\+' plain
	call_sites kmem:kfree -a kfree -a put_fs_context --returns $WRAP >wrapped
	same "$(grep '^put_fs_context+' plain)" "$(grep '^put_fs_context+' wrapped)"

	# These functions deliver the event, so they are open within the call that is meant.
	call_sites kmem:kfree -a kfree -a '*perf_*' -a '__traceiter_*' --returns $WRAP \
		--stack=event:kmem:kfree >delivered
	same "$(grep '^put_fs_context+' plain)" "$(grep '^put_fs_context+' delivered)"
	lacks '^_*(perf_|traceiter)' delivered
	rows Stack -i sites.ktr -f Function:x:kmem:kfree -f Stack::put_fs_context >stacks
	same kfree "$(cut -d+ -f1 stacks | sort -u)"

	# kstrdup() passes its own return address on, so the caller of the innermost call is not meant.
	call_sites kmem:kmalloc -a kstrdup -a '*track_caller*' --returns $WRAP >passed_on
	lacks '^kstrdup\+' passed_on
	has '^kt_stub_return' passed_on

	# Neither is it meant if another session has wrapped a call that this trace lacks.
	wrap --session other --returns=kfree
	call_sites kmem:kfree -a put_fs_context --returns $WRAP >beside
	same kt_stub_return+0x0 "$(cat beside)"
}

test_thousands_of_open_calls_miss_no_return() {
	wrap -A 40k --returns=ktf_recurse
	fixture part
	kt_work crowd 500 'recurse 40 500'
	ktracer -h
	same 20000 "$(rows 'arg0 RetVal' | awk '$1 + 256 == $2' | wc -l)"
	nothing_was_missed
}

test_sessions_share_a_function() {
	wrap --returns=ktf_echo
	wrap --session negative --when 'ktf_echo:ret<0' --stack
	wrap --session second --returns=ktf_echo --when 'b==1'
	fixture echoes
	ktracer --session second -h
	fixture echoes
	ktracer -h
	fixture echoes
	same 18 "$(count_rows -f DurUSec:v:-)"
	same -1 "$(rows RetVal --session second)"
	same 9 "$(count_rows --session negative -f Stack::^ktf_echoes)"
	ktracer --session negative -h
	expect_no_ftrace_hooks
}

test_twelve_arguments_survive_a_wrong_prototype() {
	wrap --returns=ktf_twelve
	fixture twelve
	same $((0x123456789abc)) "$(rows RetVal)"
	nothing_was_missed
}

# ktf_count has no prototype, seq_printf is variadic, and schedule belongs to the scheduler.
test_unsafe_functions_fall_back() {
	wrap -a ktf_count -a vfs_read -a seq_printf -a schedule --returns
	ktracedump -N >header
	has "Return hooks: 1 function wrapped, 3 by the kernel's mechanism, 0 entry-only" header
	fixture count 1
	same 1 "$(count_rows -f Function:x:ktf_count -f DurUSec:v:-)"
}

# BTF cannot tell which of its prototypes belongs to which ktf_twin.
test_a_shared_name_is_not_wrapped() {
	wrap -a ktf_twin -a vfs_read --returns
	ktracedump -N >header
	has "Return hooks: 1 function wrapped, 2 by the kernel's mechanism, 0 entry-only" header
	fixture names
	same 2 "$(count_rows -f Function:x:ktf_twin -f DurUSec:v:-)"
}

test_nearly_full_stack_records_entries_alone() {
	local calls missed
	wrap --returns=ktf_fill_stack
	fixture fill
	ktracer -h
	calls=$(count_rows) missed=$(count_rows -f RetVal:x:-)
	same "$calls" "$(rows RetVal | head -n 1)"
	[ $((missed > 0 && missed < calls / 2)) = 1 ] || fail "$missed of $calls returns are missing"
	ktracedump -N >header
	has "^C At least $missed returns were missed" header
}

# The names in the stack of process $1, without the stubs.
frames_of() {
	sed 's/^[^ ]* //; s/+.*//' "/proc/$1/stack" | grep -v '^kt_stub'
}

is_asleep_in_fixture() {
	grep -q ktf_meet "/proc/$1/stack"
}

# Starts a task that sleeps in ktf_meet(), below three calls of ktf_recurse(), until wake_sleeper.
start_sleeper() {
	fixture part
	sh -c 'echo recurse 3 2 >/proc/kt_fixture' &
	sleeper=$!
	until_true is_asleep_in_fixture $sleeper
}

wake_sleeper() {
	sh -c 'echo recurse 1 2 >/proc/kt_fixture'
	wait "$sleeper"
}

test_stack_of_a_sleeping_task_is_whole() {
	start_sleeper
	frames_of $sleeper >wanted
	wake_sleeper
	wrap -a ktf_recurse -a ktf_meet -a vfs_write --returns --stack=ktf_meet
	start_sleeper
	same 5 "$(grep -c kt_stub "/proc/$sleeper/stack")"
	same "$(cat wanted)" "$(frames_of $sleeper)"
	is_before 5.16 || same ktf_meet "$(cat "/proc/$sleeper/wchan")"
	same "$(xargs <wanted | sed 's/.*ktf_meet //')" "$(rows Stack -f Function:x:ktf_meet | sed -E 's/\+0x[0-9a-f]+//g' | tr ';,<' '   ')"
	wake_sleeper
}

test_tracer_reloads_while_tasks_sleep_in_wrapped_calls() {
	wrap --returns=ktf_recurse
	start_sleeper
	rmmod ktracer
	fails 1 'in use|unavailable' rmmod ktracer_stubs
	wake_sleeper

	insmod "$MODULES/ktracer.ko"
	wrap --returns=ktf_recurse
	start_sleeper
	reload
	wrap --returns=ktf_recurse
	wake_sleeper
	same 257 "$(rows RetVal)"
}

test_wrapped_module_unloads_and_loads_again() {
	wrap --returns=ktf_echo --returns=vfs_mkdir
	rmmod kt_fixture
	insmod "$MODULES/kt_fixture.ko"
	fixture echoes
	mkdir folder
	same 10 "$(count_rows -f DurUSec:v:-)"
}

# counts_agree CALLS: ktracer has so many calls from getppid(), each with its result and true caller.
counts_agree() {
	same "$1" "$(count_rows -f Caller::getppid -f 'RetVal::^[0-9]')"
	nothing_was_missed
}

need_bpf_trampolines() {
	need_btf
	case $ARCH:$(uname -r) in
	aarch64:5.* | aarch64:6.1.*) skip "this kernel has no BPF trampolines for its own functions" ;;
	esac
}

# start_bpf KIND
start_bpf() {
	kt_bpf "$1" $PID_LOOKUP >count &
	worker=$!
	until_true is_stopped $worker
}

# Lets the BPF program print its count, which must be at least $1, and detaches it.
finish_bpf() {
	finish_work
	[ "$(cat count)" -ge "$1" ] || fail "BPF counted $(cat count) of $1 calls"
}

call_getppid() {
	for _ in 1 2 3 4 5; do
		kt_work named one
	done
}

test_counts_are_exact_beside_bpf() {
	need_bpf_trampolines
	if is_before 6.0 || has_forced_fallbacks; then
		skip "here the wrapper cannot share a function with BPF, which the next test checks"
	fi
	for kind in fentry fexit; do
		start_bpf $kind
		wrap --returns=$PID_LOOKUP
		call_getppid
		finish_bpf 5
		call_getppid
		start_bpf $kind
		call_getppid
		ktracer -h
		counts_agree 15
		call_getppid
		finish_bpf 10
	done
}

# With IBT enforced, BPF's trampoline must never be told to share a function. See hook_wrapper.c.
test_without_ipmodify_bpf_leaves_the_entries() {
	need_bpf_trampolines
	reload ipmodify=0
	trap reload EXIT
	wrap --returns=$PID_LOOKUP
	call_getppid
	start_bpf fexit
	call_getppid
	mount_tracefs
	# Before Linux 6.0, BPF sets that flag itself.
	is_before 6.0 || lacks "^$PID_LOOKUP .* I " "$TRACEFS/enabled_functions"
	finish_bpf 5
	ktracer -h
	same "10 5" "$(count_rows -f Caller::getppid) $(count_rows -f Caller::getppid -f RetVal:x:-)"
	ktracedump -N >header
	has "^C At least $(count_rows -f RetVal:x:-) returns were missed" header
}

# On x86-64 from Linux 5.11 to 5.19, the wrapper cannot tell a kprobe from a BPF trampoline.
yields_to_kprobes() {
	[ "$KERNEL" = mixed-6.1 ] || { [ "$ARCH" = x86_64 ] && is_before 6.0 && ! is_before 5.11; }
}

test_counts_are_exact_beside_other_return_hooks() {
	local comm=Comm:x:one
	wrap --returns=$PID_LOOKUP
	mount_tracefs
	echo "r:ktw $PID_LOOKUP" >"$TRACEFS/kprobe_events"
	echo $PID_LOOKUP >"$TRACEFS/set_ftrace_filter"
	trap 'echo nop >$TRACEFS/current_tracer; echo 0 >$TRACEFS/events/kprobes/enable;
		echo >$TRACEFS/kprobe_events; echo >$TRACEFS/set_ftrace_filter' EXIT
	echo function_graph >"$TRACEFS/current_tracer"
	echo 1 >"$TRACEFS/events/kprobes/enable"
	ktracer --session other --returns=$PID_LOOKUP -B
	call_getppid
	[ "$(grep -c 'ktw:' "$TRACEFS/trace")" -ge 10 ] || fail "the kretprobe has lost calls"
	same 10 "$(count_rows --session other -f $comm -f DurUSec:v:-)"
	if yields_to_kprobes; then
		ktracer -h
		same 10 "$(count_rows -f $comm -f DurUSec:x:-)"
		ktracedump -N >header
		has "^C At least $(count_rows -f RetVal:x:-) returns were missed" header
		return
	fi
	same 10 "$(count_rows -f $comm -f DurUSec:v:-)"
	nothing_was_missed
}

is_patched() {
	[ "$(cat /sys/kernel/livepatch/kt_patch/transition)" = 0 ]
}

remove_patch() {
	echo 0 >/sys/kernel/livepatch/kt_patch/enabled
	until_true rmmod kt_patch
}

test_live_patch_ends_the_trace_and_is_then_left_alone() {
	[ -e "$MODULES/kt_patch.ko" ] || skip "this kernel has no live patching"
	wrap -a cmdline_proc_show -a vfs_mkdir --returns
	read -r _ </proc/cmdline
	insmod "$MODULES/kt_patch.ko"
	trap remove_patch EXIT
	until_true is_patched
	same patched "$(cat /proc/cmdline)"
	ktracedump >report
	has '^C Stopped: .* because a live patch was loaded' report
	same 0 "$(rows RetVal)"

	fails "$EINVAL" 'give --returns again' ktracer -B
	wrap --returns
	mkdir folder
	same patched "$(cat /proc/cmdline)"
	ktracedump -N >header
	has 'Return hooks: 1 function wrapped, 1 by' header
	same 1 "$(count_rows -f Function:x:vfs_mkdir -f DurUSec:v:-)"
}

# The stub's handler must call nothing that can be wrapped.
test_handler_does_not_recurse() {
	! yields_to_kprobes || skip "here a kprobe keeps a call from its stub"
	wrap -a 'copy_from_kernel_nofault*' -a $PID_LOOKUP --returns
	ktracer --session other --hook kprobe -a 'copy_from_kernel_nofault*' -a $PID_LOOKUP -B
	call_getppid
	ktracer -h
	counts_agree 5
	same 0 "$(count_rows -f Function::nofault -f Comm:x:one)"
}

test_refusals_name_the_cause() {
	describe_fixture
	fails "$EINVAL" 'kernel, wrapper or auto' ktracer --returns=vfs_read --return-hook fast
	fails "$ENOSYS" 'because --hook is set to kprobe' \
		ktracer --hook kprobe --returns=vfs_read --return-hook wrapper
	fails "$EINVAL" 'none of them to be safe' ktracer --returns=schedule --return-hook wrapper
	same "$FREED" "$(state)"
}

# Clones cannot be wrapped, and are too many for kretprobes. The function of --under has no prototype either.
test_a_scope_opens_although_its_function_is_not_wrapped() {
	wrap -a '*.constprop.*' -a '*.isra.*' -a 'ktf_tree_*' -a vfs_write --returns --under ktf_tree_big
	fixture tree
	ktracer -h
	same 'ktf_tree_big ktf_tree_twig' "$(rows Function -f Function::ktf_ | head -n 2 | xargs)"
	ktracedump -N >header
	! grep -q 'mechanism, 0 entry-only' header || skip "this kernel's mechanism takes all the clones"
	has " 1 by the kernel's mechanism, " header
}

# Within the command's own thread, each call of a wrapped function has returned, until the thread exits.
test_whole_kernel() {
	need_btf
	fails 1 "can't open" ktracer -R --returns -A 500k --save all.ktr -o report \
		-e kmem:kmem_cache_free -- cat /missing
	rows Args -i all.ktr -f Function:x:kmem:kmem_cache_free >freed
	has '^call_site=unlink_anon_vmas\+0x' freed
	lacks '^call_site=_*(perf_|traceiter)' freed
	ktracedump -i all.ktr -N >header
	most_are_wrapped header
	lacks overwrote header
	has 'do_fil[ep]_open\(.*"/missing".* = -ENOENT' report
	checked ktracedump -i all.ktr -HNF | awk '$5 ~ /^returns/ { print $2 }' >hooked
	rows 'Function DurUSec' -i all.ktr -S AbsTime | awk 'NR == FNR { hooked[$1]; next }
		$1 == "do_exit" { ending = 1 } ending { next }
		$1 in hooked { calls++; if ($2 !~ /^[0-9.]+$/) print $1 } END { exit calls < 1000 }' hooked - >open
	lacks 'do_sys_open|path_|vfs_|mm_fault' open
	[ "$(wc -l <open)" -lt 12 ] || fail "these are open: $(xargs <open)"
	! grep missed header || fail "these are open: $(xargs <open)"
}

# While a hook is switched its site holds a breakpoint, which resets a CPU that has no table of handlers yet.
test_no_hook_runs_before_a_starting_cpu_can_take_a_breakpoint() {
	local online=/sys/devices/system/cpu/cpu1/online
	[ "$ARCH" = x86_64 ] || skip "only x86-64 patches code with breakpoints"
	fails "$EINVAL" 'cannot be traced' ktracer -a load_current_idt
	echo 0 >$online
	ktracer --cpus 1 -S notify_cpu_starting -R
	echo 1 >$online
	rows 'Caller Function' >calls
	has ' notify_cpu_starting$' calls
	lacks '^(early_setup_idt|cpu_init_exception_handling|cpu_init_secondary) |load_current_idt' calls
}

# A kernel with RCU checking warns if the kernel's mechanism has any function that the CPU runs meanwhile.
test_cpu_goes_offline_and_online_with_the_whole_kernel_wrapped() {
	local online=/sys/devices/system/cpu/cpu1/online
	need_btf
	[ -e $online ] || skip "this guest cannot take a CPU offline"
	ktracer --cpus 1 --returns -S notify_cpu_starting -R
	echo 0 >$online
	echo 1 >$online
	same 1 "$(count_rows -f Function:x:notify_cpu_starting)"
}
