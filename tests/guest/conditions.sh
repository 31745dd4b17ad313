# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2153
# --when, --stop-when and --wait. "fixture echoes" calls ktf_echo(VALUE, INDEX) with these values:
# -2 -1 0 1 4096 4097 0xffffffff 1<<40 LONG_MIN

# passing WANTED OPTION...: with these options, the calls with the indexes WANTED are recorded.
passing() {
	local wanted=$1
	shift
	ktracer "$@" -B 2>/dev/null
	fixture echoes
	same "$wanted" "$(rows '' -J arg1%d | xargs)" "the calls that meet $*"
}

test_arguments() {
	ktracer -a ktf_echo
	for hook in $HOOKS; do
		passing "5 6 7" --hook "$hook" --when 'arg0>4096'
	done
	passing "0 1 8" --when 'arg0 < 0'
	passing "0 1 6" --when '(int)arg0<0'
	passing "0 1 6 7 8" --when '(ulong)arg0>=0xffffffff'
	passing "1 6" --when '(u32)arg0==-1'
	passing "3 5" --when 'ktf_echo:arg0&1 && arg0>0 && arg1!=6'
	passing "0 4" --when 'arg0==-ENOENT' --when arg1=4
	passing "0 1 2 3 4 5 6 7 8" --when none
}

test_a_glob_leaves_other_functions_alone() {
	ktracer -a ktf_target --when 'ktf_echo:arg1==3' -B
	fixture echoes
	fixture count 2
	same "ktf_echo ktf_target ktf_target" "$(rows Function | xargs)"
}

test_results_defer_the_entry() {
	need_returns
	for hook in $HOOKS; do
		ktracer --hook "$hook" -z -a ktf_echo --when none --returns -B
		fixture echoes
		rows 'SpnD Caller COff SyMsk arg0 arg1 RetVal Ctx' -f 'arg1:x:0x[016]' >wanted
		passing "0 1 6" --returns=none --when 'ret<0'
		same "$(cat wanted)" "$(rows 'SpnD Caller COff SyMsk arg0 arg1 RetVal Ctx')"
		same "6 0 0" "$(counts)"
	done
	passing "0 1 8" --when '(long)ret<0'
	passing "2 3 4 5 7 8" --when 'ret>=0'
	passing "1 2" --when 'ret==-EPERM && arg1<4' --when 'arg1==2'
}

test_deferred_entries_keep_their_cpu_and_order() {
	need_returns
	ktracer -a ktf_recurse -a ktf_meet --when 'ktf_recurse:ret>0' -B
	fixture part
	on_cpu 0 recurse 3 1
	same "0 0x3 0 0 0x2 1 0 0x1 2 0 0x1 3" "$(rows 'Cpu arg0 Depth' | xargs)"
}

test_durations() {
	need_returns
	ktracer --when 'ktf_sleep:dur>0.2s' -B
	fixture sleep 0
	fixture sleep 250
	same 0xfa "$(rows arg0)"
}

test_stop_on_an_argument() {
	ktracer -a ktf_echo --stop-when 'arg0==4096' -B
	fixture echoes
	same "$ARMED" "$(state)"
	same "0 1 2 3 4" "$(rows '' -J arg1%d | xargs)"
	ktracedump -N >header
	has '^C Stopped: .*, by --stop-when arg0==4096 in the function ktf_echo on CPU' header
}

test_wait_for_a_slow_call() {
	need_returns
	ktracer -a ktf_target --when 'ktf_sleep:arg0==1' --stop-when 'ktf_sleep:dur>200ms' -B
	ktracer --wait 2>waited &
	fixture sleep 0
	fixture count 2
	is_on
	kill -0 $!
	fixture sleep 250
	wait $!
	fixture count 1
	has 'by --stop-when ktf_sleep:dur>200ms in the function ktf_sleep' waited
	fails "$EPERM" frozen ktracer -B
	same "ktf_target - ktf_target - ktf_sleep 0xfa" "$(rows 'Function RetVal' | xargs)"
}

test_waiting_is_not_recorded() {
	(until_true is_on && usleep 500000 && fixture echoes) &
	fails "$EINVAL" 'would end at once; add -B' ktracer --stop-when 'ktf_echo:arg1==0' --wait
	fails "$EINVAL" 'would end at once; add -B' ktracer -L -a ktf_echo --wait
	ktracer -a "$SYS*nanosleep" --stop-when 'ktf_echo:arg1==0' -B --wait 2>/dev/null
	same 0 "$(count_rows -f Comm:x:ktracer -f Function::nanosleep)"
	same ktf_echo "$(rows Function | tail -n 1)"
}

# The values come from the C library, whose opendir() passes O_DIRECTORY. That flag differs on arm64.
test_signals_and_open_flags_have_names() {
	need_steps
	mkdir folder
	ktracer -a "${SYS}openat" --when 'flags&O_DIRECTORY' --when 'flags&O_CREAT' \
		--when "${SYS}kill:sig==SIGWINCH" -B
	ls folder >listing
	kill -CONT $$
	kill -WINCH $$
	ktracer -h
	same 3 "$(count_rows)"
	same 1 "$(count_rows --where 'flags&O_DIRECTORY' -f Comm:x:ls)"
	same 1 "$(count_rows --where 'flags&O_CREAT && flags&O_TRUNC && flags&O_WRONLY')"
	same 1 "$(count_rows --where 'sig==SIGWINCH')"
}

test_values_have_their_types() {
	need_btf
	ktracer -a do_unlinkat -a filename_unlinkat --when '*_unlinkat:dfd<0 && ret<0' \
		--when 'vfs_write:count==7' --when '__task_pid_nr_ns:type==PIDTYPE_TGID' -B 2>/dev/null
	printf 1234567 >a
	printf 123 >a
	unlink a
	unlink a 2>/dev/null || true
	kt_work named one
	ktracer -h
	rows 'Function RetVal Args' | sed 's/=0x[0-9a-f]*//g; s/^filename_/do_/' | sort -u >calls
	same "__task_pid_nr_ns - task,type=PIDTYPE_TGID,ns
do_unlinkat -ENOENT dfd=-100,name
vfs_write - file,buf,count=7,pos" "$(cat calls)"
	fails "$EINVAL" 'void function' ktracer --when 'fd_install:ret<0'
	fails "$EINVAL" 'cnt is not among the arguments: file buf count pos' ktracer --when 'vfs_write:cnt>0'
	fails "$EINVAL" 'PAGE is no known name of a value of count' ktracer --when 'vfs_write:count>PAGE'
	ktracer --when 'vfs_write:count<0' 2>err
	has 'never holds.*unsigned' err
}

test_mistakes_change_nothing() {
	ktracer -a ktf_target -B
	fails "$EINVAL" 'no function matches.*Did you mean ktf_echo' ktracer --when 'ktf_ehco:arg0>1'
	fails "$EINVAL" 'can test none' ktracer --stop-when 'ktf_echo:size>1'
	same "$ON" "$(state)"
	same ktf_target "$(listed)"
}
