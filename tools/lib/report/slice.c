// SPDX-License-Identifier: GPL-2.0-only
#include "base/args.h"
#include "report/slice.h"
#include "types/condition.h"

#define MAX_DEPTH 1024
#define MAX_ROOTS 64

int kt_moment_parse(struct kt_moment *moment, const char *option, const char *text)
{
	const char *at = text;

	moment->is_set = true;
	moment->from_end = kt_accept(&at, "-");
	if (kt_accept_time(&at, NSEC_PER_SEC, &moment->ns) && !at[strspn(at, KT_BLANKS)])
		return 0;
	return kt_fail(
		EINVAL,
		"%s takes seconds since boot, such as 81.5, or a time before the end of the trace, such as -2 or -500ms; not '%s'",
		option, text);
}

static const char *kt_without_module(const char *glob)
{
	const char *colon = strchr(glob, ':');

	return colon ? colon + 1 : glob;
}

int kt_slice_add_root(struct kt_slice *slice, const char *glob)
{
	if (!*kt_without_module(glob))
		return kt_fail(EINVAL, "--under takes a function's name or a glob");
	if (slice->roots.count == MAX_ROOTS)
		return kt_fail(EINVAL, "--under may be given %d times; use globs", MAX_ROOTS);
	kt_vec_push(&slice->roots, kt_format("%s", glob));
	return 0;
}

int kt_slice_set_depth(struct kt_slice *slice, const char *text)
{
	slice->has_depth = true;
	return kt_parse_number(text, "--depth", 0, MAX_DEPTH, &slice->depth);
}

void kt_slice_destroy(struct kt_slice *slice)
{
	kt_where_destroy(&slice->where);
	kt_vec_for_each(glob, &slice->roots)
		free(*glob);
	free(slice->roots.items);
	free(slice->shared_root);
	free(slice->root_masks.items);
	*slice = (struct kt_slice){};
}

static void kt_find_roots(struct kt_slice *slice, const struct kt_tree *tree)
{
	kt_vec_for_each(function, &tree->functions) {
		u64 matches = 0;

		kt_vec_for_each(glob, &slice->roots) {
			if (!function->name)
				break;
			if (kt_glob_covers_in(*glob, function->module, function->name))
				matches |= BIT(glob - slice->roots.items);
			else if (!function->module && !slice->shared_root &&
				 kt_glob_covers(kt_without_module(*glob), function->name))
				slice->shared_root = kt_format("%s", function->name);
		}
		kt_vec_push(&slice->root_masks, matches);
	}
}

/* Sets row->root_depth to that of the outermost call of a root, and returns whether there is one. */
static bool kt_is_under_root(struct kt_slice *slice, struct kt_row *row)
{
	const struct kt_tree *tree = row->tree;
	bool found = false;

	if (!slice->root_masks.count)
		kt_find_roots(slice, tree);
	for (u32 index = row->record->index; index != KT_NO_NODE; index = tree->parents[index]) {
		const struct kt_node node = kt_node_at(&tree->nodes, index);

		if (slice->root_masks.items[node.function]) {
			row->root_depth = node.depth;
			slice->met_roots |= slice->root_masks.items[node.function];
			found = true;
		}
	}
	return found;
}

/* The conditions and the roots see every row, so that a mistake in them shows whatever else is given. */
static bool kt_slice_passes(void *data, void *tested)
{
	struct kt_slice *slice = data;
	struct kt_row *row = tested;
	u64 ns = kt_clock_boot_ns(&row->clock, row->record->time);
	u64 undecided = slice->where.undecided;
	bool inside = !slice->roots.count || kt_is_under_root(slice, row);
	bool meets = kt_where_passes(&slice->where, row);

	if (slice->only_open && kt_row_node(row).flags & KT_NODE_OPEN)
		slice->met_open = true;
	else if (slice->only_open)
		inside = false;
	if (inside && slice->has_depth)
		inside = kt_row_node(row).depth - row->root_depth <= slice->depth;
	if (inside && ns >= slice->first_ns && ns <= slice->last_ns)
		return meets;
	slice->where.undecided = undecided;
	return false;
}

