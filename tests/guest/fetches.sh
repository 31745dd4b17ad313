# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2153,SC2154
# Values behind pointers: --fetch, and the same expressions in conditions.

# The values of Fetched, without their expressions.
values() {
	rows Fetched "$@" | sed -E 's/(^|,)[^=,]*=/\1/g'
}

test_offsets_and_casts_need_no_types() {
	load_data
	for hook in $HOOKS; do
		ktracer --hook "$hook" --fetch 'ktd_take:*(long *)arg0' --fetch 'ktd_take:*(char **)(arg0+8)' \
			--fetch 'ktd_take:*(s8 *)(arg0+24)' --fetch 'ktd_take:**(long **)(arg0+16)' -B
		data items
		same '-5,"first",-3,7
7,"last",1,<fault>' "$(values)" "$hook"
	done
}

test_bad_pointers_are_faults() {
	load_data
	for hook in $HOOKS; do
		ktracer --hook "$hook" -a ktd_take --fetch '*(long *)arg0' --fetch '(char *)arg0' -B
		data bad
		same '1 <fault>,NULL
7 <fault>,<fault>' "$(values | uniq -c | awk '{ print $1, $2 }')" "$hook"
	done
}

test_strings_end_at_their_nul() {
	load_data
	long=$(printf %255s '' | tr ' ' x)
	for in_direct_map in 0 1; do
		ktracer -a ktd_take --fetch '(char *)arg0' -B
		data strings $in_direct_map
		ktracer -h
		same "\"$long\"...
<fault>
\"xxx\"
\"$long\"
\"\"
$(for a in a aa aaa aaaa aaaaa aaaaaa aaaaaaa aaaaaaaa; do echo "\"$a\""; done)" "$(values)"
		kt_fetches rings "$(nproc)" >memory
		has aaaaaaaa memory
		tr -c 'aZ\0' . <memory | tr '\0' 0 >letters
		lacks 'a0+Z' letters
	done
}

test_text_stays_text() {
	load_data
	ktracer -a ktd_take --fetch '(char *)arg0' -B
	data hostile
	for options in -T '-J Fetched' '--format csv' '--format json'; do
		# shellcheck disable=SC2086
		ktracedump $options >report
		has 'a\\+x22b,\\+x1b\[2J\\+x0a\\+x5c\\+xff' report
		same 0 "$(tr -d ' -~\n\r' <report | wc -c)" "$options"
	done
}

test_nmis_read_no_user_memory() {
	[ "$ARCH" = x86_64 ] || skip "the fixture raises NMIs only on x86-64"
	ktracer -a ktf_target --fetch '*(long *)arg0' --fetch '(char *)arg1' --fetch '*(u8 *)current' \
		--stack -B
	on_cpu 0 nmis 0 3 5
	same 15 "$(values -f Ctx::nmi | grep -c '^<fault>,<fault>,[0-9][0-9a-fx]*$')"
	same 15 "$(rows Stack | grep -c 'ktf_count.*ktf_burst')"
}

test_faults_of_a_fetch_are_not_in_the_trace() {
	need_ftrace
	need_steps
	load_data
	ktracer -A 100k -p $$ --children --fetch 'ktd_take:*(long *)arg0' --stack=ktd_take -R
	data bad
	ktracer -h
	rows Function -f Ctx::task | sed -n '/^ktd_take$/,$p' >calls
	same 8 "$(grep -c '^ktd_take$' calls)"
	# An interrupt's entry code may show among the task's calls.
	awk '/^ktd_take$/ && ++taken == 8 { exit } 1' calls >between
	lacks 'fault|exception|extable|unwind|stack_(trace|walk)|nofault' between
}

test_members_by_name() {
	need_btf
	echo 12345 >file
	ktracer -a vfs_unlink --fetch 'dentry->d_inode->i_ino' --fetch 'dentry->d_inode->i_size' \
		--fetch 'dentry->d_name.name' --fetch 'dentry->d_name.len' --fetch 'dentry->d_name.name[1]' \
		--fetch 'current->comm' --fetch 'current->tgid' --fetch 'dentry->d_inode->i_count' \
		--fetch 'current->in_execve' --fetch '(struct task_struct *)current->real_parent->tgid' -B
	inode=$(stat -c %i file)
	/bin/busybox rm file &
	wait $!
	same "$inode 6 \"file\" 4 105 \"busybox\" $! 2 0 $$" \
		"$(values | tr , '\n' | while read -r value; do
			case $value in 0x*) echo $((value)) ;; *) echo "$value" ;; esac
		done | tr '\n' ' ' | sed "s/ [0-9]* \$/ $$/")"
}

