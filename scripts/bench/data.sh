# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC1091,SC2016,SC2034,SC2154
# In a guest that counts instructions: what fetches, stacks, scopes and events add.

. "${0%/*}/counting.sh"

# bpftrace_row LABEL ACTION [PROBE]
bpftrace_row() {
	local label=$1
	shift
	[ "$(uname -m)" != x86_64 ] || row "$label" "$(with_bpftrace "$@")"
}

# compare_events LABEL 'EVENT...' OPTION...: ktracer with these options, against ftrace.
compare_events() {
	local label=$1 events=$2 ours theirs
	shift 2

	base=$(./calls ${work:+"$work"})
	ktracer "$@" -B
	ours=$(added)
	ktracer -t | grep -q '^Records: [1-9][0-9]* kept, [1-9]'
	ktracer -h -f
	echo "$events" >$tracefs/set_event
	theirs=$(added)
	echo >$tracefs/set_event
	row "$label: ktracer" "$ours"
	row "$label: ftrace" "$theirs"
	ratio "$label: ktracer / ftrace" "$ours" "$theirs"
}

# with_filter FILTER [FIELD]: a kprobe event with this filter.
with_filter() {
	local event=$tracefs/events/kprobes/in

	echo "p:in $function ${2-}" >>$tracefs/dynamic_events
	echo "$1" >$event/filter
	echo 1 >$event/enable
	added
	echo 0 >$event/enable
	echo >$tracefs/dynamic_events
}

with_ktracer "--fetch, a member and a string" --fetch 'task->tgid' --fetch 'task->comm'
with_ktracer "--when on a string, which fails" --when 'task->comm=="other"'
with_ktracer "--stop-when on open, with the return" --stop-when 'open>100s'
with_ktracer "--stack" --stack
with_ktracer "--under, a call outside" --under vfs_mkdir
with_ktracer "--comm, another thread" --comm other
with_ktracer "--comm, this thread" --comm calls
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir /sys/fs/cgroup/other
with_ktracer "--cgroup, another thread" --cgroup /other
ktracer -h -f

row "a kprobe event, a member and a string" \
	"$(with_events kprobes "p:in $function pid=+0(\$arg1):u32 name=\$comm:string")"
row "a kprobe event, a filter on comm that fails" "$(with_filter 'comm == "other"')"
row "a kprobe event, a string filter that fails" \
	"$(with_filter 'name == "other"' 'name=$comm:string')"
echo "$function" >$tracefs/set_ftrace_filter
echo vfs_mkdir >$tracefs/set_graph_function
row "set_graph_function, a call outside" "$(with_ftrace function_graph)"
echo >$tracefs/set_graph_function
echo function >$tracefs/current_tracer
echo 1 >$tracefs/options/func_stack_trace
row "func_stack_trace" "$(added)"
echo 0 >$tracefs/options/func_stack_trace
echo nop >$tracefs/current_tracer
bpftrace_row "bpftrace, a member and a string" 'printf("%d %s\n", args.task->tgid, args.task->comm);'
bpftrace_row "bpftrace, counting by kstack" '@[kstack] = count();'
bpftrace_row "bpftrace, a test of comm that fails" 'if (comm == "other") { @ = count(); }'
bpftrace_row "bpftrace, a test of a string that fails" \
	'if (args.task->comm == "other") { @ = count(); }'
bpftrace_row "bpftrace, a test of the cgroup that fails" \
	'if (cgroup == cgroupid("/sys/fs/cgroup/other")) { @ = count(); }'
bpftrace_row "bpftrace, a test of a scope that fails" \
	'if (@inside[tid]) { @ = count(); } } fentry:vfs_mkdir { @inside[tid] = 1;'

compare_events "sys_enter" raw_syscalls:sys_enter -e raw_syscalls:sys_enter
bpftrace_row "sys_enter: bpftrace, printing a field" 'printf("%ld\n", args.id);' \
	tracepoint:raw_syscalls:sys_enter
insmod "$MODULES/kt_data.ko"
work=event
compare_events "an event" kt_data:ktd_sample -e kt_data:ktd_sample
bpftrace_row "an event: bpftrace, printing a field" 'printf("%ld\n", args.number);' tracepoint:kt_data:ktd_sample
work=switch
compare_events "a wakeup and a switch" 'sched:sched_switch sched:sched_waking' --sched
compare_events "the same with runq" 'sched:sched_switch sched:sched_waking' --stop-when 'runq>100s'
bpftrace_row "a wakeup and a switch: bpftrace, counting" '@ = count();' \
	tracepoint:sched:sched_switch,tracepoint:sched:sched_waking
