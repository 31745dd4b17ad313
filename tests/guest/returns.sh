# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2153
# --returns, and the types of arguments and results.

ECHOES="-ENOENT? -1? 0x0 0x1 0x1000 0x1001 -1? 0x10000000000 0x8000000000000000"

test_values_and_recursion() {
	need_returns
	for hook in $HOOKS; do
		ktracer --hook "$hook" -a ktf_echo -a ktf_recurse -a ktf_target --returns='ktf_[er]*' -B
		fixture echoes
		fixture recurse 30
		fixture count 1
		same "$ECHOES" "$(rows RetVal -f Function:x:ktf_echo | xargs)"
		same "$(seq 30 -1 1 | awk '{ printf "0x%x 0x%x\n", $1, $1 + 256 }')" \
			"$(rows 'arg0 RetVal' -f Function:x:ktf_recurse)"
		rows DurUSec -f Function:x:ktf_recurse | sort -crn
		same "- -" "$(rows 'RetVal DurUSec' -f Function:x:ktf_target)"
		same "ktf_echo returns ktf_recurse returns ktf_target trace" \
			"$(checked ktracedump -HNF | awk '{ print $2, $5 }' | sort | xargs)"
		rows 'Cpu SeqNum' | awk '$1 != next_of[$2] + 0 { exit 1 } { next_of[$2]++ }'
	done
}

# With --returns, another hook records the entry, and must give the same fields.
# An interrupt's SpnD is left out, because it includes that of the interrupted code.
entries() {
	rows 'SpnD Caller COff SyMsk Ctx' -a | sed -E '/irq$/s/^[0-9]+ //'
}

test_entries_are_as_without_returns() {
	need_returns
	for hook in $HOOKS; do
		ktracer --hook "$hook" -a ktf_target --returns=none -B
		fixture contexts
		entries >wanted
		ktracer --returns -B
		fixture contexts
		same "$(cat wanted)" "$(entries)"
		same 0 "$(count_rows -f DurUSec:x:-)"
	done
}

test_duration_is_the_time_asleep() {
	local before after
	need_returns
	ktracer --returns=ktf_sleep -B
	before=$(cut -d' ' -f1 /proc/uptime)
	fixture sleep 300
	after=$(cut -d' ' -f1 /proc/uptime)
	rows DurUSec | awk -v most="$after" -v from="$before" '
		{ found = $1 >= 300000 && $1 <= (most - from + 0.01) * 1e6 } END { exit !found }' ||
		fail "$(rows DurUSec) is not within $before and $after"
}

test_hundreds_of_tasks_sleep_and_migrate() {
	need_returns
	ktracer -A 4k --returns=ktf_meet -B
	fixture part
	kt_work crowd 300 'recurse 1 300'
	ktracer -h
	same 300 "$(rows 'H TID RetVal' | awk '$1 == "T" && sprintf("0x%x", $2) == $3' | sort -u | wc -l)"
	same "600 0 0" "$(counts)"
	ktracedump -N >header
	lacks missed header
}

# More calls are in progress than any kernel's pool of return instances can hold.
# Each must be recorded or counted.
test_missed_returns_are_counted() {
	local calls returns
	need_returns
	ktracer -A 40k --returns=ktf_recurse -B
	fixture part
	kt_work crowd 270 'recurse 64 270'
	ktracer -h
	ktracedump -N >header
	calls=$(sed -n 's/.*probes missed at least \([0-9]*\) call.*/\1/p' header)
	returns=$(sed -n 's/^C At least \([0-9]*\) returns were missed.*/\1/p' header)
	[ "$calls$returns" ] || fail "nothing was missed: $(cat header)"
	rows 'arg0 RetVal' >values
	prints_nothing awk '$2 != "-" && $2 != sprintf("0x%x", $1 + 256)' values
	# fprobe's own counter of calls loses an increment now and then.
	set -- $((270 * 64 - $(count_rows) - ${calls:-0})) $(($(count_rows -f RetVal:x:-) - ${returns:-0}))
	[ $(($1 >= 0 && $1 < 200 && $2 == 0)) = 1 ] || fail "uncounted: $*; $(cat header)"
}

test_hotplug_is_noted_where_fprobe_skips_calls() {
	local online=/sys/devices/system/cpu/cpu1/online
	need_returns
	need_ftrace
	[ -e $online ] || skip "this kernel has no CPU hotplug"
	[ "$ARCH" != ia64 ] || skip "ia64's CPUs cannot come online under a trace"
	trap 'echo 1 >/sys/devices/system/cpu/cpu1/online' EXIT
	ktracer --hook ftrace --returns=ktf_echo -B
	ktracer -h
	echo 0 >$online
	ktracer -B
	ktracedump -N >header
	lacks 'fprobe may have skipped' header
	echo 1 >$online
	ktracedump -N >header
	# Only the fprobes that are built on function_graph have this function.
	if grep -qw fprobe_return /proc/kallsyms; then
		has 'fprobe may have skipped' header
	else
		lacks 'fprobe may have skipped' header
	fi
}

# Without a hook on its return, a call cannot be tested. It is left out, and counted.
test_untested_calls_are_counted() {
	need_returns
	ktracer -A 40k --hook kprobe --when 'ktf_recurse:ret>0' -B
	fixture part
	kt_work crowd 270 'recurse 64 270'
	ktracer -h
	ktracedump -N >header
	has "^C $((270 * 64 - $(count_rows))) calls could not be tested" header
}

# Some kernels can hook only so many returns in one task.
test_deep_calls_that_fail_their_test_are_not_recorded() {
	need_returns
	ktracer --when 'ktf_recurse:ret<0' -B
	fixture recurse 64
	same 0 "$(count_rows)"
}

