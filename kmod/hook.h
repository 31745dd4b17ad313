/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_HOOK_H
#define KT_HOOK_H

#include <linux/errno.h>
#include <linux/irqflags.h>

#include <asm/sections.h>

#include <ktracer/abi.h>

/* Each call of unregister_kprobes() waits for a grace period. */
#define KT_REMOVAL_BATCH 512

/* What the kernel has withheld from us. */
struct kt_misses {
	u64 calls;
	u64 returns;
	u64 untested; /* calls whose conditions needed the missed return */
};

/*
 * A way to get from a function to the writer. An entry hook passes over the
 * functions with kt_wants_return(), and a return hook over all others: it hooks
 * their entries too. All under kt_lock.
 */
struct kt_hook {
	/* If not 0, the hook is slow, and add() gets this many of vmlinux's at a time. */
	u32 batch;
	/*
	 * Arms the functions, and may mark some KT_FUNC_REFUSED, or a return
	 * hook KT_FUNC_NO_RETURN. After an error only clear() tidies up.
	 */
	int (*add)(struct kt_function *functions, u32 count);
	/* Disarms functions, given by ascending address. Errors as above. */
	int (*remove)(const struct kt_function *functions, u32 count);
	void (*clear)(void);
	/* Adds the misses since the last call; false if the hook is silenced. Optional. */
	bool (*check)(struct kt_misses *fresh);
};

extern const struct kt_hook kt_ftrace_hook;
extern const struct kt_hook kt_kprobe_hook;
extern const struct kt_hook kt_fprobe_hook;
extern const struct kt_hook kt_kretprobe_hook;

static inline bool kt_wants_return(const struct kt_function *function)
{
	return (function->flags & (KT_FUNC_RETURN | KT_FUNC_NO_RETURN)) == KT_FUNC_RETURN;
}

/* The number of listed functions that want their returns hooked. */
u32 kt_hook_nr_returns(void);

/* The one at addr among functions given by ascending address, or NULL. */
const struct kt_function *kt_function_find(const struct kt_function *functions, u32 count,
					   unsigned long addr);

/* For a hook that the kernel will not take back: its code and data must stay. */
void kt_hook_stuck(void);
int kt_ftrace_check(const struct kt_function *functions, u32 count);

/* ftrace says EBUSY when it is switched off, and ENODEV after a bug. */
static inline int kt_ftrace_error(int err)
{
	return err == -EBUSY || err == -ENODEV ? -EOPNOTSUPP : err;
}

/* A kprobe on kt_canary(), which tells whether the kernel runs any. */
int kt_canary_need(void);
void kt_canary_release(void);
bool kt_probes_work(void);

/* An empty function, for trying a hook out. */
void kt_canary(unsigned long mark);

/* With interrupts masked, so that its probes need no kt_arch_kprobe_done(). */
static __always_inline void kt_canary_call(unsigned long mark)
{
	local_irq_disable();
	kt_canary(mark);
	local_irq_enable();
}

static inline unsigned long kt_canary_entry(void)
{
	unsigned long entry = (unsigned long)dereference_function_descriptor(kt_canary);

	/* objtool would take the address of its site for a function pointer. */
	OPTIMIZER_HIDE_VAR(entry);
	return entry;
}

#endif
