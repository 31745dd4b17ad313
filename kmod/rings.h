/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_RINGS_H
#define KT_RINGS_H

#include <linux/percpu.h>

#include <ktracer/abi.h>

struct kt_buffers;
struct vm_area_struct;

DECLARE_PER_CPU(struct kt_ring *, kt_this_ring);

int kt_rings_init(void);
void kt_rings_exit(void);

/* Memory for rings is got ahead, so that a failure changes nothing. */
struct kt_buffers *kt_buffers_create(u32 capacity, u32 slot_size,
				     const struct kt_settings *settings);
void kt_buffers_destroy(struct kt_buffers *buffers);

void kt_rings_wait_for_writers(void);
/* These two need recording off. NULL frees the rings. */
void kt_rings_replace(struct kt_buffers *buffers);
/* Empties the rings, and frees those of the CPUs that @settings leave out. */
void kt_rings_wipe(const struct kt_settings *settings);
/* Gives a ring to each CPU that @settings add, also while recording. Or changes nothing. */
int kt_rings_extend(const struct kt_settings *settings);
void kt_rings_select(const struct kt_settings *settings);
int kt_rings_map(unsigned long region, struct vm_area_struct *vma);

#endif
