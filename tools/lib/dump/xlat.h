/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * libkdumpfile's address translation, with a hook that passes each page of the page tables through
 * kt_parts_load() before the library reads it.
 */
#ifndef KT_XLAT_H
#define KT_XLAT_H

#include "dump/memory.h"

/* Call this before the dump is opened, so that no page table is read unchecked. */
int kt_xlat_hook(struct kt_memory *memory);
/* Call this once the dump is open. If it returns false, kdump_get_err() has the cause. */
bool kt_xlat_start(struct kt_memory *memory);
void kt_xlat_destroy(struct kt_memory *memory);
/* Turns a virtual address into a physical one. Returns NULL, or why that is not possible. */
const char *kt_xlat_to_physical(const struct kt_memory *memory, u64 *addr);

#endif
