// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpumask.h>
#include <linux/nmi.h>

#include <asm/apic.h>

#include "fixture.h"

#define HIGHEST_PRIORITY 15UL

static void (*ktf_nmi_function)(void);
static int ktf_nmi_cpu = -1;

static int ktf_handle_nmi(unsigned int type, struct pt_regs *regs)
{
	/* Pairs with the release in ktf_nmi(). */
	if (smp_load_acquire(&ktf_nmi_cpu) != raw_smp_processor_id())
		return NMI_DONE;
	ktf_nmi_function();
	WRITE_ONCE(ktf_nmi_cpu, -1);
	return NMI_HANDLED;
}

bool ktf_nmi(unsigned int cpu, void (*function)(void))
{
	ktf_nmi_function = function;
	/* Pairs with the acquire in ktf_handle_nmi(). */
	smp_store_release(&ktf_nmi_cpu, cpu);
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	while (READ_ONCE(ktf_nmi_cpu) >= 0)
		cpu_relax();
	return true;
}

void ktf_with_interrupts(void (*function)(void))
{
	ulong priority;

	asm volatile("mov %%cr8, %0; mov %1, %%cr8"
		     : "=&r"(priority)
		     : "r"(HIGHEST_PRIORITY)
		     : "memory");
	native_irq_enable();
	function();
	native_irq_disable();
	asm volatile("mov %0, %%cr8" : : "r"(priority) : "memory");
}

static void ktf_write_cr4(ulong value)
{
	asm volatile("mov %0, %%cr4" : : "r"(value) : "memory");
}

KTF_KEEP void ktf_status_bits(void)
{
	ulong cr4;

	local_irq_disable();
	cr4 = native_read_cr4();
	ktf_write_cr4(cr4 | X86_CR4_PCE);
	ktf_call(0x50);
	ktf_write_cr4(cr4 & ~(X86_CR4_PCE | X86_CR4_PKE));
	ktf_call(0x51);
	ktf_write_cr4(cr4);
	local_irq_enable();
}

int ktf_arch_init(void)
{
	return register_nmi_handler(NMI_LOCAL, ktf_handle_nmi, 0, KBUILD_MODNAME);
}

void ktf_arch_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
