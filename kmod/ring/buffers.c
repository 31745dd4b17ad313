// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/log2.h>
#include <linux/slab.h>

#include "base/area.h"
#include "base/desc.h"
#include "base/lock.h"
#include "ring/buffers.h"

struct kt_buffers {
	u32 capacity;
	u32 slot_size;
	struct cpumask cpus; /* the CPUs that get a ring when they are online */
	struct kt_area slots[];
};

DEFINE_PER_CPU(struct kt_ring *, kt_this_ring);

static struct {
	/*
	 * mmap() and CPU hotplug cannot take kt_lock, because they hold locks that nest inside it.
	 * So the rings have a mutex of their own.
	 */
	struct mutex lock;
	struct kt_area headers;
	struct kt_buffers *in_use;
	struct cpumask selected;
	struct cpumask added; /* for kt_rings_extend(); too large for the stack */
	bool linear;
	int hotplug_state;
} rings = { .lock = __MUTEX_INITIALIZER(rings.lock) };

static int kt_buffers_add_cpu(struct kt_buffers *buffers, unsigned int cpu)
{
	return kt_area_create(&buffers->slots[cpu], (size_t)buffers->capacity * buffers->slot_size,
			      cpu_to_node(cpu));
}

static void kt_selected_cpus(struct cpumask *cpus, const struct kt_settings *settings)
{
	bitmap_from_arr64(cpumask_bits(cpus), settings->cpus, nr_cpu_ids);
	if (cpumask_empty(cpus))
		cpumask_copy(cpus, cpu_possible_mask);
}

/* Allocates slots for all online CPUs in @cpus, or for none. Those CPUs must have no slots yet. */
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
	kt_selected_cpus(&buffers->cpus, settings);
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
 * A writer runs with interrupts masked, so a CPU that answers an IPI has finished its writer.
 * Unlike an RCU grace period, this also covers writers in the idle loop. The hotplug lock
 * excludes CPUs that are coming up or going down, which run code but take no IPIs.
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

	if (!cpumask_test_cpu(cpu, &rings.selected))
		limit = 0;
	else if (!ring->capacity)
		limit = ring->head;
	else if (rings.linear)
		limit = ring->tail + ring->mask + 1;
	WRITE_ONCE(ring->limit, limit);
}

static bool kt_cpu_gets_ring(unsigned int cpu)
{
	return rings.in_use && cpumask_test_cpu(cpu, &rings.in_use->cpus);
}

/*
 * Points a ring at its slots, if it has any. No writer may be using the ring. The ring's counts of
 * dropped records are kept.
 */
