// SPDX-License-Identifier: GPL-2.0-only
/*
 * Freezing at the first sign of an event. The notifiers come after its report,
 * whose printing is enough to fill a ring, and kdump calls no panic notifier.
 */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/oom.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>

#include "arch.h"
#include "freeze.h"
#include "hook.h"
#include "objects.h"
#include "tripwires.h"

/* The first arguments of a hooked function or of a tracepoint. */
#define EVENT_ARGS 3

/* Where to find what the event is about. */
enum kt_subject_source {
	SUBJECT_CURRENT,
	SUBJECT_CALLER, /* the current task, in the function that called */
	SUBJECT_WARN_ARGS, /* the current task, at the address in the third argument */
	SUBJECT_TASK_ARG, /* the first argument is the task */
	SUBJECT_OOM_VICTIM, /* the first argument is a struct oom_control */
	SUBJECT_LOCKUP, /* the current task, unless this CPU watches over another */
	SUBJECT_RCU_STALL, /* the second argument tells which CPU has found the stall */
};

/* A kernel has only some of them. */
static struct kt_tripwire {
	enum kt_end event;
	const char *function;
	enum kt_subject_source subject;
	const char *caller; /* how its name must begin */
	const char *tracepoint_name;
	union {
		struct tracepoint *tracepoint;
		struct kprobe kprobe;
#ifdef CONFIG_DYNAMIC_FTRACE
		struct ftrace_ops ops;
#endif
	};
	bool armed;
} wires[] = {
	{ KT_END_OOPS, "oops_enter" },
	{ KT_END_OOPS, "die_kernel_fault" },
	{ KT_END_PANIC, "panic" },
	{ KT_END_PANIC, "vpanic" },
	{ KT_END_WARN, "__warn", SUBJECT_WARN_ARGS },
	{ KT_END_WARN, "__warn_printk", SUBJECT_CALLER },
	{ KT_END_HUNG_TASK, NULL, SUBJECT_TASK_ARG, .tracepoint_name = "sched_process_hang" },
	{ KT_END_LOCKUP, "print_modules", SUBJECT_LOCKUP, "watchdog_" },
	{ KT_END_RCU_STALL, NULL, SUBJECT_RCU_STALL, .tracepoint_name = "rcu_stall_warning" },
	{ KT_END_OOM, "oom_kill_process", SUBJECT_OOM_VICTIM },
	{ KT_END_OOM, "dump_header", SUBJECT_OOM_VICTIM }, /* where it panics instead */
};

/* NULL if the kernel has chosen no victim, as when it panics instead. */
static const struct task_struct *kt_oom_victim(const struct oom_control *control)
{
	struct task_struct *victim;

	if (get_kernel_nofault(victim, &control->chosen) || IS_ERR(victim))
		return NULL;
	return victim;
}

static void kt_tripwire_trip(const struct kt_tripwire *wire, unsigned long caller,
			     const unsigned long args[EVENT_ARGS])
{
	const struct task_struct *task = current;
	char name[KSYM_SYMBOL_LEN] = "";
	unsigned long addr = 0;

	if (wire->caller) {
		sprint_symbol_no_offset(name, caller);
		if (!str_has_prefix(name, wire->caller))
			return;
	}

	switch (wire->subject) {
	case SUBJECT_CURRENT:
		break;
	case SUBJECT_CALLER:
		addr = caller;
		break;
	case SUBJECT_WARN_ARGS:
		addr = args[2];
		break;
	case SUBJECT_TASK_ARG:
		task = (const struct task_struct *)args[0];
		break;
	case SUBJECT_OOM_VICTIM:
		task = kt_oom_victim((const struct oom_control *)args[0]);
		break;
	case SUBJECT_LOCKUP:
		if (IS_ENABLED(CONFIG_HARDLOCKUP_DETECTOR_BUDDY) &&
		    !str_has_prefix(name, "watchdog_timer_fn"))
			task = NULL;
		break;
	case SUBJECT_RCU_STALL:
		/* RCU does not export which other CPUs it is waiting for. */
		if (strcmp((const char *)args[1], "SelfDetected") != 0)
			task = NULL;
		break;
	}
	kt_freeze_about(wire->event, caller, task, addr);
}

#if KT_ARCH_TRIPWIRES == KT_TRIP_BY_FTRACE
static void kt_tripwire_hit(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			    struct ftrace_regs *fregs)
{
	const unsigned long args[EVENT_ARGS] = { kt_arch_arg(fregs, 0), kt_arch_arg(fregs, 1),
						 kt_arch_arg(fregs, 2) };

	kt_tripwire_trip(container_of(ops, struct kt_tripwire, ops), parent_ip, args);
}

