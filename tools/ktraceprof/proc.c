// SPDX-License-Identifier: GPL-2.0-only
/* What /proc tells of the processes that were there before the run. */
#include <dirent.h>
#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/text.h"
#include "images.h"
#include "proc.h"

#define MAX_FILE_BYTES (64 << 20)
#define START_TIME_FIELD 22

char *kt_read_proc(pid_t pid, const char *name)
{
	KT_AUTO_FREE char *path = kt_format("/proc/%d/%s", pid, name);
	char *text;

	if (!kt_read_text(path, MAX_FILE_BYTES, &text))
		return text;
	free(text);
	return NULL;
}

void kt_list_ids(struct kt_ids *ids, pid_t process)
{
	KT_AUTO_FREE char *path = process ? kt_format("/proc/%d/task", process) :
					    kt_format("/proc");
	DIR *folder = opendir(path);

	*ids = (struct kt_ids){};
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id > 0)
			kt_vec_push(&ids->all, id);
	}
	if (folder)
		closedir(folder);
}

static u64 kt_status_value(pid_t pid, const char *label, int base, u64 missing)
{
	KT_AUTO_FREE char *status = kt_read_proc(pid, "status");
	char *rest = status;

	for (const char *line; rest && (line = kt_next_line(&rest));) {
		if (!strncmp(line, label, strlen(label)) && strchr(line, '\t'))
			return strtoull(strrchr(line, '\t'), NULL, base);
	}
	return missing;
}

long kt_status_number(pid_t pid, const char *label)
{
	return (long)kt_status_value(pid, label, 10, -1);
}

u64 kt_signal_set(pid_t tid, const char *label)
{
	return kt_status_value(tid, label, 16, 0);
}

u64 kt_ignored_signals(pid_t tid)
{
	const u64 by_default = BIT(SIGCHLD - 1) | BIT(SIGCONT - 1) | BIT(SIGURG - 1) |
			       BIT(SIGWINCH - 1);

	return kt_signal_set(tid, "SigIgn:") | (by_default & ~kt_signal_set(tid, "SigCgt:"));
}

bool kt_has_signal_due(pid_t tid)
{
	u64 pending = kt_signal_set(tid, "SigPnd:") | kt_signal_set(tid, "ShdPnd:");

	return pending & ~kt_signal_set(tid, "SigBlk:") & ~kt_ignored_signals(tid);
}

