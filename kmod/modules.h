/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_MODULES_H
#define KT_MODULES_H

#include <linux/types.h>

struct module;

int kt_modules_init(void);
void kt_modules_exit(void);
u32 kt_modules_unarmed(void);

/* A reference to the live module whose permanent part holds addr, or NULL. */
struct module *kt_modules_get_at(unsigned long addr);

#endif
