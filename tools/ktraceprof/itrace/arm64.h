/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Code generation for arm64. Every store needs a base register, so borrowed registers are saved
 * below the stack pointer, where the ABI allows a program to keep nothing.
 */
#ifndef KT_PROF_ITRACE_ARM64_H
#define KT_PROF_ITRACE_ARM64_H

#include "ktraceprof/itrace/emit.h"

extern const struct kt_backend kt_arm64_backend;

#endif
