# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2153,SC2154
# One-shot lines, which need no state and leave none: a command, --follow and --snapshot-when.

has_private_session() {
	checked ktracer --sessions | grep -q '^@[0-9]* *on '
}

test_command_gets_a_timeline_and_keeps_its_output() {
	local status=0

	ktracer -a ktf_count -B
	ktracer -a ktf_target -- sh -c 'echo text; echo count 2 >/proc/kt_fixture; exit 7' >out 2>report ||
		status=$?
	same "7 text" "$status $(cat out)"
	same "SECONDS CPU TASK SyMsk USEC CALL" "$(head -n 1 report | xargs)"
	has '^ +0\.000000 +[01] sh/[0-9]+ +[-_p][_Q][-_P][_D]I +- ktf_target\(0x0, ' report
	same 3 "$(wc -l <report)"
	same "$(cat report)" "$(checked ktracedump -Ti ktrace.ktr)"
	same "default $ON ktf_count" "$(sessions) $(state) $(rows Function)"

	ktracer -a ktf_target -o - -D --summary -- sh -c 'echo count 5 >/proc/kt_fixture' >report
	[ "$(wc -l <report)" -lt 10 ] || fail "$(cat report)"
	has '^S +ktf_target +5$' report
	same 2 "$(count_rows -i ktrace.ktr.old)"
	fails 127 'cannot run no_such_command' ktracer -a ktf_target -- no_such_command
	same 5 "$(count_rows -i ktrace.ktr)"
}

test_timeline_has_results_and_durations() {
	need_returns
	need_static_prototypes
	ktracer -a do_sys_openat2 --when 'ret<0' --save opens.ktr -o report -- cat /nowhere || true
	has ' cat/[0-9]+ .* [0-9]+\.[0-9]{3} do_sys_openat2\(dfd=[^,]*, filename=("/nowhere"|0x[0-9a-f]+), how=.*\) = -ENOENT$' report
	ktracedump -Ti opens.ktr -J Caller >report
	has 'USEC Caller +CALL' report
}

# The search of PATH would add failed calls of execve(), and a shell would add others.
test_trace_begins_at_the_commands_exec() {
	local calls="-a ${SYS}execve -a ${SYS}exit_group -a ${SYS}ioctl -a $GETPPID"

	sh -c 'while :; do kt_work migrate 1; done' &
	# shellcheck disable=SC2086
	PATH=/nowhere:$PATH ktracer $calls -o /dev/null -- kt_work migrate 3
	same kt_work "$(rows Comm -i ktrace.ktr | uniq)"
	same 1 "$(rows PID -i ktrace.ktr | uniq | wc -l)"
	same 0 "$(count_rows -i ktrace.ktr -f Function::execve)"
	same 3 "$(count_rows -i ktrace.ktr -f Function::getppid -f arg1:x:0x11)"

	# shellcheck disable=SC2086
	ktracer $calls --system-wide -o /dev/null -- sleep 2
	kill $!
	rows Comm -i ktrace.ktr | sort -u >names
	has '^sleep$' names
	has '^kt_work$' names
	lacks ktracer names
}

test_command_has_its_softirqs_but_no_interrupts() {
	need_steps
	ktracer -a ktf_target -o report -- sh -c 'echo interrupt >/proc/kt_fixture'
	same "softirq task" "$(rows Ctx -i ktrace.ktr | sort -u | xargs)"
	has '\[softirq\] ktf_target' report
}

test_sigkill_leaves_no_session() {
	ktracer -a ktf_target -- sh -c 'echo $$ >command; exec sleep 100' &
	until_true test -s command
	checked ktracer --sessions >sessions
	has "^@[0-9]+ +on +1 .* ktracer/$!$" sessions
	fails "$EINVAL" 'is private' ktracer --session "$(sessions | cut -d' ' -f2)" -f
	kill -KILL $!
	wait $! || true
	same default "$(sessions)"
	expect_no_ftrace_hooks
	kill "$(cat command)"
}