int kt_slice_attach(struct kt_slice *slice, struct kt_table *table)
{
	const struct kt_moment *since = &slice->since, *until = &slice->until;
	u32 needs = slice->where.needs;

	if (since->is_set && until->is_set && since->from_end == until->from_end &&
	    (since->from_end ? since->ns < until->ns : since->ns > until->ns))
		return kt_fail(EINVAL, "--since is later than --until; swap the two times");
	if (slice->has_depth || slice->only_open)
		needs |= KT_NEEDS_TREE;
	if (slice->roots.count)
		needs |= KT_NEEDS_TREE | KT_NEEDS_PARENTS;
	if (needs || since->is_set || until->is_set)
		kt_table_add_test(table, kt_slice_passes, slice, needs);
	return 0;
}

/* The times of the capture's first and last records, in ticks. */
static void kt_record_span(const struct kt_capture *capture, u64 *first, u64 *last)
{
	*first = KT_NEVER;
	*last = 0;
	kt_vec_for_each(chunk, &capture->chunks) {
		*first = KT_MIN(*first, chunk->header.first_time);
		*last = KT_MAX(*last, chunk->header.last_time);
	}
}

/* The moment from which a negative time counts back. */
static u64 kt_end_ns(const struct kt_capture *capture)
{
	struct kt_clock clock = { .capture = capture };
	u64 end = capture->origin.recording ? capture->origin.read_time : capture->trace.end_time;
	u64 first, last;

	kt_record_span(capture, &first, &last);
	return kt_clock_boot_ns(&clock, KT_MAX(end, last));
}

static u64 kt_moment_ns(const struct kt_moment *moment, const struct kt_capture *capture)
{
	u64 end;

	if (!moment->from_end)
		return moment->ns;
	end = kt_end_ns(capture);
	return end - KT_MIN(moment->ns, end);
}

void kt_slice_begin(struct kt_slice *slice, const struct kt_capture *capture)
{
	slice->first_ns = kt_moment_ns(&slice->since, capture);
	slice->last_ns = slice->until.is_set ? kt_moment_ns(&slice->until, capture) : KT_NEVER;
	slice->root_masks.count = 0;
}

/* A timeline's seconds count from its first line, so a user may well give one of those. */
static void kt_note_early_since(const struct kt_slice *slice, const struct kt_capture *capture)
{
	struct kt_clock clock = { .capture = capture };
	u64 first, last;

	if (!capture->nr_records)
		return;
	kt_record_span(capture, &first, &last);
	first = kt_clock_boot_ns(&clock, first);
	if (slice->since.ns && slice->since.ns < first)
		kt_info("--since counts from the boot, and so has left nothing out: the first record is at %.6f s",
			(double)first / NSEC_PER_SEC);
}

int kt_slice_finish(const struct kt_slice *slice, const struct kt_capture *capture)
{
	if (slice->shared_root)
		return kt_fail(
			EINVAL,
			"--under: several modules of this trace have a function %s, and a tree does not tell them apart; leave out the module",
			slice->shared_root);
	for (size_t i = 0; capture->nr_records && i < slice->roots.count; i++) {
		if (!(slice->met_roots & BIT(i)))
			kt_info("--under: the trace has no call that matches '%s'",
				slice->roots.items[i]);
	}
	if (slice->since.is_set && !slice->since.from_end)
		kt_note_early_since(slice, capture);
	if (slice->only_open && kt_capture_totals(capture).overwritten)
		kt_warn("--open lacks the calls whose entries were overwritten, and the oldest calls may be among them; record fewer functions, or enlarge the buffers with -A");
	if (slice->only_open && kt_capture_has_option(capture, "--when"))
		kt_warn("--open lacks the calls that were waiting for a condition on ret or dur; record without --when");
	return kt_where_check(&slice->where, capture);
}

char *kt_slice_advice(const struct kt_slice *slice, const struct kt_capture *capture)
{
	struct kt_clock clock = { .capture = capture };
	u64 first, last;

	if (slice->only_open && !slice->met_open)
		return kt_format(
			"; the trace shows no hooked call that was still running at its end");
	if (slice->only_open && slice->where.conditions.count)
		return kt_format(
			"; an open call has no ret or dur yet, and its age is in SpanUSec");
	if (!slice->since.is_set && !slice->until.is_set)
		return kt_format("%s", "");
	kt_record_span(capture, &first, &last);
	return kt_format(
		"; the records are from %.6f to %.6f s after boot, as -J AbsSec shows, and the trace ends at %.6f s",
		(double)kt_clock_boot_ns(&clock, first) / NSEC_PER_SEC,
		(double)kt_clock_boot_ns(&clock, last) / NSEC_PER_SEC,
		(double)kt_end_ns(capture) / NSEC_PER_SEC);
}
