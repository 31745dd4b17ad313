/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's functions and variables, found by what users type. */
#ifndef KT_CATALOG_H
#define KT_CATALOG_H

#include "capture/arch.h"
#include "capture/capture.h"
#include "installed.h"

struct kt_catalog {
	const struct kt_capture *live; /* with its symbols */
	const struct kt_arch_info *arch;
	const struct kt_object *vmlinux;
	struct kt_installed installed;
	bool has_installed;
	struct kt_name_index *index; /* so that many plain names take little longer than one */
};

/* [module:]name, where both may be globs, or an address. */
struct kt_pattern {
	const char *typed;
	struct kt_module_name module; /* empty: any */
	const char *name;
	size_t prefix; /* the length of the name before any wildcard */
	u64 addr;
};

struct kt_match {
	const struct kt_object *object;
	const struct kt_symbol *symbol; /* the first name of its address */
};

struct kt_matches {
	KT_VEC(struct kt_match) traceable;
	size_t untraceable;
};

void kt_catalog_init(struct kt_catalog *catalog, const struct kt_capture *live);
void kt_catalog_destroy(struct kt_catalog *catalog);
const struct kt_installed *kt_catalog_installed(struct kt_catalog *catalog);

struct kt_pattern kt_pattern_of(const char *typed);
/* Whether the object is loaded, and is one that the pattern asks for. */
bool kt_pattern_covers(const struct kt_pattern *pattern, const struct kt_object *object);
bool kt_pattern_names(const struct kt_pattern *pattern, const char *name);
bool kt_symbol_is_freed(const struct kt_object *object, const struct kt_symbol *symbol);

void kt_catalog_match(const struct kt_catalog *catalog, const struct kt_pattern *pattern,
		      struct kt_matches *matches);
void kt_matches_destroy(struct kt_matches *matches);
bool kt_is_syscall(const struct kt_catalog *catalog, const struct kt_symbol *symbol);
/* SYM[:SIZE] */
int kt_catalog_global(const struct kt_catalog *catalog, const char *typed,
		      struct kt_global *global);

/* In advice.c. Why nothing matched, and what is near. The caller frees it. */
char *kt_advise_function(struct kt_catalog *catalog, const struct kt_pattern *pattern,
			 bool *unloaded);
char *kt_advise_module(struct kt_catalog *catalog, const char *name);

#endif
