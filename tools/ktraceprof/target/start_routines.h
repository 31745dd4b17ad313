/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the function that pthread_create() started each thread in, for the thread's label. */
#ifndef KT_PROF_TARGET_START_ROUTINES_H
#define KT_PROF_TARGET_START_ROUTINES_H

#include "capture/capture.h"

struct kt_pending_start {
	u32 pid, tid, tries;
};

/* The threads whose start routine has not been read yet. */
struct kt_start_routines {
	KT_VEC(struct kt_pending_start) pending;
};

static inline void kt_starts_add(struct kt_start_routines *starts, u32 pid, u32 tid)
{
	kt_vec_push(&starts->pending, (struct kt_pending_start){ pid, tid });
}

/* Adds a KT_SIDEBAND_START event to @capture for each pending thread that can be read by now. */
void kt_starts_poll(struct kt_start_routines *starts, struct kt_capture *capture);

#endif
