/* SPDX-License-Identifier: GPL-2.0-only */
/* The headers of makedumpfile's compressed form, as a 64-bit little-endian machine writes them. */
#ifndef KT_KDUMP_H
#define KT_KDUMP_H

#include "base/base.h"

#define KT_KDUMP_MAGIC "KDUMP   "

#define KT_MIN_PAGE_SIZE 4096
#define KT_MAX_PAGE_SIZE 65536

static inline bool kt_is_page_size(u64 size)
{
	return size >= KT_MIN_PAGE_SIZE && size <= KT_MAX_PAGE_SIZE && !(size & (size - 1));
}

/* What the headers say. A frame is the number of a physical page. */
struct kt_kdump {
	/* These are the same in all parts of a split dump. */
	struct {
		char utsname[392];
		u64 crash_time;
		u64 nr_frames;
		u32 page_size;
		u32 dump_level;
	} id;
	bool split;
	u64 first_frame, end_frame; /* the range of frames that this file covers */
	u64 bitmap; /* the file offset of the bitmap of the frames that were dumped */
	u64 descriptors; /* the file offset of an array with a kt_kdump_page per dumped frame */
};

struct kt_kdump_page {
	u64 offset;
	u32 size; /* 0 if the disk filled up before the page was written */
	u32 flags;
	u64 page_flags;
};

/* The most that kt_kdump_parse() reads, from the start of the file. */
#define KT_KDUMP_HEADER_BYTES (2ULL * KT_MAX_PAGE_SIZE)

/* Returns -ENOEXEC for another format, -ENODATA or -EINVAL for bad headers, and sets no message. */
int kt_kdump_parse(int fd, struct kt_kdump *kdump);
/* Whether the path names a regular file that is one part of a split dump. */
bool kt_kdump_is_part(const char *path, struct kt_kdump *kdump);

static inline bool kt_kdump_same_dump(const struct kt_kdump *a, const struct kt_kdump *b)
{
	return !memcmp(&a->id, &b->id, sizeof(a->id));
}

#endif
