// SPDX-License-Identifier: GPL-2.0-only
/* From --returns and the conditions to each listed function's flags and terms. */
#include "base/text.h"
#include "comparison.h"
#include "selection.h"
#include "types/btf.h"

#define MAX_TERMS (KT_MAX_CONDITIONS * KT_MAX_TERMS_EACH)

/* Of the functions that an option covers. */
struct kt_term_count {
	u32 covered;
	u32 tested;
	u32 untyped;
	u32 unsure;
	u32 never_negative;
	struct kt_text obstacle; /* in the last that it cannot test */
};

struct kt_compiler {
	struct kt_selection *selection;
	const struct kt_watches *watches;
	struct kt_list *list;
	struct kt_btf btf;
	struct kt_capture types; /* for the system, and the enumerators */
	struct kt_map covering; /* from an address to the options whose glob matches it */
	struct kt_map runs; /* from a hash of terms to their index */
	struct kt_term_count tallies[KT_MAX_WATCHES];
	u32 unglobbed;
	u32 all_returns; /* KT_FUNC_RETURN or 0 */
	u32 nr_returns;
};

static void kt_compiler_destroy(struct kt_compiler *compiler)
{
	kt_btf_destroy(&compiler->btf);
	kt_capture_destroy(&compiler->types);
	kt_map_destroy(&compiler->covering);
	kt_map_destroy(&compiler->runs);
}

/* Returns the number of terms. A call that --when cannot test is not recorded. */
static u32 kt_make_condition(struct kt_compiler *compiler, size_t option, u32 number,
			     const struct kt_prototype *prototype, struct kt_term *terms)
{
	const struct kt_watch *watch = &compiler->watches->all.items[option];
	const struct kt_term blank = {
		.condition = number,
		.size = sizeof(u64),
		.flags = watch->kind == KT_WATCH_STOP_WHEN ? KT_TERM_STOPS : 0,
	};
	struct kt_term_count *tally = &compiler->tallies[option];
	struct kt_term_doubts doubts = {};

	for (u32 i = 0; i < watch->nr_comparisons; i++) {
		terms[i] = blank;
		if (kt_make_term(&compiler->types, &watch->comparisons[i], prototype, &terms[i],
				 &doubts)) {
			snprintf(tally->obstacle.text, sizeof(tally->obstacle.text), "%s",
				 kt_error());
			terms[0] = blank;
			return watch->kind == KT_WATCH_WHEN;
		}
	}
	tally->tested++;
	if (doubts.untyped)
		tally->untyped++;
	if (doubts.unsure)
		tally->unsure++;
	if (doubts.never_negative)
		tally->never_negative++;
	return watch->nr_comparisons;
}

/* Functions of like types share their terms. */
static u32 kt_store_terms(struct kt_compiler *compiler, struct kt_term *terms, u32 count)
{
	u64 *index;

	if (!count)
		return 0;
	terms[count - 1].flags |= KT_TERM_LAST;
	index = kt_map_at(&compiler->runs, kt_hash(terms, count * sizeof(*terms)));
	if (!*index) {
		*index = compiler->list->terms.count + 1;
		for (u32 i = 0; i < count; i++)
			kt_vec_push(&compiler->list->terms, terms[i]);
	}
	return *index << KT_FUNC_TERMS_SHIFT;
}