test_return_on_another_cpu_than_those_traced() {
	need_returns
	ktracer --cpus 0 --returns=ktf_meet -B
	fixture part
	on_cpu 0 recurse 1 1
	ktracedump >report
	has '^C At least 1 return was missed' report
}

test_callers_across_tail_calls() {
	need_returns
	ktracer -a 'ktf_tail_*' -B
	fixture tail
	rows 'Caller COff Function' >wanted
	same ktf_dispatch_returns "$(cut -d' ' -f1 wanted | sort -u)"
	for functions in 'ktf_tail_*' ktf_tail_outer ktf_tail_middle; do
		ktracer --returns="$functions" -B
		fixture tail
		same "$(cat wanted)" "$(rows 'Caller COff Function')" "with returns for $functions"
		same 0x111 "$(rows RetVal -f RetVal:v:- | sort -u)"
	done
}

test_return_without_its_call_has_a_row() {
	need_returns
	ktracer -A 4 -a ktf_target --returns=ktf_count -B
	on_cpu 0 count 300
	same "R ktf_count - -" "$(rows 'H Function SyMsk arg0' | tail -n 1)"
	rows Caller | tail -n 1 | grep -q '^ktf_'
	rows DurUSec | tail -n 1 | grep -q '^[0-9]'
	same "R0 T1" "$(checked ktracedump --tree -H -j0 -JH -JDepth 2>/dev/null | tr -d ' ' | uniq | xargs)"

	ktracer -A 8 -z --hook kprobe --returns=ktf_recurse -B
	on_cpu 0 recurse 150
	[ "$(count_rows -f H:x:R)" -ge "$PER_BLOCK" ] || fail "no call was overwritten: $(counts)"
	checked ktracedump --summary -H | awk 'NR == 1 { good = $3 == 150 && $6 == $12 } END { exit !good }' ||
		fail "$(checked ktracedump --summary)"
}

test_calls_asleep_outlive_the_hook_and_the_module() {
	need_returns
	ktracer --returns=ktf_meet -B
	fixture part
	fixture recurse 1 2 &
	until_true has_rows
	reload
	ktracer --returns=ktf_meet -B
	sh -c 'echo recurse 1 2 >/proc/kt_fixture'
	wait $!
	same T "$(rows H)"
}

has_rows() {
	[ "$(count_rows)" != 0 ]
}

test_module_loads_with_returns() {
	need_returns
	ktracer -z --returns='kt_fixture:*' -B
	rmmod kt_fixture
	insmod "$MODULES/kt_fixture.ko"
	fixture echoes
	rmmod kt_fixture
	is_on
	same "$ECHOES" "$(rows RetVal -f Function:x:ktf_echo | xargs)"
	same 1 "$(count_rows -f Function:x:ktf_init_step -f 'DurUSec::[0-9]')"
}

test_too_many_returns_are_refused() {
	need_returns
	fails "$EINVAL" 'the limit is 5000; name some' ktracer --returns --return-hook kernel -R
	same "$FREED" "$(state)"
}

test_kernel_without_a_return_hook_says_so() {
	[ "$ARCH $HOOKS" = "ia64 ftrace kprobe" ] || skip "this kernel has one"
	fails "$ENOSYS" 'can hook no returns' ktracer --returns=ktf_echo -B
}

test_settings_persist_until_none() {
	need_returns
	ktracer -a ktf_echo --returns
	ktracer -z -a ktf_sleep -B 2>err
	has "an earlier --returns still holds; '--returns=none'" err
	ktracer -t >status
	has '^Watch: --returns$' status
	fixture sleep 1
	same 0x1 "$(rows RetVal)"
	ktracer --returns=none -B
	fixture sleep 1
	same - "$(rows RetVal)"
}

test_types_from_btf() {
	need_btf
	ktracer -a vfs_write -a fd_install -a do_unlinkat -a filename_unlinkat \
		-a "${SYS}unlink*" --returns --workload-only -D '--save typed.ktr' \
		-w 'printf hello >file; unlink nothing; true' 2>/dev/null
	rows 'Function Nargs arg4 RetVal Args' >live
	has '^vfs_write 4 - 5 file=0x[0-9a-f]{16},buf=0x[0-9a-f]+,count=5,pos=0x' live
	has '^fd_install 2 - - fd=[0-9]+,file=0x' live
	has '^(do|filename)_unlinkat 2 - -ENOENT dfd=-100,name=0x' live
	has 'sys_unlink(at)? [13] .* -ENOENT (dfd=-100,)?pathname=0x' live
	ktracer -z -a __task_pid_nr_ns -B
	kt_work named one
	ktracer -h
	rows Args >args
	has '^task=0x.*,type=PIDTYPE_TGID,ns=0x0$' args

	mount -t tmpfs tmpfs /sys/kernel/btf
	trap 'umount /sys/kernel/btf' EXIT
	same "$(cat live)" "$(rows 'Function Nargs arg4 RetVal Args' -i typed.ktr)" "the capture's own types"
	rows Args >args
	has '^0x[0-9a-f]{16},0x1,0x0,0x' args
}

# The kernel cannot free a pool of return instances while a sleeping task holds one of them.
test_pool_with_a_sleeper_is_used_again() {
	need_returns
	mount_debugfs
	ktracer --hook kprobe --returns=ktf_meet -B
	fixture part
	fixture recurse 1 2 &
	until_true has_rows
	ktracer -h
	grep ' r  *kt_selftest_target' /sys/kernel/debug/kprobes/list >kept
	ktracer -B
	same "$(wc -l <kept)" "$(grep -c ' r  *kt_selftest_target' /sys/kernel/debug/kprobes/list)"
	sh -c 'echo recurse 1 2 >/proc/kt_fixture'
	wait $!
	same T "$(rows H)"
}
