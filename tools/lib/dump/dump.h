/* SPDX-License-Identifier: GPL-2.0-only */
/* A crash dump as a source. Nothing in it is trusted. */
#ifndef KT_DUMP_H
#define KT_DUMP_H

#include "capture/capture.h"
#include "dump/memory.h"

/* The path is a dump, or a folder that holds one. */
int kt_dump_read(struct kt_capture *capture, const char *path);
/* An error if the dump lacked some of it. */
int kt_dump_check_complete(const struct kt_capture *capture);

enum { KT_PANIC_NOTIFIERS, KT_BTF_START, KT_BTF_END, KT_BTF_MODULES, KT_DUMP_SYMBOLS };

/* In types.c. Adds the prototypes of the capture's records, from the BTF in the dump. */
int kt_dump_type_records(const struct kt_memory *memory, const u64 symbols[KT_DUMP_SYMBOLS],
			 struct kt_capture *capture);

#endif
