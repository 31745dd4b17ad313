// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "base/text.h"
#include "ktraceprof/os/proc.h"
#include "ktraceprof/target/targets.h"
#include "profile/paths.h"

void kt_targets_destroy(struct kt_targets *targets)
{
	kt_images_destroy(&targets->images);
	free(targets->starts.pending.items);
	free(targets->pids.items);
}

static void kt_find_descendants(struct kt_targets *targets, pid_t pid)
{
	KT_AUTO_FREE pid_t *parents = NULL;
	struct kt_ids ids;

	if (!pid)
		return;
	kt_list_ids(&ids, 0);
	parents = kt_alloc(ids.all.count, sizeof(*parents));
	for (size_t i = 0; i < ids.all.count; i++)
		parents[i] = (pid_t)kt_status_number(ids.all.items[i], "PPid:");
	targets->pids.count = 0;
	kt_vec_push(&targets->pids, pid);
	for (size_t done = 0; done < targets->pids.count; done++) {
		for (size_t i = 0; i < ids.all.count; i++) {
			if (parents[i] == targets->pids.items[done] && ids.all.items[i] != getpid())
				kt_vec_push(&targets->pids, ids.all.items[i]);
		}
	}
	free(ids.all.items);
}

int kt_find_targets(struct kt_targets *targets, pid_t pid)
{
	long leader = pid ? kt_status_number(pid, "Tgid:") : 0;

	if (leader < 0)
		return kt_fail(EINVAL, "there is no process %d; check with ps", pid);
	if (leader != pid)
		return kt_fail(EINVAL, "%d is a thread; give -p its process, %ld", pid, leader);
	kt_find_descendants(targets, pid);
	return 0;
}

/*
 * If the main thread has exited while other threads live on, its maps file is empty. Another
 * thread's is read instead.
 */
static char *kt_read_maps(pid_t pid)
{
	char *maps = kt_read_proc(pid, "maps");
	struct kt_ids threads = {};

	if (maps && !*maps)
		kt_list_ids(&threads, pid);
	if (threads.all.count > 1) {
		free(maps);
		maps = kt_read_proc(threads.all.items[1], "maps");
	}
	free(threads.all.items);
	return maps;
}

void kt_snapshot_mappings(struct kt_targets *targets, pid_t pid, u64 time, u64 *hash)
{
	KT_AUTO_FREE char *maps = kt_read_maps(pid);
	KT_VEC(struct kt_mmap_event) found = {};
	struct kt_maps_entry entry;
	u64 current = time;

	for (char *rest = maps; kt_next_maps_entry(&rest, &entry);) {
		const struct kt_mmap_event mapping = {
			{ time, KT_SIDEBAND_MAP, pid, pid, 0, entry.start, entry.end - entry.start,
			  entry.offset },
			entry.path,
			entry.inode,
		};

		if (!entry.executable)
			continue;
		current = current * 31 + kt_key(entry.start, entry.end, entry.offset) +
			  3 * kt_hash(entry.path, strlen(entry.path)) + entry.inode;
		kt_vec_push(&found, mapping);
	}
	for (size_t i = 0; current != *hash && i < found.count; i++)
		kt_images_add(&targets->images, &found.items[i]);
	*hash = current;
	free(found.items);
}

static void kt_snapshot_name(struct kt_targets *targets, pid_t pid, pid_t tid, u32 kind, u64 time)
{
	KT_AUTO_FREE char *comm = kt_read_proc(tid, "comm");
	struct kt_sideband_event event = { .time = time, .kind = kind, .pid = pid, .tid = tid };

	if (!comm || !*comm)
		return;
	memcpy(event.comm, comm, KT_MIN(strlen(comm) - 1, sizeof(event.comm)));
	kt_profile_add_sideband(&targets->capture->profile, &event);
}

static void kt_snapshot_process(struct kt_targets *targets, pid_t pid, u64 time)
{
	struct kt_ids threads;

	kt_snapshot_name(targets, pid, pid, time ? KT_SIDEBAND_NAME : KT_SIDEBAND_EXEC, time);
	kt_snapshot_mappings(targets, pid, time, &(u64){ 0 });
	kt_list_ids(&threads, pid);
	kt_vec_for_each(tid, &threads.all) {
		if (*tid == pid)
			continue;
		kt_snapshot_name(targets, pid, *tid, KT_SIDEBAND_NAME, time);
		kt_starts_add(&targets->starts, pid, *tid);
	}
	free(threads.all.items);
}

static void kt_snapshot_targets(struct kt_targets *targets, u64 time)
{
	struct kt_ids all = {};

	if (targets->system)
		kt_list_ids(&all, 0);
	kt_vec_for_each(pid, &all.all)
		kt_snapshot_process(targets, *pid, time);
	kt_vec_for_each(pid, &targets->pids)
		kt_snapshot_process(targets, *pid, time);
	free(all.all.items);
	kt_starts_poll(&targets->starts, targets->capture);
}

void kt_snapshot(struct kt_targets *targets)
{
	kt_snapshot_targets(targets, 0);
}

void kt_snapshot_again(struct kt_targets *targets, pid_t root, u64 time)
{
	if (!targets->system)
		kt_find_descendants(targets, root);
	kt_snapshot_targets(targets, time);
}
