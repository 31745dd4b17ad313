/* SPDX-License-Identifier: GPL-2.0-only */
/* Attaching kprobes. Registration runs in the worker thread: see base/worker.h. */
#ifndef KT_PROBE_KPROBE_H
#define KT_PROBE_KPROBE_H

#include <linux/kprobes.h>

#include "probe/misses.h"

/* Each call of unregister_kprobes() waits for a grace period, so probes are removed in batches. */
#define KT_REMOVAL_BATCH 512

struct kt_kprobe {
	struct kprobe kprobe;
	unsigned long misses_counted;
};

/* The initializer of a probe at an address from kt_arch_kprobe_site(). */
#define KT_KPROBE(site, handler) \
	((struct kt_kprobe){ { .addr = (kprobe_opcode_t *)(site), .pre_handler = (handler) } })

static inline unsigned long kt_kprobe_take_misses(struct kt_kprobe *probe)
{
	return kt_take_misses(&probe->kprobe.nmissed, &probe->misses_counted);
}

/**
 * kt_kprobe_attach() - register a probe
 * @probe: a freshly initialized probe
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or a negative error code.
 */
int kt_kprobe_attach(struct kt_kprobe *probe);

/**
 * kt_kprobe_detach() - unregister a probe, and wait for its handlers
 * @probe: an attached probe
 *
 * Context: Process context, with kt_lock held.
 * Return: False if the probe is stuck, and must not be freed.
 */
bool kt_kprobe_detach(struct kt_kprobe *probe);

/**
 * kt_kprobes_detach() - unregister several probes with one wait
 * @kprobes: the probes; the element for a probe that is stuck, and must not be freed, becomes NULL
 * @count: the length of @kprobes
 *
 * Context: Process context, with kt_lock held.
 */
void kt_kprobes_detach(struct kprobe **kprobes, int count);

/**
 * kt_kprobe_selftest_get() - use the probe that shows whether kprobes run, and attach it if need be
 * @held: whether the caller uses the probe; may be true already, and may become true after an error
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, -EOPNOTSUPP if kprobes are switched off, or another negative error code.
 */
int kt_kprobe_selftest_get(bool *held);

/**
 * kt_kprobe_selftest_put() - stop using the probe of the self-test, and detach it after its last user
 * @held: whether the caller uses the probe; becomes false
 *
 * Context: Process context, with kt_lock held.
 */
void kt_kprobe_selftest_put(bool *held);

/**
 * kt_kprobes_are_silenced() - test whether kprobes have been switched off
 *
 * Context: Process context, with kt_lock held.
 * Return: True if the probe of the self-test is attached and does not run.
 */
bool kt_kprobes_are_silenced(void);

#endif
