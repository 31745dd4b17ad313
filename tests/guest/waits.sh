# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
# --waits, and the columns SleepUSec, RunqUSec and Waker.

# A thread that sleeps twelve times on CPU 1, while another keeps that CPU busy now and then.
write_workload() {
	cat >workload <<-'END'
		taskset -c 1 sh -c 'for ms in 30 50 20 40; do echo hog $ms >/proc/kt_fixture; usleep 20000; done' &
		taskset -c 1 sh -c 'echo $$ >sleeper; for ms in $(seq 5 5 60); do echo sleep $ms >/proc/kt_fixture; done'
		wait
	END
}

# At each switch away from a thread, perf prints the wait that came before that turn on the CPU.
test_waits_agree_with_perf_sched_timehist() {
	need_sched
	write_workload
	perf sched record -o perf.data -- ktracer -A 50k --sched --system-wide -o /dev/null -- sh workload 2>/dev/null
	sleeper=$(cat sleeper)
	perf sched timehist -i perf.data 2>/dev/null |
		awk -v task="[$sleeper]" 'index($3, task) && $3 !~ /^:/ { print $4 * 1000, $5 * 1000 }' | tail -n +2 >theirs
	rows 'SleepUSec RunqUSec' -i ktrace.ktr --where "event:sched:sched_switch:prev_pid==$sleeper" |
		grep -v - | head -n "$(wc -l <theirs)" >ours
	[ "$(wc -l <theirs)" -ge 12 ] || fail "perf has seen too few waits: $(cat theirs)"
	same "$(wc -l <theirs)" "$(wc -l <ours)" "the number of waits"
	# The host may stop the emulator between the two tracers' callbacks, but not often.
	paste theirs ours | awk '{ wait = $3 + $4 - $1; runq = $4 - $2 }
		wait * wait < 1e6 && runq * runq < 1e6 { equal++ }
		$2 > 5000 { delayed++ }
		END { exit !(equal >= 0.8 * NR && delayed) }' || fail "perf's and ours: $(paste theirs ours)"

	# The ranking adds up the same waits.
	checked ktracedump -i ktrace.ktr --waits --format csv |
		awk -F, -v tid="$sleeper" '$2 == tid { sum += $5 } END { printf "%.0f\n", sum }' >ranked
	same "$(rows SleepUSec -i ktrace.ktr -f "TID:x:$sleeper" | awk '{ sum += $1 } END { printf "%.0f\n", sum }')" \
		"$(cat ranked)"
}

test_a_call_splits_into_its_parts() {
	need_sched
	ktracer -a ktf_sleep -a ktf_hog --returns --sched -o timeline -- \
		sh -c 'echo sleep 200 >/proc/kt_fixture; echo hog 50 >/proc/kt_fixture'
	has ' ktf_sleep\(.*\) = .*  \[asleep [0-9.]+ ms, woken by timer:hrtimer_wakeup, runq [0-9.]+ [um]s\]$' timeline
	rows 'DurUSec SleepUSec RunqUSec Waker' -i ktrace.ktr -f Function:x:ktf_sleep >asleep
	awk '{ exit !($2 > 150000 && $2 + $3 <= $1 && $4 == "timer:hrtimer_wakeup") }' asleep || fail "$(cat asleep)"
	same '0.000 -' "$(rows 'SleepUSec Waker' -i ktrace.ktr -f Function:x:ktf_hog)"
	same ktf_sleep "$(rows Function -i ktrace.ktr --where 'ktf_*:SleepUSec>100ms')"
}

test_wakers_are_named() {
	need_sched
	fixture part
	ktracer -A 20k -a ktf_meet -a ktf_contexts --returns --sched -B
	sh -c 'echo recurse 1 2 >/proc/kt_fixture' &
	until_true grep -q '^State:.D' /proc/$!/status
	sh -c 'echo $$ >waker; echo recurse 1 2 >/proc/kt_fixture'
	wait
	fixture contexts
	cat /project/README.md >/dev/null
	ktracer -h
	rows Waker -f Function:x:ktf_meet >wakers
	has "^(sh/$(cat waker)|migration/[0-9]+/[0-9]+)$" wakers
	rows Waker -f Function::sched_switch | sort -u >wakers
	has "^sh/$(cat waker)$" wakers
	has '^timer:ktf_in_softirq$' wakers
	# On PREEMPT_RT, the handler runs in a thread.
	has '^irq(:[0-9]+:|/[0-9]+-)virtio[0-9]' wakers
}

