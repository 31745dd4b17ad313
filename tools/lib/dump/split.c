// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <libgen.h>

#include "dump/split.h"

#define MAX_PARTS 1000

static void kt_part_free(struct kt_pages *part)
{
	kt_pages_destroy(part);
	free(part);
}

static int kt_parts_add(struct kt_parts *parts, const char *path)
{
	struct kt_pages *part = kt_alloc(1, sizeof(*part));
	int err = kt_pages_open(part, path);

	if (err) {
		kt_part_free(part);
		return err;
	}
	kt_vec_push(parts, part);
	return 0;
}

/* Of two copies of one part, the longer comes first. */
static int kt_compare_parts(const void *a, const void *b)
{
	const struct kt_pages *one = *(struct kt_pages *const *)a;
	const struct kt_pages *other = *(struct kt_pages *const *)b;

	if (one->kdump.first_frame != other->kdump.first_frame)
		return KT_COMPARE(one->kdump.first_frame, other->kdump.first_frame);
	return KT_COMPARE(other->file.length, one->file.length);
}

/* A part that is truncated within its headers has no pages, and counts as missing. */
static int kt_parts_add_folder(struct kt_parts *parts, const char *folder,
			       const struct kt_kdump *named)
{
	DIR *entries = opendir(folder);
	struct dirent *entry;
	int err = 0;

	if (!entries)
		return kt_fail_errno("cannot look for the other parts of the dump in %s", folder);
	while (!err && (entry = readdir(entries))) {
		KT_AUTO_FREE char *path = kt_format("%s/%s", folder, entry->d_name);
		struct kt_kdump kdump;

		if (!kt_kdump_is_part(path, &kdump) || !kt_kdump_same_dump(&kdump, named))
			continue;
		if (parts->count == MAX_PARTS)
			err = kt_fail(
				E2BIG,
				"%s holds more than %d parts of a dump; join them with 'makedumpfile --reassemble'",
				folder, MAX_PARTS);
		else
			err = kt_parts_add(parts, path);
		if (err == -ENODATA)
			err = 0;
	}
	closedir(entries);
	return err;
}

/* Drops duplicates, and the empty parts that makedumpfile writes when it is given many names. */
static void kt_parts_drop_redundant(struct kt_parts *parts)
{
	const struct kt_kdump *previous = NULL;
	size_t kept = 0;

	kt_vec_for_each(part, parts) {
		const struct kt_kdump *kdump = &(*part)->kdump;

		if (kdump->first_frame == kdump->end_frame ||
		    (previous && previous->first_frame == kdump->first_frame &&
		     previous->end_frame == kdump->end_frame)) {
			kt_part_free(*part);
			continue;
		}
		previous = kdump;
		parts->items[kept++] = *part;
	}
	parts->count = kept;
}

static void kt_parts_note_gap(struct kt_parts *parts, u64 first_frame, u64 end_frame, u64 page_size)
{
	if (first_frame < end_frame && !parts->missing_end) {
		parts->missing_start = first_frame * page_size;
		parts->missing_end = end_frame * page_size;
	}
}

static int kt_parts_check_ranges(struct kt_parts *parts, const struct kt_kdump *named)
{
	u64 reached = 0;

	for (size_t i = 0; i < parts->count; i++) {
		const struct kt_pages *part = parts->items[i];

		if (part->kdump.first_frame < reached)
			return kt_fail(
				EINVAL,
				"%s and %s come from different splits of one dump; give each set its own folder",
				parts->items[i - 1]->file.name, part->file.name);
		kt_parts_note_gap(parts, reached, part->kdump.first_frame, named->id.page_size);
		reached = part->kdump.end_frame;
	}
	kt_parts_note_gap(parts, reached, named->id.nr_frames, named->id.page_size);
	return 0;
}

int kt_parts_open(struct kt_parts *parts, const char *path)
{
	KT_AUTO_FREE char *copy = kt_format("%s", path);
	struct kt_kdump named;
	int err;

	*parts = (struct kt_parts){};
	if (!kt_kdump_is_part(path, &named)) {
		err = kt_parts_add(parts, path);
		if (err)
			return err;
		if (parts->items[0]->kdump.split)
			return kt_fail(
				EINVAL,
				"%s is a compressed part of a split dump; unpack all the parts into one folder",
				path);
		return 0;
	}

	err = kt_parts_add_folder(parts, dirname(copy), &named);
	if (err)
		return err;
	kt_vec_sort(parts, kt_compare_parts);
	kt_parts_drop_redundant(parts);
	if (!parts->count)
		return kt_fail(
			ENODATA,
			"%s is a part of a split dump that holds no memory; put all the parts into one folder",
			path);
	return kt_parts_check_ranges(parts, &named);
}

void kt_parts_destroy(struct kt_parts *parts)
{
	kt_vec_for_each(part, parts)
		kt_part_free(*part);
	free(parts->items);
}

int kt_parts_load(const struct kt_parts *parts, u64 addr, u64 page_size)
{
	kt_vec_for_each(part, parts) {
		int err = kt_pages_load(*part, addr, page_size);

		if (err != -ENODATA)
			return err;
	}
	return -ENODATA;
}
