// SPDX-License-Identifier: GPL-2.0-only
/* What each section of cstack's report holds. */
#include "base/text.h"
#include "ends.h"
#include "rows.h"

#define SUMMARY_PERCENT 0.1

/* What the sections above have named, so that a later one shows it whatever its cutoff. */
struct kt_named {
	bool *paths, *functions;
};

static struct kt_tally *kt_tally_of(const struct kt_stack_printer *printer)
{
	return &printer->stacks.report->tally;
}

/* How many of the sums are ahead of the cutoff. */
static size_t kt_uncut(const struct kt_stack_printer *printer, const struct kt_sums *sums,
		       const struct kt_cutoff *cutoff, bool cumulative)
{
	u64 total = kt_measured(&printer->stacks.total, printer->stacks.report->options->sort_by),
	    before = 0;
	size_t count = 0;

	kt_vec_for_each(sum, &sums->all) {
		if (!kt_measured(&sum->hits, KT_ALL_SAMPLES) ||
		    kt_is_cut(cutoff, sum->rank, before, count, total))
			break;
		before += cumulative ? sum->rank : 0;
		count++;
	}
	return count;
}

static void kt_end_table(struct kt_stack_printer *printer, const struct kt_sums *sums, size_t shown,
			 const struct kt_cutoff *cutoff)
{
	if (shown < sums->all.count && kt_measured(&sums->all.items[shown].hits, KT_ALL_SAMPLES))
		kt_tell_cut(printer->stacks.report, cutoff);
}

static void kt_put_function(struct kt_stack_printer *printer, struct kt_named *named, u32 part,
			    struct kt_stack_row row)
{
	KT_AUTO_FREE char *name = kt_part_label(kt_tally_of(printer), part);

	row.name = name;
	row.function = named ? kt_sum_index(&printer->scope.functions, part) : -1;
	if (named)
		named->functions[row.function] = true;
	kt_rows_put(printer, &row);
}

static void kt_put_path(struct kt_stack_printer *printer, struct kt_named *named, u32 hit,
			struct kt_stack_row row)
{
	const struct kt_stacks *stacks = &printer->stacks;
	const struct kt_hit *own = &stacks->tables->hits.items[hit];
	KT_AUTO_FREE char *primitive = kt_primitive_label(stacks, own->primitive, own->channel);

	row.primitive = primitive;
	for (u32 link = stacks->hit_nodes[hit]; link;
	     link = stacks->nodes.items[link - 1].caller, row.depth++)
		kt_put_function(printer, named, stacks->nodes.items[link - 1].part, row);
}

static char *kt_holder_label(const struct kt_stack_printer *printer, const struct kt_hold *hold)
{
	struct kt_tally *tally = kt_tally_of(printer);

	return hold->hit ? kt_worker_label(tally, tally->hit_workers[hold->hit - 1]) :
			   kt_format("%u@[ended, or not measured]", hold->tid);
}

static void kt_print_deadlocks(struct kt_stack_printer *printer)
{
	const struct kt_profile_tables *tables = printer->stacks.tables;
	u32 last = 0;

	kt_vec_for_each(hold, &tables->holds) {
		KT_AUTO_FREE char *holder = NULL, *held = NULL, *wanted = NULL;

		if (!hold->deadlock || !hold->hit)
			continue;
		if (!last)
			kt_rows_section(printer, KT_DEADLOCKS);
		else if (last != hold->deadlock)
			kt_rows_remark(printer, "");
		last = hold->deadlock;
		holder = kt_holder_label(printer, hold);
		held = kt_primitive_label(&printer->stacks, hold->primitive, 0);
		wanted = kt_primitive_label(&printer->stacks,
					    tables->hits.items[hold->hit - 1].primitive, 0);
		kt_rows_put(printer, KT_ROW(KT_HOLDER,
					    &(struct kt_hits){ .blocked = hold->count,
							       .waiting = hold->count },
					    wanted, held, holder, -1, -1, -1,
					    tables->primitives.items[hold->primitive - 1].pid));
	}
}

