// SPDX-License-Identifier: GPL-2.0-only
/* Where x86's traps show. An exception's kind is its vector. */
#include <linux/kdebug.h>

#include <asm/hypervisor.h>
#include <asm/irq_regs.h>
#include <asm/nmi.h>
#include <asm/trapnr.h>
#include <asm/unwind.h>

#include "source/traps_arch.h"

#define SYSCALL_BYTES 2
#define HYPERV_FEATURES_LEAF 0x40000003
#define HYPERV_SYNTHETIC_TIMERS BIT(3) /* in EAX */
#define HYPERV_DIRECT_TIMERS BIT(19) /* in EDX */
#define NOTIFIED                                                                     \
	(BIT(X86_TRAP_DE) | BIT(X86_TRAP_DB) | BIT(X86_TRAP_BP) | BIT(X86_TRAP_OF) | \
	 BIT(X86_TRAP_BR) | BIT(X86_TRAP_UD) | BIT(X86_TRAP_TS) | BIT(X86_TRAP_NP) | \
	 BIT(X86_TRAP_SS) | BIT(X86_TRAP_AC))
/* In user mode these exceptions reach no notifier, but each handler calls fixup_vdso_exception(). */
#define FIXED_UP (BIT(X86_TRAP_GP) | BIT(X86_TRAP_MF) | BIT(X86_TRAP_XF))

/* The callbacks omit the tracepoints' trailing arguments. */
static void kt_at_page_fault(void *source, unsigned long address, struct pt_regs *regs)
{
	kt_trap(X86_TRAP_PF, address, regs, 0);
}

static void kt_at_syscall(void *source, struct pt_regs *regs, long number)
{
	kt_trap(KT_TRAP_SYSCALL, number, regs, SYSCALL_BYTES);
}

/*
 * A CPU's timer and its IPIs have vectors of their own on a local APIC. Xen delivers them as
 * ordinary per-CPU interrupts, and so does HPET where it stands in for the APIC's timer.
 */
static u32 kt_action_kind(const struct irqaction *action)
{
	static const char *const xen_ipis[] = { "resched", "callfunc", "irqwork", "spinlock" };

	if (action->flags & __IRQF_TIMER)
		return KT_TRAP_TIMER;
	if (!(action->flags & IRQF_PERCPU) || !action->name)
		return KT_TRAP_IRQ;
	for (u32 i = 0; i < ARRAY_SIZE(xen_ipis); i++) {
		if (str_has_prefix(action->name, xen_ipis[i]))
			return KT_TRAP_IPI;
	}
	return KT_TRAP_IRQ;
}

static void kt_at_irq(void *source, int irq, struct irqaction *action)
{
	if (kt_is_first_action(action))
		kt_trap(kt_action_kind(action), irq, get_irq_regs(), 0);
}

static void kt_at_timer(void *source, int vector)
{
	kt_trap(KT_TRAP_TIMER, vector, get_irq_regs(), 0);
}

/* The other vectors do not set get_irq_regs(). */
static void kt_at_vector(void *data, int vector)
{
	const struct kt_trap_source *source = data;

	kt_trap(__ffs(source->kinds), vector, NULL, 0);
}

struct pt_regs *kt_arch_interrupted(void)
{
	struct unwind_state state;

	for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		bool partial = false;
		struct pt_regs *regs = unwind_get_entry_regs(&state, &partial);

		if (regs)
			return partial ? NULL : regs;
	}
	return NULL;
}

static void kt_at_fixup(const void *args)
{
	u32 vector = kt_arch_arg(args, 1);

	if (vector < 32 && BIT(vector) & FIXED_UP)
		kt_trap(vector, kt_arch_arg(args, 2), (struct pt_regs *)kt_arch_arg(args, 0), 0);
}

/* Hyper-V's vectors have no tracepoints. All of VMBus's devices share the second. */
static void kt_at_hyperv_timer(const void *args)
{
	kt_trap(KT_TRAP_TIMER, 0, (struct pt_regs *)kt_arch_arg(args, 0), 0);
}

static void kt_at_hyperv_callback(const void *args)
{
	kt_trap(KT_TRAP_IRQ, 0, (struct pt_regs *)kt_arch_arg(args, 0), 0);
}

