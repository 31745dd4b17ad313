// SPDX-License-Identifier: GPL-2.0-only
#include <ktracer/abi.h>

#include "capture/arch.h"

static const struct kt_arch_info x86_64 = {
	.name = "x86-64",
	.psr_name = "RFLAGS",
	.symsk = {
		{ KT_BIT_AUX, false, KT_X86_AUX_PCE, "CR4.PCE" },
		{ KT_BIT_NMI, true, 0, "not in an NMI" },
		{ KT_BIT_AUX, false, KT_X86_AUX_PKE, "CR4.PKE" },
		{ KT_BIT_AUX, false, KT_X86_AUX_PG, "CR0.PG" },
		{ KT_BIT_PSR, false, BIT(9), "RFLAGS.IF" },
	},
};

/* Reading the monitors' registers can trap, and there are no keys for the kernel. */
static const struct kt_arch_info arm64 = {
	.name = "arm64",
	.psr_name = "PSTATE",
	.symsk = {
		{ KT_BIT_NONE, false, 0, "none" },
		{ KT_BIT_NMI, true, 0, "not in an NMI" },
		{ KT_BIT_NONE, false, 0, "none" },
		{ KT_BIT_AUX, false, KT_ARM64_AUX_MMU, "SCTLR_EL1.M" },
		{ KT_BIT_AUX, false, KT_ARM64_AUX_IRQS_ON, "IRQs masked by neither PSTATE.I nor PMR" },
	},
};

const struct kt_arch_info *kt_arch_of(u32 id)
{
	return id == KT_ARCH_X86_64 ? &x86_64 : id == KT_ARCH_ARM64 ? &arm64 : NULL;
}
