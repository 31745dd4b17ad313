// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "comparison.h"
#include "terms.h"
#include "types/btf.h"

#define MAX_TERMS (KT_MAX_CONDITIONS * KT_MAX_TERMS_EACH)

/* For one clause: how many functions it covers, can test, and has each kind of warning for. */
struct kt_clause_stats {
	u32 covered;
	u32 tested;
	u32 untyped;
	u32 unsure;
	u32 never_negative;
	struct kt_text failure; /* why the last untestable function could not be tested */
};

struct kt_compiler {
	struct kt_selection *selection;
	const struct kt_clauses *clauses;
	struct kt_function_list *list;
	struct kt_btf btf;
	struct kt_capture types; /* holds only the system description and the enumerators */
	struct kt_map covering; /* function address -> mask of the clauses whose glob matches */
	struct kt_map sequences; /* hash of a sequence of terms -> its index in the list, plus 1 */
	struct kt_clause_stats stats[KT_MAX_CLAUSES];
	u32 unglobbed; /* mask of the clauses that have no glob, and so cover every function */
	u32 all_returns; /* KT_FUNC_RETURN if one rule already sets that flag for all modules */
	u32 nr_returns;
};

static void kt_compiler_destroy(struct kt_compiler *compiler)
{
	kt_btf_destroy(&compiler->btf);
	kt_capture_destroy(&compiler->types);
	kt_map_destroy(&compiler->covering);
	kt_map_destroy(&compiler->sequences);
}

static const u32 term_flags[KT_CLAUSE_KINDS] = {
	[KT_CLAUSE_STOP_WHEN] = KT_TERM_STOPS,
	[KT_CLAUSE_SNAPSHOT_WHEN] = KT_TERM_STOPS | KT_TERM_SNAPSHOTS,
};

/*
 * Compiles the clause at @index into @terms for one function, as condition @number, and returns
 * the number of terms. If the function cannot be tested, --when gets one term that is never true,
 * so that its calls are not recorded, and any other option gets no term.
 */
static u32 kt_make_condition(struct kt_compiler *compiler, size_t index, u32 number,
			     const struct kt_prototype *prototype, struct kt_term *terms)
{
	const struct kt_clause *clause = &compiler->clauses->all.items[index];
	const struct kt_term blank = {
		.condition = number,
		.size = sizeof(u64),
		.flags = term_flags[clause->kind],
	};
	struct kt_clause_stats *stats = &compiler->stats[index];
	struct kt_term_doubts warnings = {};

	for (u32 i = 0; i < clause->nr_comparisons; i++) {
		terms[i] = blank;
		if (kt_make_term(&compiler->types, &clause->comparisons[i], prototype, &terms[i],
				 &warnings)) {
			snprintf(stats->failure.text, sizeof(stats->failure.text), "%s",
				 kt_error());
			terms[0] = blank;
			return clause->kind == KT_WATCH_WHEN ? 1 : 0;
		}
	}
	stats->tested++;
	if (warnings.untyped)
		stats->untyped++;
	if (warnings.unsure)
		stats->unsure++;
	if (warnings.never_negative)
		stats->never_negative++;
	return clause->nr_comparisons;
}

/* Stores the terms, or reuses an identical sequence. Returns the function's KT_FUNC_TERMS bits. */
static u32 kt_store_terms(struct kt_compiler *compiler, struct kt_term *terms, u32 count)
{
	u64 *index;

	if (!count)
		return 0;
	terms[count - 1].flags |= KT_TERM_LAST;
	index = kt_map_at(&compiler->sequences, kt_hash(terms, count * sizeof(*terms)));
	if (!*index) {
		*index = compiler->list->terms.count + 1;
		for (u32 i = 0; i < count; i++)
			kt_vec_push(&compiler->list->terms, terms[i]);
	}
	return *index << KT_FUNC_TERMS_SHIFT;
}

