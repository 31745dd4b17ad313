/* SPDX-License-Identifier: GPL-2.0-only */
/* Looking up the running kernel's functions and variables by name, glob or address. */
#ifndef KT_CATALOG_H
#define KT_CATALOG_H

#include "capture/arch.h"
#include "capture/capture.h"
#include "installed.h"

struct kt_catalog {
	const struct kt_capture *live; /* must have its symbols loaded */
	const struct kt_arch_info *arch;
	const struct kt_object *vmlinux;
	struct kt_installed installed;
	bool has_installed;
	struct kt_name_index *index; /* built on demand, to speed up many lookups of plain names */
};

/* A parsed FUNC argument: an address, or [module:]name, where both parts may be globs. */
struct kt_pattern {
	const char *typed;
	struct kt_module_name module; /* empty for any module */
	const char *name;
	size_t prefix; /* the length of @name before any wildcard */
	u64 addr;
};

struct kt_match {
	const struct kt_object *object;
	const struct kt_symbol *symbol; /* the first of the aliases at its address */
};

struct kt_matches {
	KT_VEC(struct kt_match) traceable;
	size_t untraceable;
};

void kt_catalog_init(struct kt_catalog *catalog, const struct kt_capture *live);
void kt_catalog_destroy(struct kt_catalog *catalog);
const struct kt_installed *kt_catalog_installed(struct kt_catalog *catalog);

struct kt_pattern kt_pattern_of(const char *typed);
/* Whether @object is loaded, and matches the pattern's module. */
bool kt_pattern_matches_object(const struct kt_pattern *pattern, const struct kt_object *object);
bool kt_pattern_matches_name(const struct kt_pattern *pattern, const char *name);
/* Whether @symbol is in an init section that has been freed. */
bool kt_symbol_is_freed(const struct kt_object *object, const struct kt_symbol *symbol);

void kt_catalog_match(const struct kt_catalog *catalog, const struct kt_pattern *pattern,
		      struct kt_matches *matches);
void kt_matches_destroy(struct kt_matches *matches);
bool kt_is_syscall(const struct kt_catalog *catalog, const struct kt_symbol *symbol);
/* Resolves the value of --global, which is SYM[:SIZE]. */
int kt_catalog_global(const struct kt_catalog *catalog, const char *typed,
		      struct kt_global *global);

#endif
