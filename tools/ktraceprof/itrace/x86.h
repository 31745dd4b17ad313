/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Code generation for x86-64. The added instructions preserve the flags and do not use the stack.
 */
#ifndef KT_PROF_ITRACE_X86_H
#define KT_PROF_ITRACE_X86_H

#include "ktraceprof/itrace/emit.h"

extern const struct kt_backend kt_x86_backend;

#endif
