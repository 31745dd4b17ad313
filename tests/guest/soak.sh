# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2030,SC2031,SC3028
# Everything at once, on four CPUs, for DURATION seconds. In each round, commands
# first fight over the tracer, and then a trace is counted in the remaining turmoil.

FIGHT_SECONDS=25

pick() {
	shift $((RANDOM % $#))
	echo "$1"
}

# repeat END ACTION: in the background, until the file END is there.
repeat() {
	(
		RANDOM=$(wc -l <tally)
		until [ -e "$1" ]; do
			"$2" >/dev/null || echo "$2 failed" >>wrong
			echo "$2" >>tally
		done
	) &
	echo $! >>"$1.pids"
}

finish() {
	touch "$1"
	# shellcheck disable=SC2046
	wait $(cat "$1.pids")
	rm "$1" "$1.pids"
}

# note_crash STATUS COMMAND...
note_crash() {
	[ "$1" -lt 128 ] || [ "$1" = 137 ] || echo "status $*" >>wrong
}

# Others' commands may thwart this one, but it must not crash. Some are killed,
# and some get no memory.
rough() {
	local status=0 fed=$((RANDOM % 3))

	sh -c '[ "$0" != 0 ] || echo 1 >/proc/self/make-it-fail; exec "$@"' $fed "$@" 2>/dev/null &
	if [ $((RANDOM % 4)) = 0 ]; then
		usleep $((RANDOM * 40))
		! kill -KILL $! 2>/dev/null || echo killed >>tally
	fi
	wait $! 2>/dev/null || status=$?
	# An execve() that fails late ends in SIGSEGV. Only a true fault is in the kernel's log.
	[ $fed$status = 0139 ] || note_crash $status "$@"
}

stress() {
	stress-ng --quiet --timeout 10 --temp-path /tmp --switch 1 --fork 1 --mmap 1 --mmap-bytes 4m \
		--pipe 1 --timer 1 --timer-freq 200 --open 1 --open-max 64
}

# 6.12 counts this server as a task, and so warns of a CPU that is "not properly vacated"
# if the server is queued as the CPU goes. Emulation is slow enough for that.
stop_fair_servers() {
	mount_debugfs
	for runtime in /sys/kernel/debug/sched/fair_server/cpu[23]/runtime; do
		[ ! -e "$runtime" ] || echo 0 >"$runtime"
	done
}

hotplug() {
	local online
	online=/sys/devices/system/cpu/cpu$(pick 2 3)/online

	echo 0 >"$online" && sleep 1 && echo 1 >"$online" && sleep 2
}

other_module() {
	rough /usr/sbin/modprobe binfmt_misc && sleep 1 && rough /usr/sbin/rmmod binfmt_misc
}

other_tracers() {
	pick function function_graph >"$TRACEFS/current_tracer"
	echo "$(pick p r):soak $(pick vfs_read ktf_count)" >"$TRACEFS/kprobe_events"
	echo 1 >"$TRACEFS/events/kprobes/soak/enable"
	sleep 4
	echo 0 >"$TRACEFS/events/kprobes/soak/enable"
	echo >"$TRACEFS/kprobe_events"
	echo nop >"$TRACEFS/current_tracer"
}

# To the CPUs that stay.
nmis() {
	on_cpu 0 nmis 1 20 10 && on_cpu 1 count 500 && usleep 300000
}

# Switching all functions takes long, so most commands leave them on.
control() {
	case $((RANDOM % 24)) in
	0) rough ktracer --force -f -R ;;
	1) rough ktracer --force -z --hook "$(pick ftrace kprobe)" -a 'vfs_[rw]*' -m binfmt_misc --returns -B ;;
	2 | 3) rough ktracer --force --hook ftrace --returns=none -R ;;
	4) rough ktracer --stop-on "$(pick all none)" ;;
	5 | 6 | 7) rough ktracer --cpus "$(pick all 0-1 1-3)" -p "$(pick 0 0 1)" ;;
	8 | 9 | 10) rough ktracer -t ;;
	11 | 12) rough ktracer --force "$(pick --traps --no-traps)" -B ;;
	*) rough ktracer --force -A "$(pick 1 300 2048 5000)" --args "$(pick 2 6)" -B ;;
	esac && sleep 1
}

