/* SPDX-License-Identifier: GPL-2.0-only */
/* The profiler's own scheduling priority. */
#ifndef KT_PROF_OS_PRIORITY_H
#define KT_PROF_OS_PRIORITY_H

#include "base/base.h"

/* With @high, lets the calling thread preempt the profiled threads, as far as this user may. */
void kt_set_high_priority(bool high);

#endif
