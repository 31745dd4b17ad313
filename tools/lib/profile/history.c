// SPDX-License-Identifier: GPL-2.0-only
#include "capture/clock.h"
#include "profile/history.h"

/* Linux's default for vm.max_map_count. */
#define MAX_RANGES 65530

/* The module notes each fork, exec and rename alike. Any may have replaced the mappings. */
static void kt_history_add_threads(struct kt_history *history, const struct kt_capture *capture)
{
	struct kt_clock clock = { .capture = capture };

	kt_vec_for_each(change, &capture->profile.changes)
		kt_vec_push(&history->own_changes, *change);
	kt_vec_for_each(thread, &capture->threads) {
		u64 time = kt_clock_boot_ns(&clock, thread->since);
		struct kt_change change = {
			.time = time - KT_MIN(time, capture->profile.run.slept),
			.kind = thread->tid == thread->pid ? KT_CHANGE_EXEC : KT_CHANGE_NAME,
			.pid = thread->pid,
			.tid = thread->tid,
		};

		memcpy(change.comm, thread->comm, sizeof(change.comm));
		if (thread->tid)
			kt_vec_push(&history->own_changes, change);
	}
	kt_vec_sort(&history->own_changes, kt_change_compare);
	history->next = history->own_changes.items;
	history->left = history->own_changes.count;
}

void kt_history_init(struct kt_history *history, const struct kt_capture *capture)
{
	const struct kt_profile_tables *profile = &capture->profile;

	*history = (struct kt_history){ .next = profile->changes.items,
					.left = profile->changes.count };
	if (!profile->run.measurement || profile->run.flags & KT_PROFILE_POLLED)
		kt_history_add_threads(history, capture);
}

void kt_history_destroy(struct kt_history *history)
{
	kt_vec_for_each(process, &history->processes)
		free(process->ranges.items);
	free(history->processes.items);
	free(history->workers.items);
	free(history->own_changes.items);
	kt_map_destroy(&history->by_pid);
	kt_map_destroy(&history->by_tid);
}

static void kt_process_forget_ranges(struct kt_process *process)
{
	free(process->ranges.items);
	memset(&process->ranges, 0, sizeof(process->ranges));
}

static struct kt_process *kt_history_add_process(struct kt_history *history, u32 pid,
						 const char *name)
{
	struct kt_process process = { .pid = pid };
	u64 *known = kt_map_at(&history->by_pid, pid);

	if (*known)
		kt_process_forget_ranges(&history->processes.items[*known - 1]);
	snprintf(process.name, sizeof(process.name), "%.16s", name);
	kt_vec_push(&history->processes, process);
	*known = history->processes.count;
	return &history->processes.items[*known - 1];
}

/* The kernel gives -1 for a task that has been reaped, and 0 for one outside the namespace too. */
static u32 kt_history_process(struct kt_history *history, u32 pid)
{
	if (!kt_map_get(&history->by_pid, pid))
		kt_history_add_process(history, pid,
				       !pid	  ? "swapper" :
				       pid == ~0U ? "exited" :
						    "unknown");
	return kt_map_get(&history->by_pid, pid) - 1;
}

static u32 kt_history_add_worker(struct kt_history *history, u32 process, u32 tid)
{
	struct kt_worker worker = { .tid = tid, .process = process };

	memcpy(worker.comm, history->processes.items[process].name, sizeof(worker.comm));
	worker.in_user = history->processes.items[process].ranges.count;
	kt_vec_push(&history->workers, worker);
	*kt_map_at(&history->by_tid, tid) = history->workers.count;
	return history->workers.count - 1;
}

u32 kt_history_worker(struct kt_history *history, u32 pid, u32 tid)
{
	u32 process = kt_history_process(history, pid), known = kt_map_get(&history->by_tid, tid);

	if (known && history->workers.items[known - 1].process == process)
		return known - 1;
	return kt_history_add_worker(history, process, tid);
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

/* Nothing tells of an unmapping, so a range lasts until another covers it. */
static void kt_process_map(struct kt_process *process, struct kt_range range)
{
	size_t first = kt_process_seek(process, range.start), end = first, count = 0;
	struct kt_range parts[3],
		*all = kt_vec_reserve(&process->ranges, process->ranges.count + 2);

	while (end < process->ranges.count && all[end].start < range.end)
		end++;
	if (first < end && all[first].start < range.start) {
		parts[count] = all[first];
		parts[count++].end = range.start;
	}
	parts[count++] = range;
	if (first < end && all[end - 1].end > range.end) {
		parts[count] = all[end - 1];
		parts[count].offset += range.end - parts[count].start;
		parts[count++].start = range.end;
	}
	memmove(all + first + count, all + end, (process->ranges.count - end) * sizeof(*all));
	memcpy(all + first, parts, count * sizeof(*all));
	process->ranges.count += count - (end - first);
}

static void kt_history_fork(struct kt_history *history, const struct kt_change *change)
{
	u32 known = kt_map_get(&history->by_tid, change->source), child;
	const struct kt_worker parent = known ? history->workers.items[known - 1] :
						(struct kt_worker){ .comm = "unknown" };

	if (change->pid == change->tid) {
		struct kt_process *process = kt_history_add_process(history, change->pid,
								    parent.comm);
		const struct kt_process *model = &history->processes.items[parent.process];

		process->ranges.count = process->ranges.capacity = known ? model->ranges.count : 0;
		process->ranges.items = kt_copy(model->ranges.items,
						process->ranges.count * sizeof(struct kt_range));
		kt_vec_for_each(range, &process->ranges) {
			if (!change->start || range->image != change->offset)
				continue;
			range->inherited = range->inherited ?: range->image;
			range->image = change->start;
		}
	}
	history->forks++;
	child = kt_history_add_worker(history, kt_history_process(history, change->pid),
				      change->tid);
	memcpy(history->workers.items[child].comm, parent.comm, sizeof(parent.comm));
}

void kt_history_apply(struct kt_history *history, const struct kt_change *change)
{
	const struct kt_range *range;
	struct kt_process *process;
	struct kt_worker *worker;
	u32 index;

	/* All that are outside the PID namespace have this number. */
	if (!change->pid)
		return;
	if (change->kind == KT_CHANGE_FORK)
		kt_history_fork(history, change);
	else if (change->kind == KT_CHANGE_EXEC)
		kt_history_add_process(history, change->pid, change->comm)->bare_since =
			change->time;
	index = kt_history_worker(history, change->pid, change->tid);
	worker = &history->workers.items[index];
	process = &history->processes.items[worker->process];

	if (change->kind == KT_CHANGE_NAME) {
		memcpy(worker->comm, change->comm, sizeof(change->comm));
		if (change->tid == change->pid)
			memcpy(process->name, change->comm, sizeof(change->comm));
	} else if (change->kind == KT_CHANGE_MAP &&
		   change->start + change->length > change->start) {
		if (process->ranges.count > MAX_RANGES)
			kt_process_forget_ranges(process);
		kt_process_map(process,
			       (struct kt_range){ change->start, change->start + change->length,
						  change->offset, change->source });
		worker->in_user = true;
		process->bare_since = 0;
	} else if (change->kind == KT_CHANGE_START &&
		   (range = kt_process_range(process, change->start))) {
		worker->start_image = range->image;
		worker->start_offset = change->start - range->start + range->offset;
	}
}