# Each of the fixture's calls has equal arguments.
report() {
	rough ktracedump -H -j0 -JCaller -Jarg0 -Jarg1 -f Function:x:ktf_target >rows &&
		head -n -1 rows | awk '$1 == "ktf_count" && $2 != $3 { print >"/dev/stderr"; exit 1 }'
}

other_report() {
	rough ktracedump "$(pick --tree --summary --save=saved)"
}

# It is stopped with the rings mapped, and reads on in those that it had.
sleepy_reader() {
	local status=0 reader

	ktracedump --follow --save /dev/null 2>/dev/null &
	reader=$!
	while [ -e /proc/$reader/exe ] && ! grep -qs ' 10[0-9a-f]\{8\} .*/dev/ktracer' /proc/$reader/maps; do
		[ ! -e truce ] || break
		usleep 200000
	done
	kill -STOP $reader 2>/dev/null || true
	rough ktracer --force -A "$(pick 100 3000)" -B
	kill -CONT $reader 2>/dev/null || true
	sleep 1
	kill -KILL $reader 2>/dev/null || true
	wait $reader 2>/dev/null || status=$?
	note_crash $status ktracedump --follow
}

# fail_allocations N: in a thousand.
fail_allocations() {
	can_fail_allocations || return 0
	echo 10 >"$FAULTS/failslab/interval"
	echo "$1" >"$FAULTS/failslab/probability"
}

# A round can take minutes: this tells a slow soak from a stuck one.
progress() {
	echo "$1 at $(cut -d. -f1 /proc/uptime) s" >>/out/progress
}

fight() {
	progress fight
	ktracer --force --hook ftrace --returns=none -R
	fail_allocations 2
	for action in control control report other_report sleepy_reader nmis; do
		repeat truce $action
	done
	sleep $FIGHT_SECONDS
	finish truce
	fail_allocations 0
}

# With KASAN, the shell's own calls can fill a ring. The header must say so then.
count_among_all() {
	local found

	for _ in 1 2 3 4 5; do
		sh -c 'ktracer -p $$ -B && echo count 300 >/proc/kt_fixture'
		found=$(rows '' -J arg0%d -f Function:x:ktf_target | xargs)
		progress "$(echo "$found" | wc -w) calls among $(counts)"
		[ "$found" != "$(seq 0 299 | xargs)" ] || return 0
		[ "$(counts | cut -d' ' -f2)" -gt 0 ] || break
	done
	fail "of 300 calls among all functions, these are there: $found
$(ktracer -t)"
}

count() {
	local before

	progress count
	repeat truce other_report
	ktracer --force --hook ftrace --returns=none --cpus all --stop-on none --no-traps -A 30k -R
	count_among_all

	ktracer -f -A 16 -a ktf_target -B
	before=$(cat /proc/kt_fixture)
	repeat truce nmis
	for _ in 1 2 3; do
		fixture count 20000
	done
	finish truce
	ktracer -h
	same $(($(cat /proc/kt_fixture) - before)) "$(counts | awk '{ printf "%d", $1 + $2 + $3 }')" calls
}

test_turmoil() {
	local end=$(($(date +%s) + ${DURATION-60}))

	stop_fair_servers
	echo 1 >/proc/sys/debug/exception-trace
	mount_tracefs
	echo vfs_read ktf_count 'pipe_*' >"$TRACEFS/set_ftrace_filter"
	echo round >tally
	: >wrong
	: >/out/progress
	for action in stress hotplug other_module other_tracers; do
		repeat peace $action
	done
	trap 'touch peace truce' EXIT
	while fight; count; [ "$(date +%s)" -lt $end ]; do
		echo round >>tally
	done
	finish peace
	! lsmod | grep -q ^binfmt_misc || rmmod binfmt_misc
	same "" "$(cat wrong; dmesg | grep -E ' ktrace[a-z]*\[[0-9]+\]')"
	sort tally | uniq -c | xargs >/out/tally
	[ "$(sort -u tally | grep -vc killed)" = 10 ] || fail "something never ran: $(cat /out/tally)"
}
