# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC1090,SC1091
# run.sh [SUITE[:TEST]]...: in a guest, run the test_* functions of these files.
# Each gets a shell of its own, an empty folder and a freshly reset tracer.

here=${0%/*}
. "$here/lib.sh"

reset() {
	[ -e /dev/ktracer ] || insmod "$MODULES/ktracer.ko"
	ktracer --force -f
	[ -e /proc/kt_fixture ] || insmod "$MODULES/kt_fixture.ko"
	rm -rf /tmp/test
	mkdir -m 777 /tmp/test
}

run_test() {
	local started status
	started=$(date +%s)

	reset >/tmp/log 2>&1
	(
		set -e
		cd /tmp/test
		. "$here/$1.sh"
		"test_$2"
	) >>/tmp/log 2>&1
	status=$?
	dmesg -c | grep -E -A20 -f /project/scripts/guest/complaints >>/tmp/log && status=1

	case $status in
	0) echo "ok $1:$2 ($(($(date +%s) - started)) s)" ;;
	"$SKIPPED") echo "skip $1:$2: $(tail -n 1 /tmp/log)" ;;
	*)
		echo "FAIL $1:$2 (status $status)"
		tail -n 40 /tmp/log | cut -c -300 | sed 's/^/    /'
		;;
	esac
}

for wanted; do
	suite=${wanted%%:*}
	names=${wanted#*:}
	[ "$names" != "$wanted" ] || names=$(sed -n 's/^test_\([a-z0-9_]*\)() {$/\1/p' "$here/$suite.sh")
	for name in $names; do
		run_test "$suite" "$name"
	done
done
