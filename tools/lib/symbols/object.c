// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include "symbols/object.h"

void kt_object_add(struct kt_object_builder *builder, struct kt_symbol symbol, const char *name)
{
	size_t size = strlen(name) + 1;

	symbol.name = builder->strings.count;
	kt_vec_push(&builder->symbols, symbol);
	kt_vec_reserve(&builder->strings, symbol.name + size);
	memcpy(builder->strings.items + symbol.name, name, size);
	builder->strings.count += size;
}

struct kt_object *kt_object_finish(struct kt_object_builder *builder, const struct kt_object *model)
{
	size_t table = builder->symbols.count * sizeof(struct kt_symbol);
	size_t size = (sizeof(*model) + table + builder->strings.count + 7) & ~7UL;
	struct kt_object *object = kt_alloc(size, 1);

	*object = *model;
	object->size = size;
	object->nr_symbols = builder->symbols.count;
	if (builder->symbols.items && builder->strings.items)
		memcpy(mempcpy(object->symbols, builder->symbols.items, table),
		       builder->strings.items, builder->strings.count);
	free(builder->symbols.items);
	free(builder->strings.items);
	*builder = (struct kt_object_builder){};
	return object;
}

u64 kt_object_address(const struct kt_object *object, const char *name)
{
	for (u32 i = 0; i < object->nr_symbols; i++) {
		if (!strcmp(kt_symbol_name(object, &object->symbols[i]), name))
			return object->symbols[i].addr;
	}
	return 0;
}

u64 kt_objects_start(struct kt_object *const *objects, size_t count)
{
	u64 start = KT_NEVER;

	for (size_t i = 0; i < count; i++) {
		const struct kt_symbol *symbol = objects[i]->symbols;
		const struct kt_symbol *end = symbol + objects[i]->nr_symbols;

		while (symbol < end && symbol->flags & KT_SYM_PERCPU)
			symbol++;
		if (symbol < end)
			start = KT_MIN(start, symbol->addr);
	}
	return start;
}

const char *kt_syscall_name(const char *function)
{
	const char *marker = strstr(function, "sys_");
	const char *name = marker ? marker + strlen("sys_") : function;

	if (!strncmp(name, "ia64_", strlen("ia64_")))
		return name + strlen("ia64_");
	return marker ? name : NULL;
}

size_t kt_hot_length(const char *symbol)
{
	const char *cold = strstr(symbol, ".cold");

	return cold ? (size_t)(cold - symbol) : strlen(symbol);
}

bool kt_glob_covers(const char *glob, const char *name)
{
	const char *dot;
	char stem[512];

	if (!fnmatch(glob, name, 0))
		return true;
	dot = strchr(name, '.');
	if (!dot)
		return false;
	snprintf(stem, sizeof(stem), "%.*s", (int)(dot - name), name);
	return !fnmatch(glob, stem, 0);
}

bool kt_glob_covers_in(const char *glob, const char *module, const char *name)
{
	const char *colon = strchr(glob, ':');
	char modules[512];

	if (!colon)
		return kt_glob_covers(glob, name);
	snprintf(modules, sizeof(modules), "%.*s", (int)(colon - glob), glob);
	return module && !fnmatch(modules, module, 0) && kt_glob_covers(colon + 1, name);
}
