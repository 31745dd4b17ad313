#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# build-old.sh [SYSROOT]: build the tools in build/old against Debian 11's
# libraries: glibc 2.31, libbpf 0.3 and the headers of Linux 5.10. Fails if they
# use a function that glibc 2.28 lacks.
#
# With SYSROOT, the C library and the kernel's headers come from there.

. "$(dirname "$0")/lib.sh"
cd "$TOP"

oldest=28
root=$(scripts/fetch-root.sh old)
sysroot=$(realpath "${1:-$root}")
out=build/old${1:+-$(cksum <<<"$sysroot" | cut -d' ' -f1)}
multiarch=x86_64-linux-gnu

# Without -B, gcc would link with this machine's C library.
compiler="gcc --sysroot=$sysroot"
for dir in "$sysroot"/{usr/lib64,usr/lib/$multiarch}; do
	compiler+=" -B$dir"
done
make -s "-j$(nproc)" "OUT=$out" "CC=$compiler" CFLAGS=-O0 WERROR=-Werror \
	CPPFLAGS="-idirafter $root/usr/include" \
	LDFLAGS="-B$root/usr/lib/$multiarch -Wl,--allow-shlib-undefined" tools

# A library that the Makefile fails to find would be left out without a word.
for library in LIBBPF LIBDW LIBIBERTY CAPSTONE; do
	grep -qw -- "-DKT_WITH_$library" "$out/features" || die "$library was left out of $out"
done
[[ -x $out/bin/ktraceview ]] || die "ktraceview was left out of $out"

# The symbol versions of another glibc prove nothing: 2.34 gave new versions to old functions.
[[ $sysroot == "$(realpath "$root")" ]] || exit 0
newer=$(nm -D --undefined-only "$out"/bin/* |
	awk -F '[ @]+|GLIBC_2\\.' -v oldest=$oldest \
		'/@GLIBC_2\./ && int($NF) > oldest { print $3 }' | sort -u | xargs)
[[ ! $newer ]] || die "glibc 2.$oldest lacks: $newer"
