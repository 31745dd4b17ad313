// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "source/kallsyms.h"

#define KALLSYMS "/proc/kallsyms"
#define READ_BUFFER (256 << 10)
/* The largest size assumed for a module's symbol, if the next symbol is of the same module. */
#define MAX_SIZE (1 << 20)
/* The largest size assumed if the next symbol is of another module, or there is none. */
#define MAX_LAST_SIZE (16 << 10)

struct kt_module_symbol {
	struct kt_symbol symbol;
	char *name;
	const char *module; /* points into the allocation of @name */
	size_t order; /* in /proc/kallsyms */
};

struct kt_module_symbols {
	KT_VEC(struct kt_module_symbol) all;
};

int kt_fail_addresses_hidden(void)
{
	return kt_fail(
		EPERM,
		"the kernel hides its addresses; run 'sysctl kernel.kptr_restrict=1', and run this with CAP_SYSLOG, as root has it");
}

/* Sets the sizes of the last symbol and its aliases so that they end at @addr. */
static void kt_end_symbols(const struct kt_object_builder *builder, u64 addr)
{
	for (size_t i = builder->symbols.count; i-- > 0;) {
		struct kt_symbol *symbol = &builder->symbols.items[i];

		if (symbol->size || symbol->addr >= addr)
			break;
		symbol->size = KT_MIN(addr - symbol->addr, 0xffffffffULL);
	}
}

/*
 * Parses "ADDRESS TYPE NAME", with "\t[MODULE]" after it for a module's symbol. Returns
 * the text from NAME on, or NULL if the line is to be skipped.
 */
static char *kt_parse_symbol(char *line, struct kt_symbol *symbol)
{
	char *rest;

	*symbol = (struct kt_symbol){ .addr = strtoull(line, &rest, 16), .flags = KT_SYM_UNSIZED };
	/* A name that begins with . or $ is an assembler's label or mapping symbol. */
	if (strlen(rest) < strlen(" T x\n") || strchr(".$", rest[3]))
		return NULL;
	rest[strlen(rest) - 1] = 0;
	if (strchr("tw", tolower((u8)rest[1])))
		symbol->flags |= KT_SYM_TEXT;
	return rest + 3;
}

static bool kt_is_padding(const char *name)
{
	return !strncmp(name, "__pfx_", 6) || !strncmp(name, "__cfi_", 6);
}

static void kt_module_symbols_add(struct kt_module_symbols *symbols, struct kt_symbol symbol,
				  const char *text)
{
	char *name = kt_format("%s", text), *module = strchr(name, '\t');

	*module++ = 0;
	if (*module == '[')
		module++;
	*strchrnul(module, ']') = 0;
	kt_vec_push(&symbols->all,
		    (struct kt_module_symbol){ symbol, name, module, symbols->all.count });
}

static int kt_read_kallsyms(struct kt_object_builder *builder, struct kt_module_symbols *modules)
{
	KT_AUTO_FREE char *line = NULL, *buffer = kt_alloc(READ_BUFFER, 1);
	KT_AUTO_FCLOSE FILE *file = fopen(KALLSYMS, "re");
	struct kt_symbol symbol = {};
	size_t capacity;

	if (!file)
		return kt_fail(ENOSYS, "cannot open " KALLSYMS
				       "; mount /proc, and use a kernel with CONFIG_KALLSYMS");
	setvbuf(file, buffer, _IOFBF, READ_BUFFER);
	while (getline(&line, &capacity, file) > 0 && (modules || !strchr(line, '\t'))) {
		const char *name = kt_parse_symbol(line, &symbol);

		if (name && modules && strchr(name, '\t')) {
			kt_module_symbols_add(modules, symbol, name);
		} else if (name) {
			kt_end_symbols(builder, symbol.addr);
			if (!kt_is_padding(name))
				kt_object_add(builder, symbol, name);
		}
	}
	return symbol.addr ? 0 : kt_fail_addresses_hidden();
}

