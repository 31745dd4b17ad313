/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The memory of a session's rings. The ring headers last as long as the session, because a writer
 * loads its ring's head before it tests whether recording is on.
 */
#ifndef KT_RING_BUFFERS_H
#define KT_RING_BUFFERS_H

#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/percpu.h>

#include <ktracer/abi.h>

#include "base/area.h"

/* The blocks of all CPUs' rings. They are allocated in advance, so that a failure changes nothing. */
struct kt_buffers;
struct vm_area_struct;

/**
 * struct kt_rings - a session's rings
 * @own: each CPU's pointer to its header
 * @lock: protects the members below; mmap() and CPU hotplug cannot take kt_lock, because they hold
 *        locks that nest inside it
 * @headers: a struct kt_ring for each possible CPU
 * @in_use: the blocks, or NULL
 * @selected: the CPUs that record
 * @added: scratch space for kt_rings_extend(), which is too large for the stack
 * @hotplug: links the structure to the CPU hotplug callback
 */
struct kt_rings {
	struct kt_ring *__percpu *own;
	struct mutex lock;
	struct kt_area headers;
	struct kt_buffers *in_use;
	struct cpumask selected;
	struct cpumask added;
	struct hlist_node hotplug;
};

/* The caller must stay on its CPU. */
static __always_inline struct kt_ring *kt_this_ring(const struct kt_rings *rings)
{
	return raw_cpu_read(*rings->own);
}

/**
 * kt_ring_hotplug_init() - register the callback that gives rings to CPUs that come online
 *
 * Context: Module init.
 * Return: 0, or a negative error code.
 */
int kt_ring_hotplug_init(void);

/**
 * kt_ring_hotplug_exit() - unregister that callback
 *
 * Context: Module exit, after the last kt_rings_exit().
 */
void kt_ring_hotplug_exit(void);

/**
 * kt_rings_init() - allocate the ring headers
 * @rings: a zeroed structure
 * @desc: the session's descriptor
 *
 * Context: Process context. May sleep.
 * Return: 0, or a negative error code.
 */
int kt_rings_init(struct kt_rings *rings, struct kt_desc *desc);

/**
 * kt_rings_exit() - free the headers and the blocks
 * @rings: the rings, which no writer may use any more
 *
 * Context: Process context. May sleep.
 */
void kt_rings_exit(struct kt_rings *rings);

/**
 * kt_buffers_create() - allocate blocks for each selected CPU that is online
 * @geometry: the size of each ring
 * @settings: selects the CPUs
 *
 * Context: Process context. May sleep.
 * Return: The buffers, or NULL.
 */
struct kt_buffers *kt_buffers_create(const struct kt_geometry *geometry,
				     const struct kt_settings *settings);

/**
 * kt_buffers_destroy() - free buffers that are not in use
 * @buffers: the buffers, or NULL
 *
 * Context: Process context. May sleep.
 */
void kt_buffers_destroy(struct kt_buffers *buffers);

/**
 * kt_rings_wait_for_writers() - wait until each writer that is running now has finished
 *
 * Context: Process context. May sleep.
 */
void kt_rings_wait_for_writers(void);

/**
 * kt_rings_replace() - give the rings new blocks, and free the old ones
 * @rings: the rings
 * @buffers: the new blocks, which the rings take over; NULL leaves the rings without blocks
 *
 * Context: Process context. May sleep. Recording must be off.
 */
void kt_rings_replace(struct kt_rings *rings, struct kt_buffers *buffers);

/**
 * kt_rings_wipe() - empty the rings, and free the blocks of CPUs that are no longer selected
 * @rings: the rings
 * @settings: selects the CPUs
 *
 * Context: Process context, with kt_lock held. Recording must be off.
 */
void kt_rings_wipe(struct kt_rings *rings, const struct kt_settings *settings);

/**
 * kt_rings_extend() - give a ring to each newly selected CPU
 * @rings: the rings
 * @settings: selects the CPUs
 *
 * Context: Process context, with kt_lock held. Recording may be on.
 * Return: 0, or -ENOMEM with nothing changed.
 */
int kt_rings_extend(struct kt_rings *rings, const struct kt_settings *settings);

/**
 * kt_rings_select() - set which CPUs record, and whether full rings wrap around
 * @rings: the rings
 * @settings: the settings in force
 *
 * Context: Process context, with kt_lock held. Recording may be on.
 */
void kt_rings_select(struct kt_rings *rings, const struct kt_settings *settings);

/**
 * kt_rings_describe() - tell how large the rings are, and whether they have been used
 * @rings: the rings
 * @info: gets its members @memory and @has_records
 *
 * Context: Process context, with kt_lock held.
 */
void kt_rings_describe(const struct kt_rings *rings, struct kt_session_info *info);

/**
 * kt_rings_map() - map the headers, or one CPU's blocks, into userspace
 * @rings: the rings
 * @region: KT_REGION_RINGS, or KT_REGION_BLOCKS plus a CPU
 * @vma: the new mapping
 *
 * Context: mmap(), with mmap_lock held.
 * Return: 0, or a negative error code.
 */
int kt_rings_map(struct kt_rings *rings, unsigned long region, struct vm_area_struct *vma);

#endif
