# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What failures and unloading leave behind. LOADS is how often the module is loaded.

test_each_allocation_can_fail() {
	can_fail_allocations || skip "this kernel has no fault injection"
	mount_tracefs
	# Only a first start hooks the oops and the panic.
	reload
	for hook in $HOOKS; do
		ktracer -f --hook "$hook" -a vfs_read -a ktf_target -S ktf_names --returns=ktf_target --traps
		[ "$(kt_starve "$MODULES/kt_fixture.ko")" -gt 20 ]
		ktracer --no-traps -z -a ktf_target -B
		fixture count 3
		same "3 0 0" "$(counts)"
	done
}

traces() {
	trace_points
	cat /proc/misc /sys/devices/system/cpu/hotplug/states
	awk '{ print $1, $3 }' /proc/modules
	grep -cE ' (vmap|vmalloc).* N0=[0-9]{2,}|vmap$' /proc/vmallocinfo
}

# In KiB: all that is neither free nor a cache.
kernel_memory() {
	echo 3 >/proc/sys/vm/drop_caches
	awk '/^MemTotal/ { sum += $2 } /^(MemFree|Cached|AnonPages|SReclaimable)/ { sum -= $2 }
		FILENAME ~ /zoneinfo/ && $1 == "count:" { sum -= $2 * 4 } END { print sum }' /proc/meminfo /proc/zoneinfo
}

# load_and_unload [HOOK]: with a trace by that hook in between.
load_and_unload() {
	insmod "$MODULES/ktracer.ko"
	if [ "$1" ]; then
		ktracer --hook "$1" -A 20k -a vfs_read -m kt_fixture --returns=ktf_count --stop-on all --traps -p $$ -B 2>/dev/null
		fixture count 5
	fi
	rmmod ktracer
}

test_loads_leave_nothing_behind() {
	local before memory round=0

	rmmod ktracer
	for hook in $HOOKS; do
		load_and_unload "$hook"
	done
	sleep 1
	before=$(traces) memory=$(kernel_memory)
	# A trace takes ten times as long as a load, so each hook gets one in twenty.
	while [ $round -lt "${LOADS-4}" ]; do
		load_and_unload "$(echo "$HOOKS" | awk -v n=$((round % 20 + 1)) '{ print $n }')"
		round=$((round + 1))
	done
	sleep 1
	same "$before" "$(traces)"
	memory=$(($(kernel_memory) - memory))
	# KASAN holds freed memory back, and that kernel has exact checks of its own.
	[ -e "$FAULTS/kmemleak" ] || [ $memory -lt 8192 ] || fail "$memory KiB are gone"
}

# It reports only what has been without a pointer for five seconds and two scans.
test_kmemleak_finds_nothing() {
	mount_debugfs
	[ -e "$FAULTS/kmemleak" ] || skip "this kernel has no kmemleak"
	rmmod ktracer
	sleep 6
	echo scan >"$FAULTS/kmemleak"
	echo scan >"$FAULTS/kmemleak"
	same "" "$(cat "$FAULTS/kmemleak")"
	has '^ debug_locks: +1$' /proc/lockdep_stats
}
