# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154
# The tracer's states, and the command lines that HP-UX users type.

test_states() {
	same "$FREED" "$(state)"
	for step in "-A 64k=$HALTED" "-a ktf_target -I=$ARMED" "-b=$ON" "-A 1k=$ARMED" "-B=$ON" "-U=$HALTED" \
		"-b=$ON" "-a vfs_read=$HALTED" "-b -r vfs_read=$HALTED" "-b -Z=$HALTED" "-b -S vfs_read=$HALTED" \
		"-z=$HALTED" "-L=$ON" "--hook kprobe=$HALTED" "-f=$FREED"; do
		# shellcheck disable=SC2086
		ktracer ${step%=*}
		same "${step#*=}" "$(state)" "after ${step%=*}"
	done
	ktracer -a ktf_target -B -t >status
	has '^Buffers: 2048 records' status
	has "^Hook: $DEFAULT_HOOK" status
	ktracer -f -a ktf_target -B -A 5 -t >status
	has '^Buffers: 5 records' status
}

test_a_mistake_changes_nothing() {
	ktracer -a ktf_target -B
	fixture count 3
	for line in '-A 10 -z --bogus' '-Z -A 7M' '-Z -z -B' '-Z -p 4000000' '-Z --cpus 99' '-Z --args 9' \
		'-Z -D -Jnothing' '-Z -a nothing_of_this_name' '-Z -g soon' '-Z stray' '-Z --global nothing'; do
		# shellcheck disable=SC2086
		fails "$EINVAL" '^ktracer: error: ' ktracer $line
		same "$ON 3 0 0 ktf_target" "$(state) $(counts) $(listed)" "after $line"
	done
	fails "$EINVAL" 'not a hyphen' ktracer -Z "$(printf '\342\200\223')B"
	fails 2 'cannot create /nowhere/x' ktracer -D '-o /nowhere/x' -w 'touch ran'
	same "3 0 0" "$(counts)"
}

test_help_and_version() {
	ktracer --help >help
	has '^  -a, --' help
	same "$(cat help)" "$(checked ktracer '-?')"
	ktracer --version >version
	has '^ktracer [0-9]' version
}

test_empty_reports_say_why() {
	ktracedump >report 2>err
	has 'never started' err
	ktracer -a ktf_target -B
	ktracedump >report 2>err
	has 'no listed function ran.*inlined' err
	ktracer -A 2 -B
	on_cpu 0 count 200
	ktracedump -f arg0:x:0x0 >report 2>err
	has 'passes the filters.*wrapped' err
	ktracedump -H >report 2>err
	has 'overwrote' err
}

test_nfs_lines() {
	need_nfs
	sh /project/scripts/guest/demo.sh
	has '^T .* nfs_file_write ' ktrc.out
	has '^T .* nfs_readdir ' ktrc.out
	same 1 "$(awk '$1 == "T" { print $4 }' ktrc.out | sort -u | wc -l)" processes
	umount /mnt
	rpc.nfsd 0

	ktracer -p 0 -z -m nfs -a my_func2 -B
	ktracer -m e1000 -m 'nfs*' -B
	listed >list
	has '^nfsd4_open$' list
	ktracer -z -m e1000 -w 'modprobe e1000' >report
	has '^T .* e1000_init_module ' report
}

test_other_lines() {
	ktracer -R -w 'exec kt_work named work' >ktrc.out
	grep -F getppid ktrc.out >calls
	has '^T .*sys_getppid .* getppid$' calls
	same "$(checked ktracer --list | wc -l)" "$(checked ktracedump -DNF | grep -c '^N')"
	ktracer -L -D -N -w 'kt_work named work' >/dev/null
	ktracedump -D -J TID -JStkPtr -f 'CPU::[0-7]' -f 'StkPtr::^0x(ff|e0|a0)' -f TID:v:-1 >report
	has '^H +ZSeq Cpu +PID +TID SpnD Function +ElUSec +StkPtr SyMsk SymArg0$' report
	lacks '^T +[0-9]+ +[0-9] +-1 ' report

	ktracer -Z -z -a "$TICK" -D '-j0 -JZSeq -JCpu -JCaller%-11s -JFunction -JAbsSec -JElUsec' -g 1 >report
	has '^ +ZSeq Cpu Caller +Function +AbsSec +ElUSec$' report
	has "^ +0 +[01] [a-z_]+ +$TICK +[0-9]+\.[0-9]{9} +0\.000$" report
	ktracer -D NF >report
	has "^N $TICK " report
}

test_capture_gives_the_same_report_without_root_or_module() {
	ktracer -L -m kt_fixture -a 'vfs_*' -A 2000 --args 3 -B
	rmmod kt_fixture
	insmod "$MODULES/kt_fixture.ko"
	kt_work named 'odd name'
	ktracer -h
	ktracedump -AF >live
	ktracedump --save trace.ktr
	same 600 "$(stat -c %a trace.ktr)"
	checked ktracedump --save - | checked ktracedump -i - -AF | cmp - live
	rmmod ktracer
	chmod 644 trace.ktr
	checked kt_work nobody ktracedump -i trace.ktr -AF | cmp - live

	# tests/run.sh checks that the host, with another kernel, prints the same report.
	cp trace.ktr /out/travelled.ktr
	cp live /out/travelled.txt
}

test_viewer_reads_the_live_kernel() {
	[ -e /usr/share/terminfo ] || [ -e /lib/terminfo ] || skip "this guest has no terminfo"
	ktracer -a ktf_target --stop-when arg0==6 -B 2>/dev/null
	fixture count 9
	TERM=vt100 LINES=24 COLUMNS=80 kt_work terminal 'for help' ktraceview >screen || true
	has 'live, 7 records' screen
	has 'This call stopped the recording' screen
}

test_free_resets_the_lists_before_it() {
	ktracer -p 1 --stop-on warn --global ktf_frame -f -p $$ --stop-on none -a ktf_target -t >status
	has "^Filter: PID $$$" status
	lacks 'Global|stop-on' status
}

test_time_limit_holds_through_a_stop() {
	ktracer -a ktf_target -g 2 >report &
	until_true is_on
	kill -STOP $!
	sleep 2
	kill -CONT $!
	wait $!
	awk '/^C Started/ { start = $4 } /^C Stopped/ { end = $4 } END { exit !start || !end || end - start >= 4 }' report
}

test_many_names_choose_what_their_glob_does() {
	ktracer -a 'vfs_*' -a 'ktf_*'
	ktracedump -HNF >wanted
	# shellcheck disable=SC2046
	ktracer -z $(listed | sed 's/\..*//; s/^/-a /')
	same "$(cat wanted)" "$(checked ktracedump -HNF)"
}

test_address_in_decimal() {
	ktracer -a ktf_target -a ktf_echo
	ktracer -r "$(checked ktracedump -HNF | awk '$2 == "ktf_echo" { print $4 }' | xargs printf %u)"
	same ktf_target "$(listed)"
}