test_casts_offsets_and_unions() {
	need_btf
	touch file
	is_before 5.12 && argument=arg1 || argument=arg2
	ktracer -a vfs_unlink --fetch '(long)dentry->d_inode->i_writecount' --fetch 'dentry->d_inode->i_pipe' \
		--fetch 'dentry->d_inode->i_cdev' --fetch 'dentry' --fetch "(long)($argument+16)" -B
	rm file
	values | tr , ' ' >got
	read -r _ pipe cdev dentry sum <got
	same "$pipe" "$cdev"
	same 16 $((sum - dentry))
	fails "$EINVAL" 'big-endian.*leave out the cast' \
		ktracer --when 'tcp_close:(int)sk->__sk_common.skc_dport==80'
	fails "$EINVAL" 'is an array; choose an element' ktracer --fetch 'dev_get_stats:dev->perm_addr'
}

test_a_name_is_shown_once() {
	need_btf
	touch app.log
	ktracer --when 'vfs_unlink:dentry->d_name.name=="app.log"' -- rm app.log 2>report
	has ' dentry="app.log", ' report
	lacks 'd_name' report
	touch app.log other
	ktracer --when 'vfs_unlink:dentry=="app.log"' -- rm other app.log 2>report
	same 1 "$(grep -c vfs_unlink report)"
	has ' dentry="app.log", ' report
	touch app.log other
	ktracer --when 'vfs_open:path->dentry=="app.log"' -- cat other app.log 2>report
	same 1 "$(grep -c vfs_open report)"
	has 'vfs_open.*"app.log"' report
	ktracer --when 'vfs_unlink:dentry=="/tmp/app.log"' -- true 2>report
	has 'only the part after the last slash' report
	ktracer --when 'vfs_unlink:dentry=="*.log"' -- true 2>report
	has 'takes \* literally' report
	ktracer --when 'vfs_unlink:dentry~"*.log"' -- true 2>report
	lacks literally report
}

test_a_system_calls_pointer_needs_a_cast() {
	need_steps
	ktracer -a '__*_sys_sethostname' --fetch name -- hostname guest 2>report
	has "as a number; .* fetch '\(char \*\)name'" report
	ktracer -a '__*_sys_sethostname' --fetch '(char *)name' -- hostname guest 2>report
	has '"guest"' report
	lacks 'as a number' report
	ktracer -a '__*_sys_openat' --fetch flags -- true 2>report
	lacks 'as a number' report
}

test_a_reloaded_module_does_not_keep_old_offsets() {
	load_data
	ktracer -a ktd_take --fetch '*(long *)arg0' -B
	rmmod kt_data
	load_data
	data items
	same '- -' "$(rows Fetched 2>err | xargs)"
	has 'A module was loaded again' err
	ktracer -B
	data items
	same '-5 7' "$(values 2>err | xargs)"
	lacks 'loaded again' err
}

test_bit_fields() {
	need_btf
	ktracer -a begin_new_exec -a "$GETPPID" --fetch 'current->in_execve' -- sh -c 'exec kt_work named x' 2>/dev/null
	same '1 0' "$(values -i ktrace.ktr | sed 's/0x//; s/,.*//' | uniq | tail -n 2 | xargs)"
}

test_types_of_a_module() {
	need_btf
	modprobe loop || skip "this kernel has no loop module"
	[ -e /sys/kernel/btf/loop ] || skip "the loop module has no BTF"
	dd if=/dev/zero of=disk bs=1k count=64 2>/dev/null
	ktracer -a loop:lo_ioctl --fetch '((struct loop_device *)bdev->bd_disk->private_data)->lo_number' \
		-- losetup /dev/loop3 disk 2>report
	losetup -d /dev/loop3
	has 'lo_ioctl\(bdev="loop3",.*lo_number=3\)' report
}

