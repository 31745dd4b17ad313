// SPDX-License-Identifier: GPL-2.0-only
/* itrace's call trees, as a table or folded. */
#include "../report.h"
#include "base/text.h"

#define MAX_INDENT 64

enum {
	COL_THREAD,
	COL_LEVEL,
	COL_CALLS,
	COL_BASE,
	COL_CUM,
	COL_MODE,
	COL_NAME,
	COL_THREAD_NAME,
	COL_PROGRAM
};

/* One for each hit, by its link. The first is the parent of the threads. */
struct kt_tree_row {
	u32 parent, level;
	u32 first_child, next;
	u64 cumulative;
};

struct kt_ptree {
	struct kt_profile_report *report;
	const struct kt_profile_tables *tables;
	struct kt_tree_row *rows;
	u32 at;
	char *thread;
};

static const struct kt_hit *kt_hit_at(const struct kt_ptree *tree, u32 link)
{
	return &tree->tables->hits.items[link - 1];
}

static bool kt_in_kernel(const struct kt_ptree *tree, u32 link)
{
	return link && kt_hit_at(tree, link)->flags & KT_HIT_KERNEL;
}

/* The reverse of the report's order: there, threads and the kernel's calls are as they came. */
static int kt_row_compare(const void *left, const void *right, void *data)
{
	const struct kt_tree_row *rows = data;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	return KT_COMPARE(rows[a].parent ? rows[a].cumulative : 0, rows[b].parent ? rows[b].cumulative : 0) ?:
		       KT_COMPARE(b, a);
}

static void kt_ptree_create(struct kt_ptree *tree, struct kt_profile_report *report)
{
	const struct kt_profile_tables *tables = &report->capture->profile;
	KT_AUTO_FREE u32 *order = kt_alloc(tables->hits.count, sizeof(*order));
	KT_CLEANUP(kt_map_destroy) struct kt_map by_frame = {};
	struct kt_tree_row *rows = kt_alloc(tables->hits.count + 1, sizeof(*rows));

	*tree = (struct kt_ptree){ report, tables, rows };
	for (u32 link = 1; link <= tables->hits.count; link++) {
		u64 worker = (u64)report->tally.hit_workers[link - 1] << 32;
		u32 frame = kt_hit_at(tree, link)->frame;

		rows[link].parent = kt_map_get(&by_frame,
					       worker | tables->frames.items[frame - 1].caller);
		rows[link].level = rows[link].parent ? rows[rows[link].parent].level + 1 : 0;
		*kt_map_at(&by_frame, worker | frame) = order[link - 1] = link;
	}
	for (u32 link = tables->hits.count; link; link--) {
		rows[link].cumulative += kt_hit_at(tree, link)->count;
		rows[rows[link].parent].cumulative += rows[link].cumulative;
	}
	qsort_r(order, tables->hits.count, sizeof(*order), kt_row_compare, rows);
	for (u32 i = 0; i < tables->hits.count; i++) {
		struct kt_tree_row *parent = &rows[rows[order[i]].parent];

		rows[order[i]].next = parent->first_child;
		parent->first_child = order[i];
	}
}

static void kt_ptree_destroy(struct kt_ptree *tree)
{
	free(tree->rows);
	free(tree->thread);
}

static bool kt_is_shown(const struct kt_ptree *tree, u32 link)
{
	const struct kt_options *options = tree->report->options;
	const struct kt_tree_row *row = &tree->rows[link];

	if (kt_in_kernel(tree, link))
		return !options->tally.fold_kernel || !kt_in_kernel(tree, row->parent);
	return (row->parent || row->cumulative) &&
	       100 * (double)row->cumulative >= options->clip * (double)tree->rows->cumulative;
}

/* Each row ahead of its callees. False at the end. */
static bool kt_ptree_next(struct kt_ptree *tree)
{
	struct kt_tally *tally = &tree->report->tally;
	u32 parent = tree->at, link = tree->rows[parent].first_child;

	while (link ? !kt_is_shown(tree, link) : parent) {
		u32 done = link ?: parent;

		parent = tree->rows[done].parent;
		link = tree->rows[done].next;
	}
	tree->at = link;
	if (link && !parent) {
		free(tree->thread);
		tree->thread = kt_worker_label(tally, tally->hit_workers[link - 1]);
	}
	return link && !tree->report->out.err;
}

static char *kt_row_name(const struct kt_ptree *tree)
{
	struct kt_tally *tally = &tree->report->tally;

	if (!tree->rows[tree->at].parent) {
		u32 worker = tally->hit_workers[tree->at - 1];
		KT_AUTO_FREE char *thread = kt_thread_label(tally, worker);

		return kt_format("%s of %s", thread, kt_worker_program(tally, worker));
	}
	return kt_part_label(tally, kt_frame_part(tally, kt_hit_at(tree, tree->at)->frame));
}

