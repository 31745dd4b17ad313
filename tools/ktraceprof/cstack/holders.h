/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the holders of the locks that threads wait for, and detecting deadlocks. */
#ifndef KT_PROF_CSTACK_HOLDERS_H
#define KT_PROF_CSTACK_HOLDERS_H

#include "ktraceprof/cstack/collector.h"

/* Call this at the end of a sampling round, when the state of every thread is known. */
void kt_count_holders(struct kt_cstack_collector *collector, u64 weight);

#endif
