/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The descriptor is the page from which a reader, live or in a crash dump, reaches everything else.
 * Only desc.c writes it, and the module never reads its own state back from it. Each part of the
 * page has one publisher, so publishers in different contexts never overwrite each other.
 */
#ifndef KT_BASE_DESC_H
#define KT_BASE_DESC_H

#include <linux/mm_types.h>

#include <ktracer/abi.h>

/**
 * struct kt_ending - how a recording ended; all zero while recording is on
 * @reason: an enum kt_end
 * @cpu: the CPU that froze the trace
 * @condition: for KT_END_CONDITION, the number of the condition
 * @time: no record is later than this
 * @last_open_time: calls without a recorded return were still open at this time
 * @function: the function that froze the trace
 * @subject: the thread that a stop event was about
 */
struct kt_ending {
	u32 reason;
	u32 cpu;
	u32 condition;
	u64 time;
	u64 last_open_time;
	unsigned long function;
	struct kt_subject subject;
};

/**
 * kt_desc_init() - describe the kernel and the machine
 *
 * Context: Module init.
 */
void kt_desc_init(void);

/**
 * kt_desc_publish_region() - tell readers where a table is
 * @id: the table
 * @addr: the table's address; the memory must stay until another address is published
 * @size: the table's size in bytes
 *
 * Context: Any context. The caller must exclude other writers of that table.
 */
void kt_desc_publish_region(enum kt_region_id id, const void *addr, size_t size);

/**
 * kt_desc_publish_session() - publish all that changes only under kt_lock
 * @status: the status; its members @state, @unread and @progress are ignored
 * @settings: the settings that the user has asked for
 * @trace: the trace; its member @settings is ignored, as are those that the functions below publish
 * @in_force: the settings that the records were made with
 *
 * Context: Process context, with kt_lock held.
 */
void kt_desc_publish_session(const struct kt_status *status, const struct kt_settings *settings,
			     const struct kt_trace *trace, const struct kt_settings *in_force);

/**
 * kt_desc_publish_list_flags() - tell readers which function list the records belong to
 * @flags: KT_TRACE_LIST_CHANGED and KT_TRACE_LISTS_MIXED
 *
 * These flags select a region, so they must change together with the regions of the lists.
 *
 * Context: Process context, with kt_lock held.
 */
void kt_desc_publish_list_flags(u32 flags);

/**
 * kt_desc_publish_state() - publish whether the trace is recording, and how it ended
 * @state: the new state
 * @unread: whether the trace is frozen and nobody has read it
 * @ending: how the recording ended
 *
 * Context: The one caller that has frozen the trace, in any context; or kt_lock held.
 */
void kt_desc_publish_state(enum kt_state state, bool unread, const struct kt_ending *ending);

/**
 * kt_desc_publish_tested() - publish whether any call has reached a condition
 * @tested: true if a call has reached a condition
 *
 * Context: Any context, including NMI.
 */
void kt_desc_publish_tested(bool tested);

/**
 * kt_desc_publish_tasks() - publish the counts of the task table
 * @changes: how often the table has changed
 * @lost: how many entries were evicted or not stored
 * @evicted_until: the time by which all evicted entries were outdated
 *
 * Context: Any context. The caller must exclude other writers of the task table.
 */
void kt_desc_publish_tasks(u32 changes, u32 lost, u64 evicted_until);

/**
 * kt_desc_publish_progress() - publish how far a slow install has come
 * @functions: how many functions the install has hooked
 *
 * Context: Process context, with kt_lock held.
 */
void kt_desc_publish_progress(u32 functions);

/**
 * kt_desc_publish_host() - publish the machine's current host name
 *
 * Context: Process context, with kt_lock held.
 */
void kt_desc_publish_host(void);

/**
 * kt_desc_publish_text_base() - publish where vmlinux's code begins
 * @addr: the address of vmlinux's first function
 *
 * Context: Process context, with kt_lock held.
 */
void kt_desc_publish_text_base(u64 addr);

/**
 * kt_desc() - get the descriptor, to hand it to a reader
 *
 * Context: Any context, including NMI.
 * Return: The descriptor.
 */
const struct kt_desc *kt_desc(void);

/**
 * kt_desc_map() - map the descriptor into userspace
 * @vma: the new mapping
 *
 * Context: mmap(), with mmap_lock held.
 * Return: 0, or a negative error code.
 */
int kt_desc_map(struct vm_area_struct *vma);

#endif
