// SPDX-License-Identifier: GPL-2.0-only
#include <linux/irqchip/arm-gic-v3.h>
#include <linux/irqflags.h>

#include "fixture.h"

/* A module cannot raise an NMI on arm64. */
bool ktf_nmi(unsigned int cpu, void (*function)(void))
{
	return false;
}

void ktf_with_interrupts(void (*function)(void))
{
	ulong priority = read_sysreg_s(SYS_ICC_PMR_EL1);

	write_sysreg_s(0, SYS_ICC_PMR_EL1);
	dsb(sy);
	isb();
	raw_local_irq_enable();
	function();
	raw_local_irq_disable();
	write_sysreg_s(priority, SYS_ICC_PMR_EL1);
	dsb(sy);
}

KTF_KEEP void ktf_status_bits(void)
{
	ulong daif = read_sysreg(daif);

	write_sysreg(daif | PSR_A_BIT | PSR_I_BIT | PSR_F_BIT, daif);
	ktf_call(0x50);
	write_sysreg(daif | PSR_I_BIT | PSR_F_BIT, daif);
	ktf_call(0x51);
	write_sysreg(daif, daif);
}

int ktf_arch_init(void)
{
	return 0;
}

void ktf_arch_exit(void)
{
}