test_only_the_default_capture_is_rotated() {
	echo precious >mine.ktr.old
	echo earlier >mine.ktr
	ktracer -a ktf_target --save mine.ktr -- true 2>err
	same precious "$(cat mine.ktr.old)"
	same 1 "$(grep -ci 'no records' err)"
	ktracer -a ktf_target --save /dev/null -o report -- true 2>err
	lacks saved err
	[ ! -e ktrace.ktr ]
}

test_report_survives_a_full_disk() {
	mkdir small
	mount -t tmpfs -o size=4k tmpfs small
	trap 'umount small' EXIT
	echo filler >small/filler
	fails "$ENOSPC" 'No space left' ktracer -a ktf_target --save small/trace.ktr -- sh -c 'echo count 2 >/proc/kt_fixture'
	same 2 "$(grep -c ' ktf_target(' err)"
	mount -o remount,ro small
	fails 30 'cannot create ktrace.ktr.*--save /dev/null' sh -c 'cd small && ktracer -a ktf_target -- true'
}

test_links_of_other_users_are_not_followed() {
	protection=$(cat /proc/sys/fs/protected_symlinks)
	trap 'echo $protection >/proc/sys/fs/protected_symlinks' EXIT
	chmod 1777 .
	echo precious >victim
	kt_work nobody ln -s victim ktrace.ktr
	kt_work nobody ln -s victim named
	echo 1 >/proc/sys/fs/protected_symlinks
	for option in --save -o; do
		fails 13 'refuses to follow' ktracer -a ktf_target $option named -- true
	done
	echo 0 >/proc/sys/fs/protected_symlinks
	ktracer -a ktf_target -- true
	same precious "$(cat victim)"
	[ ! -L ktrace.ktr ]
	[ -L ktrace.ktr.old ]
}

test_advice_fits_a_one_shot_line() {
	ktracer -A 1 -a ktf_target -o report -- taskset -c 0 sh -c 'echo count 1000 >/proc/kt_fixture' 2>err
	has 'saved the capture in ktrace.ktr' err
	has 'CPU 0 overwrote' err
	has 'add -A 1000 to the ktracer line' err
	ktracedump >report 2>err
	has "'ktracedump -i ktrace.ktr'" err
}

test_capture_survives_a_closed_pipe() {
	ktracer -a ktf_target -- sh -c 'grep SigIgn /proc/self/status >ignored; echo count 2 >/proc/kt_fixture
		until [ -e closed ]; do usleep 10000; done; kill $PPID; exec sleep 100' 2>&1 |
		sh -c 'exec <&-; touch closed'
	same 2 "$(count_rows -i ktrace.ktr)"
	# SIGPIPE is bit 12 of the mask.
	has '[02468ace]...$' ignored
}

test_ctrl_c_is_left_to_the_command() {
	local status=0

	kt_work terminal ready ktracer -a ktf_target -- sh -c 'trap "sleep 3; echo count 2 >/proc/kt_fixture; exit 5" INT
		echo ready; while :; do usleep 10000; done' >screen || status=$?
	same "5 2" "$status $(count_rows -i ktrace.ktr)"
	has 'Ctrl-C again' screen

	status=0
	kt_work terminal ready ktracer -a ktf_target -- sh -c 'trap "sleep 1; kill $PPID; exec sleep 100" INT
		echo ready; while :; do usleep 10000; done' >screen || status=$?
	same 143 $status
	has 'interrupted; reporting' screen
}

test_descendants_that_outlive_the_command_are_mentioned() {
	ktracer -a ktf_target -- sh -c 'sleep 100 & echo $! >orphan' 2>err
	kill "$(cat orphan)"
	has 'left processes running' err
	ktracer -a ktf_target -- sh -c '(true &); sleep 1' 2>err
	lacks 'left processes running' err
}

