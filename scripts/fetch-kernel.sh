#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fetch-kernel.sh NAME: unpack a stock Debian kernel into the cache and print
# its folder, which holds vmlinuz, release, modules/ and headers/.

. "$(dirname "$0")/lib.sh"
. "$TOP/scripts/debian.sh"

check_kernel_name "${1-}"
# Meta-packages, because exact versions leave the archive.
case $1 in
6.1) suites=(bookworm bookworm-security) flavour=amd64 ;;
6.12) suites=(bookworm bookworm-security) flavour=6.12-amd64 ;;
newest) suites=(trixie-backports trixie) flavour=amd64 ;;
esac
dir=$CACHE/kernels/$1

unpack_kernel() {
	local release

	say "Unpacking linux-image-$flavour of ${suites[0]} into $dir"
	apt_open "${suites[@]}"
	apt_download_only '^linux-(image|binary|modules|base|headers|kbuild)-' \
		"/^${suites[0]}/" "linux-image-$flavour" "linux-headers-$flavour"
	apt_unpack "$dir"

	cd "$dir"
	release=$(ls usr/lib/modules)
	echo "$release" >release
	ln -s "$(find . -type f -name 'vmlinuz*' -print -quit)" vmlinuz
	ln -s "usr/lib/modules/$release" modules
	ln -s "usr/src/linux-headers-$release" headers
	sed -i "s|\([ =]\)/usr/src/|\1$dir/usr/src/|" headers/Makefile
	depmod -b "$dir" "$release"
}

cached "$dir" "${suites[*]} $flavour $dir" unpack_kernel
echo "$dir"