static void kt_print_functions(struct kt_stack_printer *printer, struct kt_named *named)
{
	const struct kt_cutoff cutoff = kt_summary_cutoff(printer->stacks.report->options,
							  SUMMARY_PERCENT);
	const struct kt_sums *leaves = &printer->scope.leaves;
	size_t count = kt_uncut(printer, leaves, &cutoff, true);

	kt_rows_section(printer, KT_FUNCTION_SUMMARY);
	for (size_t i = 0; i < count; i++)
		kt_put_function(printer, named, leaves->all.items[i].key,
				(struct kt_stack_row){ .hits = &leaves->all.items[i].hits,
						       .path = -1,
						       .depth = -1 });
	kt_end_table(printer, leaves, count, &cutoff);
}

/* The primitive's holders or its waiters, under the cutoff of call paths. */
static void kt_print_parties(struct kt_stack_printer *printer, struct kt_named *named,
			     u32 primitive, struct kt_stack_row row)
{
	const struct kt_sums *parties = row.role == KT_HOLDER ? &printer->scope.holders :
								&printer->scope.waiters;
	const struct kt_options *options = printer->stacks.report->options;
	u64 total = kt_measured(&printer->stacks.total, options->sort_by), rank = 0;

	kt_vec_for_each(party, &parties->all) {
		const struct kt_hold *hold =
			row.role == KT_HOLDER ? &printer->stacks.tables->holds.items[party->other] :
						NULL;
		KT_AUTO_FREE char *holder = NULL;

		if (party->key != primitive)
			continue;
		if (kt_is_cut(&options->path_cutoff, party->rank, 0, rank++, total)) {
			kt_tell_cut(printer->stacks.report, &options->path_cutoff);
			break;
		}
		row.hits = &party->hits;
		holder = hold ? kt_holder_label(printer, hold) : NULL;
		row.holder = holder;
		row.path = hold && !hold->hit ?
				   -1 :
				   kt_sum_index(&printer->scope.paths,
						hold ? printer->stacks.twins[hold->hit - 1] :
						       party->other);
		if (row.path >= 0)
			named->paths[row.path] = true;
		kt_rows_put(printer, &row);
	}
}

static void kt_print_primitives(struct kt_stack_printer *printer, struct kt_named *named,
				enum kt_stack_section section)
{
	const struct kt_cutoff *cutoff = &printer->stacks.report->options->primitive_cutoff;
	const struct kt_sums *sums = &printer->scope.primitives;
	size_t count = kt_uncut(printer, sums, cutoff, true);

	kt_rows_section(printer, section);
	for (const struct kt_sum *sum = sums->all.items; count && sum < sums->all.items + count;
	     sum++) {
		const struct kt_primitive *primitive =
			&printer->stacks.tables->primitives.items[sum->key - 1];
		KT_AUTO_FREE char *label = kt_primitive_label(&printer->stacks, sum->key, 0);
		struct kt_stack_row row = { KT_ITSELF, &sum->hits, NULL, label,		NULL,
					    -1,	       -1,	   -1,	 primitive->pid };

		kt_rows_put(printer, &row);
		for (row.role = KT_HOLDER; section == KT_PRIMITIVE_DETAILS && row.role <= KT_WAITER;
		     row.role++)
			kt_print_parties(printer, named, sum->key, row);
	}
	kt_end_table(printer, sums, count, cutoff);
}

static void kt_print_paths(struct kt_stack_printer *printer, struct kt_named *named)
{
	const struct kt_cutoff *cutoff = &printer->stacks.report->options->path_cutoff;
	const struct kt_sums *paths = &printer->scope.paths;
	size_t count = kt_uncut(printer, paths, cutoff, true);

	kt_rows_section(printer, KT_CALL_PATHS);
	for (size_t i = 0; i < paths->all.count; i++) {
		if (i >= count && named->paths[i] &&
		    !kt_measured(&paths->all.items[i].hits, KT_ALL_SAMPLES))
			kt_rows_remark(printer, "[A holder's path, with no hits of its own here]");
		if (i < count || named->paths[i])
			kt_put_path(printer, named, paths->all.items[i].key,
				    (struct kt_stack_row){ .hits = &paths->all.items[i].hits,
							   .path = (long)i });
	}
	kt_end_table(printer, paths, count, cutoff);
}

