# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# In a guest that counts instructions: what each tracer adds to one call.

set -e
function=__task_pid_nr_ns
tracefs=/sys/kernel/tracing
mount -t tracefs tracefs $tracefs
cp "$PROGRAMS/bench/calls" .
arguments='%di %si %dx %cx %r8 %r9'
[ "$(uname -m)" = x86_64 ] || arguments='%x0 %x1 %x2 %x3 %x4 %x5'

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
	ktracer -h
	ktracer -f -a $function -B "$@"
	row "$label" "$(added)"
}

with_ftrace() {
	echo "$1" >$tracefs/current_tracer
	added
	echo nop >$tracefs/current_tracer
}

# with_events GROUP DEFINITION...
with_events() {
	local events=$tracefs/events/$1
	shift
	printf '%s\n' "$@" >>$tracefs/dynamic_events
	echo 1 >"$events/enable"
	added
	echo 0 >"$events/enable"
	echo >$tracefs/dynamic_events
}

with_bpftrace() {
	bpftrace -e "fentry:$function { $1 }" >/dev/null 2>bpftrace.log &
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
ktracer -t | grep -q '^Records: 2[0-9][0-9][0-9] kept'
row "ktracer, all register arguments" "$ours"
ktracer -h
row "ktracer, halted" "$(added)"
ktracer --session other -a vfs_mkdir -B
with_ktracer "ktracer, beside a session on other functions"
ktracer --session other -a $function -B
with_ktracer "ktracer, two sessions on the function"
ktracer --session other -f
with_ktracer "ktracer --args 0" --args 0
with_ktracer "ktracer -p, another process" -p 1
with_ktracer "ktracer -p, this process" -p $$ --children
insmod "$MODULES/kt_fixture.ko"
! grep -qw ktf_long /proc/kallsyms || with_ktracer "ktracer --global" --global ktf_long
with_ktracer "ktracer --clock kernel" --clock kernel
with_ktracer "ktracer --hook kprobe" --hook kprobe
with_ktracer "ktracer --when, a call that fails it" --when 'arg1==9'
with_ktracer "ktracer --returns" --returns
with_ktracer "ktracer --returns --hook kprobe" --returns --hook kprobe
with_ktracer "ktracer --when 'dur>1s'" --when 'dur>1s'
ktracer -f -R
all=$(added)
ktracer -f
graph=$(with_ftrace function_graph)

echo $function >$tracefs/set_ftrace_filter
theirs=$(with_ftrace function)
row "ftrace's function tracer, no arguments" "$theirs"
row "function_graph" "$(with_ftrace function_graph)"

row "a kprobe event, six arguments" "$(with_events kprobes "p:in $function $arguments")"
row "the same and a kretprobe event" \
	"$(with_events kprobes "p:in $function $arguments" "r:out $function \$retval")"
! grep -q '^[[:space:]]*f\[:' $tracefs/README ||
	row "fprobe's entry and return events" \
		"$(with_events fprobes "f:in $function \$arg*" "f:out $function%return \$retval")"

if [ "$(uname -m)" = x86_64 ]; then
	row "bpftrace, counting, on fentry" "$(with_bpftrace '@ = count();')"
	# shellcheck disable=SC2016
	row "bpftrace, printing one argument" "$(with_bpftrace 'printf("%lx\n", (uint64)args.task);')"
fi
row "ktracer / function tracer" "$(awk "BEGIN { printf \"%.3f\", $ours / $theirs }")"
row "all functions, for a system call: ktracer -R" "$all"
row "all functions: function_graph" "$graph"
row "-R / function_graph" "$(awk "BEGIN { printf \"%.3f\", $all / $graph }")"
