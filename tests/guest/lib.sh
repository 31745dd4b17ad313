# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2034
# What the guest tests share. The shell is busybox's.

SKIPPED=77
EPERM=1 ENOMEM=12 EINVAL=22 ENOSPC=28 ENOSYS=38
TRACEFS=/sys/kernel/tracing
# CFA is how far a function's frame address lies above its stack pointer at entry.
ARGS=6 CFA=8 ARCH=$(uname -m)
[ "$ARCH" = x86_64 ] || ARGS=8 CFA=0
[ "$ARCH" != ia64 ] || CFA=16
SYS='*_sys_' DEFAULT_HOOK=ftrace TICK=hrtimer_interrupt
[ "$ARCH" != ia64 ] || SYS=sys_ DEFAULT_HOOK=kprobe TICK=timer_interrupt
GETPPID=${SYS}getppid
HOOKS=kprobe
[ ! -e /proc/sys/kernel/ftrace_enabled ] || HOOKS='ftrace kprobe'

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "$*"
	exit $SKIPPED
}

# same WANTED GOT [WHAT]
same() {
	[ "$1" = "$2" ] || fail "${3:-output}: wanted
$1
but got
$2"
}

has() {
	grep -qE -- "$1" "$2" || fail "no '$1' in $2: $(head -n 30 "$2")"
}

lacks() {
	! grep -E -- "$1" "$2" || fail "'$1' is in $2"
}

# fails STATUS MESSAGE COMMAND...
fails() {
	local wanted=$1 message=$2 status=0
	shift 2

	"$@" >out 2>err || status=$?
	same "$wanted" "$status" "status of $* ($(cat err))"
	has "$message" err
}

fixture() {
	echo "$*" >/proc/kt_fixture
}

# on_cpu CPU FIXTURE-COMMAND...
on_cpu() {
	local cpu=$1
	shift
	taskset -c "$cpu" sh -c "echo $* >/proc/kt_fixture"
}

# rows 'COLUMN...' [OPTION]...: the records by time, one space between columns.
rows() {
	local column columns=''
	for column in $1; do
		columns="$columns -J$column%s"
	done
	shift
	# shellcheck disable=SC2086
	ktracedump -H -S AbsTime -j0 $columns "$@"
}

count_rows() {
	rows Cpu "$@" | wc -l
}

state() {
	ktracer -t | head -n 1
}

listed() {
	ktracedump -HNF | awk '{ print $2 }' | sort
}

# counts [REPORT]: "kept overwritten dropped" from the header.
counts() {
	if [ $# = 0 ]; then ktracedump -N; else cat "$1"; fi |
		awk '$2 == "Records:" { print $3, $5, $7 }'
}

# until_true COMMAND...: waits for up to a minute.
until_true() {
	local tries=600
	until "$@"; do
		[ $((tries -= 1)) != 0 ] || fail "gave up waiting for: $*"
		usleep 100000
	done
}

is_stopped() {
	grep -q '^State:.T' "/proc/$1/status"
}

# stopped_work ARGUMENT...: starts kt_work, and sets $worker once it has stopped.
stopped_work() {
	kt_work "$@" &
	worker=$!
	until_true is_stopped $worker
}

finish_work() {
	kill -CONT "$worker"
	wait "$worker"
}

is_on() {
	state | grep -q '^ON'
}

has_variables() {
	[ -e /tmp/has_variables ] || grep -cw -m 1 init_task /proc/kallsyms >/tmp/has_variables || true
	[ "$(cat /tmp/has_variables)" = 1 ]
}

reload() {
	rmmod ktracer
	insmod "$MODULES/ktracer.ko" "$@"
}

need_ftrace() {
	[ "$HOOKS" != kprobe ] || skip "this kernel has no ftrace"
}

need_returns() {
	[ "$ARCH $HOOKS" != "ia64 ftrace kprobe" ] || skip "with ftrace, ia64 has no kretprobes"
}

NO_STEPS="this emulator cannot single-step"

need_steps() {
	[ ! -e /tmp/no_steps ] || skip "$NO_STEPS"
}

need_btf() {
	[ -e /sys/kernel/btf/vmlinux ] || skip "this kernel has no BTF"
}

FAULTS=/sys/kernel/debug

# Prepares the kernel's fault injection, for tasks that ask for it.
can_fail_allocations() {
	mount_debugfs
	[ -e $FAULTS/failslab ] || return 1
	for kind in failslab fail_page_alloc; do
		echo 0 >$FAULTS/$kind/verbose
		echo N >$FAULTS/$kind/ignore-gfp-wait
		echo Y >$FAULTS/$kind/task-filter
		echo -1 >$FAULTS/$kind/times
	done
	echo 0 >$FAULTS/fail_page_alloc/min-order
	echo N >$FAULTS/fail_page_alloc/ignore-gfp-highmem
}

need_nfs() {
	[ -x /usr/sbin/rpc.nfsd ] || skip "this guest has no NFS server"
	grep -q /nfsd.ko "/lib/modules/$(uname -r)/modules.dep" || skip "this kernel has no NFS server"
	sh /project/scripts/guest/nfs.sh
}

# It takes a second, if /mnt is mounted with sync.
stall_a_write() {
	rm -f turn
	mkfifo turn
	# Apart, as a process that closes the file would wait for the server too.
	(
		read -r _ <turn
		ip link set lo down
		echo >turn
		sleep 1
		ip link set lo up
	) &
	(
		echo quick
		echo >turn
		read -r _ <turn
		echo slow
	) >/mnt/file
}

mount_debugfs() {
	[ -e /sys/kernel/debug/kprobes ] || mount -t debugfs debugfs /sys/kernel/debug
}

# But for the tripwires, which stay.
hooked() {
	awk '$1 !~ /^(oops_enter|v?panic)$/ { print $1 }' "$TRACEFS/enabled_functions"
}

trace_points() {
	mount_debugfs
	# The first is ia64's own. The second is never armed, and holds the pool of calls that are open.
	sed '/__kretprobe_trampoline/d; / r  *kt_canary.*DISABLED/d' /sys/kernel/debug/kprobes/list
	[ "$HOOKS" = kprobe ] || { mount_tracefs && cat $TRACEFS/enabled_functions; }
}

mount_tracefs() {
	[ -e $TRACEFS/trace ] || mount -t tracefs tracefs $TRACEFS 2>/dev/null ||
		skip "this kernel has no tracefs"
}

ON='ON; Trace ACTIVE; Funcs INSTALLED; ALLOCATED;'
ARMED='OFF; Trace NOT active; Funcs INSTALLED; ALLOCATED;'
HALTED='OFF; Trace NOT active; Funcs NOT installed; ALLOCATED;'
FREED='OFF; Trace NOT active; Funcs NOT installed; NOT allocated;'
