/* SPDX-License-Identifier: GPL-2.0-only */
/* Probes that the kernel has failed to remove. Their code and data must never be freed. */
#ifndef KT_PROBE_STUCK_H
#define KT_PROBE_STUCK_H

#include <linux/types.h>

/**
 * kt_probe_stuck() - note that a probe could not be removed, and pin this module
 *
 * Context: Process context, with kt_lock held.
 */
void kt_probe_stuck(void);

/**
 * kt_probes_are_stuck() - test whether any probe could not be removed
 *
 * Context: Process context, with kt_lock held.
 * Return: True if a probe is stuck.
 */
bool kt_probes_are_stuck(void);

/**
 * kt_probes_wait_if_stuck() - sleep forever if a probe still points into this module
 *
 * module_exit() cannot fail, so this is the only way to keep the code from being freed.
 *
 * Context: Module exit.
 */
void kt_probes_wait_if_stuck(void);

#endif
