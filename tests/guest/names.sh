# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# From names to functions and back.

test_every_copy_of_a_name_is_traced() {
	local first second
	ktracer -a ktf_twin -B
	fixture names
	same "ktf_twin ktf_twin" "$(rows Function | xargs)"
	same "$(awk '$3 == "ktf_twin" { print "0x" $1 }' /proc/kallsyms | sort)" "$(rows FuncAddr | sort)"

	first=$(rows FuncAddr | head -n 1)
	second=$(rows FuncAddr | tail -n 1)
	ktracer -r "$first" -B
	fixture names
	same "$second" "$(rows FuncAddr)"
}

test_every_copy_in_vmlinux_is_listed() {
	local name
	name=$(checked ktracer --list 'vmlinux:*' | awk '{ print $1 }' | sort | uniq -d | head -n 1)
	ktracer -a "vmlinux:$name"
	[ "$(checked ktracedump -HNF | awk '{ print $4 }' | sort -u | wc -l)" -ge 2 ]
}

test_a_name_selects_its_clones() {
	ktracer -a ktf_cloned -B
	fixture names
	same "ktf_cloned.isra.0 ktf_cloned.constprop.0" "$(rows Function | xargs)"
	ktracer -z -a ktf_cloned.isra.0
	same ktf_cloned.isra.0 "$(listed)"
}

test_an_alias_prints_under_the_kernels_name() {
	ktracer -a ktf_alias -B
	fixture names
	same ktf_original "$(rows Function)"

	[ "$ARCH" = x86_64 ] || return 0
	ktracer -z -a __x64_sys_getppid
	same "$(awk '$3 ~ /^__[a-z0-9]*_sys_getppid$/ { print $3; exit }' /proc/kallsyms)" "$(listed)"
}

test_untraceable_members_are_counted() {
	ktracer -a 'ktf_[ou]*' 2>err
	has '2 functions; 1 skipped as untraceable' err
	same "ktf_open ktf_original" "$(listed | xargs)"
}

test_nameless_addresses_print_as_hex() {
	ktracer -a ktf_target -B
	fixture names
	rows 'Caller SymArg0 SymArg1 SymArg2 SymArg3 SymArg4 SymArg5' | tail -n 1 >row
	has '^ktf_untraceable ktf_array ktf_array\+0x10 ktf_names 0x[0-9a-f]{16} [^ ]+ 0x[0-9a-f]{16}$' row
	! has_variables || has ' init_(task|stack) ' row
}

test_unknown_names_are_explained() {
	fails "$EINVAL" 'inlined.*Did you mean vfs_read' ktracer -a vfs_raed
	! grep -qw __kmalloc_noprof /proc/kallsyms || fails "$EINVAL" 'calls it __kmalloc_noprof' ktracer -a __kmalloc
	fails "$EINVAL" 'Did you mean __task_pid_nr_ns' ktracer -a task_pid_nr_ns
	! grep -qw rt_spin_lock /proc/kallsyms || fails "$EINVAL" 'Did you mean .*rt_spin_lock' ktracer -a spin_lock_irqsave
	fails "$EINVAL" notrace ktracer -a ktf_untraceable
	fails "$EINVAL" "system call is '(\*_)?sys_openat'" ktracer -a openat
	fails "$EINVAL" 'is a module' ktracer -a binfmt_misc
	fails "$EINVAL" 'no function is at' ktracer -a 0x1234
	fails "$EINVAL" 'module binfmt_misc is not loaded' ktracer -a binfmt_misc_open
	fails "$EINVAL" 'no loaded module' ktracer -a binfmt_misc:binfmt_misc_open
	fails "$EINVAL" 'Did you mean kt_fixture' ktracer -m kt_fixtrue
	fails "$EINVAL" "lies in vfs_read" ktracer -a "$(checked ktracer --list vfs_read | awk '{ print $3 }' | sed 's/.$/f/')"
	fails "$EINVAL" 'no function matches' ktracer -a nothing_of_this_name -w 'touch ran'
	[ ! -e ran ]
	same "$FREED" "$(state)"

	ktracer -a vfs_raed -a vfs_write 2>err
	has 'warning: no function matches' err
	has "INFO: tracing is off.*-B" err
	same vfs_write "$(listed)"
}

test_list_edits_act_left_to_right() {
	ktracer -m kt-fixture -r 'ktf_*' -a ktf_count -a vfs_read -r nothing_of_this_name
	same "ktf_count vfs_read" "$(listed | xargs)"
	ktracer -S ktf_names -L -h
	listed >list
	has '^ktf_names$' list
	has 'sys_read$' list
	has '^finish_task_switch' list
	has '^do_idle$' list
	lacks '^(ktf_count|vfs_read)$' list
	ktracer -z
	prints_nothing listed
	fails "$EINVAL" 'list is empty' ktracer -B
}

test_built_in_module() {
	local ranges text address
	ranges=/lib/modules/$(uname -r)/modules.builtin.ranges
	[ ! -e "$ranges" ] || skip "this kernel has its own $ranges"
	fails "$EINVAL" "built into this kernel.*-a 'binfmt_script_" ktracer -m binfmt-script

	text=0x$(awk '$3 == "_stext" { print substr($1, 9); exit }' /proc/kallsyms)
	address=0x$(checked ktracer --list load_script | awk '{ print substr($3, 11) }')
	printf '.text 00000000-00000000 = _stext\n.text %08x-%08x other binfmt_script\n' \
		$((address - text)) $((address - text + 1)) >"$ranges"
	ktracer -m binfmt_script
	rm "$ranges"
	same load_script "$(listed)"
}

test_hostile_task_names_stay_text() {
	ktracer -a "$GETPPID" -B
	kt_work named "$(printf 'a b\033[2J\n\377')" "=1,\"2\\"
	same 'a\x20b\x1b[2J\x0a\xff
=1,"2\x5c' "$(rows Comm -f arg1:x:0x11)"
	same '"\x3d1,""2\x5c"' "$(rows Comm -f arg1:x:0x11 --format csv | tail -n 1)"
	same '{"Comm":"=1,\"2\\x5c"}' "$(rows Comm -f arg1:x:0x11 --format json | tail -n 1)"
}
