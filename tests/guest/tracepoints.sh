# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2153,SC2154
# Kernel events in the rings: -e and --sched.

need_events() {
	[ "$ARCH" != ia64 ] || skip "these ia64 kernels have no perf events"
	mount_tracefs
	trap 'end_ftrace; [ ! -e $TRACEFS/dynamic_events ] || echo >$TRACEFS/dynamic_events' EXIT
}

# start_ftrace EVENT...
start_ftrace() {
	echo 0 >"$TRACEFS/tracing_on"
	echo 2048 >"$TRACEFS/buffer_size_kb"
	echo mono >"$TRACEFS/trace_clock"
	echo "$*" >"$TRACEFS/set_event"
	echo 1 >"$TRACEFS/tracing_on"
}

end_ftrace() {
	ktracer --force -f
	echo >"$TRACEFS/set_event"
	echo 1 >"$TRACEFS/tracing_on"
	echo local >"$TRACEFS/trace_clock"
	echo 4 >"$TRACEFS/buffer_size_kb"
}

# "NAME TEXT" for each event of ftrace, and the same for ours.
ftrace_events() {
	sed -nE 's/^.* [0-9]+\.[0-9]+: ([a-z_0-9]+): /\1 /p' "$TRACEFS/trace"
}

our_events() {
	checked ktracedump -HT "$@" | sed -nE 's/^.* - (\[[a-z]+\] )?[a-z_0-9]+:([a-z_0-9]+) /\2 /p'
}

test_events_are_ordered_with_calls() {
	need_events
	load_data
	ktracer -a ktd_take -e kt_data:ktd_sample -B
	data events 2
	same 'T ktd_take
E kt_data:ktd_sample
T ktd_take
E kt_data:ktd_sample' "$(rows 'H Function')"
	same 'ktd_sample number=0 text=even
ktd_sample number=1 text=odd' "$(our_events)"
}

test_count_and_text_equal_ftrace() {
	need_events
	load_data
	events='kt_data:ktd_sample sched:sched_process_fork sched:sched_process_exec signal:signal_generate'
	events="$events task:task_rename filemap:mm_filemap_add_to_page_cache raw_syscalls:sys_exit"
	# shellcheck disable=SC2046,SC2086
	ktracer -A 100k $(printf -- '-e %s ' $events) -B
	start_ftrace "$events"
	data events 1
	kt_work forks 20
	kt_work varied &
	until_true is_stopped $!
	kill -CONT $!
	wait
	data events 500
	echo 0 >"$TRACEFS/tracing_on"
	ktracer -h
	ftrace_events | sed -n '/number=0 /,/number=499 /p' | sort >wanted
	our_events | sed -n '/number=0 /,/number=499 /p' | sort >got
	[ "$(cut -d ' ' -f 1 wanted | uniq | wc -l)" -ge 6 ] || fail "some events never occurred"
	same "$(cat wanted)" "$(cat got)"
}

# The two tracers' callbacks run one after the other. So they can see another CPU's event on
# different sides of a mark, and a parent on another CPU can reap a zombie in between.
of_the_workload() {
	sed -n '/number=0 /,/number=1 /p' | grep kt_work | sed 's/prev_state=X/prev_state=Z/' | sort
}

test_sched_equals_ftrace() {
	need_events
	load_data
	ktracer -A 100k --sched -e kt_data:ktd_sample -B
	start_ftrace sched:sched_switch sched:sched_waking sched:sched_wakeup_new kt_data:ktd_sample
	data events 1
	kt_work forks 20
	kt_work migrate 10
	# The fixture's sleep is uninterruptible.
	kt_work crowd 2 'sleep 20'
	usleep 20000
	data events 2
	echo 0 >"$TRACEFS/tracing_on"
	ktracer -h
	ftrace_events | of_the_workload >wanted
	our_events | of_the_workload >got
	has 'prev_state=Z' wanted
	# Here each tracer reads the state itself, and a wakeup can come between the two reads.
	if is_before 5.18 || has_forced_fallbacks; then
		has 'prev_state=S ' got
		has 'prev_state=D ' got
		sed -i -E 's/prev_state=[RSD] /prev_state=? /' wanted got
	fi
	same "$(sort wanted)" "$(sort got)"
}

