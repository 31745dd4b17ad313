# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
# The commands in the README and the man pages, taken from there and run in their order.

# expected COMMAND: a pattern for what it prints or writes. A new example needs one.
expected() {
	case $1 in
	*'> trace.csv') echo '^T,[0-9]+,' ;;
	*'> trace.json') echo '"ph":"[BXi]"' ;;
	'ktracedump > '*) echo '^T .* nfs_file_write ' ;;
	'ktracer -R -w '*) echo '^T .* (filldir64|__schedule|do_exit) ' ;;
	*'-g 2') echo '^T .* ksys_write +vfs_write ' ;;
	*'cat /nowhere'*) echo 'ENOENT .*path_openat' ;;
	*'modprobe e1000'*) echo '^T .* e1000_init_module ' ;;
	*'--wait -D --tree') echo '^T .* nfs_file_write' ;;
	'ktracer -t') echo "^$ON" ;;
	*'mutex_lock_slowpath') echo '^S .* mutex_lock\b|^S .* ktf_hold\b' ;;
	*--summary*) echo '^S [a-z_]+' ;;
	*SyMsk*) echo '^H .* Caller ' ;;
	*'-S AbsTime'*) echo '^T .* nfs_file_write ' ;;
	ktraceview) echo 'for help' ;;
	*tprof*) echo '^ +SYM +[0-9]+ ' ;;
	*-off) echo '^ +OFF +[0-9]+ ' ;;
	*traps*) echo '^ +[0-9.]+ .* SYSCALL$' ;;
	*cstack*) echo 'Hot Call Paths|[0-9]+@main' ;;
	*pmu_trace*) echo ' TRG\(0x2\)' ;;
	*itrace*) echo '^ +[0-9]+ +[0-9]+ +[0-9]+ +[0-9]+ +[^ ]+::' ;;
	*--save* | ktracer*-[ABRpf]*) echo quiet ;;
	*) fail "nothing is expected of: $1" ;;
	esac
}

ktraceview() {
	TERM=vt100 LINES=24 COLUMNS=80 kt_work terminal 'for help' ktraceview || true
}

# An emulated write may be slow enough by itself.
stopped_by_a_stall() {
	stall_a_write
	checked ktracedump -N | grep -q '^C Stopped: .* by --stop-when'
}

# What a user would do while the command runs.
accompany() {
	case $1 in
	*--wait*) until_true stopped_by_a_stall ;;
	*--follow*)
		until_true test -s long.ktr
		sleep 1
		killall -INT ktracedump
		;;
	esac
}

# A process that writes to NFS stands in for the PID 1234, and kt_marks for the user's programs.
prepare() {
	need_nfs
	/usr/bin/mount -o remount,sync /mnt
	printf '#!/bin/sh\nexec kt_marks %s\n' exact >marked
	printf '#!/bin/sh\nexec kt_marks %s\n' busy >./make
	chmod +x marked make
	PATH=$PATH:$PWD
	sh -c 'while :; do echo text >/mnt/busy; usleep 300000; done' &
	writer=$!
	trap 'kill $writer; /usr/bin/mount -o remount,async /mnt' EXIT
}

run_examples() {
	local line wanted status

	sed -E "s/ +# .*//; s/\b1234\b/$writer/" >examples
	[ -s examples ] || fail "there are no examples"
	while read -r line <&4; do
		echo "\$ $line"
		wanted=$(expected "$line") status=0
		accompany "$line" &
		eval "$line" >answer 4<&- || status=$?
		wait $!
		case $line in
		*'cat /nowhere'*) same 1 $status "the workload's status" ;;
		*) same 0 $status status ;;
		esac
		[ "${line#* > }" = "$line" ] || cp "${line##* > }" answer
		if [ "$wanted" = quiet ]; then prints_nothing cat answer; else has "$wanted" answer; fi
		[ "${line#* -p }" = "$line" ] || sleep 1
	done 4<examples
}

of_man_page() {
	sed -n 's/^\(\.Dl \)\?\(ktrace[a-z]* \)/\2/p' "/project/docs/man/$1.8" | checked grep .
}

test_readme() {
	prepare
	sed -n 's/^    \(ktrace[a-z]*\b\)/\1/p' /project/README.md >lines
	run_examples <lines
}

test_man_pages() {
	prepare
	ktracer -A 10k -a nfs_file_write -a 'finish_task_switch*' -a __mutex_lock_slowpath --returns=nfs_file_write \
		-w "kt_work crowd 3 'hold 0 300'" >/dev/null
	{
		of_man_page ktracedump
		echo ktracer -f
		# Busybox's ls has no setlocale().
		of_man_page ktraceprof | sed 's/-- ls$/-- mcookie/'
		of_man_page ktraceview
		of_man_page ktracer
	} >lines
	run_examples <lines
	rmmod e1000
}
