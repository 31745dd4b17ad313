# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2153,SC2154
# The memory that buffers and their readers take.

available() {
	awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo
}

buffer_bytes() {
	checked ktracer -t | sed -n 's/^Buffers: .*, \(.*\) in all$/\1/p'
}

# in_cgroup COMMAND...: runs it with a memory limit of 24 MiB.
in_cgroup() {
	sh -c 'echo $$ >/sys/fs/cgroup/small/cgroup.procs; exec "$@"' - "$@"
}

# The image has its pages already, so that they do not count against the cgroup.
mount_a_disk() {
	dd if=/dev/zero of=disk.img bs=1M count=80 2>/dev/null
	mke2fs -F disk.img >/dev/null
	modprobe -a loop ext4
	! grep -q /crc32c_generic.ko "/lib/modules/$(uname -r)/modules.dep" || modprobe crc32c_generic
	mkdir disk
	mount -t ext4 -o loop disk.img disk
}

test_reader_stays_within_its_cgroup() {
	need_returns
	mount -t cgroup2 none /sys/fs/cgroup
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/small
	echo 24M >/sys/fs/cgroup/small/memory.max
	trap 'umount -d disk; rmdir /sys/fs/cgroup/small; umount /sys/fs/cgroup' EXIT
	mount_a_disk

	ktracer -A 500k --args 0 --cpus 0 -a ktf_target --returns -B
	on_cpu 0 count 250000
	ktracedump -H --summary >wanted
	has '^S ktf_target +250000 +250000 ' wanted
	TMPDIR=$PWD/disk in_cgroup ktracedump -H --summary >got
	same "$(cat wanted)" "$(cat got)"
	fails "$ENOMEM" 'a folder on a disk' in_cgroup ktracedump -H --summary
	has '^oom_kill 0$' /sys/fs/cgroup/small/memory.events
}

test_free_comes_before_the_new_buffers() {
	local records

	# Each set of buffers takes 55% of the memory, on 2 CPUs.
	records=$(($(available) * 1024 * 55 / 100 / 2 / CALL_BYTES))
	[ $records -le 6000000 ] || skip "this guest has too much memory"
	ktracer -A $records
	# The limit is for the sum of all sessions.
	fails "$ENOMEM" 'can be spared' ktracer --session other -A $((records / 2))
	ktracer -f -A $((records - 1))
	fails "$ENOMEM" 'the old buffers are kept' ktracer -f -A 6000000
	ktracer -t >status
	has "^Buffers: $((records - 1)) records" status
}

# A module that has just been loaded has yet to take the memory for the kernel's symbols.
test_the_advised_size_fits_beside_a_list() {
	local hog_kib=$((($(available) * 3 / 4 - 90 * 1024) / 2))

	[ $hog_kib -le $((1024 * 1024)) ] || skip "this guest has too much memory"
	reload
	ktracer --session hog --buffer-size ${hog_kib}k
	fails "$ENOMEM" 'Use -A [0-9]+ at most' ktracer -A 6000000
	ktracer -A "$(sed 's/.*Use -A \([0-9]*\) at most.*/\1/' err)" -a ktf_target -B
}

test_only_the_chosen_cpus_get_buffers() {
	ktracer --buffer-size 1M --cpus 1 -a ktf_target -B
	same "1.0 MiB" "$(buffer_bytes)"
	on_cpu 1 count 1
	ktracer --cpus all
	same "2.0 MiB" "$(buffer_bytes)"
	on_cpu 0 count 1
	ktracer --cpus 0
	same "1 0" "$(rows Cpu | xargs)"
	ktracer -B
	same "1.0 MiB" "$(buffer_bytes)"
}
