# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154,SC2016
# -p, -w and -g.

test_pid_covers_later_threads_but_no_one_else() {
	for hook in $HOOKS; do
		stopped_work threads 3 10
		ktracer -Z --hook "$hook" -a "$GETPPID"
		ktracer -p "$worker"
		same "$ON" "$(state)"
		kt_work named stranger
		finish_work
		same "30 $worker" "$(rows PID | uniq -c | xargs)"
		same 3 "$(rows TID | sort -u | grep -cvx "$worker")"
	done
}

test_children() {
	stopped_work threads 1 1
	ktracer -a "$GETPPID" -p "$worker" --children
	kt_work named stranger
	finish_work
	same "0x0 0xc41d" "$(rows arg0 | xargs)"
}

test_orphans_stay_covered_when_other_filters_change() {
	mkfifo go gone
	sh -c 'kill -STOP $$; (read -r _ <go; kt_work named orphan; echo >gone) &' &
	worker=$!
	until_true is_stopped "$worker"
	ktracer -a "$GETPPID" -p "$worker" --children
	finish_work
	ktracer --cpus 0-1
	echo >go
	read -r _ <gone
	same orphan "$(rows Comm -f arg1:x:0x11)"
}

test_modules_load_during_a_slow_install() {
	ktracer --hook kprobe -R &
	until_true has_many_kprobes
	modprobe binfmt_misc
	rmmod binfmt_misc
	kill $!
	wait $! && fail "the install was over already"
	same "$FREED" "$(state)"
}

has_many_kprobes() {
	mount_debugfs
	[ "$(wc -l </sys/kernel/debug/kprobes/list)" -gt 20 ]
}

test_pid_is_repeatable_and_zero_clears() {
	local first
	stopped_work threads 1 1
	first=$worker
	stopped_work threads 1 2
	ktracer -a "$GETPPID" -p "$first" -p "$worker"
	finish_work
	worker=$first
	finish_work
	same 3 "$(count_rows)"
	ktracer -p 0
	kt_work named stranger
	same stranger "$(rows Comm -f arg1:x:0x11 | tail -n 1)"
}

test_pid_follows_the_process_not_its_number() {
	[ -e /proc/sys/kernel/ns_last_pid ] || skip "this kernel cannot choose a PID"
	stopped_work threads 1 1
	ktracer -a "$GETPPID" -p "$worker"
	finish_work
	kt_work reuse "$worker"
	ktracer -h -b 2>err
	has 'have ended' err
	kt_work reuse "$worker"
	same 0x0 "$(rows arg0)"
}

test_pid_leaves_out_interrupts_but_never_gates_a_stop() {
	sh -c 'kill -STOP $$; echo contexts >/proc/kt_fixture' &
	worker=$!
	until_true is_stopped "$worker"
	ktracer -a ktf_target -S ktf_original -p "$worker"
	finish_work
	same task "$(rows Ctx | sort -u)"
	fixture names
	same ktf_original "$(rows Function | tail -n 1)"
}

test_pid_with_an_empty_list_uses_the_light_set() {
	stopped_work threads 1 1
	ktracer -p "$worker" 2>err
	has 'as -L does' err
	finish_work
	same 1 "$(count_rows -f SymArg0:x:getppid)"
}

test_pid_namespace() {
	cat >inside.sh <<-'END'
		. /project/tests/guest/lib.sh
		set -e
		stopped_work threads 1 2
		ktracer -a "$GETPPID" -p $worker
		finish_work
		same "$worker $worker" "$(rows PID | xargs)"
		[ $worker -lt 10 ]
		ktracer -p 0 -a vfs_write -b
		echo >ask
		read -r _ <answer
		ktracer -h
		rows PID >pids
		has '^-$' pids
		ktracedump --save inside.ktr
		echo $worker >worker
	END
	mkfifo ask answer
	(read -r _ <ask && echo >answer) &
	unshare -p -f --mount-proc sh inside.sh
	same "$(cat worker)" "$(rows PID -i inside.ktr -f arg1:x:0x11 | sort -u)"
	[ "$(rows PID -f arg1:x:0x11 | sort -u)" -gt 10 ]
}

test_names_follow_fork_and_exec() {
	ktracer -a "$GETPPID" -a begin_new_exec --workload-only -D -N -w 'kt_work named renamed; true' >/dev/null
	same "ktracer sh renamed" "$(rows Comm | uniq | xargs)"
}

test_workload_status_and_sizing() {
	local status=0
	ktracer -a ktf_target -w 'echo count 30000 >/proc/kt_fixture; exit 7' >report || status=$?
	same 7 $status
	same "30000 0 0" "$(counts report)"
	same "$HALTED" "$(state)"
	ktracer -A 10 -w 'taskset 1 sh -c "echo count 300 >/proc/kt_fixture"' >report
	same "$(kept_of 10 300) $((300 - $(kept_of 10 300))) 0" "$(counts report)"
}

test_ctrl_c_halts_and_reports() {
	local status=0
	kt_work terminal ready ktracer -a ktf_target -w 'echo count 3 >/proc/kt_fixture; echo ready; sleep 600' >report || status=$?
	same "130 3" "$status $(grep -c '^T ' report)"
	same "$HALTED" "$(state)"

	status=0
	kt_work terminal ready sh -c '(until ktracer -t | grep -q ^ON; do :; done
		echo count 2 >/proc/kt_fixture; echo ready) & exec ktracer -g 600' >report || status=$?
	same "130 2" "$status $(grep -c '^T ' report)"
	same "$HALTED" "$(state)"
}

test_signal_reaches_the_workload() {
	local status=0
	ktracer -a ktf_target -w 'echo $$ >pid; exec sleep 600' >report &
	until_true test -s pid
	kill $!
	wait $! || status=$?
	same 143 $status
	has '^Q total' report
	[ ! -e "/proc/$(cat pid)" ]
}

test_slow_kprobe_install_shows_progress_and_can_be_interrupted() {
	local status=0
	kt_work terminal '%' ktracer --hook kprobe -R >screen || status=$?
	has 'arming kprobes.*[0-9]%' screen
	same 130 $status
	same "$FREED" "$(state)"
	expect_no_ftrace_hooks
}