static bool kt_get_row(void *data, u32 column, struct kt_cell *cell)
{
	const struct kt_ptree *tree = data;
	const struct kt_tree_row *row = &tree->rows[tree->at];
	KT_AUTO_FREE char *name = column == COL_NAME ? kt_row_name(tree) : NULL;
	bool kernel = kt_in_kernel(tree, tree->at);

	switch (column) {
	case COL_THREAD:
		return kt_cell_phrase(cell, tree->thread);
	case COL_LEVEL:
		return kt_cell_number(cell, row->level);
	case COL_CALLS:
		return row->parent && kt_cell_number(cell, kt_hit_at(tree, tree->at)->calls);
	case COL_BASE:
	case COL_CUM:
		return !kernel &&
		       kt_cell_number(cell, column == COL_CUM ? row->cumulative :
								kt_hit_at(tree, tree->at)->count);
	case COL_THREAD_NAME:
	case COL_PROGRAM:
		return kt_get_thread_cell(&tree->report->tally,
					  tree->report->tally.hit_workers[tree->at - 1],
					  column == COL_PROGRAM, cell);
	case COL_MODE:
		return kt_cell_word(cell, kernel ? "K" : "U");
	default:
		snprintf(cell->scratch, KT_MAX_TEXT, "%*s%s",
			 kt_is_text(tree->report->options) ? KT_MIN((int)row->level, MAX_INDENT) :
							     0,
			 "", name);
		return kt_cell_phrase(cell, cell->scratch);
	}
}

#define COLUMN(name, kind, width, id) KT_COLUMN(kt_get_row, name, kind, width, COL_##id)

/* Text has neither the first two nor the last two. */
static const struct kt_column columns[] = {
	COLUMN("Thread", PHRASE, 0, THREAD), COLUMN("Mode", TEXT, 0, MODE),
	COLUMN("LV", UNSIGNED, 4, LEVEL),    COLUMN("CALLS", UNSIGNED, 10, CALLS),
	COLUMN("BASE", UNSIGNED, 12, BASE),  COLUMN("CUM", UNSIGNED, 12, CUM),
	COLUMN("NAME", PHRASE, -1, NAME),    KT_THREAD_COLUMNS(kt_get_row, COL_THREAD_NAME),
};

static void kt_print_header(struct kt_profile_report *report)
{
	const struct kt_profile_tables *tables = &report->capture->profile;
	bool kernel = false;

	kt_vec_for_each(hit, &tables->hits)
		kernel |= hit->flags & KT_HIT_KERNEL;
	kt_print_title(report, "itrace");
	kt_output_printf(&report->out, "Instructions: %llu, in user mode%s\n", report->tally.total,
			 tables->run.flags & KT_PROFILE_REGIONS ? " and within the regions" : "");
	if (kernel)
		kt_output_printf(&report->out, "The kernel's rows count calls, not instructions\n");
	if (report->options->clip > 0)
		kt_output_printf(&report->out, "Clipping level: %g%%\n", report->options->clip);
}

int kt_print_itrace(struct kt_profile_report *report)
{
	KT_CLEANUP(kt_ptree_destroy) struct kt_ptree tree = {};
	size_t hidden = kt_is_text(report->options) ? 2 : 0;
	struct kt_table table;

	if (hidden)
		kt_print_header(report);
	kt_print_doubts(report);
	if (report->options->arcs)
		return kt_print_arcs(report);
	kt_ptree_create(&tree, report);
	kt_table_init(&table, columns + hidden, ARRAY_SIZE(columns) - 2 * hidden);
	table.style = report->options->style;
	kt_table_prepare(&table);
	if (!hidden)
		kt_put_heading(&report->out, &table);
	while (kt_ptree_next(&tree)) {
		if (hidden && !tree.rows[tree.at].parent) {
			kt_output_printf(&report->out, "\n");
			kt_put_heading(&report->out, &table);
		}
		kt_put_row(&report->out, &table, &tree);
	}
	return 0;
}

int kt_print_folded_calls(struct kt_profile_report *report)
{
	KT_CLEANUP(kt_ptree_destroy) struct kt_ptree tree = {};
	KT_VEC(char *) path = {};

	kt_print_doubts(report);
	kt_ptree_create(&tree, report);
	while (kt_ptree_next(&tree)) {
		u64 count = kt_hit_at(&tree, tree.at)->count;

		while (path.items && path.count > tree.rows[tree.at].level)
			free(path.items[--path.count]);
		kt_vec_push(&path, kt_row_name(&tree));
		for (size_t i = 0; count && i < path.count; i++)
			kt_put_frame(&report->out, kt_phrase(path.items[i], -1),
				     i + 1 < path.count ? ';' : ' ');
		if (count)
			kt_output_printf(&report->out, "%llu\n", count);
	}
	kt_vec_for_each(name, &path)
		free(*name);
	free(path.items);
	return 0;
}
