// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <dirent.h>
#include <regex.h>
#include <sys/stat.h>

#include "dump/folder.h"
#include "dump/kdump.h"

/*
 * Debian's kdump-tools writes DATE/dump.DATE, with the host in front when it uses FTP, or
 * DATE/vmcore.DATE when makedumpfile fails. RHEL writes HOST-DATE/vmcore, or vmcore.flat over SSH.
 * Both rename the file from NAME-incomplete once it is complete.
 */
#define DUMP_NAMES                                                                      \
	"^(vmcore(\\.[0-9]+|\\.flat|-incomplete)?|(.*-)?dump\\.[0-9]+|dump-incomplete)" \
	"(\\.(gz|bz2|xz|lz4|zst))?$"

struct kt_found_dump {
	char *path;
	time_t time;
	bool incomplete;
};

struct kt_dump_search {
	regex_t names;
	KT_VEC(struct kt_found_dump) found;
};

/*
 * Finds a date such as 202612251030 or 2026-12-25-10:30:00 in @name. This is preferred to the
 * modification time, which changes when the file is copied.
 */
static bool kt_date_in_name(const char *name, time_t *time)
{
	static const char *const formats[] = { "%Y%m%d%H%M", "%Y-%m-%d-%H:%M:%S" };

	for (const char *at = name; *at; at++) {
		if (!isdigit((u8)*at) || (at > name && isdigit((u8)at[-1])))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
			struct tm date = { .tm_isdst = -1 };
			const char *end = strptime(at, formats[i], &date);

			if (end && end - at >= (long)strlen("202612251030") && !isdigit((u8)*end)) {
				*time = mktime(&date);
				return true;
			}
		}
	}
	return false;
}

/* Sorts the best dump last: the newest, then a complete one, then one without a suffix like .xz. */
static int kt_compare_dumps(const void *a, const void *b)
{
	const struct kt_found_dump *one = a, *other = b;

	if (one->time != other->time)
		return KT_COMPARE(one->time, other->time);
	if (one->incomplete != other->incomplete)
		return one->incomplete ? -1 : 1;
	return strcmp(other->path, one->path);
}

/* Whether the search has found another part of this split dump, at index @first or later. */
static bool kt_search_has_part(const struct kt_dump_search *search, size_t first,
			       const struct kt_kdump *part)
{
	for (size_t i = first; i < search->found.count; i++) {
		struct kt_kdump other;

		if (kt_kdump_is_part(search->found.items[i].path, &other) &&
		    kt_kdump_same_dump(part, &other))
			return true;
	}
	return false;
}

/* Adds the dumps directly in @folder. @label is the folder's name, which may contain their date. */
static int kt_search_files(struct kt_dump_search *search, const char *folder, const char *label)
{
	size_t first = search->found.count;
	DIR *entries = opendir(folder);
	struct dirent *entry;

	if (!entries)
		return kt_fail_errno("cannot look for dumps in %s", folder);
	while ((entry = readdir(entries))) {
		KT_AUTO_FREE char *path = kt_format("%s/%s", folder, entry->d_name);
		struct kt_found_dump dump = { .incomplete = strstr(entry->d_name, "-incomplete") };
		struct kt_kdump part;
		struct stat status;

		if (stat(path, &status) || !S_ISREG(status.st_mode))
			continue;
		/*
		 * The parts of a split dump can have any names, so recognize them by their headers.
		 */
		if (kt_kdump_is_part(path, &part)) {
			if (kt_search_has_part(search, first, &part))
				continue;
		} else if (regexec(&search->names, entry->d_name, 0, NULL, 0)) {
			continue;
		}
		if (!kt_date_in_name(entry->d_name, &dump.time) &&
		    !kt_date_in_name(label, &dump.time))
			dump.time = status.st_mtime;
		dump.path = kt_format("%s", path);
		kt_vec_push(&search->found, dump);
	}
	closedir(entries);
	return 0;
}

/*
 * An unreadable subfolder is an error if its name has a date, because it may hold the newest dump.
 * Other unreadable subfolders are skipped.
 */
static int kt_search_subfolders(struct kt_dump_search *search, const char *folder)
{
	DIR *entries = opendir(folder);
	struct dirent *entry;
	int err = 0;

	if (!entries)
		return kt_fail_errno("cannot look for dumps in %s", folder);
	while (!err && (entry = readdir(entries))) {
		KT_AUTO_FREE char *path = kt_format("%s/%s", folder, entry->d_name);
		struct stat status;
		time_t date;

		if (entry->d_name[0] == '.' || stat(path, &status) || !S_ISDIR(status.st_mode))
			continue;
		err = kt_search_files(search, path, entry->d_name);
		if (!kt_date_in_name(entry->d_name, &date))
			err = 0;
	}
	closedir(entries);
	return err;
}

static int kt_search_newest(struct kt_dump_search *search, const char *folder, char **path)
{
	KT_AUTO_FREE char *full = realpath(folder, NULL);
	int err = kt_search_files(search, folder, basename(full ?: folder));

	if (err)
		return err;
	err = kt_search_subfolders(search, folder);
	if (err)
		return err;
	if (!search->found.count)
		return kt_fail(ENOENT,
			       "the folder %s holds no vmcore or dump.DATE; name the dump after -m",
			       folder);
	kt_vec_sort(&search->found, kt_compare_dumps);
	*path = kt_format("%s", search->found.items[search->found.count - 1].path);
	if (search->found.count > 1)
		kt_warn("%s holds %zu dumps; reading the newest, %s", folder, search->found.count,
			*path);
	return 0;
}

int kt_folder_find_dump(const char *folder, char **path)
{
	KT_AUTO_FREE char *trimmed = kt_format("%s", folder);
	struct kt_dump_search search = {};
	int err;

	for (size_t length = strlen(trimmed); length > 1 && trimmed[length - 1] == '/'; length--)
		trimmed[length - 1] = 0;
	if (regcomp(&search.names, DUMP_NAMES, REG_EXTENDED | REG_NOSUB))
		return kt_fail(ENOMEM, "out of memory");
	err = kt_search_newest(&search, trimmed, path);
	regfree(&search.names);
	kt_vec_for_each(dump, &search.found)
		free(dump->path);
	free(search.found.items);
	return err;
}
