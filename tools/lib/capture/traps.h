/* SPDX-License-Identifier: GPL-2.0-only */
/* The kinds of trap of each architecture. */
#ifndef KT_TOOLS_TRAPS_H
#define KT_TOOLS_TRAPS_H

#include "symbols/symbolizer.h"

struct kt_trap_kind {
	const char *name; /* NULL if the architecture has no such kind */
	const char *meaning;
};

/* Returns an array of KT_TRAP_KINDS entries. @arch must be a known architecture. */
const struct kt_trap_kind *kt_trap_kinds(u32 arch);
/* A pseudo-symbol that names the kind in a trap's function field, or NULL for an unknown kind. */
const struct kt_place *kt_trap_place(u32 arch, u64 function);

#endif
