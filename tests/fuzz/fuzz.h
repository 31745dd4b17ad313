/* SPDX-License-Identifier: GPL-2.0-only */
/* What the fuzz targets share. Each aborts at a wrong result. */
#ifndef KT_FUZZ_H
#define KT_FUZZ_H

#include <assert.h>

#include "command/command.h"

/* Where the ring target's input lies in the dead kernel's memory. */
#define FUZZ_MEMORY 0xffffc90000000000ULL

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* A few records with every column filled. */
const struct kt_capture *fuzz_sample(void);
/* Selects the options of the report by @kind, which may have any value. */
void fuzz_report_init(struct kt_report *report, u8 kind);
/* Prints the report, and checks that the output is printable ASCII. */
void fuzz_print(struct kt_report *report, const struct kt_capture *capture);
/* fuzz_report_init(), and then fuzz_print(). */
void fuzz_report(const struct kt_capture *capture, u8 kind);

#endif
