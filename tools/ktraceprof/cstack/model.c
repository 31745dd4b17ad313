// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "model.h"
#include "profile/paths.h"

static void kt_sums_destroy(struct kt_sums *sums)
{
	free(sums->all.items);
	kt_map_destroy(&sums->places);
}

static void kt_add_hits(struct kt_hits *to, const struct kt_hits *hits)
{
	to->running += hits->running;
	to->blocked += hits->blocked;
	to->spinning += hits->spinning;
	to->waiting += hits->waiting;
}

static void kt_sum_up(struct kt_sums *sums, u32 key, u32 other, const struct kt_hits *hits)
{
	u64 *place = kt_map_at(&sums->places, (u64)other << 32 | key);

	if (!*place) {
		kt_vec_push(&sums->all, (struct kt_sum){ key, other });
		*place = sums->all.count;
	}
	kt_add_hits(&sums->all.items[*place - 1].hits, hits);
}

long kt_sum_index(const struct kt_sums *sums, u32 key)
{
	return (long)kt_map_get(&sums->places, key) - 1;
}

u64 kt_measured(const struct kt_hits *hits, enum kt_measure measure)
{
	return (measure == KT_BLOCKED_SAMPLES ? 0 : hits->running) +
	       (measure == KT_RUNNING_SAMPLES ? 0 : hits->blocked);
}

static int kt_sum_compare(const void *left, const void *right)
{
	const struct kt_sum *a = left, *b = right;

	return KT_COMPARE(b->rank, a->rank) ?:
		       KT_COMPARE(kt_measured(&b->hits, KT_ALL_SAMPLES), kt_measured(&a->hits, KT_ALL_SAMPLES)) ?:
		       KT_COMPARE(a->key, b->key) ?:
						    KT_COMPARE(a->other, b->other);
}

static void kt_sums_sort(struct kt_sums *sums, const struct kt_stacks *stacks)
{
	kt_vec_for_each(sum, &sums->all)
		sum->rank = kt_measured(&sum->hits, stacks->report->options->sort_by);
	kt_vec_sort(&sums->all, kt_sum_compare);
	kt_vec_for_each(sum, &sums->all)
		*kt_map_at(&sums->places, (u64)sum->other << 32 | sum->key) = sum -
									      sums->all.items + 1;
}

struct kt_hits kt_hits_of(const struct kt_hit *hit)
{
	u64 running = hit->flags & KT_HIT_BLOCKED ? 0 : hit->count;

	return (struct kt_hits){ running, hit->count - running, hit->primitive ? running : 0,
				 hit->primitive ? hit->count : 0 };
}

bool kt_counts(const struct kt_stacks *stacks, size_t hit)
{
	return stacks->tables->hits.items[hit].count &&
	       !stacks->skipped[stacks->nodes.items[stacks->hit_nodes[hit] - 1].part];
}

static void kt_mark_skipped(struct kt_stacks *stacks)
{
	KT_AUTO_FREE char *list = kt_format("%s", stacks->report->options->skipped ?: "");
	struct kt_tally *tally = &stacks->report->tally;
	char *rest = list;

	stacks->skipped = kt_alloc(tally->parts.count, sizeof(bool));
	for (const char *wanted; (wanted = strtok_r(rest, ", ", &rest));) {
		bool found = false;

		for (u32 part = 0; part < tally->parts.count; part++) {
			if (kt_part_is(tally, part, wanted))
				found = stacks->skipped[part] = true;
		}
		if (!found)
			kt_warn("no stack has the function '%s', of --skip-functions", wanted);
	}
}

static u32 kt_add_node(struct kt_stacks *stacks, struct kt_map *nodes, struct kt_path_node node)
{
	u64 *known = kt_map_at(nodes, (u64)node.caller << 32 | node.part);

	if (!*known) {
		kt_vec_push(&stacks->nodes, node);
		*known = stacks->nodes.count;
	}
	return *known;
}

