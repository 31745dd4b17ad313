# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Building a small kernel from Debian's source, into a folder that is laid out
# as fetch-kernel.sh's.

. "$TOP/scripts/debian.sh"

export KBUILD_BUILD_USER=ktracer KBUILD_BUILD_HOST=guest

# linux_unpack SERIES: unpacks the source and goes there. It is removed when the shell ends.
linux_unpack() {
	local source=linux-source-$1

	apt_open amd64 bookworm bookworm-security
	apt_download_only "^$source" /^bookworm/ "$source"
	cd "$APT_DIR" || exit
	dpkg-deb --fsys-tarfile archives/*.deb | tar -xO "./usr/src/$source.tar.xz" | xz -dT0 | tar -x
	cd "$source" || exit
}

# linux_configure LINES
linux_configure() {
	local missing

	echo "$1" >wanted
	make KCONFIG_ALLCONFIG=wanted allnoconfig
	# Leaving out what no guest uses saves a quarter of the time.
	scripts/config -e EXPERT -d BLOCK -d IO_URING -d VT -d INPUT -d HID -d AIO -d VGA_ARB
	make olddefconfig
	! missing=$(grep -vxFf .config wanted) || die "the kernel did not take $missing"
}

# linux_install DIR FILE...: the modules, and the headers with these further files.
linux_install() {
	local dir=$1 release
	shift

	make "INSTALL_MOD_PATH=$dir" modules_install
	release=$(make -s kernelrelease)
	echo "$release" >"$dir/release"
	ln -s "lib/modules/$release" "$dir/modules"
	rm -f "$dir"/modules/{build,source}
	mkdir "$dir/headers"
	cp -a --parents Makefile .config Module.symvers include scripts "$@" "$dir/headers"
}
