# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Serves a tmpfs over the guest's own loopback, and mounts it on /mnt.

set -e
/usr/sbin/modprobe -a nfsd nfsv4
mkdir -p /export /var/lib/nfs/v4recovery
touch /etc/exports /var/lib/nfs/etab /var/lib/nfs/rmtab
mount -t tmpfs tmpfs /export
mount -t nfsd nfsd /proc/fs/nfsd
exportfs -o rw,fsid=0,no_root_squash,no_subtree_check,insecure 127.0.0.1:/export
rpc.mountd --no-nfs-version 3 --no-udp 2>/dev/null
rpc.nfsd --no-nfs-version 3 --host 127.0.0.1 2
echo Y 2>/dev/null >/proc/fs/nfsd/v4_end_grace || true
mount -t nfs4 -o vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1 127.0.0.1:/ /mnt
