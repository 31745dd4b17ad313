# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Runs the investigations of docs/guide.md, and the example of docs/concepts.md.

# commands HEADING: prints the commands of the guide's section whose heading starts with that word.
commands() {
	sed -n "/^## $1/,/^## /s/^    \$ //p" /project/docs/guide.md
}

test_why_a_mount_fails() {
	need_nfs
	# shellcheck disable=SC2016
	commands Why | sed '/ -w /s/$/ || [ $? = 32 ]/' >script
	mkdir -p /media
	sh -e script >answer
	has '^ +-ENOENT nfs_get_tree$' answer
	has '^ +-ENOENT {7,}nfs4_xdr_dec_lookup$' answer
	lacks '^ +(0x[0-9a-f]+|[0-9]+) +[a-z_]' answer
}

test_which_call_makes_a_write_slow() {
	need_nfs
	/usr/bin/mount -o remount,sync /mnt
	trap '/usr/bin/mount -o remount,async /mnt' EXIT
	commands Which >script
	sh -e script >answer &
	script=$!
	until_true is_on
	stall_a_write
	wait $script
	has '^ +[0-9]{6,}\.[0-9]+ nfs_file_write$' answer
	has '^ +[0-9]{6,}\.[0-9]+ {7,}io_schedule$' answer
}

test_who_runs_with_interrupts_off() {
	commands Who >script
	sh -e script >answer
	awk '$1 == "S" { calls += $3 } END { print calls }' answer >sum
	same "$(rows 'SyMsk Ctx' | grep -c '_ task$')" "$(cat sum)" "calls with interrupts off"
	has '^S __schedule ' answer
	has '^T .*D_ .* finish_task_switch' answer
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
	[ "$(checked ktracedump -HNF | grep -c ' returns$')" -gt 2300 ]
	lacks 'missed|could not be hooked' header
	same 5 "$(rows RetVal -f Function:x:nfs_file_write)"
	same 0 "$(count_rows -f Comm:x:cat -f DurUSec:x:-)" "calls of cat without a return"
}