test_lines_end_with_the_processes_of_p() {
	sleep 100 &
	target=$!
	start_snapshots -p $target --snapshot-when 'ktf_target:arg0==0' --save-dir saved
	ktracer -a ktf_target -p $target --children --follow 2>family &
	family=$!
	ktracer -a ktf_target -p $target --follow 2>err &
	until_true grep -q 'INFO: recording' err
	until_true grep -q 'INFO: recording' family
	kill $target
	wait $!
	has 'processes of -p have ended' err
	recorder_exits 0
	has 'processes of -p have ended' log
	until_true grep -q 'goes on for their descendants' family
	kill $family
	wait $family
}

test_follow() {
	ktracer -a ktf_target -a "${SYS}ioctl" -p $$ --children --follow >live 2>err &
	until_true has_private_session
	fixture count 2
	ktracer --mark 'half way'
	until_true grep -q 'mark:half way' live
	kill -INT $!
	wait $!
	same 2 "$(grep -c ' ktf_target(' live)"
	lacks "ktracer/$! " live
	same default "$(sessions)"

	ktracer --stop-when 'ktf_target:arg0==1' --follow >live &
	until_true has_private_session
	fixture count 5
	wait $!
	has '^# Stopped: .*--stop-when' live
	same 2 "$(grep -c ' ktf_target(' live)"
}

# start_snapshots OPTION...
start_snapshots() {
	# The background shell truncates the log only later, so the wait could see an earlier recorder's line.
	: >log
	ktracer "$@" 2>log &
	recorder=$!
	until_true grep -q 'recording; each incident' log
}

recorder_exits() {
	local status=0

	wait "$recorder" || status=$?
	same "$1" $status "the recorder's status ($(cat log))"
}

# signal_savers SIGNAL
signal_savers() {
	for process in $(pidof ktracer); do
		if grep -q "^PPid:.$recorder$" "/proc/$process/status"; then kill "-$1" "$process"; fi
	done
}

has_saved() {
	[ "$(grep -c ': saved ' log)" = "$1" ]
}

# The ring wraps around between the incidents, so one late copy could not hold them all.
test_each_of_three_close_incidents_is_saved() {
	start_snapshots -A 20k -a ktf_target --snapshot-when 'ktf_count:arg1<100' --save-dir saved
	taskset -c 0 sh -c 'for count in 11 12 13; do
		echo count 15000 >/proc/kt_fixture
		echo count $count >/proc/kt_fixture
		usleep 100000
	done'
	until_true has_saved 3
	kill "$recorder"
	wait "$recorder"
	has '3 incidents: 3 saved, 0 too fast' log
	for number in 1 2 3; do
		file=$(echo saved/snapshot-00000$number-*Z.ktr)
		same "ktf_target 14999 ktf_count 1$number" \
			"$(rows Function -J arg1%d -i "$file" | tail -n 2 | xargs)"
	done
	ktracedump -Ni "$file" >header
	has '^C Snapshot: .*--snapshot-when ktf_count:arg1<100 in the function ktf_count on CPU 0' header
	ktracedump -i "$file" -f Function:x:ktf_count >report
	lacks '^C Open on CPU' report
	same default "$(sessions)"
}

test_storm_is_counted_and_keep_bounds_the_folder() {
	local saved missed skipped

	mkdir saved
	touch saved/other.ktr saved/snapshot-000041-20260101T000000Z.ktr
	start_snapshots -A 1k --snapshot-when 'ktf_target:arg0<200' --save-dir saved --keep 2
	fails "$EINVAL" 'another ktracer' ktracer --snapshot-when 'ktf_target:arg0<1' --save-dir saved
	on_cpu 0 count 3000
	on_cpu 0 count 3
	kill -INT "$recorder"
	wait "$recorder"
	saved=$(sed -n 's/.* 203 incidents: \([0-9]*\) saved.*/\1/p' log)
	missed=$(sed -n 's/.* saved, \([0-9]*\) too fast.*/\1/p' log)
	skipped=$(sed -n 's/.* saved, \([0-9]*\) skipped.*/\1/p' log)
	same 203 $((saved + missed + skipped)) "$(cat log)"
	[ $((missed + skipped)) -gt 0 ]
	has "keep has deleted $((saved - 1)) capture" log
	same 3 "$(find saved -type f | wc -l)"
	[ -e saved/other.ktr ] && [ ! -e saved/snapshot-000041-20260101T000000Z.ktr ]
}

