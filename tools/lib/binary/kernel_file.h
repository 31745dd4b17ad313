/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the kernel's functions from a vmlinux or a System.map. */
#ifndef KT_BINARY_KERNEL_FILE_H
#define KT_BINARY_KERNEL_FILE_H

#include "binary/binary.h"

/* Loads the file that @search names, and relocates its symbols to where the profiled kernel ran. */
int kt_binary_load_kernel(struct kt_binary *binary, const struct kt_capture *capture,
			  const struct kt_search *search);

#endif
