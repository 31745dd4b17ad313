// SPDX-License-Identifier: GPL-2.0-only
/* The descriptor, from which a reader reaches everything else. */
#include <linux/mm.h>
#include <linux/preempt.h>
#include <linux/utsname.h>

#include "arch.h"
#include "desc.h"

union kt_desc_page kt_desc_page __aligned(PAGE_SIZE);

void kt_desc_init(void)
{
	struct kt_system *system = &kt_desc->system;

	kt_desc->magic = KT_MAGIC;
	kt_desc->version = KT_ABI_VERSION;
	kt_desc->size = sizeof(*kt_desc);
	kt_desc_publish(KT_REGION_DESC, kt_desc, sizeof(*kt_desc));

	strscpy(system->release, init_utsname()->release, sizeof(system->release));
	system->nr_cpus = nr_cpu_ids;
	system->max_args = KT_ARCH_ARGS;
	system->page_size = PAGE_SIZE;
	system->depth_mask = IS_ENABLED(CONFIG_PREEMPT_COUNT) ? PREEMPT_MASK : 0;
	system->softirq_mask = SOFTIRQ_OFFSET;
	system->hardirq_mask = HARDIRQ_MASK;
	system->nmi_mask = NMI_MASK;
	kt_arch_init(system);
}

/* A crash between the stores leaves an empty region, never a wrong one. */
void kt_desc_publish(enum kt_region_id id, const void *addr, size_t size)
{
	struct kt_region *region = &kt_desc->regions[id];

	if (region->addr != (unsigned long)addr) {
		WRITE_ONCE(region->size, 0);
		WRITE_ONCE(region->addr, (unsigned long)addr);
	}
	/* Pairs with kt_device_read(): the clock's notifier appends without kt_lock. */
	smp_store_release(&region->size, size);
}

int kt_desc_map(struct vm_area_struct *vma)
{
	struct page *page = vmalloc_to_page(&kt_desc_page);

	return vm_map_pages_zero(vma, &page, 1);
}
