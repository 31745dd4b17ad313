# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# In a guest that counts instructions: what each tracer adds to one call.

set -e
function=__task_pid_nr_ns
tracefs=/sys/kernel/tracing
mount -t tracefs tracefs $tracefs
cp /project/build/bench/calls .

added() {
	./calls | awk -v base="$base" '{ printf "%.0f\n", $1 - base }' | sed 's/^-0$/0/'
}

row() {
	printf '  %-44s %8s\n' "$1" "$2"
}

# with_ktracer LABEL OPTION...
with_ktracer() {
	local label=$1
	shift
	ktracer -f -a $function -B "$@"
	row "$label" "$(added)"
}

with_ftrace() {
	echo "$1" >$tracefs/current_tracer
	added
	echo nop >$tracefs/current_tracer
}

with_bpftrace() {
	bpftrace -e "$1:$function { $2 }" >/dev/null 2>bpftrace.log &
	until grep -q $function $tracefs/enabled_functions; do
		kill -0 $! || { cat bpftrace.log >&2 && return 1; }
		sleep 1
	done
	sleep 5
	added
	kill -INT $!
	kill $!
	wait $! || true
}

sleep 20 # for the boot to settle
base=$(./calls)

insmod "$MODULES/kt_floor.ko" function=$function
row "an empty ftrace callback" "$(added)"
rmmod kt_floor

ktracer -a $function -B
ours=$(added)
ktracer -t | grep -q '^Records: 2048 kept'
row "ktracer, six arguments" "$ours"
ktracer -h
row "ktracer, halted" "$(added)"
with_ktracer "ktracer --args 0" --args 0
with_ktracer "ktracer -p, another process" -p 1
with_ktracer "ktracer -p, this process" -p $$ --children
with_ktracer "ktracer --global" --global jiffies:8
with_ktracer "ktracer --clock kernel" --clock kernel
with_ktracer "ktracer --hook kprobe" --hook kprobe
ktracer -f

echo $function >$tracefs/set_ftrace_filter
theirs=$(with_ftrace function)
row "ftrace's function tracer, no arguments" "$theirs"
row "function_graph" "$(with_ftrace function_graph)"

echo "p:bench $function %di %si %dx %cx %r8 %r9" >$tracefs/kprobe_events
echo 1 >$tracefs/events/kprobes/bench/enable
row "a kprobe event, six arguments" "$(added)"
echo 0 >$tracefs/events/kprobes/bench/enable

row "bpftrace, counting, on fentry" "$(with_bpftrace fentry '@ = count();')"
row "ktracer / function tracer" "$(awk "BEGIN { printf \"%.3f\", $ours / $theirs }")"