test_sector_and_size_of_each_bio() {
	need_btf
	modprobe loop || skip "this kernel has no loop module"
	dd if=/dev/zero of=disk bs=1k count=256 2>/dev/null
	losetup /dev/loop2 disk
	ktracer -a submit_bio --fetch 'bio->bi_iter.bi_sector' --fetch 'bio->bi_iter.bi_size' \
		-- dd if=/dev/loop2 of=/dev/null iflag=direct bs=4k skip=3 count=2 2>report
	losetup -d /dev/loop2
	same '24,4096
32,4096' "$(values -i ktrace.ktr)"
}

test_opens_that_fail_by_name() {
	need_static_prototypes
	need_returns
	touch there
	ktracer --when 'do_sys_openat2:ret<0' -- sh -c 'cat there missing; true' 2>report
	has 'do_sys_openat2\(dfd=-100, filename="missing", .*\) = -ENOENT' report
	lacks '"there"' report
	ktracer --fetch none --when 'do_sys_openat2:ret<0' -- sh -c 'cat missing; true' 2>report
	has 'filename=0x' report
}

test_who_deletes_a_file() {
	need_btf
	touch a.log b.log keep.txt
	ktracer --when 'vfs_unlink:dentry->d_name.name=="b.log"' -B
	rm a.log b.log keep.txt
	same 'rm dentry->d_name.name="b.log"' "$(rows 'Comm Fetched')"
	touch a.log b.log keep.txt
	ktracer --when 'vfs_unlink:dentry->d_name.name~"*.log" && dentry->d_name.name!="a.log"' -B
	rm a.log b.log keep.txt
	same '"b.log"' "$(values)"
}

test_conditions_without_types() {
	load_data
	ktracer --when 'ktd_take:*(long *)arg0<0' --when 'ktd_take:*(char **)(arg0+8)=="none"' -B
	data items
	data bad
	ktracer -h
	same 0x0 "$(rows Arg1)"
	ktracedump -N >header
	has 'A condition could not read its value [1-9]' header
}

test_results_are_fetched_at_the_return() {
	need_returns
	load_data
	ktracer -a ktd_take --fetch '*(char **)(ret+8)' -B
	data items
	same '"first" "last"' "$(values | tr '\n' ' ' | sed 's/ $//')"
}

test_user_strings_are_read_again_at_the_return() {
	need_returns
	printf /cold/path >name
	ktracer -a do_sys_openat2 --fetch '(char *)arg1' -- kt_fetches cold name 2>/dev/null
	same '<fault>' "$(values -i ktrace.ktr | tail -n 1)"
	ktracer --returns=do_sys_openat2 --fetch '(char *)arg1' -- kt_fetches cold name 2>/dev/null
	same '"/cold/path"' "$(values -i ktrace.ktr | tail -n 1)"
}

test_a_path_cannot_point_into_the_kernel() {
	need_btf
	banner=$(awk '$3 == "linux_banner" || $3 == "_stext" { addr = $1 } END { print addr }' /proc/kallsyms)
	ktracer -a "${SYS}openat" -a do_sys_openat2 -a getname_flags -- kt_fetches wild "$banner" 2>report
	has 'openat\(.*filename=<fault>' report
	lacks 'Linux version' report
}

test_auto_records_names_and_no_data() {
	need_btf
	need_ftrace
	[ ! -e /proc/lockdep_stats ] || skip "under lockdep, the buffers cannot hold all these calls"
	printf 'echo "$1" >visible.txt; cat visible.txt | cat >/dev/null; ip link show lo' >script
	# An unused argument register may hold any 8 bytes, so none is recorded here.
	ktracer -A 400k --args 0 --fetch auto -p $$ --children -R
	TOKEN=SecretInEnvironment sh script SecretInArguments
	ktracer -h
	counts | grep -q ' 0 0$' || fail "records were lost: $(counts)"
	kt_fetches rings "$(nproc)" >memory
	has visible.txt memory
	lacks 'SecretIn' memory
	ktracedump -H -j0 -J Function -J Fetched -f 'Function::^(vfs_write|dev_get_stats|wake_up_new_task)$' >report
	has 'vfs_write +file->[a-z_.>-]*="visible.txt"' report
	has 'dev_get_stats +dev->name="lo"' report
	has 'wake_up_new_task +p->comm="sh"' report
}

