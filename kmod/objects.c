// SPDX-License-Identifier: GPL-2.0-only
/* Symbol tables: vmlinux's, and one for each load of a module in the trace. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "area.h"
#include "clock.h"
#include "objects.h"

/* Past this, the tables of unloaded modules make room, oldest first. */
#define MODULE_BUDGET (64 << 20)

static void *modules;
static size_t used, capacity;
static struct kt_area vmlinux;
static bool has_vmlinux;

struct kt_object *kt_objects_next(const struct kt_object *object)
{
	size_t offset = object ? (void *)object - modules + object->size : 0;

	return offset < used ? modules + offset : NULL;
}

struct kt_object *kt_objects_find(const char *name)
{
	struct kt_object *object;

	kt_for_each_module(object) {
		if (object->gone == KT_NEVER && !strcmp(object->name, name))
			return object;
	}
	return NULL;
}

static void kt_objects_remove(struct kt_object *object)
{
	size_t offset = (void *)object - modules;
	size_t size = object->size;

	kt_desc_publish(KT_REGION_MODULES, modules, offset);
	used -= size;
	memmove(modules + offset, modules + offset + size, used - offset);
	kt_desc_publish(KT_REGION_MODULES, modules, used);
}

static bool kt_objects_evict(void)
{
	struct kt_object *object;

	kt_for_each_module(object) {
		if (object->gone != KT_NEVER) {
			kt_objects_remove(object);
			kt_desc->trace.lost_modules++;
			return true;
		}
	}
	return false;
}

static int kt_objects_reserve(size_t size)
{
	size_t wanted;
	void *grown;

	while (used + size > MODULE_BUDGET && kt_objects_evict())
		cond_resched();
	if (used + size <= capacity)
		return 0;

	wanted = (used + size) / 2 * 3;
	grown = kvmalloc(wanted, KT_GFP);
	if (!grown)
		return -ENOMEM;
	if (used)
		memcpy(grown, modules, used);
	kt_desc_publish(KT_REGION_MODULES, grown, used);
	kvfree(modules);
	modules = grown;
	capacity = wanted;
	return 0;
}

struct kt_object *kt_objects_add(struct module *mod)
{
	bool live = mod->state == MODULE_STATE_LIVE;
	struct kt_object *object;

	if (kt_objects_reserve(kt_symtab_size(mod)))
		return NULL;
	object = modules + used;
	kt_symtab_copy(object, mod);
	object->came = kt_clock_now();
	object->init_gone = live ? object->came : KT_NEVER;
	object->gone = KT_NEVER;
	used += object->size;
	kt_desc_publish(KT_REGION_MODULES, modules, used);
	return object;
}

bool kt_objects_is_in_trace(const struct kt_object *object)
{
	const struct kt_trace *trace = &kt_desc->trace;

	return trace->starts && (!trace->end_reason || object->came <= trace->end_time);
}

void kt_objects_retire(struct kt_object *object)
{
	object->gone = kt_clock_now();
	if (!kt_objects_is_in_trace(object))
		kt_objects_remove(object);
}

/* The new trace may have another clock, so all that is past becomes time 0. */
void kt_objects_wipe(void)
{
	size_t offset = 0;

	while (offset < used) {
		struct kt_object *object = modules + offset;

		if (object->gone != KT_NEVER) {
			kt_objects_remove(object);
			continue;
		}
		object->came = 0;
		if (object->init_gone != KT_NEVER)
			object->init_gone = 0;
		offset += object->size;
	}
}

void kt_objects_exit(void)
{
	kvfree(modules);
	kt_area_destroy(&vmlinux);
}

static u64 kt_objects_text_base(const struct kt_object *object)
{
	for (u32 i = 0; i < object->nr_symbols; i++) {
		if (object->symbols[i].flags & KT_SYM_TEXT)
			return object->symbols[i].addr;
	}
	return 0;
}

static bool kt_object_is_valid(const struct kt_object *object, u32 size)
{
	size_t strings = struct_size(object, symbols, object->nr_symbols);

	if (object->size != size || strings >= size || ((const char *)object)[size - 1])
		return false;
	for (u32 i = 0; i < object->nr_symbols; i++) {
		if (object->symbols[i].name >= size - strings)
			return false;
	}
	return kt_arch_in_image(kt_objects_text_base(object));
}

/*
 * No exported function lists vmlinux's symbols, so the first command to run
 * hands them over. We keep them for later commands and for crash dumps.
 */
int kt_objects_set_vmlinux(const void __user *data, u32 size)
{
	struct kt_object *object;
	int err;

	if (has_vmlinux)
		return -EEXIST;
	if (size < sizeof(*object) || size > KT_MAX_SYMBOL_BYTES)
		return -EINVAL;
	err = kt_area_create(&vmlinux, size, NUMA_NO_NODE);
	if (err)
		return err;

	object = vmlinux.base;
	if (copy_from_user(vmlinux.base, data, size))
		err = -EFAULT;
	else if (!kt_object_is_valid(object, size))
		err = -EINVAL;
	if (err) {
		kt_area_destroy(&vmlinux);
		return err;
	}

	kt_arch_vet(object);
	kt_desc->system.text_base = kt_objects_text_base(object);
	kt_desc_publish(KT_REGION_VMLINUX, object, size);
	/* Pairs with kt_objects_map_vmlinux(), which cannot take kt_lock. */
	smp_store_release(&has_vmlinux, true);
	return 0;
}

bool kt_objects_is_traceable(unsigned long addr)
{
	const struct kt_symbol *symbol = has_vmlinux ? kt_symbol_below(vmlinux.base, addr) : NULL;

	return symbol && symbol->addr == addr && symbol->flags & KT_SYM_TRACEABLE;
}

unsigned long kt_objects_find_function(const char *name)
{
	const struct kt_object *object = vmlinux.base;

	for (u32 i = 0; has_vmlinux && i < object->nr_symbols; i++) {
		const struct kt_symbol *symbol = &object->symbols[i];

		if (symbol->flags & KT_SYM_TEXT && !strcmp(kt_symbol_name(object, symbol), name))
			return symbol->addr;
	}
	return 0;
}

int kt_objects_map_vmlinux(struct vm_area_struct *vma)
{
	/* Pairs with kt_objects_set_vmlinux(). */
	if (!smp_load_acquire(&has_vmlinux))
		return -ENXIO;
	return kt_area_map(&vmlinux, vma);
}
