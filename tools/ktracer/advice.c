// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include "advice.h"
#include "base/suggest.h"
#include "base/text.h"
#include "symbols/object.h"
#include "types/expression.h"

static bool kt_is_loaded(const struct kt_catalog *catalog, struct kt_module_name module)
{
	const struct kt_pattern pattern = { .module = module };

	kt_vec_for_each(object, &catalog->live->objects) {
		if (kt_pattern_matches_object(&pattern, *object))
			return true;
	}
	return false;
}

/*
 * Finds the installed module whose name is the longest prefix of @function. Returns its name, or
 * NULL if there is no such module or it is loaded.
 */
static const char *kt_likely_module(struct kt_catalog *catalog, const char *function)
{
	const struct kt_module_name *best = NULL;

	kt_vec_for_each(module, &kt_catalog_installed(catalog)->loadable) {
		size_t length = strlen(module->name);

		if (!strncmp(function, module->name, length) && function[length] == '_' &&
		    (!best || length > strlen(best->name)))
			best = module;
	}
	return best && !kt_is_loaded(catalog, *best) ? best->name : NULL;
}

static char *kt_advise_symbol(const struct kt_pattern *pattern, struct kt_match found)
{
	struct kt_text name = kt_escaped(kt_symbol_name(found.object, found.symbol), -1);

	if (!(found.symbol->flags & KT_SYM_TEXT))
		return kt_format("'%s' is a variable, not a function; record it with --global",
				 pattern->typed);
	if (pattern->addr > found.symbol->addr)
		return kt_format("%s is not a function's entry; it lies in %s, at %#llx",
				 pattern->typed, name.text, found.symbol->addr);
	if (kt_symbol_is_freed(found.object, found.symbol))
		return kt_format(
			"'%s' is init code, which has been freed; to trace a module's init, give -m before it loads",
			pattern->typed);
	return kt_format(
		"'%s' cannot be traced: it is notrace, unsafe to probe, or written in assembly; trace its caller",
		pattern->typed);
}

/* Returns advice if the name is really a list, a system call or a module, and otherwise NULL. */
static char *kt_advise_kind(struct kt_catalog *catalog, const struct kt_pattern *pattern)
{
	const struct kt_module_name module = kt_module_name(pattern->typed, strlen(pattern->typed));
	KT_AUTO_FREE char *glob = kt_format("%s%s", catalog->arch->syscall_glob,
					    kt_syscall_name(pattern->name) ?: pattern->name);
	const struct kt_pattern wrapper = kt_pattern_of(glob);
	KT_CLEANUP(kt_matches_destroy) struct kt_matches matches = {};

	if (strpbrk(pattern->name, ",+ "))
		return kt_format(
			"'%s' is not one name; give each function its own option, with no offset",
			pattern->typed);
	kt_catalog_match(catalog, &wrapper, &matches);
	kt_vec_for_each(match, &matches.traceable) {
		if (match->object == catalog->vmlinux && kt_is_syscall(catalog, match->symbol))
			return kt_format("no function matches '%s'; the system call is '%s'",
					 pattern->typed, glob);
	}
	kt_vec_for_each(known, &kt_catalog_installed(catalog)->loadable) {
		if (!strcmp(known->name, module.name))
			return kt_format("'%s' is a module; add it with -m", pattern->typed);
	}
	return NULL;
}

/* Unlike a real match, an address may lie anywhere inside the function. */
static bool kt_pattern_refers_to(const struct kt_pattern *pattern, const struct kt_symbol *symbol,
				 const char *name)
{
	if (!pattern->addr)
		return kt_pattern_matches_name(pattern, name);
	return symbol->flags & KT_SYM_TEXT && pattern->addr - symbol->addr < symbol->size;
}

/* Whether an inline function or a macro called @wanted probably calls @name, as spin_lock() does. */
static bool kt_is_out_of_line_part(const char *name, const char *wanted)
{
	static const char *const prefixes[] = { "_", "__", "_raw_" };

	/* On PREEMPT_RT, spin_lock_irqsave() and the like all call rt_spin_lock(). */
	if (kt_begins(name, "rt_") && strstr(name, "lock"))
		return kt_begins(wanted, name + strlen("rt_"));
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		const char *rest = name;

		if (kt_accept(&rest, prefixes[i]) && kt_accept(&rest, wanted) &&
		    (!*rest || !strcmp(rest, "_noprof")))
			return true;
	}
	return false;
}

char *kt_advise_function(struct kt_catalog *catalog, const struct kt_pattern *pattern,
			 bool *unloaded)
{
	struct kt_suggestions best = kt_suggestions_for(pattern->name);
	const char *module, *longer = NULL;
	char *advice;

	*unloaded = pattern->module.name[0] && !kt_is_loaded(catalog, pattern->module);
	if (*unloaded)
		return kt_format(
			"'%s' is in no loaded module; load %s first, or arm all of it in advance with '-m %s'",
			pattern->typed, pattern->module.name, pattern->module.name);

	kt_vec_for_each(object, &catalog->live->objects) {
		for (u32 i = 0;
		     kt_pattern_matches_object(pattern, *object) && i < (*object)->nr_symbols;
		     i++) {
			const struct kt_symbol *symbol = &(*object)->symbols[i];
			const char *name = kt_symbol_name(*object, symbol);

			if (kt_pattern_refers_to(pattern, symbol, name))
				return kt_advise_symbol(pattern,
							(struct kt_match){ *object, symbol });
			if (!(symbol->flags & KT_SYM_TRACEABLE) || pattern->addr)
				continue;
			kt_suggestions_consider(&best, name);
			if (kt_is_out_of_line_part(name, pattern->name))
				kt_suggestions_add(&best, name, 0);
			if (kt_begins(name, pattern->name) &&
			    !strcmp(name + strlen(pattern->name), "_noprof"))
				longer = name;
		}
	}
	if (pattern->addr)
		return kt_format(
			"no function is at %s; addresses change at each boot, see 'ktracer --list'",
			pattern->typed);

	/* Since Linux 6.10, the allocators have macros of their old names. */
	if (longer)
		return kt_format("no function matches '%s'; this kernel calls it %s",
				 pattern->typed, longer);
	advice = kt_advise_kind(catalog, pattern);
	if (advice)
		return advice;
	module = kt_likely_module(catalog, pattern->name);
	*unloaded = module;
	if (module)
		return kt_format(
			"no function matches '%s'; the module %s is not loaded: load it, or arm it in advance with '-m %s'",
			pattern->typed, module, module);
	return kt_suggestions_append(
		&best,
		kt_format(
			"no function matches '%s'; it may be inlined, so that its caller must be traced, or in a module that is not loaded",
			pattern->typed));
}

char *kt_advise_module(struct kt_catalog *catalog, const char *name)
{
	const struct kt_installed *installed = kt_catalog_installed(catalog);
	struct kt_suggestions best = kt_suggestions_for(name);

	kt_vec_for_each(module, &installed->builtin) {
		if (!fnmatch(name, module->name, 0))
			return kt_format(
				"%s is built into this kernel, which has no modules.builtin.ranges to identify its functions; choose them by name, as with -a '%s_*'",
				module->name, module->name);
	}
	kt_vec_for_each(object, &catalog->live->objects)
		kt_suggestions_consider(&best, (*object)->name);
	kt_vec_for_each(module, &installed->loadable)
		kt_suggestions_consider(&best, module->name);
	return kt_suggestions_append(
		&best,
		kt_format(
			"no module that is loaded or installed matches '%s'; for one that is not installed, give the path of its .ko file",
			name));
}
