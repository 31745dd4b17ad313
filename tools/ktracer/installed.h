/* SPDX-License-Identifier: GPL-2.0-only */
/* What /lib/modules says about the running kernel's modules. */
#ifndef KT_INSTALLED_H
#define KT_INSTALLED_H

#include <ktracer/abi.h>

#include "base/base.h"

struct kt_module_name {
	char name[KT_NAME_LEN];
};

/* A built-in module's share of vmlinux's text. */
struct kt_builtin_range {
	u64 start;
	u64 end;
	struct kt_module_name module;
};

struct kt_installed {
	KT_VEC(struct kt_module_name) loadable;
	KT_VEC(struct kt_module_name) builtin;
	KT_VEC(struct kt_builtin_range) ranges;
};

/* Files that are missing leave their list empty. */
void kt_installed_init(struct kt_installed *installed, const char *release,
		       const struct kt_object *vmlinux);
void kt_installed_destroy(struct kt_installed *installed);

/* The kernel's spelling of a name, a glob, or the path of a .ko file. */
struct kt_module_name kt_module_name(const char *text, size_t length);

#endif
