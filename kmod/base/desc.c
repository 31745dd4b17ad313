// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/preempt.h>
#include <linux/utsname.h>

#include "arch/arch.h"
#include "base/area.h"
#include "base/desc.h"
#include "base/lock.h"

/* What all descriptors say about the kernel and the machine. */
static struct kt_system system;

void kt_system_init(void)
{
	strscpy(system.release, init_utsname()->release, sizeof(system.release));
	system.nr_cpus = nr_cpu_ids;
	system.max_args = KT_ARCH_ARGS;
	system.page_size = PAGE_SIZE;
	system.depth_mask = IS_ENABLED(CONFIG_PREEMPT_COUNT) ? PREEMPT_MASK : 0;
	system.softirq_mask = SOFTIRQ_OFFSET;
	system.hardirq_mask = HARDIRQ_MASK;
	system.nmi_mask = NMI_MASK;
	kt_arch_init(&system);
}

const struct kt_system *kt_system(void)
{
	return &system;
}

/* The descriptor gets a whole page, because userspace maps it. */
struct kt_desc *kt_desc_create(void)
{
	struct kt_desc *desc = (void *)get_zeroed_page(KT_GFP);

	BUILD_BUG_ON(sizeof(*desc) > PAGE_SIZE);
	if (!desc)
		return NULL;
	desc->magic = KT_MAGIC;
	desc->version = KT_ABI_VERSION;
	desc->size = sizeof(*desc);
	desc->system = system;
	kt_desc_publish_region(desc, KT_REGION_DESC, desc, sizeof(*desc));
	return desc;
}

void kt_desc_destroy(struct kt_desc *desc)
{
	free_page((unsigned long)desc);
}

/* The order of the stores ensures that a crash between them leaves the region empty, not wrong. */
void kt_desc_publish_region(struct kt_desc *desc, enum kt_region_id id, const void *addr,
			    size_t size)
{
	struct kt_region *region = &desc->regions[id];

	if (region->addr != (unsigned long)addr) {
		WRITE_ONCE(region->size, 0);
		WRITE_ONCE(region->addr, (unsigned long)addr);
	}
	/* Pairs with kt_device_read(), because some tables grow without kt_lock. */
	smp_store_release(&region->size, size);
}

void kt_desc_publish_session(struct kt_desc *desc, const struct kt_status *status,
			     const struct kt_settings *settings, const struct kt_trace *trace,
			     const struct kt_settings *in_force)
{
	struct kt_trace *to = &desc->trace;

	lockdep_assert_held(&kt_lock);
	desc->status.installed = status->installed;
	desc->status.live_pids = status->live_pids;
	desc->status.max_returns = status->max_returns;
	desc->settings = *settings;

	to->capacity = trace->geometry.capacity;
	to->geometry = trace->geometry;
	to->buffer_size = trace->buffer_size;
	to->epoch = trace->epoch;
	to->settings = *in_force;
	to->start_time = trace->start_time;
	to->starts = trace->starts;
	to->flags = trace->flags;
	to->stop_on = trace->stop_on;
	to->softirqs = trace->softirqs;
	to->nr_events = trace->nr_events;
	to->refused_event = trace->refused_event;
	to->traps = trace->traps;
	to->trap_jitter = trace->trap_jitter;
	to->trap_kinds = trace->trap_kinds;
	to->reader_hidden = trace->reader_hidden;
	to->module_changes = trace->module_changes;

	to->clock_hz = trace->clock_hz;
	to->clock_read_ns = trace->clock_read_ns;
	to->clock_suspect = trace->clock_suspect;

	to->probe_misses = trace->probe_misses;
	to->late_misses = trace->late_misses;
	to->return_misses = trace->return_misses;
	to->untested_calls = trace->untested_calls;
	to->event_misses = trace->event_misses;
	to->unreadable = trace->unreadable;
	to->lost_values = trace->lost_values;
	to->lost_scopes = trace->lost_scopes;
	to->unarmed_modules = trace->unarmed_modules;
	to->lost_modules = trace->lost_modules;
	to->refused = trace->refused;
	to->no_returns = trace->no_returns;
}

void kt_desc_publish_list_flags(struct kt_desc *desc, u32 flags)
{
	u32 others = desc->trace.flags & ~(KT_TRACE_LIST_CHANGED | KT_TRACE_LISTS_MIXED);

	lockdep_assert_held(&kt_lock);
	WRITE_ONCE(desc->trace.flags, others | flags);
}

void kt_desc_publish_others_wrapped(struct kt_desc *desc)
{
	lockdep_assert_held(&kt_lock);
	WRITE_ONCE(desc->trace.flags, desc->trace.flags | KT_TRACE_OTHERS_WRAPPED);
}

void kt_desc_publish_state(struct kt_desc *desc, enum kt_state state, bool unread,
			   const struct kt_ending *ending)
{
	struct kt_trace *to = &desc->trace;

	to->end_time = ending->time;
	to->last_open_time = ending->last_open_time;
	to->end_function = ending->function;
	to->end_cpu = ending->cpu;
	to->end_condition = ending->condition;
	to->end_subject = ending->subject;
	to->end_reason = ending->reason;
	WRITE_ONCE(desc->status.unread, unread);
	/* A reader that polls the mapped state must find the ending complete. */
	smp_store_release(&desc->status.state, state);
}

void kt_desc_publish_tested(struct kt_desc *desc, bool tested)
{
	WRITE_ONCE(desc->trace.nothing_tested, !tested);
}

void kt_desc_publish_tasks(struct kt_desc *desc, u32 changes, u32 lost, u64 evicted_until)
{
	desc->trace.lost_tasks = lost;
	desc->trace.evicted_until = evicted_until;
	WRITE_ONCE(desc->trace.task_changes, changes);
}

void kt_desc_publish_progress(struct kt_desc *desc, u32 functions)
{
	lockdep_assert_held(&kt_lock);
	WRITE_ONCE(desc->status.progress, functions);
}

void kt_desc_publish_host(struct kt_desc *desc)
{
	lockdep_assert_held(&kt_lock);
	strscpy(desc->system.host, init_utsname()->nodename, sizeof(desc->system.host));
}

void kt_desc_publish_text_base(struct kt_desc *desc, u64 addr)
{
	lockdep_assert_held(&kt_lock);
	desc->system.text_base = addr;
}

int kt_desc_map(const struct kt_desc *desc, struct vm_area_struct *vma)
{
	struct page *page = virt_to_page(desc);

	return vm_map_pages_zero(vma, &page, 1);
}
