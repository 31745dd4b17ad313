/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_TOOLS_CLOCK_H
#define KT_TOOLS_CLOCK_H

#include "capture/capture.h"

#define KT_RATE_SHIFT 48

/* Converts ticks to nanoseconds, by linear interpolation between the capture's clock samples. */
struct kt_clock {
	const struct kt_capture *capture;
	/* The interval between two samples that was used last. It begins at @from ticks. */
	u64 from;
	u64 length;
	u64 from_ns;
	u64 rate; /* nanoseconds per tick, times 2^KT_RATE_SHIFT */
	u64 utc_offset;
};

void kt_clock_seek(struct kt_clock *clock, u64 ticks);

static inline u64 kt_clock_scale(const struct kt_clock *clock, u64 ticks)
{
	return (u64)((unsigned __int128)ticks * clock->rate >> KT_RATE_SHIFT);
}

static inline u64 kt_clock_boot_ns(struct kt_clock *clock, u64 ticks)
{
	if (ticks - clock->from >= clock->length)
		kt_clock_seek(clock, ticks);
	return clock->from_ns + kt_clock_scale(clock, ticks - clock->from);
}

static inline u64 kt_clock_between(struct kt_clock *clock, u64 from, u64 to)
{
	u64 start = kt_clock_boot_ns(clock, from), end = kt_clock_boot_ns(clock, to);

	return end > start ? end - start : 0;
}

static inline u64 kt_clock_utc_ns(struct kt_clock *clock, u64 ticks)
{
	u64 boot_ns = kt_clock_boot_ns(clock, ticks);

	return boot_ns + clock->utc_offset;
}

#endif