static void kt_print_neighbours(struct kt_stack_printer *printer, struct kt_named *named, u32 part,
				enum kt_role role)
{
	kt_vec_for_each(arc, &printer->scope.arcs.all) {
		if ((role == KT_CALLER ? arc->other : arc->key) == part &&
		    kt_measured(&arc->hits, KT_ALL_SAMPLES))
			kt_put_function(printer, named, role == KT_CALLER ? arc->key : arc->other,
					(struct kt_stack_row){ role, &arc->hits, .path = -1,
							       .depth = -1 });
	}
}

/* A function's hits include its callees', so a running total of them means nothing. */
static void kt_print_graph(struct kt_stack_printer *printer, struct kt_named *named)
{
	const struct kt_cutoff *cutoff = &printer->stacks.report->options->path_cutoff;
	const struct kt_sums *functions = &printer->scope.functions;
	size_t count = kt_uncut(printer, functions, cutoff, false);

	kt_rows_section(printer, KT_CALL_GRAPH);
	for (size_t i = 0; i < count; i++) {
		const struct kt_sum *function = &functions->all.items[i];

		kt_rows_remark(printer, "--------------------------------");
		kt_print_neighbours(printer, named, function->key, KT_CALLER);
		kt_put_function(printer, named, function->key,
				(struct kt_stack_row){
					.hits = &function->hits, .path = -1, .depth = -1 });
		kt_print_neighbours(printer, named, function->key, KT_CALLEE);
	}
	kt_end_table(printer, functions, count, cutoff);
}

static int kt_name_compare(const void *left, const void *right)
{
	return strcmp(((const struct kt_stack_row *)left)->name,
		      ((const struct kt_stack_row *)right)->name);
}

static void kt_print_indexes(struct kt_stack_printer *printer, const struct kt_named *named)
{
	const struct kt_sums *functions = &printer->scope.functions;
	KT_VEC(struct kt_stack_row) rows = {};

	for (size_t i = 0; i < functions->all.count; i++) {
		if (named->functions[i])
			kt_vec_push(&rows,
				    (struct kt_stack_row){
					    .name = kt_part_label(kt_tally_of(printer),
								  functions->all.items[i].key),
					    .path = -1,
					    .function = (long)i,
					    .depth = -1 });
	}
	kt_vec_sort(&rows, kt_name_compare);
	kt_rows_section(printer, KT_FUNCTION_INDEXES);
	kt_vec_for_each(row, &rows) {
		kt_rows_put(printer, row);
		free((void *)row->name);
	}
	free(rows.items);
}

static void kt_print_scope(struct kt_stack_printer *printer, u32 worker)
{
	KT_AUTO_FREE char *thread = worker == KT_ALL_THREADS ?
					    NULL :
					    kt_worker_label(kt_tally_of(printer), worker);
	struct kt_named named;

	kt_scope_create(&printer->scope, &printer->stacks, worker);
	named.paths = kt_alloc(printer->scope.paths.all.count, sizeof(bool));
	named.functions = kt_alloc(printer->scope.functions.all.count, sizeof(bool));
	printer->thread = thread;
	printer->worker = worker;
	kt_print_functions(printer, &named);
	kt_print_primitives(printer, &named, KT_PRIMITIVE_SUMMARY);
	kt_print_primitives(printer, &named, KT_PRIMITIVE_DETAILS);
	kt_print_paths(printer, &named);
	kt_print_graph(printer, &named);
	kt_print_indexes(printer, &named);
	printer->thread = NULL;
	free(named.paths);
	free(named.functions);
	kt_scope_destroy(&printer->scope);
}

