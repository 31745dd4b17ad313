/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_TRAPS_H
#define KT_TRAPS_H

#include <linux/interrupt.h>
#include <linux/kprobes.h>

#include <ktracer/abi.h>

/*
 * A place where the kernel tells of some kinds of trap: a tracepoint, or a
 * function. A kernel has only some of them.
 */
struct kt_trap_source {
	u64 kinds;
	const char *tracepoint_name;
	void *probe; /* its first argument is the source */
	const char *function;
	void (*called)(const void *args); /* for kt_arch_arg() */

	struct tracepoint *tracepoint; /* these two are set while it is hooked */
	unsigned long entry;
	struct kprobe kprobe;
	unsigned long misses_counted;
};

/* All but kt_trap() under kt_lock. */
int kt_traps_hook(void);
void kt_traps_unhook(void);
void kt_traps_note_start(void);
/* Adds the misses since the last call; false if the hooks are silenced. */
bool kt_traps_check(u64 *misses);

/*
 * Records a trap of the instruction "back" bytes before the one in regs.
 * Without regs, kt_arch_interrupted() looks for them.
 */
void kt_trap(u32 kind, unsigned long detail, struct pt_regs *regs, u32 back);

/* In the architecture's traps.c. The sources end with one that has no kinds. */
extern struct kt_trap_source kt_arch_trap_sources[];
/* Returns the kinds that it sees by other means. */
u64 kt_arch_traps_hook(void);
/*
 * The kinds that this machine delivers in a way that no source sees. @unhooked are those with a
 * function that this kernel lacks, or that takes no hook.
 */
u64 kt_arch_traps_hidden(u64 unhooked);
void kt_arch_traps_unhook(void);
struct pt_regs *kt_arch_interrupted(void);

/* For those sources. */
bool kt_is_first_action(const struct irqaction *action);

#endif
