/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving the module the symbol table of vmlinux. */
#ifndef KT_SOURCE_VMLINUX_H
#define KT_SOURCE_VMLINUX_H

#include "source/device.h"

/* Builds and uploads the table, unless the module already has it. */
int kt_device_need_symbols(struct kt_device *device);

#endif