bool kt_read_process(pid_t tid, u64 addr, void *to, size_t size)
{
	const struct iovec ours = { to, size }, theirs = { (void *)(unsigned long)addr, size };

	return process_vm_readv(tid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

u64 kt_stat_number(pid_t tid, int wanted)
{
	KT_AUTO_FREE char *own = kt_format("task/%d/stat", tid), *stat = kt_read_proc(tid, own);
	const char *at = stat ? strrchr(stat, ')') : NULL;

	for (int field = 2; at && field < wanted; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

u64 kt_birth_ns(pid_t pid)
{
	return kt_stat_number(pid, START_TIME_FIELD) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

static void kt_find_descendants(struct kt_run *run, pid_t pid)
{
	KT_AUTO_FREE pid_t *parents = NULL;
	struct kt_ids ids;

	if (!pid)
		return;
	kt_list_ids(&ids, 0);
	parents = kt_alloc(ids.all.count, sizeof(*parents));
	for (size_t i = 0; i < ids.all.count; i++)
		parents[i] = (pid_t)kt_status_number(ids.all.items[i], "PPid:");
	run->targets.count = 0;
	kt_vec_push(&run->targets, pid);
	for (size_t done = 0; done < run->targets.count; done++) {
		for (size_t i = 0; i < ids.all.count; i++) {
			if (parents[i] == run->targets.items[done] && ids.all.items[i] != getpid())
				kt_vec_push(&run->targets, ids.all.items[i]);
		}
	}
	free(ids.all.items);
}

int kt_find_targets(struct kt_run *run)
{
	pid_t pid = run->options->pid;
	long leader = pid ? kt_status_number(pid, "Tgid:") : 0;

	if (leader < 0)
		return kt_fail(EINVAL, "there is no process %d; check with ps", pid);
	if (leader != pid)
		return kt_fail(EINVAL, "%d is a thread; give -p its process, %ld", pid, leader);
	kt_find_descendants(run, pid);
	return 0;
}

/* "start-end rwxp offset device inode path" */
static bool kt_parse_mapping(char *line, struct kt_sighting *sighting)
{
	struct kt_change *change = &sighting->change;

	change->start = strtoull(line, &line, 16);
	change->length = strtoull(line + !!*line, &line, 16) - change->start;
	if (strlen(line) < strlen(" rwxp 0 0:0 0") || line[3] != 'x')
		return false;
	change->offset = strtoull(line + strlen(" rwxp"), &line, 16);
	sighting->inode = strtoull(strchrnul(line + !!*line, ' '), &line, 10);
	sighting->path = line + strspn(line, " ");
	return true;
}

void kt_read_areas(struct kt_areas *areas, pid_t tid)
{
	KT_AUTO_FREE char *maps = kt_read_proc(tid, "maps");
	char *rest = maps;

	areas->all.count = 0;
	for (char *line; rest && (line = kt_next_line(&rest));) {
		struct kt_sighting sighting = {};
		const struct kt_change *change = &sighting.change;

		if (kt_parse_mapping(line, &sighting))
			kt_vec_push(&areas->all,
				    (struct kt_area){ change->start, change->start + change->length,
						      strncmp(strchr(line, ' ') + 2, "-xp", 3) !=
							      0 });
	}
}

bool kt_is_mapped_from(pid_t pid, u64 addr, const char *path)
{
	KT_AUTO_FREE char *maps = kt_read_proc(pid, "maps");
	char *rest = maps;

	for (char *line; rest && (line = kt_next_line(&rest));) {
		u64 start = strtoull(line, &line, 16);

		if (addr >= start && addr < strtoull(line + !!*line, NULL, 16))
			return strstr(line, basename(path));
	}
	return false;
}

/* A main thread that has ended has none, although its process lives on. */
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

void kt_snapshot_mappings(struct kt_run *run, pid_t pid, u64 time, u64 *hash)
{
	KT_AUTO_FREE char *maps = kt_read_maps(pid);
	KT_VEC(struct kt_sighting) found = {};
	char *rest = maps;
	u64 fresh = time;

	for (char *line; rest && (line = kt_next_line(&rest));) {
		struct kt_sighting sighting = { { time, KT_CHANGE_MAP, pid, pid } };

		if (!kt_parse_mapping(line, &sighting))
			continue;
		fresh = fresh * 31 + kt_hash(line, strlen(line));
		kt_vec_push(&found, sighting);
	}
	for (size_t i = 0; fresh != *hash && i < found.count; i++)
		kt_images_add(run, &found.items[i]);
	*hash = fresh;
	free(found.items);
}

static void kt_snapshot_name(struct kt_run *run, pid_t pid, pid_t tid, u32 kind, u64 time)
{
	KT_AUTO_FREE char *comm = kt_read_proc(tid, "comm");
	struct kt_change change = { .time = time, .kind = kind, .pid = pid, .tid = tid };

	if (!comm || !*comm)
		return;
	memcpy(change.comm, comm, KT_MIN(strlen(comm) - 1, sizeof(change.comm)));
	kt_profile_add_change(&run->capture->profile, &change);
}

static void kt_snapshot_process(struct kt_run *run, pid_t pid, u64 time)
{
	struct kt_ids threads;

	kt_snapshot_name(run, pid, pid, time ? KT_CHANGE_NAME : KT_CHANGE_EXEC, time);
	kt_snapshot_mappings(run, pid, time, &(u64){ 0 });
	kt_list_ids(&threads, pid);
	kt_vec_for_each(tid, &threads.all) {
		if (*tid == pid)
			continue;
		kt_snapshot_name(run, pid, *tid, KT_CHANGE_NAME, time);
		kt_vec_push(&run->starts, (struct kt_pending_start){ pid, *tid });
	}
	free(threads.all.items);
}

static void kt_snapshot_targets(struct kt_run *run, u64 time)
{
	struct kt_ids all = {};

	if (run->options->system)
		kt_list_ids(&all, 0);
	kt_vec_for_each(pid, &all.all)
		kt_snapshot_process(run, *pid, time);
	kt_vec_for_each(pid, &run->targets)
		kt_snapshot_process(run, *pid, time);
	free(all.all.items);
	kt_starts_poll(run);
}

void kt_snapshot(struct kt_run *run)
{
	kt_snapshot_targets(run, 0);
}

void kt_snapshot_again(struct kt_run *run, u64 time)
{
	if (!run->options->system)
		kt_find_descendants(run, run->options->pid ?: run->child);
	kt_snapshot_targets(run, time);
}
