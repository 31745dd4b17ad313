// SPDX-License-Identifier: GPL-2.0-only
#include "capture/clock.h"
#include "profile/process_table.h"

/* Linux's default for vm.max_map_count. */
#define MAX_RANGES 65530

/*
 * For captures without perf's events, derives events from the module's table of threads. That table
 * does not distinguish fork, exec and rename, so each entry of a main thread is treated as an exec.
 */
static void kt_merge_module_threads(struct kt_process_table *process_table,
				    const struct kt_capture *capture)
{
	struct kt_clock clock = { .capture = capture };

	kt_vec_for_each(event, &capture->profile.sideband)
		kt_vec_push(&process_table->merged_events, *event);
	kt_vec_for_each(thread, &capture->threads) {
		u64 time = kt_clock_boot_ns(&clock, thread->since);
		struct kt_sideband_event event = {
			.time = time - KT_MIN(time, capture->profile.run.slept),
			.kind = thread->tid == thread->pid ? KT_SIDEBAND_EXEC : KT_SIDEBAND_NAME,
			.pid = thread->pid,
			.tid = thread->tid,
		};

		memcpy(event.comm, thread->comm, sizeof(event.comm));
		if (thread->tid)
			kt_vec_push(&process_table->merged_events, event);
	}
	kt_vec_sort(&process_table->merged_events, kt_sideband_compare);
	process_table->next = process_table->merged_events.items;
	process_table->left = process_table->merged_events.count;
}

void kt_process_table_init(struct kt_process_table *process_table, const struct kt_capture *capture)
{
	const struct kt_profile_tables *profile = &capture->profile;

	*process_table = (struct kt_process_table){ .next = profile->sideband.items,
						    .left = profile->sideband.count };
	if (!profile->run.measurement || profile->run.flags & KT_PROFILE_POLLED)
		kt_merge_module_threads(process_table, capture);
}

void kt_process_table_destroy(struct kt_process_table *process_table)
{
	kt_vec_for_each(process, &process_table->processes)
		free(process->ranges.items);
	free(process_table->processes.items);
	free(process_table->threads.items);
	free(process_table->merged_events.items);
	kt_map_destroy(&process_table->by_pid);
	kt_map_destroy(&process_table->by_tid);
}

static void kt_process_forget_ranges(struct kt_process *process)
{
	free(process->ranges.items);
	memset(&process->ranges, 0, sizeof(process->ranges));
}

static struct kt_process *kt_add_process(struct kt_process_table *process_table, u32 pid,
					 const char *name)
{
	struct kt_process process = { .pid = pid };
	u64 *known = kt_map_at(&process_table->by_pid, pid);

	if (*known)
		kt_process_forget_ranges(&process_table->processes.items[*known - 1]);
	snprintf(process.name, sizeof(process.name), "%.16s", name);
	kt_vec_push(&process_table->processes, process);
	*known = process_table->processes.count;
	return &process_table->processes.items[*known - 1];
}

/* perf reports PID -1 for a reaped task, and 0 for the idle task and for other PID namespaces. */
static const char *kt_placeholder_name(u32 pid)
{
	if (!pid)
		return "swapper";
	return pid == ~0U ? "exited" : "unknown";
}

static u32 kt_find_process(struct kt_process_table *process_table, u32 pid)
{
	if (!kt_map_get(&process_table->by_pid, pid))
		kt_add_process(process_table, pid, kt_placeholder_name(pid));
	return kt_map_get(&process_table->by_pid, pid) - 1;
}

static u32 kt_add_thread(struct kt_process_table *process_table, u32 process, u32 tid)
{
	struct kt_profiled_thread thread = { .tid = tid, .process = process };

	memcpy(thread.comm, process_table->processes.items[process].name, sizeof(thread.comm));
	thread.in_user = process_table->processes.items[process].ranges.count;
	kt_vec_push(&process_table->threads, thread);
	*kt_map_at(&process_table->by_tid, tid) = process_table->threads.count;
	return process_table->threads.count - 1;
}

u32 kt_process_table_thread(struct kt_process_table *process_table, u32 pid, u32 tid)
{
	u32 process = kt_find_process(process_table, pid),
	    known = kt_map_get(&process_table->by_tid, tid);

	if (known && process_table->threads.items[known - 1].process == process)
		return known - 1;
	return kt_add_thread(process_table, process, tid);
}

/* The index of the first range that ends above the address. */
static size_t kt_process_seek(const struct kt_process *process, u64 addr)
{
	return kt_bisect(i, process->ranges.count, process->ranges.items[i].end <= addr);
}