/* Returns the flags that the clauses give to the function @match. */
static u32 kt_function_flags(struct kt_compiler *compiler, const struct kt_match *match)
{
	u32 covering = compiler->unglobbed | kt_map_get(&compiler->covering, match->symbol->addr);
	u32 flags = 0, count = 0, number = 0;
	struct kt_term terms[MAX_TERMS];
	struct kt_prototype prototype;
	bool has_prototype = false;

	for (size_t i = 0; i < compiler->clauses->all.count; i++) {
		bool returns = compiler->clauses->all.items[i].kind == KT_CLAUSE_RETURNS;

		if (!returns)
			number++;
		if (!(covering & BIT(i)))
			continue;
		compiler->stats[i].covered++;
		if (returns) {
			flags |= KT_FUNC_RETURN;
			continue;
		}
		if (!has_prototype)
			kt_btf_prototype(&compiler->btf, &compiler->types, match->object,
					 match->symbol, &prototype);
		has_prototype = true;
		count += kt_make_condition(compiler, i, number - 1, &prototype, terms + count);
	}
	for (u32 i = 0; i < count; i++) {
		if (terms[i].field >= KT_TERM_RET)
			flags |= KT_FUNC_RETURN;
	}
	if (flags & KT_FUNC_RETURN)
		compiler->nr_returns++;
	return flags | kt_store_terms(compiler, terms, count);
}

static void kt_add_clause_rule(struct kt_function_list *list, const char *module, u64 name_hash,
			       u32 flags)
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
		if (*object == catalog->vmlinux || (*object)->unload_time != KT_NEVER)
			continue;
		for (u32 i = 0; i < (*object)->nr_symbols; i++) {
			const struct kt_match match = { *object, &(*object)->symbols[i] };
			const char *name = kt_symbol_name(match.object, match.symbol);
			u32 flags;

			if (!(match.symbol->flags & KT_SYM_TRACEABLE) ||
			    kt_symbol_is_freed(match.object, match.symbol) ||
			    kt_selection_flags(compiler->selection, &match) != KT_FUNC_TRACE)
				continue;
			flags = kt_function_flags(compiler, &match);
			if (flags & ~compiler->all_returns)
				kt_add_clause_rule(compiler->list, (*object)->name,
						   kt_hash(name, strlen(name)), flags);
		}
	}
}

bool kt_clause_covers_module(const struct kt_clause *clause, const struct kt_pattern *pattern)
{
	return clause->kind == KT_CLAUSE_RETURNS && pattern->module.name[0] &&
	       !strcmp(pattern->name, "*") && !strpbrk(pattern->module.name, "*?[");
}

static void kt_compile_glob(struct kt_compiler *compiler, size_t index)
{
	const struct kt_clause *clause = &compiler->clauses->all.items[index];
	KT_CLEANUP(kt_matches_destroy) struct kt_matches matches = {};
	const struct kt_pattern pattern = kt_pattern_of(clause->glob);

	if (!*clause->glob) {
		compiler->unglobbed |= BIT(index);
		if (clause->kind == KT_CLAUSE_RETURNS && compiler->list->rules.count) {
			compiler->all_returns = KT_FUNC_RETURN;
			kt_add_clause_rule(compiler->list, "", 0, KT_FUNC_RETURN);
		}
		return;
	}
	if (kt_clause_covers_module(clause, &pattern)) {
		kt_add_clause_rule(compiler->list, pattern.module.name, 0, KT_FUNC_RETURN);
		compiler->stats[index].covered++;
	}
	kt_catalog_match(compiler->selection->catalog, &pattern, &matches);
	kt_vec_for_each(match, &matches.traceable)
		*kt_map_at(&compiler->covering, match->symbol->addr) |= BIT(index);
}

static bool kt_has_pending_modules(const struct kt_selection *selection)
{
	kt_vec_for_each(rule, &selection->rules) {
		if (rule->set && !kt_capture_has_module(selection->catalog->live, rule->module))
			return true;
	}
	return false;
}