/* Gives each hit its node. Where there are several programs, each is the root of its paths. */
static void kt_add_nodes(struct kt_stacks *stacks)
{
	const struct kt_profile_tables *tables = stacks->tables;
	KT_CLEANUP(kt_map_destroy) struct kt_map nodes = {}, by_frame = {};
	struct kt_tally *tally = &stacks->report->tally;
	KT_VEC(u32) new_frames = {};

	for (u32 i = 0; i < tables->hits.count; i++) {
		u32 frame = tables->hits.items[i].frame, node;
		u64 root = 0;

		if (tally->several_programs)
			root = kt_add_node(stacks, &nodes,
					   (struct kt_path_node){
						   0,
						   kt_program_part(tally, tally->hit_workers[i]) });
		for (; frame && !kt_map_get(&by_frame, root << 32 | frame);
		     frame = tables->frames.items[frame - 1].caller)
			kt_vec_push(&new_frames, frame);
		node = frame ? kt_map_get(&by_frame, root << 32 | frame) : root;
		while (new_frames.count) {
			frame = new_frames.items[--new_frames.count];
			node = kt_add_node(stacks, &nodes,
					   (struct kt_path_node){ node,
								  kt_frame_part(tally, frame) });
			*kt_map_at(&by_frame, root << 32 | frame) = node;
		}
		stacks->hit_nodes[i] = node;
	}
	free(new_frames.items);
}

void kt_stacks_create(struct kt_stacks *stacks, struct kt_profile_report *report)
{
	const struct kt_profile_tables *tables = &report->capture->profile;
	KT_CLEANUP(kt_map_destroy) struct kt_map twins = {};

	*stacks = (struct kt_stacks){ report, tables };
	stacks->hit_nodes = kt_alloc(tables->hits.count, sizeof(u32));
	stacks->twins = kt_alloc(tables->hits.count, sizeof(u32));
	kt_add_nodes(stacks);
	kt_mark_skipped(stacks);
	for (u32 i = 0; i < tables->hits.count; i++) {
		const struct kt_hit *hit = &tables->hits.items[i];
		u64 *twin = kt_map_at(&twins,
				      kt_key(stacks->hit_nodes[i], hit->primitive, hit->channel));
		const struct kt_hits hits = kt_hits_of(hit);

		*twin = *twin ?: i + 1;
		stacks->twins[i] = *twin - 1;
		if (!kt_counts(stacks, i))
			continue;
		kt_add_hits(&stacks->total, &hits);
		kt_sum_up(&stacks->threads, report->tally.hit_workers[i], 0, &hits);
	}
	kt_sums_sort(&stacks->threads, stacks);
}

void kt_stacks_destroy(struct kt_stacks *stacks)
{
	kt_sums_destroy(&stacks->threads);
	free(stacks->nodes.items);
	free(stacks->hit_nodes);
	free(stacks->twins);
	free(stacks->skipped);
}

/* In a recursion, a sample counts once for each function and each arc. */
static void kt_add_path(struct kt_scope *scope, const struct kt_stacks *stacks,
			const struct kt_sum *path, struct kt_map *seen)
{
	const struct kt_path_node *callee = NULL, *node;

	for (u32 link = stacks->hit_nodes[path->key]; link; link = node->caller, callee = node) {
		u64 *last;

		node = &stacks->nodes.items[link - 1];
		last = kt_map_at(seen, node->part);
		if (*last != path->key + 1)
			kt_sum_up(&scope->functions, node->part, 0, &path->hits);
		*last = path->key + 1;
		if (!callee) {
			kt_sum_up(&scope->leaves, node->part, 0, &path->hits);
			continue;
		}
		last = kt_map_at(seen, (callee->part + 1ULL) << 32 | node->part);
		if (*last != path->key + 1)
			kt_sum_up(&scope->arcs, node->part, callee->part, &path->hits);
		*last = path->key + 1;
	}
}

