/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of pairs that tie the trace's clock to boot time and UTC. */
#ifndef KT_CLOCK_PAIRS_H
#define KT_CLOCK_PAIRS_H

#include <ktracer/abi.h>

/* These three need kt_lock. */
void kt_clock_pairs_wipe(void);
void kt_clock_pairs_add(void);
/* Adds a pair unless one follows every record already. A finished trace keeps its times. */
void kt_clock_pairs_catch_up(void);

/* Adds the pair at a step of the kernel's time. The caller has interrupts masked. */
void kt_clock_pairs_add_step(struct kt_clock_pair pair);

#endif
