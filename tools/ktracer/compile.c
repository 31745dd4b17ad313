// SPDX-License-Identifier: GPL-2.0-only
#include "cgroup.h"
#include "clause_notes.h"
#include "compile.h"
#include "events.h"
#include "source/builds.h"
#include "trimming.h"

struct kt_compiler {
	struct kt_selection *selection;
	const struct kt_event_selection *events;
	const struct kt_clauses *clauses;
	struct kt_function_list *list;
	struct kt_program_store store;
	struct kt_btf btf;
	struct kt_capture types; /* holds only the system description and the enumerators */
	struct kt_map covering; /* function address -> mask of the clauses whose glob matches */
	struct kt_clause_stats stats[KT_MAX_CLAUSES];
	u32 kinds[KT_CLAUSE_KINDS]; /* the mask of the clauses of each kind */
	u32 unglobbed[SITE_KINDS]; /* mask of the clauses that cover every site of that kind */
	u32 all_modules; /* the flags that one rule already sets for all modules */
	u32 nr_returns;
};

static void kt_compiler_destroy(struct kt_compiler *compiler)
{
	kt_program_store_destroy(&compiler->store);
	kt_btf_destroy(&compiler->btf);
	kt_capture_destroy(&compiler->types);
	kt_map_destroy(&compiler->covering);
}

static u32 kt_condition_mask(const struct kt_compiler *compiler)
{
	return compiler->kinds[KT_CLAUSE_WHEN] | compiler->kinds[KT_CLAUSE_STOP_WHEN] |
	       compiler->kinds[KT_CLAUSE_SNAPSHOT_WHEN];
}

static int kt_kind_of_site(const struct kt_trace_point *site)
{
	return site->fields ? EVENTS : FUNCTIONS;
}

/* Of all failures, one that got past the expression's first name tells the user most. */
static void kt_note_failure(struct kt_clause_stats *stats, bool has_base)
{
	if (stats->failure_has_base && !has_base)
		return;
	snprintf(stats->failure.text, sizeof(stats->failure.text), "%s", kt_error());
	stats->failure_has_base = has_base;
}

static void kt_compile_fetch(struct kt_compiler *compiler, size_t index, struct kt_draft *draft)
{
	const struct kt_clause *clause = &compiler->clauses->all.items[index];
	struct kt_clause_stats *stats = &compiler->stats[index];
	bool has_base;

	if (kt_draft_add_fetch(draft, &clause->fetched, &stats->fetches_address, &has_base))
		kt_note_failure(stats, has_base);
	else
		stats->compiled[kt_kind_of_site(draft->site)]++;
}

/* A site that cannot be tested gets a --when that never holds, so that it is not recorded. */
static void kt_compile_condition(struct kt_compiler *compiler, size_t index, struct kt_draft *draft)
{
	static const u32 term_flags[KT_CLAUSE_KINDS] = {
		[KT_CLAUSE_STOP_WHEN] = KT_TERM_STOPS,
		[KT_CLAUSE_SNAPSHOT_WHEN] = KT_TERM_STOPS | KT_TERM_SNAPSHOTS,
	};
	const struct kt_clause *clause = &compiler->clauses->all.items[index];
	const struct kt_term blank = {
		.condition = __builtin_popcount(kt_condition_mask(compiler) & (BIT(index) - 1)),
		.flags = term_flags[clause->kind],
	};
	struct kt_clause_stats *stats = &compiler->stats[index];
	struct kt_term_warnings warnings = {};
	bool has_base;

	if (kt_draft_add_condition(draft, clause, blank, &warnings, &has_base)) {
		kt_note_failure(stats, has_base);
		if (clause->kind == KT_CLAUSE_WHEN)
			kt_draft_add_never(draft, blank);
		return;
	}
	stats->compiled[kt_kind_of_site(draft->site)]++;
	if (warnings.untyped)
		stats->untyped++;
	if (warnings.unsure)
		stats->unsure++;
	if (warnings.never_negative)
		stats->never_negative++;
	if (warnings.has_path)
		stats->has_path = true;
	if (warnings.has_star)
		stats->has_star = true;
}

/* The user's own values come first, so that the names of --fetch auto take only the space that is left. */
static u32 kt_compile_program(struct kt_compiler *compiler, const struct kt_trace_point *site,
			      u32 covering)
{
	struct kt_draft draft = { .store = &compiler->store, .site = site };
	const struct kt_clause *clauses = compiler->clauses->all.items;
	bool wants_names = false;

	for (size_t i = 0; i < compiler->clauses->all.count; i++) {
		if (!(covering & compiler->kinds[KT_CLAUSE_FETCH] & BIT(i)))
			continue;
		if (clauses[i].is_auto)
			wants_names = true;
		else
			kt_compile_fetch(compiler, i, &draft);
	}
	for (size_t i = 0; i < compiler->clauses->all.count; i++) {
		if (covering & kt_condition_mask(compiler) & BIT(i))
			kt_compile_condition(compiler, i, &draft);
	}
	if (wants_names)
		kt_draft_add_names(&draft);
	return kt_draft_store(&draft);
}