static int kt_tripwire_hook(struct kt_tripwire *wire, unsigned long entry)
{
	int err;

	wire->ops = (struct ftrace_ops){ .func = kt_tripwire_hit };
	err = ftrace_set_filter_ip(&wire->ops, kt_arch_site(entry), 0, 0);
	if (!err)
		err = register_ftrace_function(&wire->ops);
	if (err)
		ftrace_free_filter(&wire->ops);
	return err;
}

static bool kt_tripwire_unhook(struct kt_tripwire *wire)
{
	if (unregister_ftrace_function(&wire->ops))
		return false;
	ftrace_free_filter(&wire->ops);
	return true;
}
#else
static int kt_tripwire_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	const void *saved = kt_arch_kprobe_args(regs);
	const unsigned long args[EVENT_ARGS] = { kt_arch_arg(saved, 0), kt_arch_arg(saved, 1),
						 kt_arch_arg(saved, 2) };

	kt_tripwire_trip(container_of(kprobe, struct kt_tripwire, kprobe),
			 kt_arch_caller(kt_arch_kprobe_caller(regs)), args);
	return 0;
}
NOKPROBE_SYMBOL(kt_tripwire_hit);

static int kt_tripwire_hook(struct kt_tripwire *wire, unsigned long entry)
{
	wire->kprobe = (struct kprobe){ .addr = (kprobe_opcode_t *)entry,
					.pre_handler = kt_tripwire_hit };
#if KT_ARCH_TRIPWIRES == KT_TRIP_BY_KPROBE
	return register_kprobe(&wire->kprobe);
#else
	return -ENOENT;
#endif
}

static bool kt_tripwire_unhook(struct kt_tripwire *wire)
{
	unregister_kprobe(&wire->kprobe);
	return wire->kprobe.addr;
}
#endif

/* A tracepoint with one argument leaves a stale register in the second, which is not used. */
static void kt_tripwire_traced(void *wire, unsigned long first, unsigned long second)
{
	const unsigned long args[EVENT_ARGS] = { first, second };

	kt_tripwire_trip(wire, _RET_IP_, args);
}

static void kt_tripwire_match(struct tracepoint *tracepoint, void *data)
{
	struct kt_tripwire *wire = data;

	if (!strcmp(tracepoint->name, wire->tracepoint_name))
		wire->tracepoint = tracepoint;
}

static int kt_tripwire_arm(struct kt_tripwire *wire)
{
	if (wire->function) {
		unsigned long entry = kt_objects_find_function(wire->function);

		return entry ? kt_tripwire_hook(wire, entry) : -ENOENT;
	}
	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		return -ENOENT;
	for_each_kernel_tracepoint(kt_tripwire_match, wire);
	if (!wire->tracepoint)
		return -ENOENT;
	return tracepoint_probe_register(wire->tracepoint, kt_tripwire_traced, wire);
}

/* Names that a kernel lacks take long to look up, so an armed event is left as it is. */
int kt_tripwires_arm(u32 events)
{
	u32 unarmed;

	for (size_t i = 0; i < ARRAY_SIZE(wires); i++)
		events &= ~(wires[i].armed << wires[i].event);
	unarmed = events;
	for (struct kt_tripwire *wire = wires; wire < wires + ARRAY_SIZE(wires); wire++) {
		int err;

		if (!(events & BIT(wire->event)))
			continue;
		err = kt_tripwire_arm(wire);
		/* An event with only some of its wires would pass for armed. */
		if (err == -ENOMEM) {
			kt_tripwires_disarm(events);
			return err;
		}
		wire->armed = !err;
		unarmed &= ~(wire->armed << wire->event);
	}
	return unarmed ? -ENOENT : 0;
}

void kt_tripwires_disarm(u32 events)
{
	for (struct kt_tripwire *wire = wires; wire < wires + ARRAY_SIZE(wires); wire++) {
		if (!wire->armed || !(events & BIT(wire->event)))
			continue;
		if (wire->function) {
			wire->armed = !kt_tripwire_unhook(wire);
		} else if (IS_ENABLED(CONFIG_TRACEPOINTS)) {
			tracepoint_probe_unregister(wire->tracepoint, kt_tripwire_traced, wire);
			tracepoint_synchronize_unregister();
			wire->armed = false;
		}
		if (wire->armed)
			kt_hook_stuck();
	}
}
