// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dump/kdump.h"

#define SPLIT_VERSION 2
#define ERASED_VERSION 5
#define WIDE_FRAMES_VERSION 6
/* The list of what makedumpfile has erased is a line of text for each symbol. */
#define MAX_ERASED_BYTES (256 << 20)

/* The first page of the file. The subheader, two bitmaps and the descriptors follow it. */
struct kt_kdump_header {
	char magic[8];
	u32 version;
	char utsname[392];
	u64 crash_time;
	u32 microseconds[2];
	u32 status;
	u32 page_size;
	u32 subheader_pages;
	u32 bitmap_pages;
	u32 nr_frames;
};

struct kt_kdump_subheader {
	u64 phys_base;
	u32 dump_level;
	u32 split;
	u64 old_first_frame, old_end_frame;
	u64 vmcoreinfo_offset, vmcoreinfo_size;
	u64 notes_offset, notes_size;
	u64 erased_offset, erased_size;
	u64 first_frame, end_frame, nr_frames;
};

int kt_kdump_parse(int fd, struct kt_kdump *kdump)
{
	struct kt_kdump_header header = {};
	ssize_t got = pread(fd, &header, sizeof(header), 0);
	struct kt_kdump_subheader sub;
	u64 bitmap_bytes;

	if (memcmp(header.magic, KT_KDUMP_MAGIC, sizeof(header.magic)) != 0)
		return -ENOEXEC;
	if (got != sizeof(header))
		return -ENODATA;
	if (!kt_is_page_size(header.page_size))
		return -EINVAL;
	/*
	 * A 32-bit header has its page size in this field. If the field looks like a page size,
	 * libkdumpfile would parse the 32-bit layout, which is not checked here.
	 */
	if (kt_is_page_size(header.microseconds[0]) ||
	    kt_is_page_size(__builtin_bswap32(header.microseconds[0])))
		return -EINVAL;
	if (pread(fd, &sub, sizeof(sub), header.page_size) != sizeof(sub))
		return -ENODATA;
	if (header.version < WIDE_FRAMES_VERSION) {
		sub.first_frame = sub.old_first_frame;
		sub.end_frame = sub.old_end_frame;
		sub.nr_frames = header.nr_frames;
	}

	*kdump = (struct kt_kdump){
		.id = { .crash_time = header.crash_time,
			.nr_frames = sub.nr_frames,
			.page_size = header.page_size,
			.dump_level = sub.dump_level },
		.split = header.version >= SPLIT_VERSION && sub.split,
		.end_frame = sub.nr_frames,
		.bitmap = (1ULL + header.subheader_pages) * header.page_size,
	};
	memcpy(kdump->id.utsname, header.utsname, sizeof(header.utsname));
	if (kdump->split) {
		kdump->first_frame = sub.first_frame;
		kdump->end_frame = sub.end_frame;
	}
	bitmap_bytes = (u64)header.bitmap_pages * header.page_size;
	kdump->descriptors = kdump->bitmap + bitmap_bytes;
	/* libkdumpfile allocates these sizes unchecked. Valid notes fit before the bitmaps. */
	if (sub.vmcoreinfo_size > kdump->bitmap || sub.notes_size > kdump->bitmap ||
	    (header.version >= ERASED_VERSION && sub.erased_size > MAX_ERASED_BYTES))
		return -EINVAL;
	/* Skip the first bitmap, of the frames that are RAM. The second has those in the dump. */
	kdump->bitmap += bitmap_bytes / 2;
	if (header.bitmap_pages % 2 || sub.nr_frames > bitmap_bytes / 2 * 8 ||
	    header.nr_frames > sub.nr_frames || kdump->first_frame > kdump->end_frame ||
	    kdump->end_frame > sub.nr_frames)
		return -EINVAL;
	return 0;
}

bool kt_kdump_is_part(const char *path, struct kt_kdump *kdump)
{
	KT_AUTO_CLOSE int fd = -1;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 && !kt_kdump_parse(fd, kdump) && kdump->split;
}
