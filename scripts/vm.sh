#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# vm.sh KERNEL: a root shell in a guest, with the module loaded.

. "$(dirname "$0")/lib.sh"

say "Booting Linux $1 in QEMU; its /out is build/vm"
exec "$TOP/scripts/guest.sh" -k "$1" -o "$BUILD/vm"