/* Takes the clauses that match a site, and returns those that apply. A stop site has only data. */
static u32 kt_cover(struct kt_compiler *compiler, int kind, u32 matching, u32 choices)
{
	u32 covering = matching | compiler->unglobbed[kind];

	/* A --when for all functions is about the calls within a scope, and must not keep it shut. */
	if (covering & compiler->kinds[KT_CLAUSE_UNDER])
		covering &= matching | ~compiler->kinds[KT_CLAUSE_WHEN];
	if (choices & KT_FUNC_STOP)
		covering &= compiler->kinds[KT_CLAUSE_FETCH] | compiler->kinds[KT_CLAUSE_STACK];
	for (u32 left = covering; left; left &= left - 1)
		compiler->stats[__builtin_ctz(left)].covered[kind]++;
	return covering;
}

static struct kt_type_scope kt_scope_of(struct kt_compiler *compiler,
					const struct kt_object *object)
{
	return (struct kt_type_scope){ &compiler->btf, compiler->selection->catalog->live,
				       &compiler->types, object };
}

/* Returns the flags that the clauses give to the function @match, which is listed with @choices. */
static u32 kt_function_flags(struct kt_compiler *compiler, const struct kt_match *match,
			     u32 choices)
{
	u32 covering = kt_cover(compiler, FUNCTIONS,
				kt_map_get(&compiler->covering, match->symbol->addr), choices);
	u32 flags = 0;

	if (covering & compiler->kinds[KT_CLAUSE_RETURNS])
		flags |= KT_FUNC_RETURN;
	if (covering & compiler->kinds[KT_CLAUSE_STACK])
		flags |= KT_FUNC_STACK;
	if (covering & compiler->kinds[KT_CLAUSE_UNDER])
		flags |= KT_FUNC_SCOPE | KT_FUNC_RETURN;
	if (covering & (compiler->kinds[KT_CLAUSE_FETCH] | kt_condition_mask(compiler))) {
		struct kt_prototype prototype;
		struct kt_trace_point site = { kt_scope_of(compiler, match->object),
					       kt_symbol_name(match->object, match->symbol),
					       &prototype };

		kt_btf_prototype(&compiler->btf, &compiler->types, match->object, match->symbol,
				 &prototype);
		site.signature = compiler->btf.signature;
		flags |= kt_compile_program(compiler, &site, covering);
	}
	if (choices & KT_FUNC_STOP)
		flags &= ~KT_FUNC_NOT_WITH_STOP;
	if (flags & KT_FUNC_RETURN)
		compiler->nr_returns++;
	return flags;
}

static u32 kt_clauses_of_event(const struct kt_compiler *compiler, const char *name)
{
	u32 matching = 0;

	for (size_t i = 0; i < compiler->clauses->all.count; i++) {
		const char *glob = compiler->clauses->all.items[i].glob;

		if (kt_begins(glob, KT_EVENT_PREFIX) &&
		    kt_event_matches(glob + strlen(KT_EVENT_PREFIX), name))
			matching |= BIT(i);
	}
	return matching;
}

static bool kt_tests_runq(const struct kt_compiler *compiler, u32 covering)
{
	for (; covering; covering &= covering - 1) {
		if (kt_comparisons_use(
			    &compiler->clauses->all.items[__builtin_ctz(covering)].comparisons,
			    KT_TIMER_RUNQ))
			return true;
	}
	return false;
}

static int kt_compile_event(struct kt_compiler *compiler, const struct kt_known_event *known)
{
	u32 covering = kt_cover(compiler, EVENTS, kt_clauses_of_event(compiler, known->name),
				known->flags);
	kt_event_fields fields = {};
	struct kt_trace_point site = { kt_scope_of(compiler, NULL), known->name,
				       .fields = &fields };
	struct kt_known_event chosen = *known;
	struct kt_event event;
	int err;

	if (kt_tests_runq(compiler, covering))
		chosen.flags |= KT_EVENT_TIMED;
	err = kt_event_describe(&event, &fields, compiler->events, &chosen, &compiler->store);
	if (!err)
		err = kt_event_describe_strings(&fields, compiler->events, &compiler->store);
	if (!err) {
		/* The descriptions move as the program adds to them. */
		KT_AUTO_FREE char *format = kt_format(
			"%s", kt_described_format(&compiler->list->descriptions, event.key) ?: "");

		site.format = format;
		event.flags |= kt_compile_program(compiler, &site, covering);
		if (covering & compiler->kinds[KT_CLAUSE_STACK])
			event.flags |= KT_FUNC_STACK;
		kt_vec_push(&compiler->list->events, event);
	}
	free(fields.items);
	return err;
}

