// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rings' memory. Their headers last as long as the module, because a
 * writer loads the head before it looks whether recording is on.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/log2.h>
#include <linux/slab.h>

#include "area.h"
#include "desc.h"
#include "rings.h"

struct kt_buffers {
	u32 capacity;
	u32 slot_size;
	struct cpumask cpus; /* those that get a ring when they are online */
	struct kt_area slots[];
};

DEFINE_PER_CPU(struct kt_ring *, kt_this_ring);

/* mmap() and CPU hotplug come with locks held that rank below kt_lock. */
static DEFINE_MUTEX(kt_rings_lock);
static struct kt_area headers;
static struct kt_buffers *in_use;
static struct cpumask selected;
static bool linear;
static int hotplug_state;

static int kt_buffers_add_cpu(struct kt_buffers *buffers, unsigned int cpu)
{
	return kt_area_create(&buffers->slots[cpu], (size_t)buffers->capacity * buffers->slot_size,
			      cpu_to_node(cpu));
}

static void kt_chosen_cpus(struct cpumask *cpus, const struct kt_settings *settings)
{
	bitmap_from_arr64(cpumask_bits(cpus), settings->cpus, nr_cpu_ids);
	if (cpumask_empty(cpus))
		cpumask_copy(cpus, cpu_possible_mask);
}

/* Allocates for the online ones among @cpus, which have no memory yet: for all, or for none. */
static int kt_buffers_add_cpus(struct kt_buffers *buffers, const struct cpumask *cpus)
{
	unsigned int cpu;
	u64 size = 0;

	for_each_cpu_and(cpu, cpus, cpu_online_mask)
		size += (u64)buffers->capacity * buffers->slot_size;
	if (size > kt_area_limit())
		return -ENOMEM;

	for_each_cpu_and(cpu, cpus, cpu_online_mask) {
		if (kt_buffers_add_cpu(buffers, cpu))
			goto undo;
	}
	return 0;

undo:
	for_each_cpu(cpu, cpus)
		kt_area_destroy(&buffers->slots[cpu]);
	return -ENOMEM;
}

struct kt_buffers *kt_buffers_create(u32 capacity, u32 slot_size,
				     const struct kt_settings *settings)
{
	struct kt_buffers *buffers = kvzalloc(struct_size(buffers, slots, nr_cpu_ids), KT_GFP);

	if (!buffers)
		return NULL;
	buffers->capacity = capacity;
	buffers->slot_size = slot_size;
	kt_chosen_cpus(&buffers->cpus, settings);
	if (kt_buffers_add_cpus(buffers, &buffers->cpus)) {
		kvfree(buffers);
		return NULL;
	}
	return buffers;
}

void kt_buffers_destroy(struct kt_buffers *buffers)
{
	unsigned int cpu;

	if (!buffers)
		return;
	for_each_possible_cpu(cpu)
		kt_area_destroy(&buffers->slots[cpu]);
	kvfree(buffers);
}

/*
 * A writer runs with interrupts masked, so an answered IPI proves that it is
 * done, in the idle loop too, where RCU would not wait for it. The hotplug
 * lock keeps out CPUs that run but take no IPIs.
 */
void kt_rings_wait_for_writers(void)
{
	cpus_read_lock();
	kick_all_cpus_sync();
	cpus_read_unlock();
}

static void kt_ring_set_limit(unsigned int cpu)
{
	struct kt_ring *ring = per_cpu(kt_this_ring, cpu);
	u64 limit = U64_MAX;

	if (!cpumask_test_cpu(cpu, &selected))
		limit = 0;
	else if (!ring->capacity)
		limit = ring->head;
	else if (linear)
		limit = ring->tail + ring->mask + 1;
	WRITE_ONCE(ring->limit, limit);
}

static bool kt_cpu_gets_ring(unsigned int cpu)
{
	return in_use && cpumask_test_cpu(cpu, &in_use->cpus);
}

/* Nothing may write to this ring meanwhile. Its drop counts stay. */
static void kt_ring_attach(unsigned int cpu)
{
	struct kt_ring *ring = per_cpu(kt_this_ring, cpu);
	struct kt_area *slots = kt_cpu_gets_ring(cpu) ? &in_use->slots[cpu] : NULL;

	if (slots && !slots->base && cpu_online(cpu))
		kt_buffers_add_cpu(in_use, cpu);

	WRITE_ONCE(ring->capacity, 0);
	if (slots && slots->base) {
		ring->head = 0;
		ring->tail = 0;
		ring->mask = roundup_pow_of_two(in_use->capacity) - 1;
		ring->lap = (ring->mask + 1) << KT_TAG_BITS;
		ring->last = in_use->capacity - 1;
		ring->slot_size = in_use->slot_size;
		ring->slots = (unsigned long)slots->base;
		/* A live reader takes a capacity to vouch for the rest. */
		smp_store_release(&ring->capacity, in_use->capacity);
	} else {
		/* Always at a limit that is not 0, so that calls are counted. */
		ring->head = 1;
		ring->tail = 1;
		ring->slots = 0;
	}
	kt_ring_set_limit(cpu);
}

