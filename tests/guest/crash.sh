# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# crash.sh oops|kdump|hang|sample: in a guest, for tests/host/dumps.py or scripts/shrink-dump.py.

set -e
if [ -e /proc/vmcore ]; then
	cp /proc/vmcore /out/vmcore
	makedumpfile -c -d 31 /proc/vmcore /out/filtered >/dev/null
	makedumpfile -d 31 /proc/vmcore /out/unpacked >/dev/null
	mkdir -p /out/split /out/crash /lib/lsb /var
	makedumpfile --split --splitblock-size 1024 -d 31 /proc/vmcore \
		/out/split/one /out/split/two /out/split/three >/dev/null
	# Debian's own script, with its default settings.
	cp /out/init-functions /lib/lsb
	ln -s /out/crash /var/crash
	sh /out/kdump-config savecore >/out/savecore.log 2>&1
	exit
fi

/usr/sbin/modprobe -a qemu_fw_cfg binfmt_misc
insmod "$MODULES/kt_trouble.ko"
# The rings of an earlier load stay in freed memory, and the reader must not take them.
ktracer -a 'ktt_*' -B
echo stale >/sys/module/kt_trouble/parameters/cause 2>/dev/null || true
rmmod ktracer
insmod "$MODULES/ktracer.ko"

case $1 in
oops)
	ktracer --session other -a ktt_mark -B
	ktracer --session data -a vfs_write --fetch auto --stack -e sched:sched_process_exec -B
	/bin/busybox true
	ktracer -R
	echo oops >/sys/module/kt_trouble/parameters/cause
	;;
kdump)
	kexec -p /out/vmlinuz --initrd=/out/initramfs --append="$(cat /proc/cmdline) nr_cpus=1 reset_devices irqpoll"
	ktracer -R
	# makedumpfile's filter must keep pages that a reader has mapped.
	ktracedump --follow --save /dev/null &
	until grep -q ktracer /proc/$!/maps; do usleep 100000; done
	usleep 500000
	kill -STOP $!
	echo panic >/sys/module/kt_trouble/parameters/cause
	;;
hang)
	ktracer -a 'ktt_*' -a 'vfs_write' -m binfmt_misc --returns -B
	mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
	# A call of a dump's last second may count as returned, and the spin lasts six.
	(sleep 2 && echo '<2>dump me' >/dev/kmsg) &
	while :; do
		echo spin >/sys/module/kt_trouble/parameters/cause
	done
	;;
sample)
	ktracer --session other --args 1 -a ktt_mark -B
	ktracer -A 256 -a 'ktt_*' -a vfs_read -a vfs_write -a do_filp_open -a schedule \
		-a hrtimer_interrupt -a do_exit --returns -B
	for cpu in 0 1 0 1 0 1 0 1; do
		taskset -c $cpu cat /proc/version /nowhere >/dev/null 2>&1 || true
	done
	# CPU 0's ring wraps around.
	taskset -c 0 dd if=/dev/zero of=/dev/null count=50
	ktracer --mark 'before the end'
	echo nothing >/sys/module/kt_trouble/parameters/cause || true
	echo panic >/sys/module/kt_trouble/parameters/cause
	;;
esac
