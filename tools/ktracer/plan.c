// SPDX-License-Identifier: GPL-2.0-only
/* All that can be wrong with a line is found here, before anything changes. */
#include <signal.h>

#include "base/map.h"
#include "plan.h"
#include "report/describe.h"
#include "report/report.h"
#include "source/live.h"
#include "space.h"

struct kt_planner {
	struct kt_plan *plan;
	const struct kt_command_line *line;
	struct kt_device *device;
	struct kt_capture live;
	struct kt_catalog catalog;
	struct kt_selection selection;
	struct kt_watches watches;
	bool edited; /* since the list was last sent */
	bool emptied; /* by -f, while there is no selection */
	bool added;
	KT_VEC(char *) unknown;
};

static void kt_planner_destroy(struct kt_planner *planner)
{
	kt_vec_for_each(advice, &planner->unknown)
		free(*advice);
	free(planner->unknown.items);
	free(planner->watches.all.items);
	kt_selection_destroy(&planner->selection);
	kt_catalog_destroy(&planner->catalog);
	kt_capture_destroy(&planner->live);
}

/* Halting and the like must work where addresses are hidden, and be quick. */
static int kt_planner_need_symbols(struct kt_planner *planner)
{
	int err;

	if (planner->catalog.live)
		return 0;
	err = kt_live_read_symbols(planner->device, &planner->live);
	if (err)
		return err;
	kt_catalog_init(&planner->catalog, &planner->live);
	kt_selection_init(&planner->selection, &planner->catalog);
	if (planner->emptied)
		kt_selection_change_all(&planner->selection, 0, KT_FUNC_CHOICES);
	return 0;
}

static bool kt_planner_lists_any(const struct kt_planner *planner, const struct kt_pattern *pattern)
{
	KT_CLEANUP(kt_matches_destroy) struct kt_matches matches = {};

	kt_catalog_match(&planner->catalog, pattern, &matches);
	kt_vec_for_each(match, &matches.traceable) {
		if (kt_selection_flags(&planner->selection, match) == KT_FUNC_TRACE)
			return true;
	}
	return false;
}

/* A glob picks among the listed functions. If it matches none of them, it adds its own. */
static int kt_plan_list_watched(struct kt_planner *planner)
{
	if (!planner->edited)
		return 0;
	kt_vec_for_each(watch, &planner->line->watches.all) {
		const struct kt_pattern pattern = kt_pattern_of(watch->glob);
		KT_AUTO_FREE char *advice = NULL;
		bool unloaded;

		if (!*watch->glob || kt_planner_lists_any(planner, &pattern))
			continue;
		if (kt_watch_takes_module(watch, &pattern) ?
			    kt_selection_add_module(&planner->selection, pattern.module.name) :
			    kt_selection_change(&planner->selection, &pattern, KT_FUNC_TRACE, 0))
			continue;
		advice = kt_advise_function(&planner->catalog, &pattern, &unloaded);
		/* Arming a module ahead is no remedy here. */
		if (unloaded)
			return kt_fail(EINVAL,
				       "for %s, '%s' must be there now; load its module first",
				       kt_watch_option(watch->kind), watch->glob);
		return kt_fail(EINVAL, "for %s, %s", kt_watch_option(watch->kind), advice);
	}
	return 0;
}

/* The module keeps the options' text, so that they can be applied to a changed list. */
static int kt_plan_take_watches(struct kt_planner *planner)
{
	const struct kt_watches *given = &planner->line->watches;

	planner->watches.all.count = 0;
	planner->watches.kinds = given->kinds;
	kt_vec_for_each(watch, &given->all)
		kt_vec_push(&planner->watches.all, *watch);
	return planner->emptied ? 0 : kt_watches_inherit(&planner->watches, &planner->live.watch);
}

static bool kt_planner_has_traps(const struct kt_planner *planner)
{
	if (planner->line->which & KT_SET_TRAPS)
		return planner->line->traps;
	return planner->live.trace.traps && !kt_line_has(planner->line, "f");
}

/* With traps, there is something to record all the same. */
static bool kt_planner_list_is_empty(struct kt_planner *planner)
{
	if (kt_planner_has_traps(planner))
		return false;
	if (planner->catalog.live)
		return kt_selection_is_empty(&planner->selection);
	return planner->emptied || kt_list_is_empty(&planner->live);
}

static int kt_plan_add(struct kt_planner *planner, enum kt_deed verb, u64 which)
{
	kt_vec_push(&planner->plan->actions, (struct kt_action){ .verb = verb, .which = which });
	return 0;
}

static int kt_plan_send_list(struct kt_planner *planner)
{
	struct kt_plan *plan = planner->plan;
	struct kt_list *list;
	int err = kt_plan_list_watched(planner);

	if (err || !planner->edited)
		return err;
	planner->edited = false;
	kt_plan_add(planner, KT_DO_SET_LIST, 0);
	list = &plan->actions.items[plan->actions.count - 1].list;
	return kt_plan_take_watches(planner)			      ?:
		       kt_selection_export(&planner->selection, list) ?:
		       kt_list_watch(list, &planner->selection, &planner->watches,
				     planner->device->desc.status.max_returns);
}

