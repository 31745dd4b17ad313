#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# guest.sh [OPTION]... [COMMAND]: run a shell command in a QEMU guest, or open a
# shell there. The guest has no network device, and the host's files are
# read-only to it, but for /out. Fails if its kernel complains.
#
#   -k KERNEL   as in lib.sh             -a ARGS   more for the kernel
#   -r ROOT     guest or bench           -o DIR    becomes /out
#   -c CPUS     -m MIB     -t SECONDS    -i        a nanosecond is an instruction

. "$(dirname "$0")/lib.sh"

name=6.12 root=guest cpus=2 memory=1536 limit=900 append=tsc=reliable out='' counting=''
while getopts k:r:c:m:t:a:o:i option; do
	case $option in
	k) name=$OPTARG ;;
	r) root=$OPTARG ;;
	c) cpus=$OPTARG ;;
	m) memory=$OPTARG ;;
	t) limit=$OPTARG ;;
	a) append=$OPTARG ;;
	o) out=$OPTARG ;;
	i) counting=yes ;;
	*) die "see the head of $0 for the options" ;;
	esac
done
shift $((OPTIND - 1))

kernel=$("$TOP/scripts/fetch-kernel.sh" "$name")
if [[ $(arch_of "$name") == arm64 ]]; then
	root=arm64-$root qemu_root=qemu-arm program=aarch64 tty=ttyAMA programs=build/arm64
	# The architected pointer authentication is very slow to emulate.
	machine=(-M "virt,gic-version=3" -cpu "max,pauth-impdef=on,sve=off,sme=off")
else
	qemu_root=qemu program=x86_64 tty=ttyS programs=build
	machine=(-cpu "max,la57=off")
fi
root=$("$TOP/scripts/fetch-root.sh" "$root")
qemu_root=$("$TOP/scripts/fetch-root.sh" $qemu_root)
"$TOP/scripts/build-modules.sh" "$name"
out=${out:-$BUILD/guest/$name}
mkdir -p "$out"
rm -f "$out"/{status,command,console.log}
(($# == 0)) || printf '%s\n' "$*" >"$out/command"

# Only what it takes to mount the host's folders.
make_initramfs() {
	local tree module count=10

	tree=$(mktemp -d)
	cp "$root/usr/bin/busybox" "$TOP/scripts/guest/init" "$tree"
	modprobe -d "$kernel" -S "$(<"$kernel/release")" -C /dev/null --show-depends \
		-a virtio_pci 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			count=$((count + 1))
			xz -dcf "$module" >"$tree/$count.ko"
		done
	(cd "$tree" && find . | cpio --quiet -o -H newc) >"$out/initramfs"
	rm -r "$tree"
}

share() {
	qemu+=(-virtfs "local,mount_tag=$1,path=${2//,/,,},security_model=none,multidevs=remap${3-}")
}

make_initramfs
from_root "$qemu_root" /usr/bin/qemu-system-$program
qemu=("${FROM_ROOT[@]}" -L "$qemu_root/usr/share/qemu" -L "$qemu_root/usr/share/seabios"
	-nodefaults -nic none -display none -no-reboot -smp "$cpus" -m "$memory"
	-kernel "$kernel/vmlinuz" -initrd "$out/initramfs"
	-append "console=${tty}0 panic=-1 oops=panic loglevel=6 KERNEL=$name TTY=/dev/${tty}1 PROGRAMS=/project/$programs $append"
	-serial "file:$out/console.log" -chardev "stdio,id=terminal,signal=$( (($#)) && echo on || echo off)"
	-serial chardev:terminal)
if [[ $counting ]]; then
	qemu+=(-accel tcg "${machine[@]}" -icount "shift=0,sleep=off")
elif [[ $program == x86_64 && -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
	# Without those flags, /dev/kvm may exist and still hang the guest.
	qemu+=(-accel kvm -cpu host)
else
	qemu+=(-accel "tcg,thread=multi" "${machine[@]}")
fi
share root "$root" ,readonly=on
share modules "$kernel/modules/" ,readonly=on
share project "$TOP" ,readonly=on
share out "$out"

export QEMU_MODULE_DIR=$qemu_root/usr/lib/x86_64-linux-gnu/qemu
if (($#)); then
	timeout --foreground "$limit" "${qemu[@]}" </dev/null ||
		die "the guest did not finish within $limit s; see $out/console.log"
else
	"${qemu[@]}"
fi
rm "$out/initramfs"

if grep -E -m5 -A30 -f "$TOP/scripts/guest/complaints" "$out/console.log" >&2; then
	die "the guest's kernel complained; see $out/console.log"
fi
[[ -s $out/status ]] || die "the guest ended early; see $out/console.log"
exit "$(<"$out/status")"
