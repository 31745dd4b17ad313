#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fetch-kdump-tools.sh: unpack Debian 12's kdump-tools into the cache, with the
# shell library that its script needs, and print that root's path.

. "$(dirname "$0")/lib.sh"
. "$TOP/scripts/debian.sh"

dir=$CACHE/kdump-tools
packages="kdump-tools sysvinit-utils"

unpack() {
	say "Unpacking $packages into $dir"
	apt_open amd64 bookworm
	# shellcheck disable=SC2086
	apt_download_only "^(${packages// /|})\$" bookworm $packages
	apt_unpack "$dir"
}

cached "$dir" "$packages" unpack
echo "$dir"