static void kt_add_clause_rule(struct kt_function_list *list, const char *module, u64 name_hash,
			       u32 flags)
{
	struct kt_rule rule = {
		.name_hash = name_hash,
		.set = flags,
		.clear = flags & KT_FUNC_PROGRAM ? KT_FUNC_PROGRAM : 0,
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
			u32 choices, flags;

			if (!(match.symbol->flags & KT_SYM_TRACEABLE) ||
			    kt_symbol_is_freed(match.object, match.symbol))
				continue;
			choices = kt_selection_flags(compiler->selection, &match);
			flags = choices ? kt_function_flags(compiler, &match, choices) : 0;
			if (flags & ~compiler->all_modules)
				kt_add_clause_rule(compiler->list, (*object)->name,
						   kt_hash(name, strlen(name)), flags);
		}
	}
}

/* The flag of a clause that needs no types, and so can apply to a module that loads later; or 0. */
static u32 kt_untyped_flag(const struct kt_clause *clause)
{
	if (clause->kind == KT_CLAUSE_STACK)
		return KT_FUNC_STACK;
	return clause->kind == KT_CLAUSE_RETURNS ? KT_FUNC_RETURN : 0;
}

bool kt_clause_covers_module(const struct kt_clause *clause, const struct kt_pattern *pattern)
{
	return kt_untyped_flag(clause) && pattern->module.name[0] && !strcmp(pattern->name, "*") &&
	       !strpbrk(pattern->module.name, "*?[");
}

static void kt_compile_glob(struct kt_compiler *compiler, size_t index)
{
	const struct kt_clause *clause = &compiler->clauses->all.items[index];
	KT_CLEANUP(kt_matches_destroy) struct kt_matches matches = {};
	const struct kt_pattern pattern = kt_pattern_of(clause->glob);
	u32 flag = kt_untyped_flag(clause);

	if (kt_begins(clause->glob, KT_EVENT_PREFIX))
		return;
	if (!*clause->glob) {
		if (flag && compiler->list->rules.count) {
			compiler->all_modules |= flag;
			kt_add_clause_rule(compiler->list, "", 0, flag);
		}
		return;
	}
	if (kt_clause_covers_module(clause, &pattern)) {
		kt_add_clause_rule(compiler->list, pattern.module.name, 0, flag);
		compiler->stats[index].covered[FUNCTIONS]++;
	}
	kt_catalog_match(compiler->selection->catalog, &pattern, &matches);
	kt_vec_for_each(match, &matches.traceable)
		*kt_map_at(&compiler->covering, match->symbol->addr) |= BIT(index);
}

static bool kt_is_about_sites(const struct kt_clause *clause)
{
	return clause->kind != KT_CLAUSE_COMM && clause->kind != KT_CLAUSE_CGROUP &&
	       clause->kind != KT_CLAUSE_RETURN_HOOK;
}

static int kt_check_limits(const struct kt_function_list *list)
{
	if (list->terms.count > KT_MAX_TERMS || list->fetches.count > KT_MAX_FETCHES ||
	    list->programs.count > KT_MAX_PROGRAMS || list->rules.count > KT_MAX_RULES)
		return kt_fail(
			EINVAL,
			"the conditions and fetches cover too many functions; put a glob before each, or give --fetch none");
	if (list->events.count > KT_MAX_EVENTS)
		return kt_fail(EINVAL, "that asks for %zu events, and the limit is %d; name fewer",
			       list->events.count, KT_MAX_EVENTS);
	return 0;
}

/* The globs of --comm must be the first of the list's strings. */
static int kt_compile_threads(struct kt_compiler *compiler)
{
	struct kt_function_list *list = compiler->list;

	kt_vec_for_each(clause, &compiler->clauses->all) {
		size_t before = list->strings.count;

		if (clause->kind == KT_CLAUSE_COMM &&
		    kt_store_text(&compiler->store, clause->text) == before)
			list->nr_comms++;
		if (clause->kind != KT_CLAUSE_CGROUP)
			continue;
		list->cgroup = kt_cgroup_open(clause->text);
		if (list->cgroup < 0 && clause->inherited)
			return kt_fail(
				EINVAL,
				"%s; an earlier command gave that, and '--cgroup=none' clears it",
				kt_error());
		if (list->cgroup < 0)
			return list->cgroup;
		list->has_cgroup = true;
	}
	return 0;
}

