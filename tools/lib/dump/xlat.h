/* SPDX-License-Identifier: GPL-2.0-only */
/* libkdumpfile's address translation, made to load each page table before it reads one. */
#ifndef KT_XLAT_H
#define KT_XLAT_H

#include "dump/memory.h"

/* Before the dump is opened, so that no page table is read unchecked. */
int kt_xlat_hook(struct kt_memory *memory);
/* Once the dump is open. After an error, kdump_get_err() has the cause. */
bool kt_xlat_start(struct kt_memory *memory);
void kt_xlat_destroy(struct kt_memory *memory);
/* Turns a virtual address into a physical one. Returns NULL, or why that is not possible. */
const char *kt_xlat_to_physical(const struct kt_memory *memory, u64 *addr);

#endif
