/* SPDX-License-Identifier: GPL-2.0-only */
/* The source of trap records: faults, interrupts and system calls. */
#ifndef KT_SOURCE_TRAPS_H
#define KT_SOURCE_TRAPS_H

#include "record/recorder.h"

struct kt_trap_sampler;

/**
 * struct kt_traps - a session's share in the hooks on traps, which all sessions use
 * @node: links the sessions that record traps
 * @recorder: the session's recorder, or NULL unless kt_traps_hook() has succeeded
 * @rate: one trap in this many is recorded
 * @spread: the most by which a distance between samples differs from @rate
 * @samplers: each CPU's way to its next sample
 * @kinds: a bit for each kind of trap that the hooks can see
 * @misses_counted: the misses of the hooks that this session has seen
 */
struct kt_traps {
	struct hlist_node node;
	struct kt_recorder *recorder;
	u32 rate;
	u32 spread;
	struct kt_trap_sampler __percpu *samplers;
	u64 kinds;
	u64 misses_counted;
};

/**
 * kt_traps_hook() - record the traps at each place where this kernel shows them
 * @traps: the hooks, which must not be attached yet
 * @recorder: the session's recorder
 * @rate: one trap in this many is recorded
 * @jitter: by how many percent the distance between recorded traps varies
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or a negative error code with nothing attached.
 */
int kt_traps_hook(struct kt_traps *traps, struct kt_recorder *recorder, u32 rate, u32 jitter);

/**
 * kt_traps_unhook() - stop recording traps, and detach the hooks after their last session
 * @traps: the hooks, which need not be attached
 *
 * Context: Process context, with kt_lock held.
 */
void kt_traps_unhook(struct kt_traps *traps);

/**
 * kt_traps_restart_sampling() - have each CPU record its next trap
 * @traps: the hooks, which need not be attached
 *
 * Context: Process context, with kt_lock held. Recording must be off.
 */
void kt_traps_restart_sampling(struct kt_traps *traps);

/**
 * kt_traps_take_misses() - count the traps for which the kernel has skipped our kprobes
 * @traps: the hooks, which need not be attached
 *
 * Context: Process context, with kt_lock held.
 * Return: The misses since this function last ran.
 */
u64 kt_traps_take_misses(struct kt_traps *traps);

/**
 * kt_traps_are_silenced() - test whether the kernel has switched off the kprobes for traps
 * @traps: the hooks
 *
 * Context: Process context, with kt_lock held.
 * Return: True if those kprobes are switched off.
 */
bool kt_traps_are_silenced(const struct kt_traps *traps);

#endif
