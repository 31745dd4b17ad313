/* SPDX-License-Identifier: GPL-2.0-only */
/* The source of trap records: faults, interrupts and system calls. */
#ifndef KT_SOURCE_TRAPS_H
#define KT_SOURCE_TRAPS_H

#include "probe/ftrace.h"

/**
 * struct kt_traps - a session's hooks on traps
 * @hooked: kt_traps_hook() has run
 * @kinds: a bit for each kind of trap that the hooks can see
 * @ftrace: one probe for all functions, because some kernels try every ftrace_ops on each call
 */
struct kt_traps {
	bool hooked;
	u64 kinds;
	struct kt_ftrace_probe ftrace;
};

/**
 * kt_traps_hook() - attach to each place where this kernel shows traps
 * @traps: the hooks, which must not be attached yet
 * @rate: one trap in this many is recorded
 * @jitter: by how many percent the distance between recorded traps varies
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or a negative error code with nothing attached.
 */
int kt_traps_hook(struct kt_traps *traps, u32 rate, u32 jitter);

/**
 * kt_traps_unhook() - detach all hooks on traps
 * @traps: the hooks, which need not be attached
 *
 * Context: Process context, with kt_lock held.
 */
void kt_traps_unhook(struct kt_traps *traps);

/**
 * kt_traps_restart_sampling() - have each CPU record its next trap
 *
 * Context: Process context, with kt_lock held. Recording must be off.
 */
void kt_traps_restart_sampling(void);

/**
 * kt_traps_take_misses() - count the traps for which the kernel has skipped our kprobes
 *
 * Context: Process context, with kt_lock held.
 * Return: The misses since this function last ran.
 */
u64 kt_traps_take_misses(void);

/**
 * kt_traps_are_silenced() - test whether the kernel has switched off the kprobes for traps
 * @traps: the hooks
 *
 * Context: Process context, with kt_lock held.
 * Return: True if those kprobes are switched off.
 */
bool kt_traps_are_silenced(const struct kt_traps *traps);

#endif