static void kt_ring_attach(unsigned int cpu)
{
	struct kt_ring *ring = per_cpu(kt_this_ring, cpu);
	struct kt_area *slots = kt_cpu_gets_ring(cpu) ? &rings.in_use->slots[cpu] : NULL;

	if (slots && !slots->base && cpu_online(cpu))
		kt_buffers_add_cpu(rings.in_use, cpu);

	WRITE_ONCE(ring->capacity, 0);
	if (slots && slots->base) {
		ring->head = 0;
		ring->tail = 0;
		ring->mask = roundup_pow_of_two(rings.in_use->capacity) - 1;
		ring->lap = (ring->mask + 1) << KT_TAG_BITS;
		ring->last = rings.in_use->capacity - 1;
		ring->slot_size = rings.in_use->slot_size;
		ring->slots = (unsigned long)slots->base;
		/* A live reader that sees @capacity relies on the other members being set. */
		smp_store_release(&ring->capacity, rings.in_use->capacity);
	} else {
		/*
		 * kt_ring_set_limit() sets @limit to @head for a ring without slots. @head must not
		 * be 0, because a @limit of 0 means that the CPU is not selected, and its calls
		 * would not be counted as dropped.
		 */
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
	mutex_lock(&rings.lock);
	swap(rings.in_use, buffers);
	for_each_possible_cpu(cpu)
		kt_ring_attach(cpu);
	mutex_unlock(&rings.lock);
	cpus_read_unlock();
	kt_buffers_destroy(buffers);
}

/*
 * A CPU that is added here is not selected yet, so its writers stop at its limit of 0. Those
 * writers must see the complete ring before kt_rings_select() raises that limit. The IPI of the
 * final kt_rings_wait_for_writers() ensures that order.
 */
int kt_rings_extend(const struct kt_settings *settings)
{
	unsigned int cpu;
	int err;

	lockdep_assert_held(&kt_lock);
	kt_selected_cpus(&rings.added, settings);
	if (!rings.in_use || !cpumask_andnot(&rings.added, &rings.added, &rings.in_use->cpus))
		return 0;

	cpus_read_lock();
	mutex_lock(&rings.lock);
	err = kt_buffers_add_cpus(rings.in_use, &rings.added);
	if (!err) {
		cpumask_or(&rings.in_use->cpus, &rings.in_use->cpus, &rings.added);
		for_each_cpu(cpu, &rings.added)
			kt_ring_attach(cpu);
	}
	mutex_unlock(&rings.lock);
	cpus_read_unlock();
	kt_rings_wait_for_writers();
	return err;
}

void kt_rings_wipe(const struct kt_settings *settings)
{
	unsigned int cpu;

	lockdep_assert_held(&kt_lock);
	mutex_lock(&rings.lock);
	kt_selected_cpus(&rings.selected, settings);
	for_each_possible_cpu(cpu) {
		struct kt_ring *ring = per_cpu(kt_this_ring, cpu);

		if (kt_cpu_gets_ring(cpu) && !cpumask_test_cpu(cpu, &rings.selected)) {
			cpumask_clear_cpu(cpu, &rings.in_use->cpus);
			kt_ring_attach(cpu);
			kt_area_destroy(&rings.in_use->slots[cpu]);
		}
		ring->tail = ring->head;
		ring->gap = 0;
		ring->gap_base = 0;
		memset(ring->dropped, 0, sizeof(ring->dropped));
		kt_ring_set_limit(cpu);
	}
	mutex_unlock(&rings.lock);
}

void kt_rings_select(const struct kt_settings *settings)
{
	unsigned int cpu;

	lockdep_assert_held(&kt_lock);
	mutex_lock(&rings.lock);
	rings.linear = settings->linear;
	kt_selected_cpus(&rings.selected, settings);
	for_each_possible_cpu(cpu)
		kt_ring_set_limit(cpu);
	mutex_unlock(&rings.lock);
}

int kt_rings_map(unsigned long region, struct vm_area_struct *vma)
{
	unsigned long cpu = region - KT_REGION_SLOTS;
	int err = -ENXIO;

	if (region == KT_REGION_RINGS)
		return kt_area_map(&rings.headers, vma);

	mutex_lock(&rings.lock);
	if (rings.in_use && cpu < nr_cpu_ids)
		err = kt_area_map(&rings.in_use->slots[cpu], vma);
	mutex_unlock(&rings.lock);
	return err;
}

/*
 * Runs before a CPU comes online. A ring is kept when its CPU goes offline. A failed allocation
 * does not fail the hotplug operation: the CPU's calls are then counted as dropped.
 */
static int kt_rings_prepare_cpu(unsigned int cpu)
{
	mutex_lock(&rings.lock);
	if (kt_cpu_gets_ring(cpu) && !rings.in_use->slots[cpu].base &&
	    !kt_buffers_add_cpu(rings.in_use, cpu))
		kt_ring_attach(cpu);
	mutex_unlock(&rings.lock);
	return 0;
}

int kt_rings_init(void)
{
	size_t size = nr_cpu_ids * sizeof(struct kt_ring);
	unsigned int cpu;
	int err;

	BUILD_BUG_ON(CONFIG_NR_CPUS > KT_MAX_CPUS);
	err = kt_area_create(&rings.headers, size, NUMA_NO_NODE);
	if (err)
		return err;
	for_each_possible_cpu(cpu)
		per_cpu(kt_this_ring, cpu) = (struct kt_ring *)rings.headers.base + cpu;
	kt_rings_replace(NULL);

	rings.hotplug_state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "ktracer:prepare",
							kt_rings_prepare_cpu, NULL);
	if (rings.hotplug_state < 0) {
		kt_area_destroy(&rings.headers);
		return rings.hotplug_state;
	}
	kt_desc_publish_region(KT_REGION_RINGS, rings.headers.base, size);
	return 0;
}

void kt_rings_exit(void)
{
	cpuhp_remove_state_nocalls(rings.hotplug_state);
	kt_rings_replace(NULL);
	kt_area_destroy(&rings.headers);
}
