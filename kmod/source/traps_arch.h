/* SPDX-License-Identifier: GPL-2.0-only */
/* The interface between traps.c and each architecture's traps_ARCH.c. */
#ifndef KT_SOURCE_TRAPS_ARCH_H
#define KT_SOURCE_TRAPS_ARCH_H

#include <linux/interrupt.h>

#include "arch/arch.h"
#include "probe/kprobe.h"
#include "probe/tracepoint.h"

/**
 * struct kt_trap_source - a tracepoint or a function that shows some kinds of trap
 * @kinds: a bit for each kind
 * @tracepoint: the tracepoint's name and callback; the callback's first argument is this structure
 * @function: the function's name, if the source is not a tracepoint
 * @called: the handler, which gets the function's registers for kt_arch_arg()
 * @entry: the function's address while it is hooked, and else 0
 * @kprobe: the probe on the function, where ftrace is not used
 *
 * Each kernel has only some of the sources.
 */
struct kt_trap_source {
	u64 kinds;
	struct kt_tracepoint tracepoint;
	const char *function;
	void (*called)(const void *args);
	unsigned long entry;
	struct kt_kprobe kprobe;
};

/* The architecture's sources. The array ends with a source whose @kinds is 0. */
extern struct kt_trap_source kt_arch_trap_sources[];

/**
 * kt_arch_traps_hook() - register the architecture's notifiers for traps
 *
 * Context: Process context, with kt_lock held.
 * Return: The kinds of trap that the notifiers see.
 */
u64 kt_arch_traps_hook(void);

/**
 * kt_arch_traps_unhook() - unregister the architecture's notifiers for traps
 *
 * Context: Process context, with kt_lock held.
 */
void kt_arch_traps_unhook(void);

/**
 * kt_arch_traps_hidden() - get the kinds that this machine delivers in a way that no source sees
 * @unhooked: the kinds of the functions that this kernel lacks, or that took no hook
 *
 * Context: Process context, with kt_lock held.
 * Return: A bit for each hidden kind of trap.
 */
u64 kt_arch_traps_hidden(u64 unhooked);

/**
 * kt_arch_interrupted() - find the interrupted code's registers, for a source that lacks them
 *
 * Context: An interrupt handler.
 * Return: The registers, or NULL.
 */
struct pt_regs *kt_arch_interrupted(void);

/**
 * kt_trap() - filter, sample and record a trap, for a source
 * @kind: the kind of trap
 * @detail: the address, code or number that came with the trap
 * @regs: the registers of the interrupted code; if NULL, kt_arch_interrupted() looks for them
 * @back: how many bytes before the address in @regs the trapping instruction lies
 *
 * Context: Any context, including NMI.
 */
void kt_trap(u32 kind, unsigned long detail, struct pt_regs *regs, u32 back);

/**
 * kt_is_first_action() - tell a shared interrupt's first handler from the others
 * @action: the handler, from the tracepoint irq_handler_entry, which fires for each handler
 *
 * Context: An interrupt handler.
 * Return: True for the first handler.
 */
bool kt_is_first_action(const struct irqaction *action);

#endif
