# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
# --why and --open.

# Each line has a command, its error, and the function that makes that in the kernel's source. Where
# there are several, some kernel or compiler has inlined the first into the next, or has made
# it a clone whose return cannot be hooked.
failures() {
	cat <<'END'
cat /missing;ENOENT from openat;step_into|step_into_slowpath|open_last_lookups|path_openat
mkdir /tmp;EEXIST from mkdir(at)?;lookup_one_qstr_excl|filename_create
rmdir full;ENOTEMPTY from (rmdir|unlinkat);shmem_rmdir
ln file /dev/file;EXDEV from link(at)?;do_linkat|filename_linkat
./file;EACCES from execve;generic_permission
mount -t nosuchfs none full;ENODEV from mount;do_new_mount|path_mount
mount -t tmpfs -o size=banana none full;EINVAL from mount;shmem_parse_one
echo x >/dev/full;ENOSPC from write;write_full
echo x >/proc/sys/vm/swappiness;EINVAL from write;proc_get_long|__do_proc_dointvec|proc_dointvec_minmax
kill 99999;ESRCH from kill;kill_pid_info(_type)?|kill_something_info
taskset -c 50 true;EINVAL from sched_setaffinity;__set_cpus_allowed_ptr(_locked)?
rmmod nosuch;ENOENT from delete_module;__[a-z0-9]+_sys_delete_module
ip link set lo address 01:00:00:00:00:01;EADDRNOTAVAIL from ioctl;eth_mac_addr
ip route add 10.0.0.0/8 via 10.9.9.9;ENETUNREACH in a netlink reply;fib_check_nh_v4_gw
END
}

need_whole_kernel() {
	need_btf
	[ "$ARCH" != ia64 ] || skip "ia64 has no return wrapper"
	[ ! -e /proc/lockdep_stats ] || skip "under lockdep and emulation, this takes minutes"
}

# dd makes about a million calls, for which the buffers would be far too small.
test_origins_of_real_failures() {
	local error origin
	need_whole_kernel
	need_static_prototypes
	mkdir -p full/inner
	touch file
	failures | cut -d';' -f1 >work
	echo 'dd if=/dev/zero of=/dev/null bs=1 count=25000; ktracedump --version' >>work
	ktracer --why -A 20k --save why.ktr -o report -- sh work >/dev/null 2>&1
	lacks 'overwrote|missed' report
	grep ^E report >headlines
	failures | while IFS=';' read -r _ error origin; do
		has "^$error to [a-z]+/[0-9]+, made in (or below )?($origin)[.a-z0-9]*\??(\$|[,;])" headlines
	done
	[ "$(wc -l <report)" -lt 60 ] || fail "$(cat report)"
	same Routine: "$(grep -v '^#' report | tail -n 1 | cut -d' ' -f1)"
	has '^Routine: [0-9]+ ENOENT while searching for libraries: "/etc/ld.so.preload"' report

	ktracedump -i why.ktr --why=EADDRNOTAVAIL >chain
	same 1 "$(grep -c '^E' chain)"
	has '^ +eth_mac_addr\(dev="lo", p=0x[0-9a-f]+\) = -EADDRNOTAVAIL  at [a-z_]*set_mac_address' chain
	ktracedump -i why.ktr --why=ENOENT >chain
	has 'filename="/missing".* = -ENOENT$' chain
	lacks ^Routine chain
}

test_only_a_search_that_finds_its_command_is_routine() {
	need_whole_kernel
	need_static_prototypes
	cat >work <<'END'
ls /home/robin/a/ktracedump /home/robin/b/ktracedump
PATH=/one:/two:$PATH env ktracedump --version
PATH=/three/bin:/four/bin:$PATH ktracedump --version
PATH=/five/bin:/six/bin:$PATH env kt_nowhere
true
END
	ktracer --why -A 20k -o report -- sh work >/dev/null 2>&1
	has '^Routine: [0-9]+ ENOENT while searching PATH: "/one/ktracedump", "/two/ktracedump"' report
	has '^ENOENT from execve .*"/five/bin/kt_nowhere"' report
	has '^ENOENT from [a-z]*stat[a-z]* to ls/.*"/home/robin/a/ktracedump"' report
	lacks '^[^R].*/(one|two|three/bin|four/bin)/' report
	# A later run of the command by another process does not mean that this search found it.
	ktracer --why -A 20k -o report -- sh -c \
		"env PATH=/seven:/eight ktracedump; $(which ktracedump) --version; true" >/dev/null 2>&1
	has '^ENOENT from execve .*"/seven/ktracedump"' report
}

test_a_scope_reports_its_own_failure() {
	fails 1 "can't open" ktracer -a '*sys_open*' -a path_openat --under do_sys_openat2 --returns \
		--save scope.ktr -o /dev/null -- cat /missing
	ktracedump -i scope.ktr --why=ENOENT >report
	has '^ENOENT from do_sys_openat2 to cat/.* path_openat' report
}

test_misuse_of_why_is_refused() {
	fails "$EINVAL" 'needs a command' ktracer --why
	fails "$EINVAL" 'takes an error such as ENOENT' ktracer --why=ENOPE -- true
	fails "$EINVAL" 'goes after --why=' ktracer --why ENOENT -- true
	fails 127 "put 'env' before it" ktracer --why -- /nowhere
	fails "$EINVAL" 'leave out -L and --when' ktracer --why --when 'ret<0' -- true
}

is_asleep_in() {
	grep -q "$2" "/proc/$1/stack"
}

# The kernel's own stack of each sleeper is the witness.
test_open_calls_are_listed_longest_first() {
	local early older newer
	need_returns
	[ -e /proc/self/stack ] || skip "this kernel does not show stacks"
	ktracer -a ktf_recurse -a ktf_meet --returns -B
	fixture part
	mkfifo go
	# This thread has the first record, but is the last to fall asleep.
	sh -c 'echo recurse 1 >/proc/kt_fixture; touch began; read -r _ <go; echo recurse 1 3 >/proc/kt_fixture' &
	newer=$!
	until_true test -e began
	sh -c 'echo recurse 2 3 >/proc/kt_fixture' &
	older=$!
	until_true is_asleep_in $older ktf_meet
	echo >go
	until_true is_asleep_in $newer ktf_meet
	ktracer -h
	early=$(rows 'TID Function' --open | xargs)
	ktracedump --open >report
	sh -c 'echo recurse 1 3 >/proc/kt_fixture'
	wait
	same "$older ktf_recurse $older ktf_recurse $older ktf_meet $newer ktf_recurse $newer ktf_meet" "$early"
	has "^C Thread $older of process $older, sh; open for [0-9.]+ s" report
}
