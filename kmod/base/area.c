// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "base/area.h"

static atomic_long_t pages_in_areas;

/*
 * If we took all available memory, another process's allocation would wake the OOM killer. So the
 * areas of all sessions together leave a quarter of the memory that would be available without them.
 */
u64 kt_area_limit(void)
{
	long held = atomic_long_read(&pages_in_areas);

	return (u64)max((si_mem_available() + held) / 4 * 3 - held, 0L) * PAGE_SIZE;
}

void *kt_table_alloc(size_t size)
{
	if (!size)
		return ZERO_SIZE_PTR;
	return __vmalloc(size, KT_GFP | __GFP_ZERO);
}

int kt_area_create(struct kt_area *area, size_t size, int node)
{
	unsigned long wanted = DIV_ROUND_UP(size, PAGE_SIZE);

	*area = (struct kt_area){};
	if (size > kt_area_limit())
		return -ENOMEM;
	area->pages = kvmalloc_array(wanted, sizeof(*area->pages), KT_GFP);
	if (!area->pages)
		return -ENOMEM;

	while (area->nr_pages < wanted && !fatal_signal_pending(current)) {
		struct page *page;

		page = alloc_pages_node(node, KT_GFP | __GFP_ZERO, 0);
		if (!page)
			break;
		area->pages[area->nr_pages++] = page;
		cond_resched();
	}
	atomic_long_add(area->nr_pages, &pages_in_areas);
	if (area->nr_pages == wanted)
		area->base = vmap(area->pages, wanted, VM_MAP, PAGE_KERNEL);
	if (!area->base) {
		kt_area_destroy(area);
		return -ENOMEM;
	}
	return 0;
}

void kt_area_destroy(struct kt_area *area)
{
	if (area->base)
		vunmap(area->base);
	atomic_long_sub(area->nr_pages, &pages_in_areas);
	while (area->nr_pages) {
		put_page(area->pages[--area->nr_pages]);
		cond_resched();
	}
	kvfree(area->pages);
	*area = (struct kt_area){};
}

int kt_area_map(const struct kt_area *area, struct vm_area_struct *vma)
{
	return vm_map_pages_zero(vma, area->pages, area->nr_pages);
}
