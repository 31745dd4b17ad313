/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_OBJECTS_H
#define KT_OBJECTS_H

#include <ktracer/abi.h>

struct module;
struct vm_area_struct;

/* Module objects move whenever one is added or leaves. All under kt_lock. */
struct kt_object *kt_objects_next(const struct kt_object *object);
struct kt_object *kt_objects_find(const char *name);
struct kt_object *kt_objects_add(struct module *mod);
/* Whether a record can have been written while the module was loaded. */
bool kt_objects_is_in_trace(const struct kt_object *object);
void kt_objects_retire(struct kt_object *object);
void kt_objects_wipe(void);
void kt_objects_exit(void);

#define kt_for_each_module(object) \
	for (object = kt_objects_next(NULL); object; object = kt_objects_next(object))

int kt_objects_set_vmlinux(const void __user *data, u32 size);
/* Whether vmlinux's table has a traceable function there. */
bool kt_objects_is_traceable(unsigned long addr);
/* Its first function of that name, or 0. */
unsigned long kt_objects_find_function(const char *name);
int kt_objects_map_vmlinux(struct vm_area_struct *vma);

/* In symtab.c. */
size_t kt_symtab_size(const struct module *mod);
void kt_symtab_copy(struct kt_object *object, const struct module *mod);

#endif
