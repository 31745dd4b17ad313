/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_TRIPWIRES_H
#define KT_TRIPWIRES_H

#include <ktracer/abi.h>

/* For KT_ARCH_TRIPWIRES: how a function is hooked. */
#define KT_TRIP_BY_NOTHING 0
#define KT_TRIP_BY_FTRACE 1
#define KT_TRIP_BY_KPROBE 2

#define KT_DEATHS (BIT(KT_END_OOPS) | BIT(KT_END_PANIC))

/*
 * Under kt_lock, with a bit for each kt_end. After -ENOENT all are armed but those that the
 * kernel lacks; after -ENOMEM nothing has changed.
 */
int kt_tripwires_arm(u32 events);
void kt_tripwires_disarm(u32 events);

#endif
