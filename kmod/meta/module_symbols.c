// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/slab.h>

#include "base/area.h"
#include "base/clock.h"
#include "base/desc.h"
#include "base/lock.h"
#include "meta/module_symbols.h"
#include "meta/symtab.h"

/* Beyond this size, the tables of unloaded modules are evicted, oldest first. */
#define MODULE_BUDGET (64 << 20)

struct kt_object *kt_module_symbols_next(const struct kt_module_symbols *tables,
					 const struct kt_object *object)
{
	size_t offset = object ? (void *)object - tables->base + object->size : 0;

	lockdep_assert_held(&kt_lock);
	return offset < tables->used ? tables->base + offset : NULL;
}

struct kt_object *kt_module_symbols_find(const struct kt_module_symbols *tables, const char *name)
{
	struct kt_object *object;

	kt_for_each_module(object, tables) {
		if (object->unload_time == KT_NEVER && !strcmp(object->name, name))
			return object;
	}
	return NULL;
}

static void kt_tables_remove(struct kt_module_symbols *tables, struct kt_object *object)
{
	size_t offset = (void *)object - tables->base;
	size_t size = object->size;

	kt_desc_publish_region(tables->desc, KT_REGION_MODULES, tables->base, offset);
	tables->used -= size;
	memmove(tables->base + offset, tables->base + offset + size, tables->used - offset);
	kt_desc_publish_region(tables->desc, KT_REGION_MODULES, tables->base, tables->used);
}

static bool kt_tables_evict(struct kt_module_symbols *tables)
{
	struct kt_object *object;

	kt_for_each_module(object, tables) {
		if (object->unload_time != KT_NEVER) {
			kt_tables_remove(tables, object);
			tables->evicted++;
			return true;
		}
	}
	return false;
}

static int kt_tables_reserve(struct kt_module_symbols *tables, size_t size)
{
	size_t wanted;
	void *grown;

	while (tables->used + size > MODULE_BUDGET && kt_tables_evict(tables))
		cond_resched();
	if (tables->used + size <= tables->capacity)
		return 0;

	wanted = (tables->used + size) / 2 * 3;
	grown = kt_table_alloc(wanted);
	if (!grown)
		return -ENOMEM;
	if (tables->used)
		memcpy(grown, tables->base, tables->used);
	kt_desc_publish_region(tables->desc, KT_REGION_MODULES, grown, tables->used);
	kvfree(tables->base);
	tables->base = grown;
	tables->capacity = wanted;
	return 0;
}

struct kt_object *kt_module_symbols_add(struct kt_module_symbols *tables, struct module *mod)
{
	bool live = mod->state == MODULE_STATE_LIVE;
	struct kt_object *object;

	lockdep_assert_held(&kt_lock);
	if (kt_tables_reserve(tables, kt_symtab_size(mod)))
		return NULL;
	object = tables->base + tables->used;
	kt_symtab_copy(object, mod);
	object->load_time = kt_clock_now(tables->clock);
	object->init_freed_time = live ? object->load_time : KT_NEVER;
	object->unload_time = KT_NEVER;
	tables->used += object->size;
	kt_desc_publish_region(tables->desc, KT_REGION_MODULES, tables->base, tables->used);
	return object;
}

void kt_module_symbols_retire(struct kt_module_symbols *tables, struct kt_object *object, bool keep)
{
	lockdep_assert_held(&kt_lock);
	object->unload_time = kt_clock_now(tables->clock);
	if (!keep)
		kt_tables_remove(tables, object);
}

/* The new trace may use another clock, so every time in the past becomes 0. */
void kt_module_symbols_wipe(struct kt_module_symbols *tables)
{
	size_t offset = 0;

	lockdep_assert_held(&kt_lock);
	tables->evicted = 0;
	while (offset < tables->used) {
		struct kt_object *object = tables->base + offset;

		if (object->unload_time != KT_NEVER) {
			kt_tables_remove(tables, object);
			continue;
		}
		object->load_time = 0;
		if (object->init_freed_time != KT_NEVER)
			object->init_freed_time = 0;
		offset += object->size;
	}
}

int kt_module_symbols_copy(struct kt_module_symbols *tables, const struct kt_module_symbols *from)
{
	const struct kt_object *object;

	kt_for_each_module(object, from) {
		if (object->unload_time != KT_NEVER)
			continue;
		if (kt_tables_reserve(tables, object->size))
			return -ENOMEM;
		memcpy(tables->base + tables->used, object, object->size);
		tables->used += object->size;
	}
	kt_desc_publish_region(tables->desc, KT_REGION_MODULES, tables->base, tables->used);
	return 0;
}

void kt_module_symbols_exit(struct kt_module_symbols *tables)
{
	kvfree(tables->base);
}
