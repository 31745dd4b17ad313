/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_DESC_H
#define KT_DESC_H

#include <linux/mm_types.h>

#include <ktracer/abi.h>

#include "lock.h"

/* A whole page, because userspace maps it; static, to save the writer a load. */
union kt_desc_page {
	struct kt_desc desc;
	u8 bytes[PAGE_SIZE];
};

extern union kt_desc_page kt_desc_page;
static struct kt_desc *const kt_desc = &kt_desc_page.desc;

void kt_desc_init(void);
void kt_desc_publish(enum kt_region_id id, const void *addr, size_t size);
int kt_desc_map(struct vm_area_struct *vma);

static inline enum kt_state kt_state(void)
{
	return READ_ONCE(kt_desc->status.state);
}

#endif
