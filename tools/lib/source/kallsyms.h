/* SPDX-License-Identifier: GPL-2.0-only */
/* Symbol tables from /proc/kallsyms. */
#ifndef KT_KALLSYMS_H
#define KT_KALLSYMS_H

#include "symbols/object.h"

struct kt_listed_objects {
	KT_VEC(struct kt_object *) all;
};

/*
 * Reads the table of vmlinux and then, if @modules, one for each module. The caller
 * destroys @objects, also after an error.
 */
int kt_kallsyms_read(struct kt_listed_objects *objects, bool modules);
void kt_listed_objects_destroy(struct kt_listed_objects *objects);
/* Sets the error message for a kernel that shows all addresses as 0, and returns -EPERM. */
int kt_fail_addresses_hidden(void);

#endif