void kt_rings_replace(struct kt_buffers *buffers)
{
	unsigned int cpu;

	cpus_read_lock();
	mutex_lock(&kt_rings_lock);
	swap(in_use, buffers);
	for_each_possible_cpu(cpu)
		kt_ring_attach(cpu);
	mutex_unlock(&kt_rings_lock);
	cpus_read_unlock();
	kt_buffers_destroy(buffers);
}

/*
 * While recording, a CPU that is added here is not selected yet, so its writers
 * turn back at the limit of 0. They must see the whole ring before kt_rings_select()
 * raises that limit, and the IPI at the end is the barrier for that.
 */
int kt_rings_extend(const struct kt_settings *settings)
{
	static struct cpumask added; /* too large for the stack */
	unsigned int cpu;
	int err;

	lockdep_assert_held(&kt_lock);
	kt_chosen_cpus(&added, settings);
	if (!in_use || !cpumask_andnot(&added, &added, &in_use->cpus))
		return 0;

	cpus_read_lock();
	mutex_lock(&kt_rings_lock);
	err = kt_buffers_add_cpus(in_use, &added);
	if (!err) {
		cpumask_or(&in_use->cpus, &in_use->cpus, &added);
		for_each_cpu(cpu, &added)
			kt_ring_attach(cpu);
	}
	mutex_unlock(&kt_rings_lock);
	cpus_read_unlock();
	kt_rings_wait_for_writers();
	return err;
}

void kt_rings_wipe(const struct kt_settings *settings)
{
	unsigned int cpu;

	mutex_lock(&kt_rings_lock);
	kt_chosen_cpus(&selected, settings);
	for_each_possible_cpu(cpu) {
		struct kt_ring *ring = per_cpu(kt_this_ring, cpu);

		if (kt_cpu_gets_ring(cpu) && !cpumask_test_cpu(cpu, &selected)) {
			cpumask_clear_cpu(cpu, &in_use->cpus);
			kt_ring_attach(cpu);
			kt_area_destroy(&in_use->slots[cpu]);
		}
		ring->tail = ring->head;
		ring->gap = 0;
		ring->gap_base = 0;
		memset(ring->dropped, 0, sizeof(ring->dropped));
		kt_ring_set_limit(cpu);
	}
	mutex_unlock(&kt_rings_lock);
}

void kt_rings_select(const struct kt_settings *settings)
{
	unsigned int cpu;

	mutex_lock(&kt_rings_lock);
	linear = settings->linear;
	kt_chosen_cpus(&selected, settings);
	for_each_possible_cpu(cpu)
		kt_ring_set_limit(cpu);
	mutex_unlock(&kt_rings_lock);
}

int kt_rings_map(unsigned long region, struct vm_area_struct *vma)
{
	unsigned long cpu = region - KT_REGION_SLOTS;
	int err = -ENXIO;

	if (region == KT_REGION_RINGS)
		return kt_area_map(&headers, vma);

	mutex_lock(&kt_rings_lock);
	if (in_use && cpu < nr_cpu_ids)
		err = kt_area_map(&in_use->slots[cpu], vma);
	mutex_unlock(&kt_rings_lock);
	return err;
}

/*
 * Runs before the CPU does. A ring stays when its CPU leaves, and want of
 * memory never keeps a CPU from coming: its calls are then counted as dropped.
 */
static int kt_rings_prepare_cpu(unsigned int cpu)
{
	mutex_lock(&kt_rings_lock);
	if (kt_cpu_gets_ring(cpu) && !in_use->slots[cpu].base && !kt_buffers_add_cpu(in_use, cpu))
		kt_ring_attach(cpu);
	mutex_unlock(&kt_rings_lock);
	return 0;
}

int kt_rings_init(void)
{
	size_t size = nr_cpu_ids * sizeof(struct kt_ring);
	unsigned int cpu;
	int err;

	BUILD_BUG_ON(CONFIG_NR_CPUS > KT_MAX_CPUS);
	err = kt_area_create(&headers, size, NUMA_NO_NODE);
	if (err)
		return err;
	for_each_possible_cpu(cpu)
		per_cpu(kt_this_ring, cpu) = (struct kt_ring *)headers.base + cpu;
	kt_rings_replace(NULL);

	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "ktracer:prepare",
						  kt_rings_prepare_cpu, NULL);
	if (hotplug_state < 0) {
		kt_area_destroy(&headers);
		return hotplug_state;
	}
	kt_desc_publish(KT_REGION_RINGS, headers.base, size);
	return 0;
}

void kt_rings_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	kt_rings_replace(NULL);
	kt_area_destroy(&headers);
}
