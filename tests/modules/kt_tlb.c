// SPDX-License-Identifier: GPL-2.0-only
/*
 * Works around a bug of ia64's Linux 6.1, so that the guests can run it unpatched. At boot the
 * kernel moves CPU 0's per-CPU data, but leaves the old mapping in the TLB. It then stores the
 * parameters of a TLB flush through that stale mapping, so CPU 0 never flushes its TLB again.
 */
#include <linux/module.h>

#include <asm/pal.h>
#include <asm/processor.h>

static int __init tlb_init(void)
{
	struct cpuinfo_ia64 *cpu = cpu_data(0);
	ia64_ptce_info_t purge;

	if (ia64_get_ptce(&purge))
		return -EIO;
	cpu->ptce_base = purge.base;
	memcpy(cpu->ptce_count, purge.count, sizeof(cpu->ptce_count));
	memcpy(cpu->ptce_stride, purge.stride, sizeof(cpu->ptce_stride));
	return 0;
}
module_init(tlb_init);

MODULE_DESCRIPTION("Lets CPU 0 flush its TLB, for ktracer's ia64 guests");
MODULE_LICENSE("GPL");
