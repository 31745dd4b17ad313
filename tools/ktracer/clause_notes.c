// SPDX-License-Identifier: GPL-2.0-only
#include "clause_notes.h"

static bool kt_has_pending_modules(const struct kt_selection *selection)
{
	kt_vec_for_each(rule, &selection->rules) {
		if (rule->set && !kt_capture_has_module(selection->catalog->live, rule->module))
			return true;
	}
	return false;
}

static const char *kt_noun_for(const struct kt_clause_stats *stats)
{
	bool several = stats->covered[FUNCTIONS] + stats->covered[EVENTS] != 1;

	if (!stats->covered[EVENTS])
		return several ? "functions" : "function";
	if (stats->covered[FUNCTIONS])
		return "functions and events";
	return several ? "events" : "event";
}

int kt_check_clause(const struct kt_clause *clause, const struct kt_clause_stats *stats,
		    const struct kt_function_list *list, const struct kt_selection *selection)
{
	u32 covered = stats->covered[FUNCTIONS] + stats->covered[EVENTS];
	u32 compiled = stats->compiled[FUNCTIONS] + stats->compiled[EVENTS];
	bool condition = kt_is_condition(clause->kind);
	KT_AUTO_FREE char *name = kt_clause_name(clause);

	if (clause->implied)
		return 0;
	if (clause->inherited && (list->functions.count || list->rules.count || list->events.count))
		kt_info("an earlier %s %s; '%s=none' clears it", name,
			covered || !*clause->glob ? "still holds" : "matches no listed function",
			kt_clause_option(clause->kind));
	if (clause->kind == KT_CLAUSE_UNDER && !covered && !clause->inherited)
		return kt_fail(EINVAL,
			       "%s names a stop function, which ends the trace; leave out -S",
			       name);
	if (!condition && (clause->kind != KT_CLAUSE_FETCH || clause->is_auto))
		return 0;
	if (covered && !compiled && !clause->inherited)
		return kt_fail(EINVAL, "%s %s none of its %u %s: %s", name,
			       condition ? "can test" : "fits", covered, kt_noun_for(stats),
			       stats->failure.text);
	if (compiled < covered && condition)
		kt_info("%s can test %u of its %u %s; it never holds for the others", name,
			compiled, covered, kt_noun_for(stats));
	else if (compiled < covered)
		kt_info("%s fits %u of its %u %s", name, compiled, covered, kt_noun_for(stats));
	if (stats->untyped)
		kt_warn("%s guesses the width of a value in %u function%s of unknown type; if the value is an int, write (int) before its name",
			name, stats->untyped, kt_plural(stats->untyped));
	if (stats->unsure)
		kt_warn("%s tests ret in %u clone%s whose result the compiler may have removed; RetVal marks those with ?",
			name, stats->unsure, kt_plural(stats->unsure));
	if (stats->never_negative)
		kt_warn("%s never holds in %u function%s where the value is unsigned; write (int) before its name",
			name, stats->never_negative, kt_plural(stats->never_negative));
	if (stats->has_path)
		kt_warn("%s compares a path with a file's name, which has no folder; write only the part after the last slash",
			name);
	if (stats->has_star)
		kt_warn("%s takes * literally; to match a glob, compare with ~ or !~", name);
	if (stats->fetches_address)
		kt_warn("%s records a system call's argument as a number; if it points to text, fetch '(char *)%s'",
			name, clause->fetched.text);
	if (!*clause->glob && kt_has_pending_modules(selection))
		kt_warn("%s does not cover modules that load later; give it again once they are loaded",
			name);
	return 0;
}
