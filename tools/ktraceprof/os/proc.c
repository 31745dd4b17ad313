// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "ktraceprof/os/proc.h"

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

int kt_open_proc(pid_t tid, const char *name, int flags)
{
	KT_AUTO_FREE char *path = kt_format("/proc/%d/task/%d/%s", tid, tid, name);

	return open(path, flags | O_CLOEXEC);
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

bool kt_has_deliverable_signal(pid_t tid)
{
	u64 pending = kt_signal_set(tid, "SigPnd:") | kt_signal_set(tid, "ShdPnd:");

	return pending & ~kt_signal_set(tid, "SigBlk:") & ~kt_ignored_signals(tid);
}

u64 kt_stat_number(pid_t tid, int wanted)
{
	KT_AUTO_FREE char *name = kt_format("task/%d/stat", tid), *stat = kt_read_proc(tid, name);
	const char *at = stat ? strrchr(stat, ')') : NULL;

	for (int field = 2; at && field < wanted; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

u64 kt_process_start_ns(pid_t pid)
{
	return kt_stat_number(pid, START_TIME_FIELD) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

/* A line has the form "start-end rwxp offset device inode path". */
bool kt_next_maps_entry(char **text, struct kt_maps_entry *entry)
{
	for (char *line; *text && (line = kt_next_line(text));) {
		entry->start = strtoull(line, &line, 16);
		if (*line != '-')
			continue;
		entry->end = strtoull(line + 1, &line, 16);
		if (strlen(line) < strlen(" rwxp 0 0:0 0"))
			continue;
		entry->executable = line[3] == 'x';
		entry->writable_or_shared = line[2] != '-' || line[4] != 'p';
		entry->offset = strtoull(line + strlen(" rwxp"), &line, 16);
		entry->inode = strtoull(strchrnul(line + strspn(line, " "), ' '), &line, 10);
		entry->path = line + strspn(line, " ");
		return true;
	}
	return false;
}

void kt_read_code_areas(struct kt_code_areas *areas, pid_t tid)
{
	KT_AUTO_FREE char *maps = kt_read_proc(tid, "maps");
	struct kt_maps_entry entry;

	areas->all.count = 0;
	for (char *rest = maps; kt_next_maps_entry(&rest, &entry);) {
		if (entry.executable)
			kt_vec_push(&areas->all, (struct kt_code_area){ entry.start, entry.end,
									entry.writable_or_shared });
	}
}

bool kt_is_mapped_from(pid_t pid, u64 addr, const char *path)
{
	KT_AUTO_FREE char *maps = kt_read_proc(pid, "maps");
	struct kt_maps_entry entry;

	for (char *rest = maps; kt_next_maps_entry(&rest, &entry);) {
		if (addr >= entry.start && addr < entry.end)
			return strstr(entry.path, basename(path));
	}
	return false;
}
