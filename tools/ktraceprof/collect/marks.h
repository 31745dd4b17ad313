/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracer's side of the marks of <ktracer/pmu.h>. */
#ifndef KT_PROF_MARKS_H
#define KT_PROF_MARKS_H

#include "ktraceprof/collect/ptracer.h"

/*
 * On arm64, the register that holds a mark's number. On x86 the number is on the stack, above the
 * return address of the mark's routine.
 */
#define KT_A64_MARK_NUMBER 14

/*
 * Returns the address that the marks of thread @tid read, or 0 on failure. A @tid of 0 is the
 * caller.
 */
u64 kt_mark_address(pid_t tid);
/* Whether @code is the instruction in a mark's routine at which itrace stops the thread. */
bool kt_is_mark_stop(const u8 *code, size_t available);
/*
 * Switches the marks of every loaded program and library of @tracee on or off. Returns the path of
 * a file whose marks were off before the call, or NULL.
 */
const char *kt_switch_marks(struct kt_ptracer *tracer, const struct kt_tracee *tracee, bool on);

#endif
