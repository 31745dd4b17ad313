// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "binary/elf.h"
#include "binary/jit_files.h"
#include "binary/lists.h"

/* How well a file fits a process. Only a jitdump has times and code. */
enum kt_jit_fit { KT_FIT_NONE, KT_FIT_ANY_PROCESS, KT_FIT_MAP, KT_FIT_JITDUMP };

struct kt_jit_candidates {
	KT_VEC(char *) paths;
};

static void kt_jit_candidates_destroy(struct kt_jit_candidates *candidates)
{
	kt_vec_for_each(path, &candidates->paths)
		free(*path);
	free(candidates->paths.items);
}

static bool kt_is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static void kt_list_prefixed(struct kt_jit_candidates *candidates, const char *prefix)
{
	int folder_length = (int)(basename(prefix) - prefix);
	KT_AUTO_FREE char *folder = kt_format("%.*s.", folder_length, prefix);
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		if (kt_begins(entries[i]->d_name, prefix + folder_length))
			kt_vec_push(&candidates->paths,
				    kt_format("%.*s%s", folder_length, prefix, entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
}

bool kt_jit_path_exists(const char *path)
{
	KT_CLEANUP(kt_jit_candidates_destroy) struct kt_jit_candidates candidates = {};

	kt_list_prefixed(&candidates, path);
	return kt_is_folder(path) || candidates.paths.count;
}

/*
 * A perf map does not contain its PID, so the last number in the file's name is taken as the PID.
 */
static enum kt_jit_fit kt_fit_by_name(const char *name, size_t prefix_length, u32 pid)
{
	const char *end = name + strlen(name), *start;

	while (end > name && !isdigit((u8)end[-1]))
		end--;
	for (start = end; start > name && isdigit((u8)start[-1]);)
		start--;
	if (start < end && strtoull(start, NULL, 10) == pid)
		return KT_FIT_MAP;
	if (kt_begins(name, "perf-") || end > name + prefix_length)
		return KT_FIT_NONE;
	return KT_FIT_ANY_PROCESS;
}

static enum kt_jit_fit kt_fit_of(const char *path, size_t prefix_length, u32 pid)
{
	KT_AUTO_CLOSE int fd = kt_open_regular(AT_FDCWD, path);
	char start[128] = "";
	ssize_t size = read(fd, start, sizeof(start) - 1);
	u32 owner;

	if (size <= 0)
		return KT_FIT_NONE;
	owner = kt_jitdump_pid(start, size);
	if (owner)
		return owner == pid ? KT_FIT_JITDUMP : KT_FIT_NONE;
	if (!kt_is_perf_map(start))
		return KT_FIT_NONE;
	return kt_fit_by_name(basename(path), prefix_length, pid);
}

char *kt_jit_find_file(const char *path, u32 pid)
{
	KT_CLEANUP(kt_jit_candidates_destroy) struct kt_jit_candidates candidates = {};
	enum kt_jit_fit best_fit = KT_FIT_NONE;
	const char *best = NULL;

	if (kt_is_folder(path)) {
		kt_vec_push(&candidates.paths, kt_format("%s/jit-%u.dump", path, pid));
		kt_vec_push(&candidates.paths, kt_format("%s/perf-%u.map", path, pid));
	} else {
		kt_list_prefixed(&candidates, path);
	}
	kt_vec_for_each(candidate, &candidates.paths) {
		enum kt_jit_fit fit = kt_fit_of(*candidate, strlen(basename(path)), pid);

		if (fit > best_fit) {
			best_fit = fit;
			best = *candidate;
		}
	}
	return best ? kt_format("%s", best) : NULL;
}
