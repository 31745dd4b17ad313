// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/preempt.h>
#include <linux/utsname.h>

#include "arch/arch.h"
#include "base/desc.h"
#include "base/lock.h"

/* The descriptor fills a whole page, because userspace maps it. */
static union {
	struct kt_desc desc;
	u8 bytes[PAGE_SIZE];
} page __aligned(PAGE_SIZE);

void kt_desc_init(void)
{
	struct kt_system *system = &page.desc.system;

	page.desc.magic = KT_MAGIC;
	page.desc.version = KT_ABI_VERSION;
	page.desc.size = sizeof(page.desc);
	kt_desc_publish_region(KT_REGION_DESC, &page.desc, sizeof(page.desc));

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

/* The order of the stores ensures that a crash between them leaves the region empty, not wrong. */
void kt_desc_publish_region(enum kt_region_id id, const void *addr, size_t size)
{
	struct kt_region *region = &page.desc.regions[id];

	if (region->addr != (unsigned long)addr) {
		WRITE_ONCE(region->size, 0);
		WRITE_ONCE(region->addr, (unsigned long)addr);
	}
	/* Pairs with kt_device_read(), because some tables grow without kt_lock. */
	smp_store_release(&region->size, size);
}

void kt_desc_publish_session(const struct kt_status *status, const struct kt_settings *settings,
			     const struct kt_trace *trace, const struct kt_settings *in_force)
{
	struct kt_trace *to = &page.desc.trace;

	lockdep_assert_held(&kt_lock);
	page.desc.status.installed = status->installed;
	page.desc.status.live_pids = status->live_pids;
	page.desc.status.max_returns = status->max_returns;
	page.desc.settings = *settings;

	to->capacity = trace->capacity;
	to->epoch = trace->epoch;
	to->settings = *in_force;
	to->start_time = trace->start_time;
	to->starts = trace->starts;
	to->flags = trace->flags;
	to->stop_on = trace->stop_on;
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
	to->unarmed_modules = trace->unarmed_modules;
	to->lost_modules = trace->lost_modules;
	to->refused = trace->refused;
	to->no_returns = trace->no_returns;
}

void kt_desc_publish_list_flags(u32 flags)
{
	u32 others = page.desc.trace.flags & ~(KT_TRACE_LIST_CHANGED | KT_TRACE_LISTS_MIXED);

	lockdep_assert_held(&kt_lock);
	WRITE_ONCE(page.desc.trace.flags, others | flags);
}

void kt_desc_publish_state(enum kt_state state, bool unread, const struct kt_ending *ending)
{
	struct kt_trace *to = &page.desc.trace;

	to->end_time = ending->time;
	to->last_open_time = ending->last_open_time;
	to->end_function = ending->function;
	to->end_cpu = ending->cpu;
	to->end_condition = ending->condition;
	to->end_subject = ending->subject;
	to->end_reason = ending->reason;
	WRITE_ONCE(page.desc.status.unread, unread);
	/* A reader that polls the mapped state must find the ending complete. */
	smp_store_release(&page.desc.status.state, state);
}

void kt_desc_publish_tested(bool tested)
{
	WRITE_ONCE(page.desc.trace.nothing_tested, !tested);
}

void kt_desc_publish_tasks(u32 changes, u32 lost, u64 evicted_until)
{
	page.desc.trace.lost_tasks = lost;
	page.desc.trace.evicted_until = evicted_until;
	WRITE_ONCE(page.desc.trace.task_changes, changes);
}

void kt_desc_publish_progress(u32 functions)
{
	lockdep_assert_held(&kt_lock);
	WRITE_ONCE(page.desc.status.progress, functions);
}

void kt_desc_publish_host(void)
{
	lockdep_assert_held(&kt_lock);
	strscpy(page.desc.system.host, init_utsname()->nodename, sizeof(page.desc.system.host));
}

void kt_desc_publish_text_base(u64 addr)
{
	lockdep_assert_held(&kt_lock);
	page.desc.system.text_base = addr;
}

const struct kt_desc *kt_desc(void)
{
	return &page.desc;
}

int kt_desc_map(struct vm_area_struct *vma)
{
	struct page *mapped = vmalloc_to_page(&page);

	return vm_map_pages_zero(vma, &mapped, 1);
}
