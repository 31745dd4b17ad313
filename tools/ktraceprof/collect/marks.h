/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracer's side of marks. A mark is a macro from <ktracer/pmu.h> in the profiled program. */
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
 * calling process.
 */
u64 kt_mark_address(pid_t tid);
/* Whether @code is the instruction in a mark's routine at which itrace stops the thread. */
bool kt_is_mark_stop(const u8 *code, size_t available);
/*
 * Switches the <ktracer/pmu.h> marks on or off, in the program and every loaded library of @tracee.
 * Returns the path of a file whose marks were off until now, or NULL.
 */
const char *kt_switch_marks(struct kt_ptracer *tracer, const struct kt_tracee *tracee, bool on);

#endif
