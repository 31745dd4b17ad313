/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a crashed kernel's memory by virtual address. */
#ifndef KT_MEMORY_H
#define KT_MEMORY_H

#include "dump/split.h"

struct kt_memory {
	char *name;
	struct kt_parts parts;
	u64 page_size;
	KT_VEC(char *) lost; /* for each file that is truncated or missing, the cause and remedy */

	/* libkdumpfile's objects. */
	struct _kdump_ctx *dump;
	bool opened; /* the library has accepted the files */
	struct _addrxlat_ctx *xlat_context;
	struct _addrxlat_sys *xlat_system;
	struct _addrxlat_cb *xlat_hook;
};

/* @path is a dump, a part of one, or a folder. @memory must not move while it is open. */
int kt_memory_open(struct kt_memory *memory, const char *path);
void kt_memory_destroy(struct kt_memory *memory);
/* If the dump lacks the range, returns -ENODATA with a message that calls the range @what. */
int kt_memory_read(const struct kt_memory *memory, u64 addr, void *to, size_t size,
		   const char *what);
/* Returns the address that VMCOREINFO gives for @symbol, or 0. */
u64 kt_memory_vmcoreinfo_symbol(const struct kt_memory *memory, const char *symbol);

#endif
