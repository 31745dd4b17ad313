# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The guest's side of "make demo".

set -e

show() {
	echo "guest# $*"
	eval "$*"
}

# All with the shell's own commands, so that one process does the work.
file_work() {
	read -r _ <go
	for name in a b c; do
		echo "some text for $name" >/mnt/$name
		echo "and some more" >>/mnt/$name
		read -r _ </mnt/$name
	done
	: /mnt/*
}

echo "Linux $(uname -r) is up. Mounting NFS over its loopback."
sh /project/scripts/guest/nfs.sh
mkfifo go
file_work &
worker=$!

show ktracer -A 100000 -m nfs
show ktracer -p $worker
echo "Process $worker now writes, appends to, reads and lists files on NFS."
echo >go
wait $worker
show 'ktracedump > ktrc.out'
show ktracer -h
cp ktrc.out /out
ktracedump --save /out/demo.ktr
