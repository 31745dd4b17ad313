/* SPDX-License-Identifier: GPL-2.0-only */
/* Naming the destination of a call or jump, also through the PLT or the GOT. */
#ifndef KT_BINARY_CALLEES_H
#define KT_BINARY_CALLEES_H

#include "binary/binary.h"

/* Returns the name of the function that @insn leads to, or NULL. */
const char *kt_binary_callee(struct kt_binary *binary, u32 arch, const struct kt_instruction *insn);

#endif