static u32 kt_watch_flags(struct kt_compiler *compiler, const struct kt_match *match)
{
	u32 options = compiler->unglobbed | kt_map_get(&compiler->covering, match->symbol->addr);
	u32 flags = 0, count = 0, number = 0;
	struct kt_term terms[MAX_TERMS];
	struct kt_prototype prototype;
	bool typed = false;

	for (size_t i = 0; i < compiler->watches->all.count; i++) {
		bool returns = compiler->watches->all.items[i].kind == KT_WATCH_RETURNS;

		number += !returns;
		if (!(options & BIT(i)))
			continue;
		compiler->tallies[i].covered++;
		if (returns) {
			flags |= KT_FUNC_RETURN;
			continue;
		}
		if (!typed)
			kt_btf_prototype(&compiler->btf, &compiler->types, match->object,
					 match->symbol, &prototype);
		typed = true;
		count += kt_make_condition(compiler, i, number - 1, &prototype, terms + count);
	}
	for (u32 i = 0; i < count; i++)
		flags |= terms[i].field >= KT_TERM_RET ? KT_FUNC_RETURN : 0;
	compiler->nr_returns += !!flags;
	return flags | kt_store_terms(compiler, terms, count);
}

static void kt_add_watch_rule(struct kt_list *list, const char *module, u64 name_hash, u32 flags)
{
	struct kt_rule rule = {
		.name_hash = name_hash,
		.set = flags,
		.clear = flags & KT_FUNC_TERMS ? KT_FUNC_TERMS : 0,
	};

	snprintf(rule.module, sizeof(rule.module), "%s", module);
	kt_vec_push(&list->rules, rule);
}

static void kt_compile_modules(struct kt_compiler *compiler)
{
	const struct kt_catalog *catalog = compiler->selection->catalog;

	kt_vec_for_each(object, &catalog->live->objects) {
		if (*object == catalog->vmlinux || (*object)->gone != KT_NEVER)
			continue;
		for (u32 i = 0; i < (*object)->nr_symbols; i++) {
			const struct kt_match match = { *object, &(*object)->symbols[i] };
			const char *name = kt_symbol_name(match.object, match.symbol);
			u32 flags;

			if (!(match.symbol->flags & KT_SYM_TRACEABLE) ||
			    kt_symbol_is_freed(match.object, match.symbol) ||
			    kt_selection_flags(compiler->selection, &match) != KT_FUNC_TRACE)
				continue;
			flags = kt_watch_flags(compiler, &match);
			if (flags & ~compiler->all_returns)
				kt_add_watch_rule(compiler->list, (*object)->name,
						  kt_hash(name, strlen(name)), flags);
		}
	}
}

bool kt_watch_takes_module(const struct kt_watch *watch, const struct kt_pattern *pattern)
{
	return watch->kind == KT_WATCH_RETURNS && pattern->module.name[0] &&
	       !strcmp(pattern->name, "*") && !strpbrk(pattern->module.name, "*?[");
}

static void kt_compile_glob(struct kt_compiler *compiler, size_t option)
{
	const struct kt_watch *watch = &compiler->watches->all.items[option];
	KT_CLEANUP(kt_matches_destroy) struct kt_matches matches = {};
	const struct kt_pattern pattern = kt_pattern_of(watch->glob);

	if (!*watch->glob) {
		compiler->unglobbed |= BIT(option);
		if (watch->kind == KT_WATCH_RETURNS && compiler->list->rules.count) {
			compiler->all_returns = KT_FUNC_RETURN;
			kt_add_watch_rule(compiler->list, "", 0, KT_FUNC_RETURN);
		}
		return;
	}
	if (kt_watch_takes_module(watch, &pattern)) {
		kt_add_watch_rule(compiler->list, pattern.module.name, 0, KT_FUNC_RETURN);
		compiler->tallies[option].covered++;
	}
	kt_catalog_match(compiler->selection->catalog, &pattern, &matches);
	kt_vec_for_each(match, &matches.traceable)
		*kt_map_at(&compiler->covering, match->symbol->addr) |= BIT(option);
}

static bool kt_awaits_modules(const struct kt_selection *selection)
{
	kt_vec_for_each(rule, &selection->rules) {
		if (rule->set && !kt_capture_has_module(selection->catalog->live, rule->module))
			return true;
	}
	return false;
}