# The command's trace has only some switches of other threads, from which no wait must be made up.
test_a_filter_leaves_other_threads_out() {
	need_sched
	taskset -c 1 sh -c 'while [ ! -e over ]; do :; done' &
	taskset -c 1 ktracer --sched -o /dev/null -- usleep 100000
	touch over
	wait
	ktracedump -i ktrace.ktr -T >timeline
	has '(prev|next)_comm=(sh|ktracer) ' timeline
	same usleep "$(checked ktracedump -i ktrace.ktr --waits --format csv | awk -F, 'NR > 1 { print $3 }' | sort -u)"
}

# The idle threads match the name too, so the trace has switches of all threads, but not their wakeups.
test_a_name_that_matches_idle_adds_no_waits() {
	need_sched
	ktracer -A 20k --comm 'swap*' --comm usleep --sched -B
	usleep 100000
	sh -c 'echo sleep 200 >/proc/kt_fixture'
	ktracer -h
	ktracedump -T >timeline
	has 'prev_comm=sh ' timeline
	same usleep "$(checked ktracedump --waits --format csv | awk -F, 'NR > 1 { print $3 }' | sort -u)"
}

# The thread is moved out of the cgroup half a second into a sleep. The trace goes on for much longer.
test_a_sleep_ends_although_its_thread_has_left_the_filter() {
	need_sched
	mount_cgroups
	mkdir /sys/fs/cgroup/box
	trap 'rmdir /sys/fs/cgroup/box' EXIT
	mkfifo pipe
	ktracer -A 20k --cgroup /box --sched -B
	sh -c 'echo $$ >/sys/fs/cgroup/box/cgroup.procs; : >ready; read -r _ <pipe' &
	sleeper=$!
	until_true test -e ready
	usleep 500000
	echo $sleeper >/sys/fs/cgroup/cgroup.procs
	echo >pipe
	wait
	sleep 5
	ktracer -h
	checked ktracedump --waits >report
	awk '$5 ~ /^sh\// && $4 ~ /^[0-9]/ { slept = $2 } END { exit !(slept > 490000 && slept < 5000000) }' report ||
		fail "$(cat report)"
}

# One write to a full pipe sleeps twice. The trace lacks the second sleep, which is not time spent running.
test_a_call_has_no_split_once_its_thread_has_left_the_filter() {
	need_sched
	need_returns
	mount_cgroups
	mkdir /sys/fs/cgroup/box
	trap 'rmdir /sys/fs/cgroup/box' EXIT
	mkfifo pipe
	ktracer -A 20k -a vfs_write --returns --cgroup /box --sched -B
	sh -c 'echo $$ >/sys/fs/cgroup/box/cgroup.procs; exec dd if=/dev/zero of=pipe bs=192k count=1 2>/dev/null' &
	writer=$!
	exec 3<pipe
	until_true grep -q pipe_write /proc/$writer/stack
	echo $writer >/sys/fs/cgroup/cgroup.procs
	dd bs=64k count=1 <&3 >/dev/null 2>&1
	usleep 300000
	cat <&3 >/dev/null
	wait
	ktracer -h
	same '196608 -' "$(rows 'RetVal SleepUSec' -f Function:x:vfs_write -f Comm:x:dd)"
}

test_a_turn_ends_although_its_thread_has_left_the_filter() {
	need_sched
	ktracer -A 20k --comm leaver --sched -B
	sh -c 'printf leaver >/proc/$$/comm; echo sleep 10 >/proc/kt_fixture; echo hog 200 >/proc/kt_fixture
		printf gone >/proc/$$/comm; echo sleep 10 >/proc/kt_fixture; echo sleep 10 >/proc/kt_fixture'
	ktracer -h
	ktracedump -T >timeline
	same 1 "$(grep -c 'prev_comm=gone ' timeline)"
	checked ktracedump --waits >report
	awk '$5 ~ /^(leaver|gone)\// && $4 ~ /^[0-9]/ { ran += $3 + $4 } END { exit !(ran > 190000) }' report ||
		fail "$(cat report)"
}