test_sched_keeps_both_sides_of_the_filter() {
	need_events
	ktracer --sched -- usleep 10000 2>/dev/null
	our_events -i ktrace.ktr >got
	has '^sched_switch prev_comm=usleep .* prev_state=S' got
	has '^sched_waking comm=usleep ' got
	has '^sched_switch .* next_comm=usleep ' got
	grep ^sched_switch got >switches
	same 0 "$(grep -vc usleep switches)"
}

test_filters_and_conditions_apply() {
	need_events
	load_data
	ktracer --when 'event:kt_data:ktd_sample:number>2 && text=="odd"' -p $$
	sh -c 'echo events 9 >/proc/kt_data'
	ktracer -p 0 --cpus 1 -B
	taskset -c 0 sh -c 'echo events 20 >/proc/kt_data'
	taskset -c 1 sh -c 'echo events 6 >/proc/kt_data'
	same 'ktd_sample number=3 text=odd
ktd_sample number=5 text=odd' "$(our_events)"
	ktracer --cpus all -p 1 -B
	data events 9
	same 0 "$(count_rows 2>/dev/null)"
	fails "$EINVAL" 'has no field numbr.*number' ktracer --when 'event:kt_data:ktd_sample:numbr>2'
}

test_an_event_freezes_the_trace() {
	need_events
	load_data
	ktracer -a ktd_take --stop-when 'event:kt_data:ktd_sample:number==2' -B
	data events 9
	same 'kt_data:ktd_sample' "$(rows Function | tail -n 1)"
	same 6 "$(count_rows)"
	ktracedump -N >header
	has 'in the event kt_data:ktd_sample' header
	ktracer --force -f -e kt_data:ktd_sample -S ktd_take -B
	data events 9
	same ktd_take "$(rows Function)"
}

test_events_that_users_define() {
	need_events
	load_data
	echo 'p:mine/taken ktd_take id=$arg2:u32' >>"$TRACEFS/dynamic_events"
	ktracer -e mine:taken -B
	start_ftrace mine:taken
	data events 3
	same 'id=0 id=1 id=2' "$(our_events | grep -o 'id=.*' | xargs)"
	same 3 "$(ftrace_events | grep -c ^taken)"
	! is_before 5.15 || return 0
	echo 'e:mine/again kt_data.ktd_sample' >>"$TRACEFS/dynamic_events"
	fails "$EINVAL" 'mine:again cannot be recorded: .*event probe' ktracer -e mine:again
}

test_switching_kprobes_off_ends_a_trace_of_their_events() {
	local switch=/sys/kernel/debug/kprobes/enabled
	need_events
	load_data
	mount_debugfs
	echo 'p:mine/taken ktd_take' >>"$TRACEFS/dynamic_events"
	ktracer -e mine:taken -B
	echo 0 >$switch
	# shellcheck disable=SC2064
	trap "echo 1 >$switch; end_ftrace; echo >$TRACEFS/dynamic_events" EXIT
	ktracer -h
	ktracedump >report
	has 'because the hook failed' report
	fails "$ENOSYS" 'kprobes/enabled' ktracer -B
}

test_a_breakpoint_is_not_taken_for_an_nmi() {
	need_events
	[ "$ARCH" = x86_64 ] || skip "only x86 handles a breakpoint as an NMI"
	load_data
	echo 0 >/proc/sys/debug/kprobes-optimization
	# The kernel accepts only the start of an instruction. These offsets follow ftrace's call.
	for offset in 5 9; do
		echo "p:mine/inner ktd_take+$offset" 2>/dev/null >>"$TRACEFS/dynamic_events" && break
	done
	ktracer -e mine:inner -- sh -c 'echo events 3 >/proc/kt_data' 2>/dev/null
	echo 1 >/proc/sys/debug/kprobes-optimization
	same 'task task task' "$(rows Ctx -i ktrace.ktr | xargs)"
}

