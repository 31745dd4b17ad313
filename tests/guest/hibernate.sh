# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# hibernate.sh sleep|wake: the two boots of tests/host/hibernation.py. The host's folders do not
# survive a hibernation, so the rest of the first boot runs from memory, and writes to the console.

set -e
modprobe virtio_blk
if [ "$1" = wake ]; then
	cat /sys/block/vda/dev >/sys/power/resume
	exit 1
fi

mkswap /dev/vda >/dev/null
swapon /dev/vda
root=/tmp/root loader=/lib64/ld-linux-x86-64.so.2
for folder in dev proc sys; do
	mkdir -p $root/$folder
	mount --bind /$folder $root/$folder
done
cp /busybox/busybox $loader /usr/local/bin/ktracedump /usr/local/bin/kt_work $root
for library in $($loader --list /usr/local/bin/ktracedump | awk '$3 ~ /^\// { print $3 }'); do
	cp "$library" $root
done
cat >$root/script <<'END'
run() {
	/ld-linux-x86-64.so.2 --library-path / "$@"
}
call() {
	read -r uptime _ </proc/uptime
	echo "witness $1 $uptime $(/busybox date +%s) $(run /kt_work counter)"
	run /kt_work named "$1"
}
call before
echo shutdown >/sys/power/disk
echo disk >/sys/power/state
call after
run /ktracedump -j0 -JH -JComm -JAbsSec -JWallTime -S AbsTime -f Comm:x:'before|after'
run /ktracedump --session wrapped -H -j0 -JFunction -JRetVal -f Function:x:hibernate | /busybox sed 's/^/wrapped /'
# The suspend comes last, because a hibernation would wait forever for the host's folders after it.
# This sleeper is open for 4 seconds of the kernel's time, of which at least 2.5 come before the suspend.
/busybox sleep 4 &
/busybox usleep 2500000
# In the test mode "core", the kernel stops its time as for a suspend, and then only waits. The TSC runs on.
echo 10 >/sys/module/suspend/parameters/pm_test_delay
echo core >/sys/power/pm_test
echo 0 >/sys/power/sync_on_suspend
echo mem >/sys/power/state
wait
for session in counter kernel; do
	run /ktracedump --session $session -j0 -JH -JFunction -JDurUSec | /busybox sed "s/^/$session /"
done
run /ktracedump --session resume -j0 -JH -JFunction -JAbsSec -S SeqNum |
	/busybox grep -A 20 -E 'timekeeping_(suspend|resume)' | /busybox sed 's/^/resume /'
/busybox poweroff -f
END

# In the test mode "freezer", a hibernation is abandoned before it touches any device.
ktracer --returns=freeze_processes -B
echo freezer >/sys/power/pm_test
echo disk >/sys/power/state
ktracedump -j0 -JH -JFunction >/tmp/probed
sed 's/^/probed /' /tmp/probed >/dev/console
ktracer -f
echo none >/sys/power/pm_test
# Let the TSC pass the value that the next boot reaches, so that it is seen to fall.
sleep 4

ktracer -a __x64_sys_getppid -B
# These calls are open, or return, while the machine sleeps.
ktracer --session wrapped -A 20k -a 'hibernat*' -a '*suspend*' -a '*resume*' -a '*processor_state' \
	-a vfs_write --returns --return-hook wrapper -B
# The first condition holds only if the suspend counts. The second needs the time on both sides of it.
for clock in counter kernel; do
	ktracer --session $clock --clock $clock --return-hook wrapper \
		--stop-when 'suspend_devices_and_enter:open>8s' \
		--when 'hrtimer_nanosleep:dur>3900ms && dur<12s' -B
done
# The kernel makes these calls while its clock stops, and while it starts again.
ktracer --session resume -A 20k --clock kernel -a timekeeping_suspend -a timekeeping_resume \
	-a update_vsyscall -a raw_notifier_call_chain -a tick_suspend -a tick_resume -B
exec chroot $root /busybox sh /script >/dev/console 2>&1