static void kt_mark_sections(struct kt_object *object)
{
	u64 text = kt_object_address(object, "_stext");
	u64 text_end = kt_object_address(object, "_etext");
	u64 init = kt_object_address(object, "__init_begin") ?:
			   kt_object_address(object, "_sinittext");
	u64 init_end = kt_object_address(object, "__init_end") ?:
			       kt_object_address(object, "_einittext");
	u64 percpu = kt_object_address(object, "__per_cpu_start");
	u64 percpu_end = kt_object_address(object, "__per_cpu_end");

	for (u32 i = 0; i < object->nr_symbols; i++) {
		struct kt_symbol *symbol = &object->symbols[i];

		if (symbol->addr >= percpu && symbol->addr <= percpu_end)
			symbol->flags |= KT_SYM_PERCPU;
		else if (symbol->addr >= init && symbol->addr < init_end)
			symbol->flags |= KT_SYM_INIT;
		/* Read-only data has type T if it shares a segment with code. */
		if (symbol->addr < text ||
		    (symbol->addr >= text_end && !(symbol->flags & KT_SYM_INIT)))
			symbol->flags &= ~KT_SYM_TEXT;
	}
}

static int kt_by_address(const void *left, const void *right)
{
	const struct kt_module_symbol *a = left, *b = right;

	if (a->symbol.addr != b->symbol.addr)
		return KT_COMPARE(a->symbol.addr, b->symbol.addr);
	return KT_COMPARE(a->order, b->order);
}

static int kt_by_module(const void *left, const void *right)
{
	const struct kt_module_symbol *a = left, *b = right;
	int order = strcmp(a->module, b->module);

	if (order)
		return order;
	return kt_by_address(a, b);
}

/* The sections of different modules are interleaved, so a symbol ends at the next of any module. */
static void kt_add_modules(struct kt_listed_objects *objects, struct kt_module_symbols *symbols)
{
	struct kt_module_symbol *all = symbols->all.items;
	struct kt_object_builder builder = {};
	size_t count = symbols->all.count;

	kt_vec_sort(&symbols->all, kt_by_address);
	for (size_t i = 0, next = 0; i < count; i++) {
		while (next < count && all[next].symbol.addr <= all[i].symbol.addr)
			next++;
		if (next == count)
			all[i].symbol.size = MAX_LAST_SIZE;
		else if (!strcmp(all[next].module, all[i].module))
			all[i].symbol.size = KT_MIN(all[next].symbol.addr - all[i].symbol.addr,
						    MAX_SIZE);
		else
			all[i].symbol.size = KT_MIN(all[next].symbol.addr - all[i].symbol.addr,
						    MAX_LAST_SIZE);
	}
	kt_vec_sort(&symbols->all, kt_by_module);
	for (size_t i = 0; i < count; i++) {
		struct kt_object model = { .unload_time = KT_NEVER };

		if (!kt_is_padding(all[i].name))
			kt_object_add(&builder, all[i].symbol, all[i].name);
		if (i + 1 < count && !strcmp(all[i].module, all[i + 1].module))
			continue;
		snprintf(model.name, sizeof(model.name), "%s", all[i].module);
		kt_vec_push(&objects->all, kt_object_finish(&builder, &model));
	}
}

int kt_kallsyms_read(struct kt_listed_objects *objects, bool modules)
{
	static const struct kt_object model = { .name = KT_VMLINUX, .unload_time = KT_NEVER };
	struct kt_module_symbols symbols = {};
	struct kt_object_builder builder = {};
	int err = kt_read_kallsyms(&builder, modules ? &symbols : NULL);

	kt_vec_push(&objects->all, kt_object_finish(&builder, &model));
	kt_mark_sections(objects->all.items[0]);
	kt_add_modules(objects, &symbols);
	kt_vec_for_each(symbol, &symbols.all)
		free(symbol->name);
	free(symbols.all.items);
	return err;
}

void kt_listed_objects_destroy(struct kt_listed_objects *objects)
{
	kt_vec_for_each(object, &objects->all)
		free(*object);
	free(objects->all.items);
}
