# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
# Leaks after failed allocations, and after unloading. LOADS asks for that many more loads.

# Without a leak, the kernel's memory grows by 0 to 16 KiB in most loads, and by more in a few.
MAX_KIB_PER_LOAD=32 NOISE_KIB=1024

test_each_allocation_can_fail() {
	has_fault_injection || skip "this kernel has no fault injection"
	prepare_fault_injection
	mount_tracefs
	# Only a first start hooks the oops and the panic.
	reload
	for hook in $HOOKS; do
		ktracer -f --hook "$hook" -a vfs_read -a ktf_target -S ktf_names --returns=ktf_target --traps
		[ "$(checked kt_starve "$MODULES/kt_fixture.ko")" -gt 20 ]
		ktracer --no-traps -z -a ktf_target -B
		fixture count 3
		same "3 0 0" "$(counts)"
	done
}

# What the module can leak, of the things that the kernel lists one by one.
resources() {
	trace_points
	checked cat /proc/misc /sys/devices/system/cpu/hotplug/states
	checked awk '{ print $1, $3 }' /proc/modules
}

# A vmalloc area whose caller has no name was allocated by a module that is gone.
vmalloc_areas() {
	checked awk '$3 ~ /^0x/ || / (vmap|vmalloc).* N0=[0-9][0-9]|vmap$/ { print $2, $3 }' \
		/proc/vmallocinfo | sort
}

# In KiB: all memory that is neither free, on a per-CPU free list, a cache, nor a process's.
kernel_memory() {
	# Give RCU callbacks and work items the time to free what they hold.
	sleep 1
	echo 3 >/proc/sys/vm/drop_caches
	echo 1 >/proc/sys/vm/stat_refresh
	checked awk '/^MemTotal/ { sum += $2 } /^(MemFree|Cached|AnonPages|SReclaimable)/ { sum -= $2 }
		FILENAME ~ /zoneinfo/ && $1 == "count:" { sum -= $2 * 4 } END { print sum }' /proc/meminfo /proc/zoneinfo
}

# load_and_unload [HOOK]...: with a trace by each of these hooks in between.
load_and_unload() {
	insmod "$MODULES/ktracer.ko"
	for hook; do
		ktracer --hook "$hook" -A 20k -a vfs_read -m kt_fixture --returns=ktf_count --stop-on all --traps -p $$ -B 2>/dev/null
		fixture count 5
	done
	rmmod ktracer
}

# KASAN holds freed memory back. That kernel reports each leak itself, when the module unloads.
can_measure_memory() {
	[ ! -e "$FAULTS/kmemleak" ]
}

# Sets $growth to the KiB that a load takes, and leaves the six samples in the file "sizes".
# shellcheck disable=SC2086
measure_growth() {
	local median mean

	kernel_memory >sizes
	for _ in 1 2 3 4 5; do
		load_and_unload $HOOKS
		kernel_memory >>sizes
	done
	# A leak raises both the median and the mean of the five steps. Noise rarely raises both.
	median=$(awk 'NR > 1 { print $1 - last } { last = $1 }' sizes | sort -n | sed -n 3p)
	mean=$((($(tail -n 1 sizes) - $(head -n 1 sizes)) / 5))
	growth=$((median < mean ? median : mean))
}

# shellcheck disable=SC2086
test_loads_leave_nothing_behind() {
	local before growth

	mount_debugfs
	rmmod ktracer
	load_and_unload $HOOKS
	kernel_memory >sizes
	before=$(resources)
	vmalloc_areas >areas
	if can_measure_memory; then
		measure_growth
		# The kernel's caches can grow for a while, as after the soak. A leak goes on.
		[ "$growth" -lt $MAX_KIB_PER_LOAD ] || measure_growth
		[ "$growth" -lt $MAX_KIB_PER_LOAD ] || fail "each load leaks $growth KiB: $(xargs <sizes)"
	else
		load_and_unload $HOOKS
	fi

	# A trace takes ten times as long as a load, so only one load in twenty has traces.
	for load in $(seq "${LOADS-0}"); do
		if [ $((load % 20)) = 1 ]; then load_and_unload $HOOKS; else load_and_unload; fi
	done
	growth=$(($(kernel_memory) - $(tail -n 1 sizes)))
	! can_measure_memory || [ $growth -lt $((NOISE_KIB + ${LOADS-0} * MAX_KIB_PER_LOAD)) ] ||
		fail "${LOADS-0} more loads leak $growth KiB"
	same "$before" "$(resources)"
	# Areas may go: the kernel frees an earlier trace's pool once its last sleeper has returned.
	vmalloc_areas >areas_after
	prints_nothing awk 'FILENAME == "areas" { had[$0]++; next } had[$0]-- <= 0' areas areas_after
}

# kmemleak reports an object only after five seconds and two scans without a pointer to it.
test_kmemleak_finds_nothing() {
	mount_debugfs
	[ -e "$FAULTS/kmemleak" ] || skip "this kernel has no kmemleak"
	rmmod ktracer
	sleep 6
	echo scan >"$FAULTS/kmemleak"
	echo scan >"$FAULTS/kmemleak"
	prints_nothing cat "$FAULTS/kmemleak"
	has '^ debug_locks: +1$' /proc/lockdep_stats
}
