# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Serves a tmpfs over the guest's own loopback, and mounts it on /mnt.

set -e
! grep -q " /mnt nfs" /proc/mounts || exit 0
/usr/sbin/modprobe -a nfsd nfsv4
mkdir -p /export /var/lib/nfs/nfsdcld /run/rpc_pipefs
touch /etc/exports /var/lib/nfs/etab /var/lib/nfs/rmtab
mount -t tmpfs tmpfs /export
mount -t nfsd nfsd /proc/fs/nfsd
exportfs -o rw,fsid=0,no_root_squash,no_subtree_check,insecure 127.0.0.1:/export
rpc.mountd --no-nfs-version 3 --no-udp 2>/dev/null
# nfsdcld tells the server that no client has state to reclaim, which saves 90 s.
mount -t rpc_pipefs rpc_pipefs /run/rpc_pipefs
nfsdcld -p /run/rpc_pipefs -s /var/lib/nfs/nfsdcld
until grep -qs ^inotify "/proc/$(pidof nfsdcld)"/fdinfo/*; do
	usleep 100000
done
rpc.nfsd --no-nfs-version 3 --host 127.0.0.1 2
mount -t nfs4 -o vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1 127.0.0.1:/ /mnt
