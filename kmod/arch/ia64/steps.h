/* SPDX-License-Identifier: GPL-2.0-only */
/* Completes the single steps of kprobes that the kernel has lost track of. */
#ifndef KT_ARCH_IA64_STEPS_H
#define KT_ARCH_IA64_STEPS_H

/**
 * kt_steps_init() - begin to repair lost single steps, before any function of the kernel is probed
 *
 * Context: Process context, with kt_lock held.
 * Return: 0, or a negative error code.
 */
int kt_steps_init(void);

/**
 * kt_steps_exit() - undo one kt_steps_init(), after the caller's last kprobe is gone
 *
 * Context: Process context, with kt_lock held.
 */
void kt_steps_exit(void);

#endif