test_slow_call_and_freeze_are_saved() {
	need_returns
	start_snapshots --snapshot-when 'ktf_count:dur>=0s' -S ktf_original --save-dir saved
	fixture count 1
	fixture names
	recorder_exits "$ECANCELED"
	has 'the trace has frozen' log
	rows DurUSec -i saved/snapshot-000001-*.ktr | grep -q '^[0-9]'
	ktracedump -Ni "$(find saved -type f | sort | tail -n 1)" >header
	has 'by the STOP function ktf_original' header
}

test_full_disk_loses_no_earlier_snapshot() {
	mkdir small
	mount -t tmpfs -o size=64k tmpfs small
	trap 'umount small' EXIT
	start_snapshots --snapshot-when 'ktf_target:arg0==0' --save-dir small --keep 1
	fixture count 1
	until_true has_saved 1
	dd if=/dev/zero of=small/filler bs=4k 2>/dev/null || true
	fixture count 1
	recorder_exits "$ENOSPC"
	has 'No space left' log
	has '2 incidents: 1 saved' log
	same 1 "$(count_rows -i small/snapshot-000001-*.ktr)"
	same 2 "$(find small -type f | wc -l)"
}

test_killed_recorder_leaves_nothing() {
	start_snapshots --snapshot-when 'ktf_target:arg0==0' --save-dir saved
	kill -KILL "$recorder"
	wait "$recorder" || true
	until_true eval '[ "$(sessions)" = default ]'
	until_true eval '! pidof ktracer'
	expect_no_ftrace_hooks
}

# The savers are stopped, so that three incidents are with them and the other seven wait.
test_ending_saves_a_frozen_trace_and_the_newest_incidents() {
	start_snapshots --snapshot-when 'ktf_target:arg0<10' --stop-when 'ktf_target:arg0==11' --save-dir saved --keep 2
	signal_savers STOP
	fixture count 10
	sleep 1
	fixture count 12
	sleep 1
	signal_savers CONT
	recorder_exits "$ECANCELED"
	has '20 incidents: 4 saved, 0 too fast to be saved, 16 skipped at the end; --keep has deleted 3 ' log
	same 0x9 "$(rows arg0 -i saved/snapshot-000004-*.ktr | tail -n 1)"
	same 0xb "$(rows arg0 -i saved/snapshot-000005-*.ktr | tail -n 1)"
}

test_second_signal_ends_the_recorder() {
	start_snapshots --snapshot-when 'ktf_target:arg0==0' --save-dir saved
	signal_savers STOP
	fixture count 1
	kill "$recorder"
	until_true grep -q 'a second signal' log
	kill "$recorder"
	recorder_exits "$EINTR"
	has '1 incident: 0 saved, .* 1 skipped' log
}

test_recorder_prepares_its_folder_and_outlives_its_log() {
	local old=a/b/snapshot-000001-20260101T000000Z.ktr

	mkfifo pipe
	ktracer --snapshot-when 'ktf_target:arg0==0' --save-dir a/b/ 2>pipe &
	recorder=$!
	grep -m 1 'recording; each incident' pipe >log
	fixture count 1
	kill "$recorder"
	recorder_exits 0
	same 700 "$(stat -c %a a/b)"

	touch $old.tmp-Ab12Cd $old.backup
	start_snapshots --snapshot-when 'ktf_target:arg0==0' --save-dir a/b
	kill "$recorder"
	recorder_exits 0
	[ ! -e $old.tmp-Ab12Cd ]
	[ -e $old.backup ]
}