test_every_event_can_be_listed() {
	need_events
	ktracer -e 'kmem:*' -e 'sched:*' -e 'timer:*' -e 'irq:*' -e 'workqueue:*' -e 'rcu:*' -e 'mmap*:*' \
		-e 'syscalls:*_openat' -e 'signal:*' --system-wide -o report -- kt_work forks 3
	has ' kmem:kmem_cache_alloc ' report
	[ ! -e "$TRACEFS/events/syscalls" ] || has ' syscalls:sys_enter_openat ' report
	lacks 'FAILED TO PARSE|<fault>' report
}

test_a_module_with_traced_events_unloads() {
	need_events
	load_data
	ktracer -e 'kt_data:*' -B
	data events 2
	rmmod kt_data
	same 2 "$(our_events 2>err | wc -l)"
	has 'module of a listed event was unloaded' err
	load_data
	ktracer -B
	data events 3
	same 3 "$(our_events | wc -l)"
}

test_bpf_cannot_hide_events_unnoticed() {
	need_events
	load_data
	[ -e /proc/sys/kernel/unprivileged_bpf_disabled ] || skip "this kernel has no BPF"
	ktracer -e kt_data:ktd_sample -B
	data events 2
	kt_fetches hide "$(cat "$TRACEFS/events/kt_data/ktd_sample/id")" &
	until_true is_stopped $!
	data events 5
	kill -CONT $!
	wait $!
	ktracer -h
	ktracedump -N >header
	has 'Records: 2 kept' header
	has 'did not deliver 5 events' header
}

test_cpus_that_come_online_record_events() {
	need_events
	load_data
	online=/sys/devices/system/cpu/cpu1/online
	[ -e $online ] || skip "this kernel cannot take a CPU offline"
	echo 0 >$online
	ktracer -e kt_data:ktd_sample -B
	for _ in 1 2; do
		echo 1 >$online
		taskset -c 1 sh -c 'echo events 2 >/proc/kt_data'
		echo 0 >$online
	done
	echo 1 >$online
	same '1 1 1 1' "$(rows Cpu | xargs)"
}

test_sessions_share_an_event() {
	need_events
	load_data
	ktracer -e kt_data:ktd_sample -B
	ktracer --session odd --when 'event:kt_data:ktd_sample:text=="odd"' -B
	data events 6
	ktracer -h
	data events 2
	same 6 "$(count_rows)"
	same 4 "$(count_rows --session odd)"
}

test_events_are_listed_with_their_fields() {
	need_events
	load_data
	ktracer --list-events 'kt_data:*' >listed
	has '^kt_data:ktd_sample\(long number, .*char.* text\)$' listed
	fails "$EINVAL" 'sched:sched_switch' ktracer -e sched:sched_swich
	fails "$EINVAL" 'write event:sched:sched_switch' ktracer --when 'sched:sched_switch:prev_pid>0'
	fails "$EINVAL" "no event matches 'nothing" ktracer --list-events 'nothing:*'
}

test_ia64_refuses_events() {
	[ "$ARCH" = ia64 ] || skip "this kernel has events"
	fails "$ENOSYS" 'libtraceevent|perf' ktracer -e sched:sched_switch
}

test_an_event_can_have_a_field_called_ret() {
	need_events
	fails 1 "can't open" ktracer -e raw_syscalls:sys_exit -o report -D '--where ret==-ENOENT' -- cat /missing
	has 'sys_exit.* = -2$' report
	lacks 'sys_exit.* = [0-9]' report
	ktracedump -i ktrace.ktr --summary=ret >report
	has '^S +-2 +[0-9]+$' report
	for option in -aevent:raw_syscalls:sys_exit --stack=event:raw_syscalls:sys_exit; do
		fails 1 "can't open" ktracer "$option" -o report -D '--where ret==-ENOENT' -- cat /missing
		has 'sys_exit.* = -2$' report
	done
	fails 1 "can't open" ktracer --when 'event:raw_syscalls:sys_exit:ret==-ENOENT' -o report -- cat /missing
	has 'sys_exit.* = -2$' report
	lacks 'sys_exit.* = [0-9]' report
}

test_a_signal_event_is_found_by_the_signals_name() {
	need_events
	ktracer -e signal:signal_generate -o report -D '--where sig==SIGWINCH' -- \
		sh -c 'kill -CONT $$; kill -WINCH $$'
	same 1 "$(grep -c 'signal_generate' report)"
	has 'signal_generate.*sig=28' report
}
