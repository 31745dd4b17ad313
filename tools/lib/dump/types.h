/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the BTF in a dump. Kernel symbols give the location of vmlinux's BTF, and that BTF gives
 * the layout of the structures that lead to each module's BTF.
 */
#ifndef KT_DUMP_TYPES_H
#define KT_DUMP_TYPES_H

#include "capture/capture.h"
#include "dump/memory.h"

/* Indexes into the array of the kernel symbols that are needed to read a dump. */
enum { KT_PANIC_NOTIFIERS, KT_BTF_START, KT_BTF_END, KT_BTF_MODULES, KT_DUMP_SYMBOLS };

/* Adds to @capture the prototypes of the functions in its records. */
int kt_dump_type_records(const struct kt_memory *memory, const u64 symbols[KT_DUMP_SYMBOLS],
			 struct kt_capture *capture);

#endif
