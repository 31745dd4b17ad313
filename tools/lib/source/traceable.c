// SPDX-License-Identifier: GPL-2.0-only
/* Which of vmlinux's functions can be hooked: by ftrace or, in a kernel without it, by kprobes. */
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/map.h"
#include "base/syscalls.h"
#include "source/traceable.h"
#include "symbols/object.h"

#define TRACEABLE_LIST "available_filter_functions"
#define BLACKLIST "kprobes/blacklist"
#define CHECK_BATCH 1024
#define READ_BUFFER (256 << 10)

/* glibc has the mount API's constants and functions only from 2.36 on. */
#define KT_FSOPEN_CLOEXEC 1
#define KT_FSCONFIG_CMD_CREATE 6
#define KT_FSMOUNT_CLOEXEC 1

/* Opens a file of tracefs or debugfs. If that is not mounted, it uses a detached mount. */
static FILE *kt_open_kernel_file(const char *type, const char *usual_place, const char *name)
{
	KT_AUTO_FREE char *path = kt_format("%s/%s", usual_place, name);
	FILE *file = fopen(path, "re");
	KT_AUTO_CLOSE int context = file ? -1 : (int)syscall(__NR_fsopen, type, KT_FSOPEN_CLOEXEC);
	KT_AUTO_CLOSE int folder = -1;

	if (context < 0 || syscall(__NR_fsconfig, context, KT_FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return file;
	folder = (int)syscall(__NR_fsmount, context, KT_FSMOUNT_CLOEXEC, 0);
	return fdopen(openat(folder, name, O_RDONLY | O_CLOEXEC), "r");
}

static u64 kt_name_key(const char *name)
{
	return kt_hash(name, strcspn(name, "\n"));
}

static int kt_read_traceable_names(struct kt_map *listed)
{
	KT_AUTO_FREE char *line = NULL, *buffer = kt_alloc(READ_BUFFER, 1);
	KT_AUTO_FCLOSE FILE *file = kt_open_kernel_file("tracefs", "/sys/kernel/tracing",
							TRACEABLE_LIST);
	size_t capacity;

	if (!file)
		return kt_fail(ENOSYS, "cannot read " TRACEABLE_LIST
				       "; run 'mount -t tracefs tracefs /sys/kernel/tracing'");
	setvbuf(file, buffer, _IOFBF, READ_BUFFER);
	while (getline(&line, &capacity, file) > 0) {
		if (!strchr(line, '['))
			*kt_map_at(listed, kt_name_key(line)) = true;
	}
	return 0;
}

/* Whether the symbol is the first name of its address, and is code that outlives the boot. */
static bool kt_is_candidate(const struct kt_object *object, u32 index)
{
	const struct kt_symbol *symbol = &object->symbols[index];

	return (symbol->flags & (KT_SYM_TEXT | KT_SYM_INIT)) == KT_SYM_TEXT &&
	       (!index || symbol[-1].addr != symbol->addr);
}

/*
 * tracefs lists only names. It does not say which of several functions with one name it
 * means, and it may list an overridden weak function under the name of its neighbour. So
 * the module checks each address. A batch that it refuses is split until the refused
 * address is found.
 */
static int kt_confirm_traceable(const struct kt_device *device, struct kt_object *object,
				const struct kt_function *functions, size_t count)
{
	for (size_t done = 0, batch = CHECK_BATCH; done < count;) {
		struct kt_list_request request = {
			.functions = (unsigned long)&functions[done],
			.nr_functions = KT_MIN(batch, count - done),
		};
		int err = kt_device_request(device, KT_IOC_CHECK, &request);

		if (err == -ENXIO) {
			if (request.nr_functions == 1)
				done++;
			batch = request.nr_functions / 4 ?: 1;
			continue;
		}
		if (err)
			return err;
		for (u32 i = 0; i < request.nr_functions; i++) {
			const struct kt_symbol *symbol = kt_symbol_below(object,
									 functions[done++].addr);

			object->symbols[symbol - object->symbols].flags |= KT_SYM_TRACEABLE;
		}
		batch = KT_MIN(2 * batch, CHECK_BATCH);
	}
	return 0;
}

static int kt_mark_for_ftrace(const struct kt_device *device, struct kt_object *object)
{
	KT_AUTO_FREE struct kt_function *functions = kt_alloc(object->nr_symbols,
							      sizeof(*functions));
	KT_CLEANUP(kt_map_destroy) struct kt_map listed = {};
	int err = kt_read_traceable_names(&listed);
	size_t count = 0;

	if (err)
		return err;
	for (u32 i = 0; i < object->nr_symbols; i++) {
		if (kt_is_candidate(object, i) &&
		    kt_map_get(&listed, kt_name_key(kt_symbol_name(object, &object->symbols[i]))))
			functions[count++] = (struct kt_function){ object->symbols[i].addr,
								   KT_FUNC_TRACE };
	}
	return kt_confirm_traceable(device, object, functions, count);
}

/* Lines of "0xSTART-0xEND", a tab and a name. */
static int kt_read_blacklist(struct kt_map *starts, struct kt_map *names)
{
	KT_AUTO_FCLOSE FILE *file = kt_open_kernel_file("debugfs", "/sys/kernel/debug", BLACKLIST);
	KT_AUTO_FREE char *line = NULL;
	size_t capacity;

	if (!file)
		return kt_fail(
			ENOSYS,
			"cannot read " BLACKLIST
			"; run 'mount -t debugfs debugfs /sys/kernel/debug', on a kernel with CONFIG_DEBUG_FS");
	while (getline(&line, &capacity, file) > 0) {
		const char *name = line + strcspn(line, "\t");

		if (!*name || strchr(name, '['))
			continue;
		*kt_map_at(starts, strtoull(line, NULL, 16)) = true;
		*kt_map_at(names, kt_name_key(name + 1)) = true;
	}
	return 0;
}

/* When the module gets the table, it also excludes the functions that it knows to be unsafe. */
static int kt_mark_for_kprobes(struct kt_object *object)
{
	KT_CLEANUP(kt_map_destroy) struct kt_map starts = {};
	KT_CLEANUP(kt_map_destroy) struct kt_map names = {};
	int err = kt_read_blacklist(&starts, &names);

	for (u32 i = 0; i < object->nr_symbols; i++) {
		struct kt_symbol *symbol = &object->symbols[i];
		const char *name = kt_symbol_name(object, symbol);
		size_t stem = strcspn(name, ".");

		/* The pattern matches the linker's section markers, such as __sched_text_start. */
		if (!kt_is_candidate(object, i) || kt_is_cold(name) ||
		    !fnmatch("__*_text_*", name, 0))
			continue;
		/*
		 * The kernel also refuses the clones of a blacklisted function, such as
		 * NAME.isra.0.
		 */
		if (!kt_map_get(&starts, symbol->addr) &&
		    !(name[stem] && kt_map_get(&names, kt_hash(name, stem))))
			symbol->flags |= KT_SYM_TRACEABLE;
	}
	return err;
}

int kt_mark_traceable(const struct kt_device *device, struct kt_object *object)
{
	/* psr_mask[0] is ftrace's, and is 0 if the kernel has no ftrace. */
	if (device->desc.system.psr_mask[0])
		return kt_mark_for_ftrace(device, object);
	return kt_mark_for_kprobes(object);
}
