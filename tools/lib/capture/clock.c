// SPDX-License-Identifier: GPL-2.0-only
#include "capture/clock.h"

static u64 kt_rate(u64 ns, u64 ticks)
{
	return (u64)(((unsigned __int128)ns << KT_RATE_SHIFT) / ticks);
}

/* Selects the interval that holds @ticks. Outside of the samples, the nominal rate applies. */
void kt_clock_seek(struct kt_clock *clock, u64 ticks)
{
	const struct kt_capture *capture = clock->capture;
	const struct kt_clock_pair *pairs = capture->pairs.items;
	size_t passed = kt_bisect(i, capture->pairs.count, pairs[i].ticks <= ticks);
	const struct kt_clock_pair *before = passed ? &pairs[passed - 1] : NULL;
	const struct kt_clock_pair *after = passed < capture->pairs.count ? &pairs[passed] : NULL;
	u64 back;

	clock->rate = kt_rate(NSEC_PER_SEC, capture->trace.clock_hz);
	clock->from = before ? before->ticks : ticks;
	clock->length = (after ? after->ticks : KT_NEVER) - clock->from;
	if (before) {
		clock->from_ns = before->boot_ns;
		clock->utc_offset = before->utc_ns - before->boot_ns;
		if (after && after->boot_ns >= before->boot_ns)
			clock->rate = kt_rate(after->boot_ns - before->boot_ns, clock->length);
		return;
	}

	/*
	 * @ticks precedes all samples. Extrapolate back from the first one, and leave the interval
	 * empty so that the result is not reused.
	 */
	back = kt_clock_scale(clock, clock->length);
	clock->from_ns = after && after->boot_ns > back ? after->boot_ns - back : 0;
	clock->utc_offset = after ? after->utc_ns - after->boot_ns : 0;
	clock->length = 0;
}
