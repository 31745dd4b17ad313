// SPDX-License-Identifier: GPL-2.0-only
#include "groups.h"

/* Most sources are small indexes, and need no hashing. */
#define DIRECT_SOURCES 65536

/* What the leaves are told apart by, at one level. */
struct kt_label {
	const char *name;
	const char *program; /* of a thread, whose label need not change at an exec */
	u32 index; /* in the order of their appearance */
};

struct kt_tier {
	u32 *ranks; /* for each leaf, its label's place in the alphabet */
	const char **names; /* by rank */
	u32 *slots; /* by rank, while a branch is split, and else 0 */
};

struct kt_sibling {
	u64 count;
	u32 rank;
	u32 leaves;
};

struct kt_grouper {
	struct kt_groups *groups;
	struct kt_tally *tally;
	const char *levels;
	bool merge_names, by_cpu;
	struct kt_tier tiers[KT_LEVELS + 1];
};

static bool kt_is_above(const struct kt_grouper *grouper, u32 depth, int level)
{
	return memchr(grouper->levels, level, depth);
}

static char *kt_process_name(const struct kt_grouper *grouper, const struct kt_actor *actor)
{
	const struct kt_history *history = &grouper->tally->history;
	const struct kt_process *process =
		&history->processes.items[history->workers.items[actor->worker].process];
	char pid[16] = "", cpu[16] = "";

	if (!grouper->merge_names)
		snprintf(pid, sizeof(pid), "_%d", (int)process->pid);
	if (grouper->by_cpu)
		snprintf(cpu, sizeof(cpu), "_%u", actor->cpu);
	return kt_format("%s%s%s", process->name, pid, cpu);
}

/* Without a line, the offset will do. */
static char *kt_line_name(const struct kt_tally *tally, const struct kt_site *site)
{
	const struct kt_part *part = &tally->parts.items[site->part];
	u32 number = 0;
	const char *file = part->span ? kt_binary_line(part->binary, part->addr + site->offset,
						       &number) :
					NULL;

	return file ? kt_format("%s:%u", file, number) : kt_format("+0x%x", site->offset);
}

/* A name leaves out what a level above it has said. */
static char *kt_level_name(const struct kt_grouper *grouper, u32 depth, const struct kt_leaf *leaf)
{
	struct kt_tally *tally = grouper->tally;
	const struct kt_site site = leaf->site;
	KT_AUTO_FREE char *function = NULL;

	switch (grouper->levels[depth]) {
	case KT_BY_PROCESS:
		return kt_process_name(grouper, &leaf->actor);
	case KT_BY_THREAD:
		if (kt_is_above(grouper, depth, KT_BY_PROCESS))
			return kt_thread_label(tally, leaf->actor.worker);
		return kt_worker_label(tally, leaf->actor.worker);
	case KT_BY_MODULE:
		return kt_format("%s",
				 tally->modules.items[tally->parts.items[site.part].module].path);
	case KT_BY_LINE:
		return kt_line_name(tally, &site);
	default:
		break;
	}
	if (kt_is_above(grouper, depth, KT_BY_SYMBOL))
		return kt_format("0x%x", site.offset);
	function = kt_is_above(grouper, depth, KT_BY_MODULE) ?
			   kt_format("%s", kt_part_name(tally, site.part)) :
			   kt_part_label(tally, site.part);
	return grouper->levels[depth] == KT_BY_SYMBOL ? kt_format("%s", function) :
							kt_format("%s+0x%x", function, site.offset);
}

/* Leaves of one source have one name. */
static u64 kt_level_source(const struct kt_tally *tally, int level, const struct kt_leaf *leaf)
{
	switch (level) {
	case KT_BY_PROCESS:
		return (u64)leaf->actor.cpu << 32 | leaf->actor.worker;
	case KT_BY_THREAD:
		return leaf->actor.worker;
	case KT_BY_MODULE:
		return tally->parts.items[leaf->site.part].module;
	case KT_BY_SYMBOL:
		return leaf->site.part;
	default:
		return kt_site_key(leaf->site);
	}
}

static int kt_label_order(const struct kt_label *a, const struct kt_label *b)
{
	return strcmp(a->name, b->name) ?: strcmp(a->program, b->program);
}

static int kt_label_compare(const void *left, const void *right)
{
	const struct kt_label *a = left, *b = right;

	return kt_label_order(a, b) ?: KT_COMPARE(a->index, b->index);
}

