/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A descriptor is the page from which a reader, live or in a crash dump, reaches all of a session.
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
 * kt_system_init() - describe the kernel and the machine
 *
 * Context: Module init.
 */
void kt_system_init(void);

/**
 * kt_system() - get the description of the kernel and the machine
 *
 * Context: Any context, including NMI.
 * Return: The description, without the host's name and the address of vmlinux.
 */
const struct kt_system *kt_system(void);

/**
 * kt_desc_create() - allocate a descriptor
 *
 * Context: Process context. May sleep.
 * Return: The descriptor, or NULL.
 */
struct kt_desc *kt_desc_create(void);

/**
 * kt_desc_destroy() - free a descriptor, as soon as userspace no longer maps it
 * @desc: the descriptor, or NULL
 *
 * Context: Process context.
 */
void kt_desc_destroy(struct kt_desc *desc);

/**
 * kt_desc_publish_region() - tell readers where a table is
 * @desc: the descriptor
 * @id: the table
 * @addr: the table's address; the memory must stay until another address is published
 * @size: the table's size in bytes
 *
 * Context: Any context. The caller must exclude other writers of that table.
 */
void kt_desc_publish_region(struct kt_desc *desc, enum kt_region_id id, const void *addr,
			    size_t size);

/**
 * kt_desc_publish_session() - publish all that changes only under kt_lock
 * @desc: the descriptor
 * @status: the status; its members @state, @unread and @progress are ignored
 * @settings: the settings that the user has asked for
 * @trace: the trace; its member @settings is ignored, as are those that the functions below publish
 * @in_force: the settings that the records were made with
 *
 * Context: Process context, with kt_lock held.
 */
void kt_desc_publish_session(struct kt_desc *desc, const struct kt_status *status,
			     const struct kt_settings *settings, const struct kt_trace *trace,
			     const struct kt_settings *in_force);

/**
 * kt_desc_publish_list_flags() - tell readers which function list the records belong to
 * @desc: the descriptor
 * @flags: KT_TRACE_LIST_CHANGED and KT_TRACE_LISTS_MIXED
 *
 * These flags select a region, so they must change together with the regions of the lists.
 *
 * Context: Process context, with kt_lock held.
 */
void kt_desc_publish_list_flags(struct kt_desc *desc, u32 flags);

/**
 * kt_desc_publish_others_wrapped() - set KT_TRACE_OTHERS_WRAPPED at once, as a crash may come soon
 * @desc: the descriptor
 *
 * Context: Process context, with kt_lock held.
 */
void kt_desc_publish_others_wrapped(struct kt_desc *desc);

/**
 * kt_desc_publish_state() - publish whether the trace is recording, and how it ended
 * @desc: the descriptor
 * @state: the new state
 * @unread: whether the trace is frozen and nobody has read it
 * @ending: how the recording ended
 *
 * Context: The one caller that has frozen the trace, in any context; or kt_lock held.
 */
void kt_desc_publish_state(struct kt_desc *desc, enum kt_state state, bool unread,
			   const struct kt_ending *ending);

/**
 * kt_desc_publish_tested() - publish whether any call has reached a condition
 * @desc: the descriptor
 * @tested: true if a call has reached a condition
 *
 * Context: Any context, including NMI.
 */
void kt_desc_publish_tested(struct kt_desc *desc, bool tested);

/**
 * kt_desc_publish_tasks() - publish the counts of the task table
 * @desc: the descriptor
 * @changes: how often the table has changed
 * @lost: how many entries were evicted or not stored
 * @evicted_until: the time by which all evicted entries were outdated
 *
 * Context: Any context. The caller must exclude other writers of the task table.
 */
void kt_desc_publish_tasks(struct kt_desc *desc, u32 changes, u32 lost, u64 evicted_until);

/**
 * kt_desc_publish_progress() - publish how far a slow install has come
 * @desc: the descriptor
 * @functions: how many functions the install has hooked
 *
 * Context: Process context, with kt_lock held.
 */
void kt_desc_publish_progress(struct kt_desc *desc, u32 functions);

/**
 * kt_desc_publish_host() - publish the machine's current host name
 * @desc: the descriptor
 *
 * Context: Process context, with kt_lock held.
 */
void kt_desc_publish_host(struct kt_desc *desc);

/**
 * kt_desc_publish_text_base() - publish where vmlinux's code begins
 * @desc: the descriptor
 * @addr: the address of vmlinux's first function
 *
 * Context: Process context, with kt_lock held.
 */
void kt_desc_publish_text_base(struct kt_desc *desc, u64 addr);

/**
 * kt_desc_map() - map the descriptor into userspace
 * @desc: the descriptor
 * @vma: the new mapping
 *
 * Context: mmap(), with mmap_lock held.
 * Return: 0, or a negative error code.
 */
int kt_desc_map(const struct kt_desc *desc, struct vm_area_struct *vma);

#endif
