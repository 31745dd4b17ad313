// SPDX-License-Identifier: GPL-2.0-only
#include "capture/profile.h"

void kt_profile_destroy(struct kt_profile_tables *profile)
{
	free(profile->changes.items);
	free(profile->images.items);
	free(profile->routines.items);
	free(profile->lines.items);
	free(profile->frames.items);
	free(profile->hits.items);
	free(profile->primitives.items);
	free(profile->holds.items);
	free(profile->counters.items);
	free(profile->pool.items);
}

/* What was there before the run has one time, and a process must come ahead of its parts. */
int kt_change_compare(const void *left, const void *right)
{
	const struct kt_change *a = left, *b = right;

	return KT_COMPARE(a->time, b->time) ?: KT_COMPARE(a->kind, b->kind);
}

static int kt_source_line_compare(const void *left, const void *right)
{
	const struct kt_source_line *a = left, *b = right;

	return KT_COMPARE(a->image, b->image) ?: KT_COMPARE(a->addr, b->addr);
}

static bool kt_paths_are_valid(const struct kt_profile_tables *profile)
{
	size_t pool = profile->pool.count ?: 1, primitives = profile->primitives.count;
	bool sound = profile->run.remarks < pool && profile->counters.count <= KT_MAX_COUNTERS;

	kt_vec_for_each(counter, &profile->counters)
		sound &= !counter->name[sizeof(counter->name) - 1] &&
			 !counter->name[strspn(counter->name, "abcdefghijklmnopqrstuvwxyz-")];
	kt_vec_for_each(frame, &profile->frames)
		sound &= frame->image < profile->images.count && frame->name < pool &&
			 frame->module < pool && frame->caller <= frame - profile->frames.items;
	kt_vec_for_each(hit, &profile->hits)
		sound &= hit->frame && hit->frame <= profile->frames.count &&
			 hit->primitive <= primitives && hit->channel < pool;
	kt_vec_for_each(primitive, &profile->primitives)
		sound &= primitive->symbol < pool && primitive->type < KT_PRIMITIVE_TYPES;
	kt_vec_for_each(hold, &profile->holds)
		sound &= hold->primitive && hold->primitive <= primitives &&
			 hold->hit <= profile->hits.count;
	return sound;
}

bool kt_profile_index(struct kt_profile_tables *profile)
{
	size_t pool = profile->pool.count, images = profile->images.count;
	bool sound = !pool || !profile->pool.items[pool - 1];

	kt_vec_sort(&profile->changes, kt_change_compare);
	kt_vec_sort(&profile->lines, kt_source_line_compare);
	kt_vec_for_each(change, &profile->changes)
		sound &= change->kind == KT_CHANGE_MAP ?
				 change->source < images :
				 change->kind != KT_CHANGE_FORK || !change->start ||
					 change->start < images;
	kt_vec_for_each(image, &profile->images)
		sound &= image->path && image->path < pool && image->id_size <= sizeof(image->id);
	kt_vec_for_each(routine, &profile->routines)
		sound &= routine->image < images && routine->name < pool &&
			 (!routine->code || (u64)routine->code + routine->size <= pool);
	kt_vec_for_each(line, &profile->lines)
		sound &= line->image < images && line->file < pool;
	return sound && kt_paths_are_valid(profile);
}

/* The pool ends with a NUL at a whole unit, so that it can be saved at any time. */
u32 kt_pool_add(struct kt_profile_tables *profile, const void *data, size_t size)
{
	size_t start = profile->pool.count ?: KT_POOL_UNIT;
	size_t end = start + (size / KT_POOL_UNIT + 1) * KT_POOL_UNIT;

	if (!data || end > KT_MAX_POOL_BYTES)
		return 0;
	kt_vec_reserve(&profile->pool, end);
	memset(profile->pool.items + profile->pool.count, 0, end - profile->pool.count);
	memcpy(profile->pool.items + start, data, size);
	profile->pool.count = end;
	return start;
}

u32 kt_pool_add_text(struct kt_profile_tables *profile, const char *text)
{
	return text ? kt_pool_add(profile, text, strlen(text)) : 0;
}

void kt_profile_add_change(struct kt_profile_tables *profile, const struct kt_change *change)
{
	if (profile->changes.count < KT_MAX_CHANGES)
		kt_vec_push(&profile->changes, *change);
	else
		profile->run.lost_changes++;
}