static int kt_compile_sites(struct kt_compiler *compiler)
{
	const struct kt_object *vmlinux = compiler->selection->catalog->vmlinux;
	struct kt_function_list *list = compiler->list;
	int err = kt_compile_threads(compiler);

	if (err)
		return err;
	for (size_t i = 0; i < compiler->clauses->all.count; i++)
		kt_compile_glob(compiler, i);
	for (size_t i = 0; compiler->clauses->all.count && i < list->functions.count; i++) {
		struct kt_function *function = &list->functions.items[i];
		const struct kt_match match = { vmlinux, kt_symbol_below(vmlinux, function->addr) };

		if (match.symbol)
			function->flags |= kt_function_flags(compiler, &match, function->flags);
	}
	if (compiler->clauses->all.count)
		kt_compile_modules(compiler);
	kt_vec_for_each(event, &compiler->events->all) {
		if (!err && event->flags)
			err = kt_compile_event(compiler, event);
	}
	return err;
}

static void kt_classify_clauses(struct kt_compiler *compiler)
{
	for (size_t i = 0; i < compiler->clauses->all.count; i++) {
		const struct kt_clause *clause = &compiler->clauses->all.items[i];

		compiler->kinds[clause->kind] |= BIT(i);
		if (*clause->glob || !kt_is_about_sites(clause))
			continue;
		compiler->unglobbed[FUNCTIONS] |= BIT(i);
		if (clause->kind != KT_CLAUSE_RETURNS)
			compiler->unglobbed[EVENTS] |= BIT(i);
	}
}

/*
 * A clause without a glob that fits some functions and no event is not meant for the events, and the
 * reverse. Returns true if a clause has thus lost a kind of site.
 */
static bool kt_narrow_unglobbed(struct kt_compiler *compiler)
{
	bool narrowed = false;

	for (size_t i = 0; i < compiler->clauses->all.count; i++) {
		const struct kt_clause *clause = &compiler->clauses->all.items[i];
		const struct kt_clause_stats *stats = &compiler->stats[i];

		for (int kind = 0; kind < SITE_KINDS; kind++) {
			int other = kind == EVENTS ? FUNCTIONS : EVENTS;

			if (!stats->covered[kind] || stats->compiled[kind] ||
			    !stats->compiled[other])
				continue;
			if (kt_is_condition(clause->kind)) {
				KT_AUTO_FREE char *name = kt_clause_name(clause);

				kt_info("%s fits none of the listed %s, so it does not apply to them",
					name, kind == EVENTS ? "events" : "functions");
			}
			compiler->unglobbed[kind] &= ~BIT(i);
			narrowed = true;
		}
	}
	return narrowed;
}

/* Makes the list anew, with only its functions and rules. */
static int kt_compiler_restart(struct kt_compiler *compiler)
{
	struct kt_function_list *list = compiler->list;
	int err;

	kt_function_list_destroy(list);
	*list = (struct kt_function_list){};
	kt_program_store_destroy(&compiler->store);
	compiler->store = (struct kt_program_store){
		list, &compiler->selection->catalog->live->descriptions
	};
	memset(compiler->stats, 0, sizeof(compiler->stats));
	compiler->nr_returns = 0;
	err = kt_selection_export(compiler->selection, list);
	if (!err)
		err = kt_clauses_write(compiler->clauses, &list->text);
	if (!err)
		err = kt_event_selection_write(compiler->events, &list->text);
	return err;
}

static int kt_compile_once(struct kt_compiler *compiler)
{
	int err = kt_compiler_restart(compiler);

	if (err)
		return err;
	return kt_compile_sites(compiler);
}

int kt_compile_list(struct kt_function_list *list, struct kt_selection *selection,
		    const struct kt_event_selection *events, const struct kt_clauses *clauses,
		    const struct kt_return_hooks *hooks)
{
	KT_CLEANUP(kt_compiler_destroy)
	struct kt_compiler compiler = {
		.selection = selection, .events = events, .clauses = clauses, .list = list
	};
	int err;

	compiler.types.system = selection->catalog->live->system;
	kt_classify_clauses(&compiler);
	if (kt_condition_mask(&compiler) | compiler.kinds[KT_CLAUSE_FETCH])
		kt_btf_excuse();
	err = kt_compile_once(&compiler);
	if (!err && kt_narrow_unglobbed(&compiler))
		err = kt_compile_once(&compiler);
	if (!err)
		err = kt_choose_return_hook(
			&(struct kt_wanted_returns){ list, compiler.nr_returns, clauses,
						     selection->catalog, &compiler.btf,
						     &compiler.types },
			hooks);
	if (!err)
		err = kt_check_limits(list);
	for (size_t i = 0; !err && i < clauses->all.count; i++)
		err = kt_check_clause(&clauses->all.items[i], &compiler.stats[i], list, selection);
	if (!err)
		kt_list_trim_arguments(list, selection->catalog->vmlinux, &compiler.btf,
				       &compiler.types);
	kt_describe_builds(&list->descriptions, selection->catalog->live);
	return err;
}
