/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracer's side of the marks of <ktracer/pmu.h>. */
#ifndef KT_PROF_MARKS_H
#define KT_PROF_MARKS_H

#include "ptracer.h"

/* arm64's register for a mark's number. x86 has it above the routine's return address. */
#define KT_A64_MARK_NUMBER 14

/* The address that the marks of this thread read, or 0. 0 stands for the calling thread. */
u64 kt_mark_address(pid_t tid);
/* Whether this code is the instruction of a mark's routine at which itrace stops. */
bool kt_is_mark_stop(const u8 *code, size_t room);
/*
 * Sets the switch of each program and library that has marks. Returns the path of one that was
 * off, or NULL.
 */
const char *kt_switch_marks(struct kt_ptracer *tracer, const struct kt_tracee *tracee, bool on);

#endif