# The trace has no switch away from the sleeper: it begins in the sleep, and ends at the switch back.
test_a_delay_after_a_sleep_from_before_the_trace() {
	need_sched
	mkfifo pipe
	taskset -c 1 sh -c 'read -r _ <pipe' &
	sleeper=$!
	usleep 300000
	taskset -c 0 ktracer -A 20k --stop-when 'runq>600ms' -p $sleeper -B
	taskset -c 0 sh -c 'usleep 300000; echo >pipe' &
	on_cpu 1 hog 2000
	wait
	ktracedump --save delay.ktr 2>/dev/null
	checked ktracedump -i delay.ktr --waits --where 'RunqUSec>600ms' -f Comm:x:sh >report
	has "^sh/$sleeper had slept since before the trace$" report
	has '^  waited for a CPU for [0-9.]+ m?s; the last to have it was ' report
}

# The fixture's sleep is uninterruptible, and so ranks above that of sleep(1).
test_a_brief_deep_wait_hides_no_long_sleep() {
	need_sched
	ktracer --sched -D --waits -o report -- sh -c 'echo sleep 10 >/proc/kt_fixture; sleep 5; true'
	has '^sleep/[0-9]+ slept|^  +sleep/[0-9]+ .*slept' report
}

test_a_report_that_cannot_work_is_refused_before_the_command() {
	fails "$EINVAL" 'add --sched' ktracer -a vfs_read -D --waits -- touch ran
	fails "$EINVAL" 'add --returns' ktracer -a vfs_read -D --open -- touch ran
	fails "$EINVAL" 'add --returns' ktracer -a vfs_read -D '--where ret<0' -- touch ran
	fails "$EINVAL" "'ktracedump --help'. Did you mean --waits\?" ktracer --sched -D --wiats -- touch ran
	fails 2 'cannot open nowhere' ktracer -a vfs_read -D '--diff nowhere' -- touch ran
	[ ! -e ran ] || fail "the command has run"
}

test_the_first_turn_counts_as_running() {
	need_sched
	ktracer -a ktf_hog -a ktf_sleep --sched -o /dev/null -- sh -c 'echo hog 200 >/proc/kt_fixture; echo sleep 10 >/proc/kt_fixture'
	checked ktracedump -i ktrace.ktr --waits >report
	awk '$5 ~ /^sh\// && $4 ~ /^[0-9]/ { ran = $3 + $4 } END { exit !(ran > 190000) }' report || fail "$(cat report)"
}

test_waits_are_absent_where_records_are_missing() {
	need_sched
	ktracer -A 300 -a ktf_sleep -a ktf_target --returns --sched -B
	on_cpu 0 sleep 1500 &
	usleep 200000
	on_cpu 1 count 5000
	wait
	on_cpu 0 sleep 20
	ktracer -h
	rows SleepUSec -f Function:x:ktf_sleep 2>/dev/null | xargs >slept
	has '^- [0-9.]+$' slept
	ktracer --cpus 0 -B
	usleep 10000
	fails "$EINVAL" 'because --cpus has left CPUs out' ktracedump --waits
}

test_a_slow_fsync_leads_to_the_block_request() {
	need_sched
	need_slow_disk
	ktracer -m ext4 -m jbd2 --returns --sched -e 'block:*' --system-wide -D --waits -o report -- \
		dd if=/dev/zero of=/slow/file bs=4k count=1 conv=fsync 2>/dev/null
	sed -n '/^dd.* in jbd2_log_wait_commit/,/^[^ ]/p' report >chain
	has '^dd/[0-9]+ slept for [0-9]{3,}\.[0-9] ms \(D\) in jbd2_log_wait_commit < .*ext4_sync_file$' chain
	has '^  woken by jbd2/dm-0-8/[0-9]+ in jbd2_journal_commit_transaction$' chain
	has '^    jbd2/dm-0-8/[0-9]+ slept for [0-9]+\.[0-9] ms \(D\)' chain
	has '^      .* earlier: block:block_[a-z_]+ ' chain
	has '^        .* earlier: block:block_bio_complete [0-9]+,0 W' chain
}
