# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC1090,SC1091
# run.sh [SUITE[:TEST]]...: in a guest, run the test_* functions of these files.
# Each gets a shell of its own, an empty folder and a freshly reset tracer.

here=${0%/*}
. "$here/lib.sh"
. /project/scripts/guest/complaints.sh

reset() {
	[ -e /dev/ktracer ] || insmod "$MODULES/ktracer.ko"
	ktracer --force -f
	[ -e /proc/kt_fixture ] || insmod "$MODULES/kt_fixture.ko"
	rm -rf /tmp/test
	mkdir -m 777 /tmp/test
}

# /stepped lists the kernel's functions whose kprobes need a single step. Where
# there is none, the tools find those on the kernel's blacklist.
leave_out_stepped() {
	local blacklist=/sys/kernel/debug/kprobes/blacklist

	touch /tmp/no_steps
	mount_debugfs
	awk '{ print "0x" $1 "-\tstepped" }' /stepped | cat $blacklist - >/tmp/blacklist
	mount --bind /tmp/blacklist $blacklist
}

# need_steps_for SUITE TEST: a kprobe in an interrupt that lands on another is
# always stepped, so that no set of functions with interrupt code in it will do.
# With ftrace in the kernel, the blacklist has no say and the fixture no padding.
need_steps_for() {
	[ -e /tmp/no_steps ] || return 0
	case $HOOKS:$2 in
	*:*_by_ftrace | *:ftrace_says_* | *:same_*_function_tracer | *:trace_points_*) ;;
	ftrace*) need_steps ;;
	*) ! sed -n "/^test_$2() {/,/^}/p" "$here/$1.sh" | grep -qE " -[RL]\b|-a '\*'|vfs_(read|write)|TICK|light" || need_steps ;;
	esac
}

run_test() {
	local started status
	started=$(date +%s)

	reset >/tmp/log 2>&1
	(
		set -e
		cd /tmp/test
		. "$here/$1.sh"
		need_steps_for "$1" "$2"
		"test_$2"
	) >>/tmp/log 2>&1
	status=$?
	dmesg -c | complaints -A20 >>/tmp/log && status=1

	case $status in
	0) echo "ok $1:$2 ($(($(date +%s) - started)) s)" ;;
	"$SKIPPED") echo "skip $1:$2: $(tail -n 1 /tmp/log)" ;;
	*)
		echo "FAIL $1:$2 (status $status)"
		tail -n 40 /tmp/log | cut -c -300 | sed 's/^/    /'
		;;
	esac
}

dmesg >/tmp/boot_log
[ "$ARCH" != ia64 ] || kt_work step || leave_out_stepped
for wanted; do
	suite=${wanted%%:*}
	names=${wanted#*:}
	[ "$names" != "$wanted" ] || names=$(sed -n 's/^test_\([a-z0-9_]*\)() {$/\1/p' "$here/$suite.sh")
	for name in $names; do
		run_test "$suite" "$name"
	done
done
