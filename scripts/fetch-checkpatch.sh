#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fetch-checkpatch.sh: put the kernel's checkpatch.pl in the cache and print its
# path. Debian ships it only with the kernel's source.

. "$(dirname "$0")/lib.sh"
. "$TOP/scripts/debian.sh"

dir=$CACHE/checkpatch
source=linux-source-6.12

unpack_checkpatch() {
	say "Unpacking checkpatch.pl from $source"
	apt_open amd64 bookworm bookworm-security
	apt_download_only "^$source" /^bookworm/ $source
	dpkg-deb --fsys-tarfile "$APT_DIR"/archives/*.deb | tar -xO "./usr/src/$source.tar.xz" |
		xz -dT0 | tar -x -C "$dir" --strip-components=2 \
			"$source"/scripts/{checkpatch.pl,spelling.txt,const_structs.checkpatch}
}

cached "$dir" $source unpack_checkpatch
echo "$dir/checkpatch.pl"
