# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Runs the investigations of docs/guide.md, and the example of docs/concepts.md.

# section WORDS: prints the indented lines of the guide's section whose heading has these words.
section() {
	sed -n "/^## .*$1/,/^## /s/^    //p" /project/docs/guide.md
}

# Replaces numbers, addresses and units of time, and the spaces that depend on their widths.
without_numbers() {
	sed -E 's/0x[0-9a-f]+/N/g; s/[0-9]+/N/g; s/N [um]?s\b/T/g; s/ +/ /g; s/^ //; s/ $//'
}

# Runs the commands of a section. Several of them are meant to fail.
investigate() {
	section "$1" | sed -n 's/^\$ //p' | checked grep . >script
	sh script >answer 2>&1 || true
}

# The guide's output comes from Debian's 6.12 on x86-64. There, each of its lines must be in the answer.
compare() {
	case "$(uname -r)" in
	6.12*-amd64) ;;
	*) return 0 ;;
	esac
	without_numbers <answer >plain
	section "$1" | grep -v '^\$ ' | without_numbers | grep -vxF ... >lines
	while read -r line; do
		case $line in
		*...) grep -qF -- "${line%...}" plain ;;
		*) grep -qxF -- "$line" plain ;;
		esac || fail "the guide has '$line', but the answer is: $(cat answer)"
	done <lines
}

test_a_failing_call() {
	need_btf
	investigate fail
	has '^EADDRNOTAVAIL .* made in (or below )?eth_mac_addr' answer
	compare fail
}

test_a_file_that_disappears() {
	need_btf
	(
		until_true grep -qs recording answer
		touch app.log
		rm app.log
		until_true grep -qs '=> ' answer
		killall -INT ktracer
	) &
	investigate deletes
	has ' rm/[0-9]+ .* vfs_unlink\(.*dentry="app.log".*comm="sh"\)' answer
	compare deletes
}

test_a_slow_fsync() {
	need_slow_disk
	investigate fsync
	has '^  woken by jbd2/' answer
	has ' ext4_sync_file\(.*asleep [0-9.]+ ms, woken by ' answer
	compare fsync
}

test_a_dropped_packet() {
	! is_before 5.17 || skip "this kernel gives no reason for a drop"
	investigate packet
	has ' skb:kfree_skb .* NO_SOCKET' answer
	has '=> (__udp4_lib_rcv|udp_rcv)' answer
	compare packet
}

test_a_reason_for_a_drop_goes_by_its_name() {
	! is_before 5.17 || skip "this kernel gives no reason for a drop"
	ip link set lo up
	for name in NO_SOCKET SKB_DROP_REASON_NO_SOCKET; do
		ktracer -e skb:kfree_skb --when "reason==$name" --system-wide -- \
			sh -c 'nc 127.0.0.1 9 || true' 2>report
		has 'reason: NO_SOCKET' report
	done
	checked ktracedump -i ktrace.ktr --where reason==NO_SOCKET --summary=location,reason >summary
	has '^S tcp_v4_rcv\+0x[0-9a-f]+ +NO_SOCKET ' summary
	ktracedump -i ktrace.ktr -T --where 'reason!=NO_SOCKET' >report
	lacks 'reason: NO_SOCKET' report
	ktracer -e skb:kfree_skb --when 'reason!=NO_SOCKET' --system-wide -- \
		sh -c 'nc 127.0.0.1 9 || true' 2>report
	lacks 'reason: NO_SOCKET' report
	fails "$EINVAL" 'SOCKET is no known name' ktracer -e skb:kfree_skb --when reason==SOCKET -- true
}

test_a_scheduling_delay() {
	(
		until_true is_on
		taskset -c 1 sh -c 'while [ ! -e over ]; do usleep 20000; done' &
		usleep 200000
		on_cpu 1 hog 500
		touch over
		wait
	) &
	investigate 'from the CPU'
	wait
	has 'waited for a CPU for [0-9]{3,}\.[0-9] ms.*; [^ ]+ had it for [0-9]{3,}\.[0-9] ms$' answer
	sed -i 's,; [^ ]* had it,; sh/1 had it,' answer
	compare 'from the CPU'
}

test_a_hung_task() {
	need_slow_disk
	(
		until_true is_on
		exec 3>>/slow/file
		echo text >&3
		dmsetup suspend --nolockfs --noudevsync slow
		dd if=/dev/null conv=fsync >&3 2>/dev/null
	) &
	investigate stuck
	dmsetup resume --noudevsync slow
	wait
	has 'the call is still open in dd' answer
	has '^ +>[0-9]{7,}\.[0-9]+ ext4_sync_file$' answer
	compare stuck
}

test_interrupts_off() {
	investigate interrupts
	has '^ +[0-9]{6}\.[0-9]+ .* ktf_mask$' answer
	compare interrupts
}

test_what_has_changed() {
	need_slow_disk
	investigate changed
	mount -o remount,rw /slow
	grep -A 1 '^OldCalls' answer >first
	has ' 0 +1 EROFS .* do_sys_openat2$' first
	compare changed
}

test_a_crash() {
	[ "$ARCH" = x86_64 ] || skip "these tools are built without libkdumpfile"
	xzcat /project/tests/captures/dumps/x86-64-v2.vmcore.xz >vmcore
	investigate crash
	has '^# Open on CPU 0' answer
	compare crash
}

test_states_are_those_of_the_concepts_page() {
	sed -n 's/^    \$ //p' /project/docs/concepts.md >script
	sh -e script >answer
	has "^$ON" answer
	has '^Stopped: .* vfs_mkdir' answer
	same "$(sed -nE 's/^    ((ON|OFF);)/\1/p' /project/docs/concepts.md)" "$(grep -E '^(ON|OFF);' answer)"
}

test_returns_of_all_of_nfs() {
	need_nfs
	ktracer -A 100k -m nfs -m nfsv4 -m sunrpc --returns -D -N -w 'echo text >/mnt/file; cat /mnt/file' >header
	[ "$(checked ktracedump -HNF | grep -c ' returns$')" -gt 2200 ]
	# The kernel skips a kprobe in a softirq that has interrupted another's handler, and TCP calls
	# sunrpc from softirqs. That is rare, and the header counts it.
	lacks 'returns? missed|missed at least [0-9]{2}|could not be hooked' header
	same 5 "$(($(rows RetVal -f Function:x:nfs_file_write)))"
	same 0 "$(count_rows -f Comm:x:cat -f DurUSec:x:-)" "calls of cat without a return"
}
