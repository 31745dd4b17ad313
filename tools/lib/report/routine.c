// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include "report/data_columns.h"
#include "report/routine.h"

/* The two requests with which a C library finds out whether a file is a terminal, and its size. */
#define LINUX_TCGETS 0x5401
#define LINUX_TIOCGWINSZ 0x5413

#define MAX_THREAD_NAME 15

#define LIBRARIES "searching for libraries"
#define LOCALES "searching for locales"
#define SETTINGS "looking for optional files of the C library"

/* A glob without a slash is for the last part of the path. */
static const struct {
	const char *glob;
	const char *purpose;
} optional_files[] = {
	{ "lib*.so", LIBRARIES },
	{ "lib*.so.[0-9]*", LIBRARIES },
	{ "/etc/ld.so.*", LIBRARIES },
	{ "/etc/ld-musl-*", LIBRARIES },
	{ "*/glibc-hwcaps/*", LIBRARIES },
	{ "/lib*/tls", LIBRARIES },
	{ "/lib*/tls/*", LIBRARIES },
	{ "/usr/lib*/tls", LIBRARIES },
	{ "/usr/lib*/tls/*", LIBRARIES },
	{ "/usr/lib/locale/*", LOCALES },
	{ "/usr/share/locale*/*", LOCALES },
	{ "/usr/lib*/gconv/*", LOCALES },
	{ "/etc/selinux/config", SETTINGS },
	{ "/sys/fs/selinux", SETTINGS },
	{ "/selinux", SETTINGS },
};

void kt_row_first_string(const struct kt_row *row, char text[KT_MAX_STRING + 1])
{
	struct kt_row_data data;

	kt_row_data_init(&data, row);
	*text = 0;
	for (u32 i = 0; i < data.count && !*text; i++) {
		const struct kt_item *item = data.values[i].item;

		if (item->kind == KT_ITEM_STRING && kt_was_read(item))
			*(char *)mempcpy(text, item->payload,
					 KT_MIN(item->length, KT_MAX_STRING)) = 0;
	}
}

static bool kt_asks_for_terminal(struct kt_row *row)
{
	struct kt_cell request;

	return kt_get_arg(row, 1, &request) &&
	       ((u32)request.number == LINUX_TCGETS || (u32)request.number == LINUX_TIOCGWINSZ);
}

static bool kt_is_in_command_folder(const char *path)
{
	static const char *const endings[] = { "/bin/", "/sbin/", "/games/" };
	size_t folder = basename(path) - path;

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		size_t length = strlen(endings[i]);

		if (folder >= length && kt_begins(path + folder - length, endings[i]))
			return true;
	}
	return false;
}

u64 kt_program_key(const char *name)
{
	return kt_hash(name, strnlen(name, MAX_THREAD_NAME));
}

struct kt_missed_command kt_missed_command(const struct kt_row *row, const char *syscall, u32 error)
{
	bool is_exec = kt_begins(syscall, "execve");
	char path[KT_MAX_STRING + 1];

	if (error != ENOENT || !(is_exec || strstr(syscall, "stat") || strstr(syscall, "access")))
		return (struct kt_missed_command){};
	kt_row_first_string(row, path);
	if (!is_exec && !kt_is_in_command_folder(path))
		return (struct kt_missed_command){};
	return (struct kt_missed_command){
		.program = kt_program_key(basename(path)),
		.path = kt_hash(path, strlen(path)),
		.time = row->record->time,
		.tid = is_exec ? (u32)kt_field(row->record, KT_FIELD_IDS) : KT_ANY_THREAD,
	};
}

const char *kt_routine_failure(struct kt_row *row, const char *syscall, u32 error)
{
	char path[KT_MAX_STRING + 1];

	if (error == ENOTTY && !strcmp(syscall, "ioctl") && kt_asks_for_terminal(row))
		return "testing for a terminal";
	if (error == ECHILD && kt_begins(syscall, "wait"))
		return "waiting for more children";
	if (error != ENOENT ||
	    !(kt_begins(syscall, "open") || strstr(syscall, "stat") || strstr(syscall, "access")))
		return NULL;
	kt_row_first_string(row, path);
	for (size_t i = 0; i < ARRAY_SIZE(optional_files); i++) {
		const char *glob = optional_files[i].glob;

		if (!fnmatch(glob, strchr(glob, '/') ? path : basename(path), 0))
			return optional_files[i].purpose;
	}
	return NULL;
}