static int kt_judge_option(const struct kt_compiler *compiler, const struct kt_watch *watch,
			   const struct kt_term_count *tally)
{
	const char *option = kt_watch_option(watch->kind);
	bool condition = watch->kind != KT_WATCH_RETURNS;
	KT_AUTO_FREE char *name = kt_format(*watch->text ? "%s%s'%s'" : "%s", option,
					    condition ? " " : "=", watch->text);

	if (watch->inherited && (compiler->list->functions.count || compiler->list->rules.count))
		kt_info("an earlier %s %s; '%s=none' clears it", name,
			tally->covered || !*watch->glob ? "still holds" :
							  "matches no listed function",
			option);
	if (!condition)
		return 0;
	if (tally->covered && !tally->tested && !watch->inherited)
		return kt_fail(EINVAL, "%s can test none of its %u function%s: %s", name,
			       tally->covered, kt_plural(tally->covered), tally->obstacle.text);
	if (tally->tested < tally->covered)
		kt_info("%s can test %u of its %u functions; it never holds for the others", name,
			tally->tested, tally->covered);
	if (tally->untyped)
		kt_warn("%s guesses the width of a value in %u function%s of unknown type; if the value is an int, write (int) before its name",
			name, tally->untyped, kt_plural(tally->untyped));
	if (tally->unsure)
		kt_warn("%s tests ret in %u clone%s whose result the compiler may have removed; RetVal marks those with ?",
			name, tally->unsure, kt_plural(tally->unsure));
	if (tally->never_negative)
		kt_warn("%s never holds in %u function%s where the value is unsigned; write (int) before its name",
			name, tally->never_negative, kt_plural(tally->never_negative));
	if (!*watch->glob && kt_awaits_modules(compiler->selection))
		kt_warn("%s does not cover modules that load later; give it again once they are loaded",
			name);
	return 0;
}

static int kt_judge_limits(const struct kt_compiler *compiler, u32 max_returns)
{
	if (compiler->nr_returns && !max_returns)
		return kt_fail(
			ENOSYS,
			"this kernel can hook no returns, which --returns, ret and dur need; build it with CONFIG_KRETPROBES and CONFIG_FUNCTION_GRAPH_TRACER, but on ia64 without ftrace");
	if (compiler->nr_returns > max_returns)
		return kt_fail(
			EINVAL,
			"that asks for the returns of %u functions, and the most is %u; name some, as in --returns='nfs_*' or --when 'nfs_*:ret<0', or give --returns=none: 'ktracedump --tree' needs no returns",
			compiler->nr_returns, max_returns);
	if (compiler->list->terms.count > KT_MAX_TERMS ||
	    compiler->list->rules.count > KT_MAX_RULES)
		return kt_fail(EINVAL,
			       "the conditions cover too many functions; put a glob before each");
	return 0;
}

int kt_list_watch(struct kt_list *list, struct kt_selection *selection,
		  const struct kt_watches *watches, u32 max_returns)
{
	KT_CLEANUP(kt_compiler_destroy)
	struct kt_compiler compiler = { .selection = selection, .watches = watches, .list = list };
	const struct kt_object *vmlinux = selection->catalog->vmlinux;
	int err = kt_watches_write(watches, &list->text);

	if (err || !watches->all.count)
		return err;
	kt_btf_excuse();
	compiler.types.system = selection->catalog->live->system;
	for (size_t i = 0; i < watches->all.count; i++)
		kt_compile_glob(&compiler, i);
	kt_vec_for_each(function, &list->functions) {
		const struct kt_match match = { vmlinux, kt_symbol_below(vmlinux, function->addr) };

		if (match.symbol && !(function->flags & KT_FUNC_STOP))
			function->flags |= kt_watch_flags(&compiler, &match);
	}
	kt_compile_modules(&compiler);

	err = kt_judge_limits(&compiler, max_returns);
	for (size_t i = 0; !err && i < watches->all.count; i++)
		err = kt_judge_option(&compiler, &watches->all.items[i], &compiler.tallies[i]);
	return err;
}
