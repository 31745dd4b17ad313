// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/uaccess.h>

#include <asm/insn.h>
#include <asm/virt.h>

#include "arch/arch.h"

#define INSN_BTI_C 0xd503245f
#define INSN_MOV_X9_LR 0xaa1e03e9
/* These bits of a translation's result are all 0 for device memory. */
#define PAR_NORMAL_MEMORY GENMASK(63, 60)
/* These bits hold the physical address, without its offset in 4 KiB. */
#define PAR_ADDRESS GENMASK(51, 12)

void kt_arch_init(struct kt_system *system)
{
	system->arch = KT_ARCH_ARM64;
	system->psr_mask[0] = PSR_D_BIT | PSR_A_BIT | PSR_I_BIT | PSR_F_BIT | PSR_MODE_MASK;
	system->psr_mask[1] = U64_MAX;
	for (int hook = 0; hook < 2; hook++) {
		system->aux_mask[hook] = KT_ARM64_AUX_IRQS_ON | KT_ARM64_AUX_MMU;
		/* No module's code can run without the MMU, so one read will do. */
		if (read_sysreg(sctlr_el1) & SCTLR_ELx_M)
			system->aux_fixed[hook] = KT_ARM64_AUX_MMU;
	}
}

/* A site is patched by one store, so no CPU ever meets a breakpoint there. */
void kt_arch_exclude_unsafe(struct kt_object *object)
{
}

/*
 * Some counters glitch, and only the kernel's clock knows the workaround. For those counters this
 * returns 0, so that the trace uses the kernel's clock.
 */
u64 kt_arch_counter_hz(void)
{
#ifdef CONFIG_ARM_ARCH_TIMER_OOL_WORKAROUND
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct arch_timer_erratum_workaround *erratum =
			per_cpu(timer_unstable_counter_workaround, cpu);

		if (erratum && erratum->read_cntvct_el0)
			return 0;
	}
#endif
	return arch_timer_get_cntfrq();
}

/* A kprobe may have replaced the pad. ftrace's first instruction then shows where the pad was. */
static bool kt_has_landing_pad(unsigned long entry)
{
	__le32 code[2];

	if (copy_from_kernel_nofault(code, (const void *)entry, sizeof(code)))
		return false;
	return le32_to_cpu(code[0]) == INSN_BTI_C || le32_to_cpu(code[1]) == INSN_MOV_X9_LR;
}

/* The patch site is the second of two NOPs, which follow the BTI landing pad if there is one. */
unsigned long kt_arch_site(unsigned long entry)
{
	if (IS_ENABLED(CONFIG_ARM64_BTI_KERNEL) && kt_has_landing_pad(entry))
		entry += AARCH64_INSN_SIZE;
	return entry + AARCH64_INSN_SIZE;
}

/*
 * Asks the MMU how it translates a read of @addr, and returns its answer from PAR_EL1. We may have
 * interrupted another user of that register, so it is restored.
 */
static __always_inline u64 kt_translate(unsigned long addr)
{
	u64 saved = read_sysreg_par(), result;

	if (is_kernel_in_hyp_mode())
		asm volatile("at s1e2r, %0" : : "r"(addr));
	else
		asm volatile("at s1e1r, %0" : : "r"(addr));
	isb();
	result = read_sysreg_par();
	write_sysreg(saved, par_el1);
	return result;
}

/*
 * vmlinux lies in the vmalloc range, but only its pages have a fixed offset to their RAM. So test
 * whether @addr maps to the page at that offset. vmalloc_to_page() cannot tell: before Linux 5.13,
 * it warns about the block mappings that vmlinux has.
 */
bool kt_arch_in_image(unsigned long addr)
{
	unsigned long flags;
	u64 result;

	if (addr < KIMAGE_VADDR || !is_vmalloc_addr((void *)addr))
		return false;

	local_irq_save(flags);
	result = kt_translate(addr);
	local_irq_restore(flags);
	if (result & SYS_PAR_EL1_F)
		return false;
	return (result & PAR_ADDRESS) == (__kimg_to_phys(addr) & PAR_ADDRESS);
}

bool kt_arch_is_mapped_memory(unsigned long addr)
{
	u64 result = kt_translate(addr);

	return !(result & SYS_PAR_EL1_F) && result & PAR_NORMAL_MEMORY;
}
