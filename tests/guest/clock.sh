# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2153,SC2154
# Times stay right when the wall clock is set.

# call_at HOURS: steps the clock, and notes the time of a call.
call_at() {
	date -s "@$(($(date +%s) + $1 * 3600))" >/dev/null
	date +%s >>wanted
	fixture count 1
}

# agrees OPTION...: each WallTime is within half a minute of the time that was noted.
agrees() {
	rows WallTime "$@" | while read -r time; do
		date -u -d "$(echo "${time%.*}" | tr T ' ')" +%s
	done >got
	same "$(wc -l <wanted)" "$(wc -l <got)"
	paste wanted got | awk '$2 < $1 || $2 > $1 + 30 { print; exit 1 }'
}

test_wall_time_follows_each_step() {
	for clock in auto kernel; do
		rm -f wanted stream.ktr
		ktracer --clock $clock -a ktf_target -B
		ktracedump --follow --save stream.ktr 2>/dev/null &
		until_true test -s stream.ktr
		for hours in 0 1 2 -3; do
			call_at $hours
		done
		agrees
		# Overflow the module's table of 1,024 clock samples.
		kt_work polls 2500
		ktracer -h
		wait $!
		agrees
		agrees -i stream.ktr
	done
}

test_slow_clock_is_reported() {
	local source=/sys/devices/system/clocksource/clocksource0 cost

	grep -qw hpet $source/available_clocksource || skip "this machine has no HPET"
	# shellcheck disable=SC2064
	trap "echo $(cat $source/current_clocksource) >$source/current_clocksource" EXIT
	echo hpet >$source/current_clocksource
	ktracer --clock kernel -a ktf_target -B
	cost=$(checked ktracedump -N | sed -n 's/^C Clock: .*a read takes \([0-9]*\) ns.*/\1/p')
	[ "$cost" -ge 20 ] || fail "a read of the HPET takes '$cost' ns"
}