static int kt_plan_edit(struct kt_planner *planner, const struct kt_line_step *step)
{
	const struct kt_pattern pattern = kt_pattern_of(step->value ?: "");
	struct kt_selection *selection = &planner->selection;
	int err = kt_planner_need_symbols(planner);

	if (err)
		return err;
	planner->edited = true;
	if (step->letter == 'z') {
		kt_selection_change_all(selection, 0, KT_FUNC_CHOICES);
	} else if (step->letter == 'R') {
		kt_selection_change_all(selection, KT_FUNC_TRACE, 0);
	} else if (step->letter == 'L') {
		kt_selection_change_all(selection, 0, KT_FUNC_TRACE);
		kt_selection_add_light(selection);
	} else if (step->letter == 'r') {
		if (!kt_selection_change(selection, &pattern, 0, KT_FUNC_CHOICES) &&
		    !pattern.module.name[0])
			kt_info("no function matches '%s'; to remove a module, type -r 'MODULE:*'",
				pattern.typed);
	} else if (step->letter == 'm') {
		struct kt_module_name module = kt_module_name(pattern.typed, strlen(pattern.typed));

		if (kt_selection_add_module(selection, pattern.typed))
			planner->added = true;
		else
			kt_vec_push(&planner->unknown,
				    kt_advise_module(&planner->catalog, module.name));
	} else if (kt_selection_change(selection, &pattern,
				       step->letter == 'S' ? KT_FUNC_STOP : KT_FUNC_TRACE, 0)) {
		planner->added = true;
	} else {
		KT_AUTO_FREE char *advice = kt_advise_function(&planner->catalog, &pattern,
							       &(bool){ false });

		kt_vec_push(&planner->unknown,
			    kt_format("%s%s", step->letter == 'S' ? "-S will stop nothing: " : "",
				      advice));
	}
	planner->added |= step->letter == 'R' || step->letter == 'L';
	return 0;
}

static int kt_plan_default_to_light(struct kt_planner *planner)
{
	int err = kt_plan_list_watched(planner);

	/* A list that a misspelt name left empty is an error, not a wish for -L. */
	if (err || planner->unknown.count || !kt_planner_list_is_empty(planner))
		return err;
	kt_info("the list is empty, so it gets system calls, switches, interrupts and idle, as -L does; -z empties it again");
	return kt_plan_edit(planner, &(struct kt_line_step){ .letter = 'L' });
}

static int kt_plan_need_list(struct kt_planner *planner)
{
	int err = kt_plan_list_watched(planner);

	if (err || !kt_planner_list_is_empty(planner))
		return err ?: kt_plan_send_list(planner);
	return kt_fail(
		EINVAL,
		"the function list is empty; add to it with -a or -m ahead of the start, or start with -L or -R");
}

static int kt_plan_start(struct kt_planner *planner, enum kt_deed verb)
{
	/* -w and -g start afresh anyway. */
	if (kt_line_is_timed(planner->line) && verb != KT_DO_INSTALL)
		return 0;
	return kt_plan_need_list(planner) ?: kt_plan_add(planner, verb, 0);
}

static int kt_plan_free(struct kt_planner *planner)
{
	planner->edited = planner->line->watches.kinds;
	planner->emptied = true;
	if (planner->catalog.live)
		kt_selection_change_all(&planner->selection, 0, KT_FUNC_CHOICES);
	kt_plan_add(planner, KT_DO_FREE, 0);
	if (!planner->line->which)
		return 0;
	kt_plan_add(planner, KT_DO_CONFIGURE, planner->line->which);
	return kt_check_space_after_free(planner->device, &planner->live, planner->line);
}

static int kt_plan_step(struct kt_planner *planner, const struct kt_line_step *step)
{
	switch (step->letter) {
	case 'R':
	case 'L':
		return kt_plan_edit(planner, step) ?: kt_plan_start(planner, KT_DO_BEGIN);
	case 'B':
		return kt_plan_start(planner, KT_DO_BEGIN);
	case 'p':
		return kt_plan_default_to_light(planner) ?: kt_plan_start(planner, KT_DO_RESUME);
	case 'b':
		return kt_plan_start(planner, KT_DO_RESUME);
	case 'I':
		return kt_plan_start(planner, KT_DO_INSTALL);
	case 'h':
	case 'U':
		return kt_plan_add(planner, KT_DO_HALT, 0);
	case 'Z':
		return kt_plan_add(planner, KT_DO_WIPE, 0);
	case 'f':
		return kt_plan_free(planner);
	case 't':
		return kt_plan_send_list(planner) ?: kt_plan_add(planner, KT_DO_STATUS, 0);
	default:
		return kt_plan_edit(planner, step);
	}
}

