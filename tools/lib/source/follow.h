/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading the rings while they are written, for --follow. A round is one call of
 * kt_follower_read(), which reads what is new in every ring.
 */
#ifndef KT_FOLLOW_H
#define KT_FOLLOW_H

#include <signal.h>

#include "source/rings.h"
#include "types/btf.h"

struct kt_follower {
	struct kt_device *device;
	/*
	 * @capture has the records and gaps of the last round, and the counts and tables of all
	 * rounds.
	 */
	struct kt_capture capture;
	bool tables_changed; /* the last round changed the tables of @capture */
	bool wiped; /* another command wiped the trace, which ends the reading */

	struct kt_mapping desc;
	struct kt_live_rings live;
	struct kt_followed_cpu *cpus;
	struct kt_btf btf;
	u32 pid; /* this process's PID, as records have it */
};

/*
 * Hides this process from the trace, and waits until tracing starts. Does not wait if tracing is
 * on, or if a frozen trace is unread. Returns -EINTR if *@stop is set during the wait.
 */
int kt_follower_init(struct kt_follower *follower, struct kt_device *device,
		     const volatile sig_atomic_t *stop);
void kt_follower_destroy(struct kt_follower *follower);
/*
 * Replaces the records in follower->capture with those written since the previous call. Returns 1
 * if the recording continues, 0 after its end or a wipe, or a negative errno.
 */
int kt_follower_read(struct kt_follower *follower);
/* Pairs the returns and calls that the last kt_follower_read() has read. */
int kt_follower_pair(struct kt_follower *follower);
/*
 * Whether kt_follower_read() should be called now, because a ring is filling up or tracing has
 * stopped.
 */
bool kt_follower_is_due(const struct kt_follower *follower);
/* Sleeps until kt_follower_is_due(), but for at most about 100 ms. */
void kt_follower_rest(const struct kt_follower *follower);

#endif