# The pattern is "SecretIn" as text, and as the value of a register.
test_a_one_shot_capture_holds_no_data() {
	need_btf
	printf 'echo "$1" >visible.txt; cat visible.txt | cat >/dev/null' >script
	TOKEN=SecretInEnvironment ktracer -o report -- sh script SecretInArguments
	ktracedump -i ktrace.ktr -A -H --format csv >decoded
	has 'visible.txt' decoded
	lacks 'SecretIn|6e49746572636553' decoded
	ktracedump -i ktrace.ktr -N >header
	lacks SecretIn header
}

test_mistakes_are_explained() {
	load_data
	fails "$EINVAL" 'not known to be a pointer; cast it' ktracer --fetch 'ktd_take:arg0->next'
	fails "$EINVAL" 'a \] is missing' ktracer --fetch 'arg0[1'
	fails "$EINVAL" 'double quotes' ktracer --when 'ktd_take:(char *)arg0~a*'
	fails "$EINVAL" 'double quotes' ktracer --when 'ktd_take:(char *)arg0==a.log'
	need_btf
	fails "$EINVAL" 'no member f_inod.*f_inode' ktracer --fetch 'vfs_read:file->f_inod'
	fails "$EINVAL" 'is a structure; choose a member' ktracer --fetch 'vfs_read:file->f_path'
	fails "$EINVAL" 'is a pointer; write ->f_mode' ktracer --fetch 'vfs_read:file.f_mode'
	same "$FREED" "$(state)"
}

test_members_are_listed() {
	need_btf
	same 'vfs_read:file->
vfs_read:buf
vfs_read:count
vfs_read:pos
vfs_read:ret
vfs_read:current->' "$(checked ktracer --list-members vfs_read:)"
	same 'vfs_read:count>1 && file->f_path.dentry->d_name.' \
		"$(checked ktracer --list-members 'vfs_read:count>1 && file->f_path.dentry->d_na')"
	same '(struct inode *)arg0->i_count' "$(checked ktracer --list-members '(struct inode *)arg0->i_coun')"
	same 'vfs_read:(u32)file->f_mode' "$(checked ktracer --list-members 'vfs_read:(u32)file->f_mod')"
	same 'event:sched:sched_switch:next_pid' "$(checked ktracer --list-members event:sched:sched_switch:next_pi)"
	checked ktracer --list-members 'vfs_read:file->' >members
	has '^vfs_read:file->f_inode->$' members
	ktracer --fetch "$(grep f_mode members)"
	fails "$EINVAL" "no prototype of 'vfs_reed'" ktracer --list-members vfs_reed:
	fails "$EINVAL" 'no member f_pat' ktracer --list-members 'vfs_read:file->f_pat.'
	fails "$EINVAL" 'nothing continues' ktracer --list-members 'vfs_read:file->zz'
	fails "$EINVAL" 'takes no other option' ktracer --list-members vfs_read: -B
}

test_values_survive_a_capture_and_show_in_the_viewer() {
	load_data
	ktracer -a ktd_take --fetch '*(char **)(arg0+8)' -B
	data items
	ktracer -h
	ktracedump --save saved.ktr
	same "$(rows 'Args Fetched')" "$(rows 'Args Fetched' -i saved.ktr)"
	[ "$ARCH" != ia64 ] || skip "the ia64 guests have no terminal descriptions"
	TERM=vt100 LINES=40 COLUMNS=200 timeout 30 kt_work terminal first ktraceview saved.ktr >screen || true
	has '"first"' screen
	grep -q .debug_line "$MODULES/kt_data.ko" || return 0
	TERM=vt100 LINES=40 COLUMNS=200 timeout 30 kt_work terminal kt_data.c \
		ktraceview -k "$MODULES/kt_data.ko" saved.ktr >screen || true
	has 'kt_data.c:[0-9]+' screen
}