static void kt_print_each_stack(struct kt_stack_printer *printer)
{
	const struct kt_profile_tables *tables = printer->stacks.tables;
	struct kt_tally *tally = kt_tally_of(printer);

	kt_rows_section(printer, KT_THREAD_STACKS);
	for (u32 i = 0; i < tables->hits.count; i++) {
		const struct kt_hit *hit = &tables->hits.items[i];
		KT_AUTO_FREE char *thread = kt_worker_label(tally, tally->hit_workers[i]),
				  *holder = NULL;
		const struct kt_hits hits = kt_hits_of(hit);

		kt_vec_for_each(hold, &tables->holds) {
			if (hold->primitive == hit->primitive && !holder)
				holder = kt_holder_label(printer, hold);
		}
		printer->thread = thread;
		printer->worker = tally->hit_workers[i];
		if (kt_counts(&printer->stacks, i))
			kt_put_path(printer, NULL, i,
				    (struct kt_stack_row){
					    .hits = &hits, .holder = holder, .path = -1 });
		printer->thread = NULL;
	}
}

static void kt_print_header(struct kt_stack_printer *printer)
{
	struct kt_profile_report *report = printer->stacks.report;
	const struct kt_profile *run = &printer->stacks.tables->run;
	const struct kt_hits *total = &printer->stacks.total;
	u64 all = kt_measured(total, KT_ALL_SAMPLES);

	kt_print_title(report, "cstack");
	kt_output_printf(
		&report->out,
		"Samples: %llu of %zu thread%s: %llu running, %llu blocked, %llu waiting\n", all,
		printer->stacks.threads.all.count, kt_plural(printer->stacks.threads.all.count),
		total->running, total->blocked, total->waiting);
	kt_print_stack_ends(report);
	if (all < report->tally.total)
		kt_output_printf(&report->out, "Skipped: %llu\n", report->tally.total - all);
	if (!(run->flags & KT_PROFILE_ONCE))
		kt_output_printf(&report->out, "Rate: each %g ms; %llu of %llu rounds were taken\n",
				 (double)run->interval / 1e6, run->rounds, run->periods);
}

void kt_tell_stack_doubts(struct kt_profile_report *report)
{
	const struct kt_notes doubts = kt_doubts_of(report), *notes = &doubts;
	const struct kt_profile_tables *tables = &report->capture->profile;
	u64 missed = tables->run.periods - tables->run.rounds;
	bool opaque = false;

	kt_print_doubts(report);
	kt_tell_stack_ends(report);
	if (missed * 20 > tables->run.periods && missed > 2)
		kt_note(notes,
			"The rate fell short by %.0f%%; a late round counts for the periods that it stands for. Give a longer -s to keep it",
			100 * (double)missed / (double)tables->run.periods);
	kt_vec_for_each(primitive, &tables->primitives)
		opaque |= primitive->flags & KT_PRIMITIVE_OPAQUE;
	if (opaque)
		kt_note(notes,
			"Some waits are not in glibc, so this cannot tell who holds their locks, and names the futex within each");
}

int kt_print_cstack(struct kt_profile_report *report)
{
	struct kt_stack_printer printer = {};

	kt_stacks_create(&printer.stacks, report);
	kt_vec_for_each(primitive, &printer.stacks.tables->primitives)
		printer.many_processes |= primitive->pid !=
					  printer.stacks.tables->primitives.items->pid;
	if (kt_is_text(report->options))
		kt_print_header(&printer);
	kt_tell_stack_doubts(report);
	kt_rows_begin(&printer);
	kt_print_deadlocks(&printer);
	if (printer.stacks.tables->run.flags & KT_PROFILE_ONCE) {
		kt_print_each_stack(&printer);
	} else if (report->options->each_thread) {
		kt_vec_for_each(thread, &printer.stacks.threads.all)
			kt_print_scope(&printer, thread->key);
	} else {
		kt_print_scope(&printer, KT_ALL_THREADS);
	}
	kt_stacks_destroy(&printer.stacks);
	return 0;
}