/* Names are made and compared once for each source, however many branches bear them. */
static void kt_tier_create(struct kt_grouper *grouper, u32 depth)
{
	const struct kt_tally *tally = grouper->tally;
	struct kt_tier *tier = &grouper->tiers[depth];
	KT_CLEANUP(kt_map_destroy) struct kt_map known = {};
	KT_AUTO_FREE u64 *direct = kt_alloc(DIRECT_SOURCES, sizeof(*direct));
	int level = (u8)grouper->levels[depth];
	/* Two functions of one name stay apart. */
	bool by_name = level <= KT_BY_THREAD || level == KT_BY_LINE;
	KT_VEC(struct kt_label) labels = {};
	KT_AUTO_FREE u32 *ranks = NULL;

	tier->ranks = kt_alloc(tally->leaves.count, sizeof(u32));
	for (size_t i = 0; i < tally->leaves.count; i++) {
		const struct kt_leaf *leaf = &tally->leaves.items[i];
		u64 source = kt_level_source(tally, level, leaf);
		u64 *label = source < DIRECT_SOURCES ? &direct[source] : kt_map_at(&known, source);

		if (!*label) {
			char *name = kt_level_name(grouper, depth, leaf);
			const char *program = "";

			if (level == KT_BY_THREAD)
				program = kt_worker_program(tally, leaf->actor.worker);
			kt_vec_push(&grouper->groups->names, name);
			kt_vec_push(&labels, (struct kt_label){ name, program, labels.count });
			*label = labels.count;
		}
		tier->ranks[i] = *label - 1;
	}

	kt_vec_sort(&labels, kt_label_compare);
	tier->names = kt_alloc(labels.count, sizeof(*tier->names));
	tier->slots = kt_alloc(labels.count, sizeof(u32));
	ranks = kt_alloc(labels.count, sizeof(u32));
	for (u32 i = 0, rank = 0; i < labels.count; i++) {
		if (!by_name || kt_label_order(&labels.items[rank], &labels.items[i]))
			rank = i;
		ranks[labels.items[i].index] = rank;
		tier->names[i] = labels.items[i].name;
	}
	for (size_t i = 0; i < tally->leaves.count; i++)
		tier->ranks[i] = ranks[tier->ranks[i]];
	free(labels.items);
}

static void kt_tier_destroy(struct kt_tier *tier)
{
	free(tier->ranks);
	free(tier->names);
	free(tier->slots);
}

static int kt_sibling_compare(const void *left, const void *right)
{
	const struct kt_sibling *a = left, *b = right;

	return KT_COMPARE(b->count, a->count) ?: KT_COMPARE(a->rank, b->rank);
}

/* Adds all below the last branch, which has these leaves. "spare" has room for as many. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each level. */
static void kt_split(struct kt_grouper *grouper, u32 depth, u32 *leaves, u32 *spare, u32 count)
{
	const struct kt_tier *tier = &grouper->tiers[depth];
	struct kt_groups *groups = grouper->groups;
	u32 parent = groups->branches.count - 1, at = 0;
	KT_VEC(struct kt_sibling) children = {};

	if (!grouper->levels[depth]) {
		while (count--)
			groups->ends[leaves[count]] = parent;
		return;
	}
	for (u32 i = 0; i < count; i++) {
		u32 rank = tier->ranks[leaves[i]];

		if (!tier->slots[rank]) {
			kt_vec_push(&children, (struct kt_sibling){ .rank = rank });
			tier->slots[rank] = children.count;
		}
		children.items[tier->slots[rank] - 1].count +=
			grouper->tally->leaves.items[leaves[i]].count;
		children.items[tier->slots[rank] - 1].leaves++;
	}
	kt_vec_sort(&children, kt_sibling_compare);
	kt_vec_for_each(child, &children) {
		tier->slots[child->rank] = at;
		at += child->leaves;
	}
	for (u32 i = 0; i < count; i++)
		spare[tier->slots[tier->ranks[leaves[i]]]++] = leaves[i];
	at = 0;
	kt_vec_for_each(child, &children) {
		tier->slots[child->rank] = 0;
		kt_vec_push(&groups->branches,
			    (struct kt_branch){ parent, depth + 1, spare[at], child->count,
						tier->names[child->rank] });
		kt_split(grouper, depth + 1, spare + at, leaves + at, child->leaves);
		at += child->leaves;
	}
	free(children.items);
}

void kt_groups_create(struct kt_groups *groups, struct kt_tally *tally, const char *levels,
		      bool merge_names, bool by_cpu)
{
	struct kt_grouper grouper = { groups, tally, levels, merge_names, by_cpu };
	u32 count = tally->leaves.count;
	KT_AUTO_FREE u32 *leaves = kt_alloc(2UL * count, sizeof(u32));

	*groups = (struct kt_groups){ .ends = kt_alloc(count, sizeof(u32)) };
	kt_vec_push(&groups->branches, (struct kt_branch){ .count = tally->total });
	for (u32 i = 0; i < count; i++)
		leaves[i] = i;
	for (u32 depth = 0; levels[depth]; depth++)
		kt_tier_create(&grouper, depth);
	kt_split(&grouper, 0, leaves, leaves + count, count);
	for (u32 depth = 0; levels[depth]; depth++)
		kt_tier_destroy(&grouper.tiers[depth]);
}

void kt_groups_destroy(struct kt_groups *groups)
{
	kt_vec_for_each(name, &groups->names)
		free(*name);
	free(groups->names.items);
	free(groups->branches.items);
	free(groups->ends);
}
