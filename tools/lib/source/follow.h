/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the rings while they are written, for --follow. Each round reads what is new. */
#ifndef KT_FOLLOW_H
#define KT_FOLLOW_H

#include <signal.h>

#include "source/rings.h"
#include "types/btf.h"

struct kt_follower {
	struct kt_device *device;
	/*
	 * Its records and gaps are those of the last round. Its counts and tables cover all
	 * rounds.
	 */
	struct kt_capture capture;
	bool tables_changed; /* in the last round */
	bool wiped; /* another command wiped the trace, which ends the reading */

	struct kt_mapping desc;
	struct kt_live_rings live;
	struct kt_followed_cpu *cpus;
	struct kt_btf btf;
	u32 pid; /* of this process, as records have it */
};

/* Hides this process from the trace, and waits until tracing is on or *stop is set. */
int kt_follower_init(struct kt_follower *follower, struct kt_device *device,
		     const volatile sig_atomic_t *stop);
void kt_follower_destroy(struct kt_follower *follower);
/* Reads a round. Returns 1 if the recording continues, 0 after its end, or a negative errno. */
int kt_follower_read(struct kt_follower *follower);
/* Pairs the returns of the last round with the calls of that round. */
int kt_follower_pair(struct kt_follower *follower);
/* Whether a round should begin now, because a ring is filling up or tracing has stopped. */
bool kt_follower_is_due(const struct kt_follower *follower);
/* Sleeps until the next round is due. */
void kt_follower_rest(const struct kt_follower *follower);

#endif
