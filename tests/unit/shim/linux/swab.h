/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of the kernel's header as kmod/record/terms.h needs in userspace. */
#include_next <linux/swab.h>

#define swab64 __builtin_bswap64