struct kt_trap_source kt_arch_trap_sources[] = {
	{ BIT(KT_TRAP_TIMER), .function = "__sysvec_hyperv_stimer0", .called = kt_at_hyperv_timer },
	{ BIT(KT_TRAP_IRQ), .function = "__sysvec_hyperv_callback",
	  .called = kt_at_hyperv_callback },
	{ FIXED_UP, .function = "fixup_vdso_exception", .called = kt_at_fixup },
	{ BIT(X86_TRAP_PF), { "page_fault_user", kt_at_page_fault } },
	{ BIT(X86_TRAP_PF), { "page_fault_kernel", kt_at_page_fault } },
	{ BIT(KT_TRAP_SYSCALL), { "sys_enter", kt_at_syscall } },
	{ BIT(KT_TRAP_IRQ), { "irq_handler_entry", kt_at_irq } },
	{ BIT(KT_TRAP_TIMER), { "local_timer_entry", kt_at_timer } },
	{ BIT(KT_TRAP_IPI), { "reschedule_entry", kt_at_vector } },
	{ BIT(KT_TRAP_IPI), { "call_function_entry", kt_at_vector } },
	{ BIT(KT_TRAP_IPI), { "call_function_single_entry", kt_at_vector } },
	{ BIT(KT_TRAP_IPI), { "irq_work_entry", kt_at_vector } },
	{ BIT(KT_TRAP_APIC), { "spurious_apic_entry", kt_at_vector } },
	{ BIT(KT_TRAP_APIC), { "error_apic_entry", kt_at_vector } },
	{ BIT(KT_TRAP_APIC), { "thermal_apic_entry", kt_at_vector } },
	{ BIT(KT_TRAP_APIC), { "threshold_apic_entry", kt_at_vector } },
	{ BIT(KT_TRAP_APIC), { "deferred_error_apic_entry", kt_at_vector } },
	{ BIT(KT_TRAP_APIC), { "x86_platform_ipi_entry", kt_at_vector } },
	{}
};

/*
 * Breakpoints in the kernel are left out. They arrive like NMIs, and may lie in code that a writer
 * calls, where the guard against recursion would not detect them.
 */
static int kt_at_exception(struct notifier_block *block, unsigned long event, void *data)
{
	const struct die_args *args = data;

	if (event == DIE_TRAP && args->trapnr < 32 && BIT(args->trapnr) & NOTIFIED)
		kt_trap(args->trapnr, args->err, args->regs, 0);
	else if (event == DIE_INT3 && user_mode(args->regs))
		kt_trap(X86_TRAP_BP, 0, args->regs, 1);
	else if (event == DIE_DEBUG && user_mode(args->regs))
		kt_trap(X86_TRAP_DB, 0, args->regs, 0);
	return NOTIFY_DONE;
}
NOKPROBE_SYMBOL(kt_at_exception);

/* It runs before the notifier of uprobes, which would consume a breakpoint. */
static struct notifier_block exceptions = { .notifier_call = kt_at_exception, .priority = INT_MAX };

/* The kernel calls every NMI_LOCAL handler for each NMI. */
static int kt_at_nmi(unsigned int type, struct pt_regs *regs)
{
	kt_trap(X86_TRAP_NMI, 0, regs, 0);
	return NMI_DONE;
}
NOKPROBE_SYMBOL(kt_at_nmi);

static bool nmis_hooked;

u64 kt_arch_traps_hook(void)
{
	u64 kinds = 0;

	nmis_hooked = !register_nmi_handler(NMI_LOCAL, kt_at_nmi, 0, KBUILD_MODNAME);
	if (nmis_hooked)
		kinds |= BIT(X86_TRAP_NMI);
	if (!register_die_notifier(&exceptions))
		kinds |= NOTIFIED;
	return kinds;
}

u64 kt_arch_traps_hidden(u64 unhooked)
{
	u64 hidden = unhooked & (BIT(KT_TRAP_TIMER) | BIT(KT_TRAP_IRQ));

	if (!hypervisor_is_type(X86_HYPER_MS_HYPERV))
		return 0;
	/* Unless Hyper-V's synthetic timers are direct, they expire as messages over VMBus. */
	if (cpuid_eax(HYPERV_FEATURES_LEAF) & HYPERV_SYNTHETIC_TIMERS &&
	    !(cpuid_edx(HYPERV_FEATURES_LEAF) & HYPERV_DIRECT_TIMERS))
		hidden |= BIT(KT_TRAP_TIMER);
	return hidden;
}

void kt_arch_traps_unhook(void)
{
	unregister_die_notifier(&exceptions);
	if (nmis_hooked)
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
