#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# demo.sh KERNEL: trace an NFS workload in a guest, and show the report.

. "$(dirname "$0")/lib.sh"

out=$BUILD/demo
say "Booting Linux $1 in QEMU"
"$TOP/scripts/guest.sh" -k "$1" -o "$out" sh /project/scripts/guest/demo.sh
echo
head -n 60 "$out/ktrc.out"
echo "..."
echo "All $(grep -c '^T' "$out/ktrc.out") records are in build/demo/ktrc.out. To see more of them:"
echo "  build/bin/ktracedump -i build/demo/demo.ktr -S AbsTime -J Caller -a | less -S"
