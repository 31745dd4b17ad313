# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
# --irqs-off.

# Prints "LeastUSec MostUSec GapUSec Calls Thread Caller" for each span, the longest first.
spans() {
	checked ktracedump --irqs-off --format csv | awk -F, 'NR > 1 { print $1, $2, $3, $4, $8, $9 }'
}

# The fixture's span lasts from the first call of ktf_spin() to the call after the last, and its own
# records tell how long the emulator has taken for that.
test_known_spans_in_the_whole_kernel() {
	need_ftrace
	[ "$ARCH" != ia64 ] || skip "ia64 cannot trace all functions in this emulator"
	[ ! -e /proc/lockdep_stats ] || skip "under lockdep, the buffers cannot hold all these calls"
	ktracer -A 200k --hook ftrace --cpus 0 -R
	for ms in 30 90 60; do
		on_cpu 0 mask $ms
	done
	# Neither a CPU that is idle nor one in user mode has interrupts off.
	usleep 300000
	taskset -c 0 sh -c 'i=0; while [ $i -lt 10000 ]; do i=$((i + 1)); done'
	ktracer -h
	spans 2>/dev/null >found
	same '31 61 91' "$(awk '$6 == "ktf_mask" { print $4 }' found | sort -n | xargs)" "the calls in the spans"
	awk '$6 == "ktf_mask" && !($1 >= ($4 - 1) * 1000 && $2 >= $1 && $3 >= 1000) { exit 1 }' found || fail "$(cat found)"
	rows 'Function AbsSec' -f Caller:x:ktf_mask -f 'SyMsk::_$' 2>/dev/null |
		awk '!start { start = $2 } $1 != "ktf_spin" { printf "%.0f\n", ($2 - start) * 1e6; start = 0 }' |
		sort -n >wanted
	same "$(cat wanted)" "$(awk '$6 == "ktf_mask" { printf "%.0f\n", $1 }' found | sort -n)"
	# A span that crossed idle or user mode would have a gap of a whole tick, and there would be
	# hundreds. A busy host makes some dozens of such gaps.
	[ "$(awk '$6 != "ktf_mask" && $3 > 3000' found | wc -l)" -lt 100 ] || fail "$(head -n 40 found)"
}

# The list does not show what a thread has done between its calls, or within them.
test_a_short_list_has_only_the_spans_of_handlers() {
	[ "$ARCH" != ia64 ] || skip "ia64 has no hrtimer_interrupt()"
	need_returns
	ktracer -a ktf_spin -a process_one_work -a hrtimer_interrupt --returns -B
	on_cpu 0 mask 1
	usleep 500000
	ktracer -h
	rows DurUSec -f Function:x:hrtimer_interrupt -f Ctx:x:irq | grep -v - | sort -rn | head -n 20 >wanted
	same "$(cat wanted)" "$(spans 2>/dev/null | head -n 20 | cut -d ' ' -f 1)"
	same irq "$(checked ktracedump --irqs-off --format csv 2>warning | awk -F, 'NR > 1 { print $7 }' | sort -u)"
	has 'only the spans within interrupt handlers' warning
	ktracer -z -a ktf_target --returns=none -B
	fixture count 1
	checked ktracedump --irqs-off >report
	has 'cannot measure the spans with interrupts off; record with -R' report
}

# The handler reads the time first, and does most of its work after that call has returned.
test_the_lines_of_a_span_account_for_its_length() {
	[ "$ARCH" != ia64 ] || skip "ia64 has no hrtimer_interrupt()"
	need_returns
	ktracer -a hrtimer_interrupt -a ktime_get_update_offsets_now --returns -B
	usleep 500000
	ktracer -h
	checked ktracedump --irqs-off >report
	has 'us after traced calls had returned' report
	awk '$7 == "irq" { least[++spans] = $1 } $2 == "us" { sum[spans] += $1 }
		END { for (i = 1; i <= spans; i++) if (sum[i] < 0.85 * least[i] || sum[i] > least[i] + 0.01) exit 1; exit !spans }' \
		report || fail "$(cat report)"
}

# ktracer's own calls are left out, but its switches and wakeups are recorded, with interrupts off.
test_no_span_crosses_a_hidden_thread() {
	need_ftrace
	need_sched
	[ "$ARCH" != ia64 ] || skip "ia64 cannot trace all functions in this emulator"
	[ ! -e /proc/lockdep_stats ] || skip "under lockdep, the buffers cannot hold all these calls"
	# The fixture spins for several ticks, so that interrupts are sure to land in a call.
	ktracer -A 100k -R --sched --system-wide -o /dev/null -- \
		sh -c 'usleep 20000; ls /proc >/dev/null; echo hog 50 >/proc/kt_fixture'
	ktracedump -i ktrace.ktr --irqs-off --format csv 2>/dev/null >found
	rows 'Cpu AbsSec' -i ktrace.ktr -f 'Args::prev_comm=ktracer' 2>/dev/null >switches
	[ -s switches ] || fail "ktracer has never left a CPU"
	awk -F '[ ,]' 'NR == FNR { cpu[NR] = $1; time[NR] = $2; count = NR; next }
		FNR > 1 { for (i = 1; i <= count; i++) if (cpu[i] == $5 && time[i] > $6 && time[i] <= $6 + $1 / 1e6) print }' \
		switches found >crossing
	prints_nothing cat crossing
	same irq "$(awk -F, '$10 ~ /;irq_enter(_rcu)?"$/ { print $7 }' found | sort -u)"
}

test_spans_agree_with_the_irqsoff_tracer() {
	mount_tracefs
	grep -qw irqsoff "$TRACEFS/available_tracers" || skip "this kernel has no irqsoff tracer"
	cpus=$(cat "$TRACEFS/tracing_cpumask")
	trap 'echo nop >$TRACEFS/current_tracer; echo $cpus >$TRACEFS/tracing_cpumask' EXIT
	# The emulator may stop another CPU for longer than the span, at a time when its interrupts are off.
	echo 1 >"$TRACEFS/tracing_cpumask"
	echo 0 >"$TRACEFS/options/function-trace"
	echo irqsoff >"$TRACEFS/current_tracer"
	# Under lockdep, the calls of other processes would soon overwrite the span.
	taskset -c 0 sh -c 'ktracer -A 100k -p $$ -R && echo 0 >$0/tracing_max_latency && echo mask 400 >/proc/kt_fixture' "$TRACEFS"
	theirs=$(cat "$TRACEFS/tracing_max_latency")
	grep 'started at' "$TRACEFS/trace" >place
	echo nop >"$TRACEFS/current_tracer"
	echo 1 >"$TRACEFS/options/function-trace"
	ktracer -h
	has 'started at: ktf_mask' place
	spans 2>/dev/null | head -n 1 >found
	# The tracer has the scheduler's clock, whose rate differs a little from that of the kernel's time.
	awk -v theirs="$theirs" '{ exit !($6 == "ktf_mask" && $1 <= 1.01 * theirs && theirs <= 1.01 * $2 &&
		$1 > 0.9 * theirs) }' found || fail "the tracer has $theirs us, and we have $(cat found)"
}
