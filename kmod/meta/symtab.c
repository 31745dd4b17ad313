// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/sort.h>

#include "arch/arch.h"
#include "meta/symtab.h"

static const struct mod_kallsyms *kt_symtab_of(const struct module *mod)
{
	if (mod->state == MODULE_STATE_LIVE)
		return &mod->core_kallsyms;
	/*
	 * The kernel switches this pointer only after the module notifiers, where we run, so it is
	 * stable.
	 */
	return rcu_dereference_raw(mod->kallsyms);
}

static bool kt_symtab_is_percpu(const struct module *mod, unsigned long addr)
{
#ifdef CONFIG_SMP
	return addr - (__force unsigned long)mod->percpu < mod->percpu_size;
#else
	return false;
#endif
}

/* Returns NULL for a symbol that is no function or variable of the module itself. */
static const char *kt_symtab_name(const struct module *mod, unsigned int index)
{
	const struct mod_kallsyms *table = kt_symtab_of(mod);
	const Elf_Sym *sym = &table->symtab[index];
	const char *name = table->strtab + sym->st_name;

	if (!*name || *name == '$' || *name == '.' || str_has_prefix(name, "__pfx_") ||
	    str_has_prefix(name, "__cfi_"))
		return NULL;
	if (!within_module(sym->st_value, mod) && !kt_symtab_is_percpu(mod, sym->st_value))
		return NULL;
	return sym->st_shndx == SHN_UNDEF ? NULL : name;
}

static size_t kt_symtab_measure(const struct module *mod, u32 *count)
{
	size_t size = sizeof(struct kt_object);

	*count = 0;
	for (unsigned int i = 0; i < kt_symtab_of(mod)->num_symtab; i++) {
		const char *name = kt_symtab_name(mod, i);

		if (name) {
			size += sizeof(struct kt_symbol) + strlen(name) + 1;
			++*count;
		}
	}
	return ALIGN(size, 8);
}

size_t kt_symtab_size(const struct module *mod)
{
	u32 count;

	return kt_symtab_measure(mod, &count);
}

static u32 kt_symtab_flags(const struct module *mod, unsigned int index)
{
	const struct mod_kallsyms *table = kt_symtab_of(mod);
	const Elf_Sym *sym = &table->symtab[index];
	u32 flags = 0;

	if (ELF_ST_TYPE(sym->st_info) == STT_FUNC || table->typetab[index] == 't')
		flags |= KT_SYM_TEXT;
	if (within_module_init(sym->st_value, mod))
		flags |= KT_SYM_INIT;
	if (kt_symtab_is_percpu(mod, sym->st_value))
		flags |= KT_SYM_PERCPU;
	return flags;
}

/* Among aliases the kernel prints the first of its table, and so do we. */
static int kt_symbol_compare(const void *left, const void *right)
{
	const struct kt_symbol *a = left, *b = right;

	if (a->addr != b->addr)
		return a->addr < b->addr ? -1 : 1;
	return a->name < b->name ? -1 : 1;
}

/* An assembler label has no size. If it is the first name of a function, it needs that size. */
static void kt_symtab_share_sizes(struct kt_object *object)
{
	for (u32 i = object->nr_symbols; i > 1; i--) {
		struct kt_symbol *alias = &object->symbols[i - 1];

		if (alias[-1].addr == alias->addr)
			alias[-1].size = max(alias[-1].size, alias->size);
	}
}

/* Of this module's own functions, only kt_dbg() may be traced. */
static void kt_symtab_allow(struct kt_object *object, const struct module *mod,
			    const struct kt_symbol *symbol)
{
	if (symbol->flags & KT_SYM_TEXT &&
	    (mod != THIS_MODULE || !strcmp(kt_symbol_name(object, symbol), "kt_dbg")))
		object->symbols[symbol - object->symbols].flags |= KT_SYM_TRACEABLE;
}

#ifdef CONFIG_DYNAMIC_FTRACE
/* A patch site further into a symbol belongs to an overridden weak function, which has no name. */
#define MAX_SITE 8

static void kt_symtab_mark_traceable(struct kt_object *object, const struct module *mod)
{
	for (unsigned int i = 0; i < mod->num_ftrace_callsites; i++) {
		unsigned long site = mod->ftrace_callsites[i] + KT_ARCH_CALLSITE_SHIFT;
		const struct kt_symbol *symbol;

		symbol = kt_symbol_below(object, site);
		if (symbol && site - symbol->addr < min_t(u32, symbol->size, MAX_SITE))
			kt_symtab_allow(object, mod, symbol);
	}
}
#else
static bool kt_symtab_is_blacklisted(const struct module *mod, unsigned long addr)
{
	for (unsigned int i = 0; i < mod->num_kprobe_blacklist; i++) {
		if (dereference_function_descriptor((void *)mod->kprobe_blacklist[i]) ==
		    (void *)addr)
			return true;
	}
	return addr - (unsigned long)mod->kprobes_text_start < mod->kprobes_text_size ||
	       addr - (unsigned long)mod->noinstr_text_start < mod->noinstr_text_size;
}

/* A symbol without a size is a label within a function, and is not traceable. */
static void kt_symtab_mark_traceable(struct kt_object *object, const struct module *mod)
{
	for (u32 i = 0; i < object->nr_symbols; i++) {
		const struct kt_symbol *symbol = &object->symbols[i];

		if (symbol->size && (!i || symbol[-1].addr != symbol->addr) &&
		    !kt_symtab_is_blacklisted(mod, symbol->addr))
			kt_symtab_allow(object, mod, symbol);
	}
}
#endif

void kt_symtab_copy(struct kt_object *object, const struct module *mod)
{
	const struct mod_kallsyms *table = kt_symtab_of(mod);
	struct kt_symbol *symbol = object->symbols;
	size_t size, used = 0;
	char *strings;
	u32 count;

	size = kt_symtab_measure(mod, &count);
	memset(object, 0, size);
	object->size = size;
	object->nr_symbols = count;
	strscpy(object->name, mod->name, sizeof(object->name));
	strings = (char *)&object->symbols[count];

	for (unsigned int i = 0; i < table->num_symtab; i++) {
		const char *name = kt_symtab_name(mod, i);

		if (!name)
			continue;
		*symbol++ = (struct kt_symbol){
			.addr = table->symtab[i].st_value,
			.size = table->symtab[i].st_size,
			.name = used,
			.flags = kt_symtab_flags(mod, i),
		};
		memcpy(strings + used, name, strlen(name));
		used += strlen(name) + 1;
	}
	sort(object->symbols, count, sizeof(*symbol), kt_symbol_compare, NULL);
	kt_symtab_share_sizes(object);
	kt_symtab_mark_traceable(object, mod);
	kt_arch_exclude_unsafe(object);
}