const struct kt_range *kt_process_range(const struct kt_process *process, u64 addr)
{
	size_t at = kt_process_seek(process, addr);

	return at < process->ranges.count && process->ranges.items[at].start <= addr ?
		       &process->ranges.items[at] :
		       NULL;
}

/* perf does not report munmap(), so a range stays until a new mapping overlaps it. */
static void kt_process_map(struct kt_process *process, struct kt_range range)
{
	size_t first = kt_process_seek(process, range.start), end = first, count = 0;
	struct kt_range pieces[3],
		*all = kt_vec_reserve(&process->ranges, process->ranges.count + 2);

	while (end < process->ranges.count && all[end].start < range.end)
		end++;
	if (first < end && all[first].start < range.start) {
		pieces[count] = all[first];
		pieces[count++].end = range.start;
	}
	pieces[count++] = range;
	if (first < end && all[end - 1].end > range.end) {
		pieces[count] = all[end - 1];
		pieces[count].offset += range.end - pieces[count].start;
		pieces[count++].start = range.end;
	}
	memmove(all + first + count, all + end, (process->ranges.count - end) * sizeof(*all));
	memcpy(all + first, pieces, count * sizeof(*all));
	process->ranges.count += count - (end - first);
}

static void kt_apply_fork(struct kt_process_table *process_table,
			  const struct kt_sideband_event *event)
{
	u32 known = kt_map_get(&process_table->by_tid, event->source), child;
	const struct kt_profiled_thread parent =
		known ? process_table->threads.items[known - 1] :
			(struct kt_profiled_thread){ .comm = "unknown" };

	if (event->pid == event->tid) {
		struct kt_process *process = kt_add_process(process_table, event->pid, parent.comm);
		const struct kt_process *parent_process =
			&process_table->processes.items[parent.process];

		process->ranges.count = process->ranges.capacity =
			known ? parent_process->ranges.count : 0;
		process->ranges.items = kt_copy(parent_process->ranges.items,
						process->ranges.count * sizeof(struct kt_range));
		kt_vec_for_each(range, &process->ranges) {
			if (!event->start || range->image != event->offset)
				continue;
			range->inherited = range->inherited ?: range->image;
			range->image = event->start;
		}
	}
	process_table->forks++;
	child = kt_add_thread(process_table, kt_find_process(process_table, event->pid),
			      event->tid);
	memcpy(process_table->threads.items[child].comm, parent.comm, sizeof(parent.comm));
}

/*
 * The kernel enables the events of a launched command within its execve(), before it reports the new
 * name. A tick in between creates a placeholder process. So if the exec is the first event, it names
 * that placeholder, and adds no second process.
 */
static void kt_apply_exec(struct kt_process_table *process_table,
			  const struct kt_sideband_event *event)
{
	struct kt_process *process = process_table->processes.items;

	if (process_table->has_events || process_table->processes.count != 1 ||
	    process->pid != event->pid) {
		process = kt_add_process(process_table, event->pid, event->comm);
	} else {
		memcpy(process->name, event->comm, sizeof(event->comm));
		kt_vec_for_each(thread, &process_table->threads)
			memcpy(thread->comm, event->comm, sizeof(event->comm));
	}
	process->unmapped_since = event->time;
}

void kt_process_table_apply(struct kt_process_table *process_table,
			    const struct kt_sideband_event *event)
{
	const struct kt_range *range;
	struct kt_process *process;
	struct kt_profiled_thread *thread;
	u32 index;

	/*
	 * Every task outside the profiler's PID namespace has PID 0, so their events cannot be told
	 * apart.
	 */
	if (!event->pid)
		return;
	if (event->kind == KT_SIDEBAND_FORK)
		kt_apply_fork(process_table, event);
	else if (event->kind == KT_SIDEBAND_EXEC)
		kt_apply_exec(process_table, event);
	process_table->has_events = true;
	index = kt_process_table_thread(process_table, event->pid, event->tid);
	thread = &process_table->threads.items[index];
	process = &process_table->processes.items[thread->process];

	if (event->kind == KT_SIDEBAND_NAME) {
		memcpy(thread->comm, event->comm, sizeof(event->comm));
		if (event->tid == event->pid)
			memcpy(process->name, event->comm, sizeof(event->comm));
	} else if (event->kind == KT_SIDEBAND_MAP && event->start + event->length > event->start) {
		if (process->ranges.count > MAX_RANGES)
			kt_process_forget_ranges(process);
		kt_process_map(process,
			       (struct kt_range){ event->start, event->start + event->length,
						  event->offset, event->source });
		thread->in_user = true;
		process->unmapped_since = 0;
	} else if (event->kind == KT_SIDEBAND_START &&
		   (range = kt_process_range(process, event->start))) {
		thread->start_image = range->image;
		thread->start_offset = event->start - range->start + range->offset;
	}
}
