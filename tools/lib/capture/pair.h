/* SPDX-License-Identifier: GPL-2.0-only */
/* Pairing returns with their calls. */
#ifndef KT_CAPTURE_PAIR_H
#define KT_CAPTURE_PAIR_H

#include "capture/capture.h"

/*
 * Rewrites the records of an indexed capture so that each call has its return value and
 * duration. Does nothing unless KT_ORIGIN_UNPAIRED is set.
 */
int kt_capture_pair(struct kt_capture *capture);
/*
 * The time from which on the capture has the return of every hooked call that returned, or
 * KT_NEVER if a return may be missing at any time.
 */
u64 kt_capture_returns_complete_from(const struct kt_capture *capture);

#endif
