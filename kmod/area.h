/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_AREA_H
#define KT_AREA_H

#include <linux/mm_types.h>

/* Zeroed memory that userspace can map. All zero is an empty area. */
struct kt_area {
	void *base;
	struct page **pages;
	unsigned long nr_pages;
};

u64 kt_area_limit(void);
int kt_area_create(struct kt_area *area, size_t size, int node);
void kt_area_destroy(struct kt_area *area);
int kt_area_map(const struct kt_area *area, struct vm_area_struct *vma);

/* Fails when memory is short, where GFP_KERNEL would kill a process. */
#define KT_GFP (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

#endif
