// SPDX-License-Identifier: GPL-2.0-only
#include <linux/irqflags.h>

#include <asm/processor.h>

#include "fixture.h"

#define TPR_MMI BIT(16) /* masks every interrupt that PSR.i does */
#define KEY_SHIFT 8
#define KEY_VALID 1

/* The kernel has no NMI context. */
bool ktf_nmi(unsigned int cpu, void (*function)(void))
{
	return false;
}

static void ktf_set_tpr(ulong value)
{
	ia64_setreg(_IA64_REG_CR_TPR, value);
	ia64_srlz_d();
}

void ktf_with_interrupts(void (*function)(void))
{
	ulong tpr = ia64_getreg(_IA64_REG_CR_TPR);

	ktf_set_tpr(tpr | TPR_MMI);
	raw_local_irq_enable();
	function();
	raw_local_irq_disable();
	ktf_set_tpr(tpr);
}

/* Linux uses no keys. Its pages have key 0, or their region's number. */
static void ktf_set_keys(ulong valid)
{
	for (ulong key = 0; key < 8; key++)
		ia64_set_pkr(key, key << KEY_SHIFT | valid);
	ia64_srlz_i();
}

#define ktf_call_with(id, bits) \
	do {                    \
		ia64_ssm(bits); \
		ia64_srlz_i();  \
		ktf_call(id);   \
		ia64_rsm(bits); \
		ia64_srlz_i();  \
	} while (0)

static KTF_KEEP void ktf_takes_three(ulong a0, ulong a1, ulong a2)
{
	barrier();
}

static KTF_KEEP void ktf_passes_three(void)
{
	ktf_takes_three(1, 2, 3);
}

/* PSR.ic and PSR.dt stay set, because a module's code cannot run without them. */
KTF_KEEP void ktf_status_bits(void)
{
	ulong psr, tpr;

	raw_local_irq_save(psr);
	tpr = ia64_getreg(_IA64_REG_CR_TPR);
	ia64_rsm(IA64_PSR_PP | IA64_PSR_UP | IA64_PSR_AC | IA64_PSR_SI);
	ktf_call_with(0x50, IA64_PSR_PP);
	ktf_set_keys(KEY_VALID);
	ktf_call_with(0x51, IA64_PSR_PK);
	ktf_set_keys(0);
	ktf_set_tpr(0x50);
	ktf_call_with(0x52, IA64_PSR_UP | IA64_PSR_AC | IA64_PSR_SI);
	ktf_set_tpr(tpr);
	ia64_setreg(_IA64_REG_PSR_L, psr);
	ia64_srlz_i();
	ktf_passes_three();
}

int ktf_arch_init(void)
{
	return 0;
}

void ktf_arch_exit(void)
{
}
