/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The rings' memory. The ring headers last as long as the module, because a writer loads its ring's
 * head before it tests whether recording is on.
 */
#ifndef KT_RING_BUFFERS_H
#define KT_RING_BUFFERS_H

#include <linux/percpu.h>

#include <ktracer/abi.h>

/* The slots of all CPUs' rings. They are allocated in advance, so that a failure changes nothing. */
struct kt_buffers;
struct vm_area_struct;

DECLARE_PER_CPU(struct kt_ring *, kt_this_ring);

/**
 * kt_rings_init() - allocate the ring headers, and follow CPU hotplug
 *
 * Context: Module init.
 * Return: 0, or a negative error code.
 */
int kt_rings_init(void);

/**
 * kt_rings_exit() - free the headers and the slots
 *
 * Context: Module exit.
 */
void kt_rings_exit(void);

/**
 * kt_buffers_create() - allocate slots for each selected CPU that is online
 * @capacity: records per CPU
 * @slot_size: bytes per record
 * @settings: selects the CPUs
 *
 * Context: Process context. May sleep.
 * Return: The buffers, or NULL.
 */
struct kt_buffers *kt_buffers_create(u32 capacity, u32 slot_size,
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
 * kt_rings_replace() - give the rings new slots, and free the old ones
 * @buffers: the new slots, which the rings take over; NULL leaves the rings without slots
 *
 * Context: Process context. May sleep. Recording must be off.
 */
void kt_rings_replace(struct kt_buffers *buffers);

/**
 * kt_rings_wipe() - empty the rings, and free the slots of CPUs that are no longer selected
 * @settings: selects the CPUs
 *
 * Context: Process context, with kt_lock held. Recording must be off.
 */
void kt_rings_wipe(const struct kt_settings *settings);

/**
 * kt_rings_extend() - give a ring to each newly selected CPU
 * @settings: selects the CPUs
 *
 * Context: Process context, with kt_lock held. Recording may be on.
 * Return: 0, or -ENOMEM with nothing changed.
 */
int kt_rings_extend(const struct kt_settings *settings);

/**
 * kt_rings_select() - set which CPUs record, and whether full rings wrap around
 * @settings: the settings in force
 *
 * Context: Process context, with kt_lock held. Recording may be on.
 */
void kt_rings_select(const struct kt_settings *settings);

/**
 * kt_rings_map() - map the headers, or one CPU's slots, into userspace
 * @region: KT_REGION_RINGS, or KT_REGION_SLOTS plus a CPU
 * @vma: the new mapping
 *
 * Context: mmap(), with mmap_lock held.
 * Return: 0, or a negative error code.
 */
int kt_rings_map(unsigned long region, struct vm_area_struct *vma);

#endif
