/* SPDX-License-Identifier: GPL-2.0-only */
/* Making and reading a kt_object, the symbol table of vmlinux or a module. */
#ifndef KT_OBJECT_H
#define KT_OBJECT_H

#include <ktracer/abi.h>

#include "base/base.h"

#define KT_VMLINUX "vmlinux"

struct kt_object_builder {
	KT_VEC(struct kt_symbol) symbols;
	KT_VEC(char) strings;
};

/* Symbols must be added in the order in which a kt_object stores them, by ascending address. */
void kt_object_add(struct kt_object_builder *builder, struct kt_symbol symbol, const char *name);
/* Returns a new object with the name and load times of @model, and empties @builder. */
struct kt_object *kt_object_finish(struct kt_object_builder *builder,
				   const struct kt_object *model);

/* Returns the address of the symbol @name, or 0 if there is none. */
u64 kt_object_address(const struct kt_object *object, const char *name);
/* Returns the lowest address of any symbol in @objects, not counting per-CPU symbols. */
u64 kt_objects_start(struct kt_object *const *objects, size_t count);
/* Returns "read" for __x64_sys_read and similar entry points, or NULL for other functions. */
const char *kt_syscall_name(const char *function);

/* Whether @name matches @glob, or is a clone of a function that does, such as NAME.isra.0. */
bool kt_glob_covers(const char *glob, const char *name);

/* The same for a @glob of the form "[MODULE:]NAME". @module may be NULL, which no MODULE matches. */
bool kt_glob_covers_in(const char *glob, const char *module, const char *name);

/*
 * Returns the length of @symbol without any ".cold" suffix. The compiler moves the unlikely code of
 * a function NAME to NAME.cold, which is not a function of its own.
 */
size_t kt_hot_length(const char *symbol);

static inline bool kt_is_cold(const char *symbol)
{
	return symbol[kt_hot_length(symbol)];
}

#endif