static int kt_plan_settings(struct kt_planner *planner)
{
	const struct kt_system *system = &planner->device->desc.system;
	struct kt_settings *settings = &planner->plan->settings;

	*settings = planner->line->settings;
	planner->plan->stop_on = planner->line->stop_on;
	planner->plan->traps = planner->line->traps;
	for (u32 i = 0; i < settings->nr_pids; i++) {
		if (kill((pid_t)settings->pids[i], 0) && errno == ESRCH)
			return kt_fail(EINVAL, "there is no process %u; check with ps",
				       settings->pids[i]);
	}
	for (u32 cpu = system->nr_cpus; cpu < KT_MAX_CPUS; cpu++) {
		if (settings->cpus[cpu / 64] & BIT(cpu % 64))
			return kt_fail(EINVAL, "there is no CPU %u; choose from 0-%u", cpu,
				       system->nr_cpus - 1);
	}
	if (settings->args != KT_ALL_ARGS && settings->args > system->max_args)
		return kt_fail(
			EINVAL,
			"only %u arguments travel in registers here; give --args that many at most",
			system->max_args);
	for (u32 i = 0; i < settings->nr_globals; i++) {
		int err = kt_planner_need_symbols(planner) ?:
				  kt_catalog_global(&planner->catalog, planner->line->globals[i],
						    &settings->globals[i]);

		if (err)
			return err;
	}
	/* On a line with -f, the settings apply once that has freed the old buffers. */
	if (planner->line->which && !kt_line_has(planner->line, "f"))
		kt_plan_add(planner, KT_DO_CONFIGURE, planner->line->which);
	planner->edited = planner->line->watches.kinds;
	return planner->edited || planner->line->stop_on || planner->line->traps ?
		       kt_planner_need_symbols(planner) :
		       0;
}

/* Unknown names are warnings if something was added, and else the error. */
static int kt_plan_judge_unknown(const struct kt_planner *planner)
{
	size_t count = planner->unknown.count;

	for (size_t i = 0; i + !planner->added < count; i++)
		kt_warn("%s", planner->unknown.items[i]);
	return count && !planner->added ? kt_fail(EINVAL, "%s", planner->unknown.items[count - 1]) :
					  0;
}

static int kt_plan_check_unread(const struct kt_planner *planner)
{
	const struct kt_command_line *line = planner->line;

	if (planner->device->desc.status.unread && !line->force &&
	    (kt_line_is_timed(line) || kt_line_has(line, "RLbBpZf")))
		return kt_device_error(EBUSY);
	return 0;
}

int kt_plan_create(struct kt_plan *plan, const struct kt_command_line *line,
		   struct kt_device *device)
{
	KT_CLEANUP(kt_planner_destroy)
	struct kt_planner planner = {
		.plan = plan,
		.line = line,
		.device = device,
	};
	int err = kt_live_read_outline(device, &planner.live) ?: kt_plan_settings(&planner);

	plan->flags = line->force ? KT_REQ_FORCE : 0;
	for (size_t i = 0; !err && i < line->steps.count; i++)
		err = kt_plan_step(&planner, &line->steps.items[i]);
	if (!err && kt_line_is_timed(line))
		err = kt_plan_default_to_light(&planner) ?: kt_plan_need_list(&planner);
	if (!err && (kt_line_is_timed(line) || line->report_options.count))
		err = kt_device_need_symbols(device);
	if (!err)
		err = kt_plan_send_list(&planner) ?: kt_plan_check_unread(&planner);
	return kt_plan_judge_unknown(&planner) ?: err;
}

void kt_plan_destroy(struct kt_plan *plan)
{
	kt_vec_for_each(action, &plan->actions)
		kt_list_destroy(&action->list);
	free(plan->actions.items);
}

static void kt_list_matches(struct kt_planner *planner, const char *typed, struct kt_map *listed)
{
	KT_CLEANUP(kt_matches_destroy) struct kt_matches matches = {};
	const struct kt_pattern pattern = kt_pattern_of(typed);

	kt_catalog_match(&planner->catalog, &pattern, &matches);
	if (!matches.traceable.count)
		kt_vec_push(&planner->unknown,
			    kt_advise_function(&planner->catalog, &pattern, &(bool){ false }));
	kt_vec_for_each(match, &matches.traceable) {
		if (!(*kt_map_at(listed, match->symbol->addr))++)
			kt_vec_push(&planner->live.functions,
				    (struct kt_function){ .addr = match->symbol->addr });
		planner->added = true;
	}
}

int kt_print_matches(const struct kt_command_line *line, struct kt_device *device)
{
	KT_CLEANUP(kt_planner_destroy) struct kt_planner planner = { .device = device };
	KT_CLEANUP(kt_output_destroy) struct kt_output out = {};
	KT_CLEANUP(kt_map_destroy) struct kt_map listed = {};
	int err = kt_live_read_outline(device, &planner.live) ?: kt_planner_need_symbols(&planner);

	if (err)
		return err;
	planner.live.functions.count = 0;
	kt_vec_for_each(operand, &line->operands)
		kt_list_matches(&planner, *operand, &listed);
	if (!line->operands.count)
		kt_list_matches(&planner, "*", &listed);

	err = kt_plan_judge_unknown(&planner) ?: kt_output_open(&out, NULL);
	if (err)
		return err;
	kt_report_functions(NULL, &planner.live, &out);
	return kt_output_commit(&out);
}