static int kt_check_clause(const struct kt_compiler *compiler, const struct kt_clause *clause,
			   const struct kt_clause_stats *stats)
{
	const char *option = kt_clause_option(clause->kind);
	bool condition = clause->kind != KT_CLAUSE_RETURNS;
	KT_AUTO_FREE char *name = kt_format(*clause->text ? "%s%s'%s'" : "%s", option,
					    condition ? " " : "=", clause->text);

	if (clause->inherited && (compiler->list->functions.count || compiler->list->rules.count))
		kt_info("an earlier %s %s; '%s=none' clears it", name,
			stats->covered || !*clause->glob ? "still holds" :
							   "matches no listed function",
			option);
	if (!condition)
		return 0;
	if (stats->covered && !stats->tested && !clause->inherited)
		return kt_fail(EINVAL, "%s can test none of its %u function%s: %s", name,
			       stats->covered, kt_plural(stats->covered), stats->failure.text);
	if (stats->tested < stats->covered)
		kt_info("%s can test %u of its %u functions; it never holds for the others", name,
			stats->tested, stats->covered);
	if (stats->untyped)
		kt_warn("%s guesses the width of a value in %u function%s of unknown type; if the value is an int, write (int) before its name",
			name, stats->untyped, kt_plural(stats->untyped));
	if (stats->unsure)
		kt_warn("%s tests ret in %u clone%s whose result the compiler may have removed; RetVal marks those with ?",
			name, stats->unsure, kt_plural(stats->unsure));
	if (stats->never_negative)
		kt_warn("%s never holds in %u function%s where the value is unsigned; write (int) before its name",
			name, stats->never_negative, kt_plural(stats->never_negative));
	if (!*clause->glob && kt_has_pending_modules(compiler->selection))
		kt_warn("%s does not cover modules that load later; give it again once they are loaded",
			name);
	return 0;
}

static int kt_check_limits(const struct kt_compiler *compiler, u32 max_returns)
{
	if (compiler->nr_returns && !max_returns)
		return kt_fail(
			ENOSYS,
			"this kernel can hook no returns, which --returns, ret and dur need; build it with CONFIG_KRETPROBES and CONFIG_FUNCTION_GRAPH_TRACER, but on ia64 without ftrace");
	if (compiler->nr_returns > max_returns)
		return kt_fail(
			EINVAL,
			"that asks for the returns of %u functions, and the limit is %u; name some, as in --returns='nfs_*' or --when 'nfs_*:ret<0', or give --returns=none: 'ktracedump --tree' needs no returns",
			compiler->nr_returns, max_returns);
	if (compiler->list->terms.count > KT_MAX_TERMS ||
	    compiler->list->rules.count > KT_MAX_RULES)
		return kt_fail(EINVAL,
			       "the conditions cover too many functions; put a glob before each");
	return 0;
}

int kt_compile_clauses(struct kt_function_list *list, struct kt_selection *selection,
		       const struct kt_clauses *clauses, u32 max_returns)
{
	KT_CLEANUP(kt_compiler_destroy)
	struct kt_compiler compiler = { .selection = selection, .clauses = clauses, .list = list };
	const struct kt_object *vmlinux = selection->catalog->vmlinux;
	int err = kt_clauses_write(clauses, &list->text);

	if (err || !clauses->all.count)
		return err;
	kt_btf_excuse();
	compiler.types.system = selection->catalog->live->system;
	for (size_t i = 0; i < clauses->all.count; i++)
		kt_compile_glob(&compiler, i);
	kt_vec_for_each(function, &list->functions) {
		const struct kt_match match = { vmlinux, kt_symbol_below(vmlinux, function->addr) };

		if (match.symbol && !(function->flags & KT_FUNC_STOP))
			function->flags |= kt_function_flags(&compiler, &match);
	}
	kt_compile_modules(&compiler);

	err = kt_check_limits(&compiler, max_returns);
	for (size_t i = 0; !err && i < clauses->all.count; i++)
		err = kt_check_clause(&compiler, &clauses->all.items[i], &compiler.stats[i]);
	return err;
}