/* A holder's path needs an index, even where it has no hits of this scope. */
static void kt_add_holders(struct kt_scope *scope, const struct kt_stacks *stacks)
{
	KT_CLEANUP(kt_map_destroy) struct kt_map twins = {};

	kt_vec_for_each(hold, &stacks->tables->holds) {
		u64 *twin = kt_map_at(&twins,
				      kt_key(hold->primitive, hold->tid,
					     hold->hit ? stacks->twins[hold->hit - 1] + 1 : 0));
		bool running = hold->hit &&
			       !(stacks->tables->hits.items[hold->hit - 1].flags & KT_HIT_BLOCKED);

		if (kt_sum_index(&scope->primitives, hold->primitive) < 0)
			continue;
		*twin = *twin ?: (u64)(hold - stacks->tables->holds.items + 1);
		kt_sum_up(&scope->holders, hold->primitive, *twin - 1,
			  &(struct kt_hits){ running ? hold->count : 0,
					     running ? 0 : hold->count });
		if (hold->hit)
			kt_sum_up(&scope->paths, stacks->twins[hold->hit - 1], 0,
				  &(struct kt_hits){});
	}
}

void kt_scope_create(struct kt_scope *scope, const struct kt_stacks *stacks, u32 worker)
{
	KT_CLEANUP(kt_map_destroy) struct kt_map seen = {};

	*scope = (struct kt_scope){};
	for (u32 i = 0; i < stacks->tables->hits.count; i++) {
		const struct kt_hit *hit = &stacks->tables->hits.items[i];
		const struct kt_hits hits = kt_hits_of(hit);

		if (!kt_counts(stacks, i) ||
		    (worker != KT_ALL_THREADS && stacks->report->tally.hit_workers[i] != worker))
			continue;
		kt_sum_up(&scope->paths, stacks->twins[i], 0, &hits);
		if (!hit->primitive)
			continue;
		kt_sum_up(&scope->primitives, hit->primitive, 0, &hits);
		kt_sum_up(&scope->waiters, hit->primitive, stacks->twins[i], &hits);
	}
	kt_add_holders(scope, stacks);
	kt_vec_for_each(path, &scope->paths.all)
		kt_add_path(scope, stacks, path, &seen);
	kt_sums_sort(&scope->leaves, stacks);
	kt_sums_sort(&scope->functions, stacks);
	kt_sums_sort(&scope->paths, stacks);
	kt_sums_sort(&scope->primitives, stacks);
	kt_sums_sort(&scope->arcs, stacks);
	kt_sums_sort(&scope->waiters, stacks);
	kt_sums_sort(&scope->holders, stacks);
}

void kt_scope_destroy(struct kt_scope *scope)
{
	kt_sums_destroy(&scope->leaves);
	kt_sums_destroy(&scope->functions);
	kt_sums_destroy(&scope->paths);
	kt_sums_destroy(&scope->primitives);
	kt_sums_destroy(&scope->arcs);
	kt_sums_destroy(&scope->waiters);
	kt_sums_destroy(&scope->holders);
}

char *kt_primitive_label(const struct kt_stacks *stacks, u32 link, u32 channel)
{
	static const char *const types[KT_PRIMITIVE_TYPES] = {
		"futex",      "mutex",	     "cond-var",   "rwlock",	      "spinlock",
		"sem",	      "sem_id",	     "msgq_id",	   "pipe_fd",	      "sock_fd",
		"regular_fd", "char_dev_fd", "blk_dev_fd", "multi_file_desc", "kernel",
	};
	const struct kt_primitive *primitive = link ? &stacks->tables->primitives.items[link - 1] :
						      NULL;
	KT_AUTO_FREE char *name = NULL;
	char offset[24] = "";

	if (!primitive)
		return NULL;
	if (primitive->symbol)
		name = kt_demangle(kt_pooled(stacks->tables, primitive->symbol));
	else
		name = primitive->flags & KT_PRIMITIVE_ADDRESS ?
			       kt_format("%#llx", primitive->value) :
			       kt_format("%llu", primitive->value);
	if (primitive->offset)
		snprintf(offset, sizeof(offset), "+%#llx", primitive->offset);
	return kt_format("%s@%s%s%s%s", types[primitive->type], name, offset, channel ? " in " : "",
			 kt_pooled(stacks->tables, channel) ?: "");
}
