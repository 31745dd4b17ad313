// SPDX-License-Identifier: GPL-2.0-only
/* Building vmlinux's symbol table from what the running kernel lists. */
#include <ctype.h>
#include <fcntl.h>
#include <sys/mount.h>

#include "base/map.h"
#include "source/device.h"
#include "symbols/object.h"

#define KALLSYMS "/proc/kallsyms"
#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"
#define TRACEABLE_LIST "available_filter_functions"
#define CHECK_BATCH 1024
#define READ_BUFFER (256 << 10)

static int kt_addresses_hidden(void)
{
	return kt_fail(
		EPERM,
		"the kernel hides its addresses; run 'sysctl kernel.kptr_restrict=1', and run this with CAP_SYSLOG, as root has it");
}

static int kt_check_kptr_restrict(void)
{
	KT_AUTO_FCLOSE FILE *file = fopen(KPTR_RESTRICT, "re");

	return file && fgetc(file) == '2' ? kt_addresses_hidden() : 0;
}

/* Ends the symbols that were added last, all of one address, at addr. */
static void kt_end_symbols(const struct kt_object_builder *builder, u64 addr)
{
	for (size_t i = builder->symbols.count; i-- > 0;) {
		struct kt_symbol *symbol = &builder->symbols.items[i];

		if (symbol->size || symbol->addr >= addr)
			break;
		symbol->size = KT_MIN(addr - symbol->addr, 0xffffffffULL);
	}
}

static int kt_read_kallsyms(struct kt_object_builder *builder)
{
	KT_AUTO_FREE char *line = NULL, *buffer = kt_alloc(READ_BUFFER, 1);
	KT_AUTO_FCLOSE FILE *file = fopen(KALLSYMS, "re");
	u64 addr = 0;
	size_t room;

	if (!file)
		return kt_fail(ENOSYS, "cannot open " KALLSYMS
				       "; mount /proc, and use a kernel with CONFIG_KALLSYMS");
	setvbuf(file, buffer, _IOFBF, READ_BUFFER);

	/* "address type name", until a module's name follows after a tab. */
	while (getline(&line, &room, file) > 0 && !strchr(line, '\t')) {
		struct kt_symbol symbol = { .flags = KT_SYM_UNSIZED };
		char *rest;

		addr = strtoull(line, &rest, 16);
		if (strlen(rest) < strlen(" T x\n"))
			continue;
		rest[strlen(rest) - 1] = 0;
		kt_end_symbols(builder, addr);
		if (!strncmp(rest + 3, "__pfx_", 6) || !strncmp(rest + 3, "__cfi_", 6))
			continue;
		symbol.addr = addr;
		if (strchr("tw", tolower((u8)rest[1])))
			symbol.flags |= KT_SYM_TEXT;
		kt_object_add(builder, symbol, rest + 3);
	}
	return addr ? 0 : kt_addresses_hidden();
}

static void kt_mark_sections(struct kt_object *object)
{
	u64 text = kt_object_address(object, "_stext");
	u64 text_end = kt_object_address(object, "_etext");
	u64 init = kt_object_address(object, "__init_begin") ?:
			   kt_object_address(object, "_sinittext");
	u64 init_end = kt_object_address(object, "__init_end") ?:
			       kt_object_address(object, "_einittext");
	u64 percpu = kt_object_address(object, "__per_cpu_start");
	u64 percpu_end = kt_object_address(object, "__per_cpu_end");

	for (u32 i = 0; i < object->nr_symbols; i++) {
		struct kt_symbol *symbol = &object->symbols[i];

		if (symbol->addr >= percpu && symbol->addr <= percpu_end)
			symbol->flags |= KT_SYM_PERCPU;
		else if (symbol->addr >= init && symbol->addr < init_end)
			symbol->flags |= KT_SYM_INIT;
		/* Read-only data can have type T, from sharing a segment. */
		if (symbol->addr < text ||
		    (symbol->addr >= text_end && !(symbol->flags & KT_SYM_INIT)))
			symbol->flags &= ~KT_SYM_TEXT;
	}
}

/* Where tracefs is not mounted, a mount that nobody else can see will do. */
static int kt_open_tracefs(void)
{
	int folder = open("/sys/kernel/tracing/events/..", O_PATH | O_CLOEXEC);
	KT_AUTO_CLOSE int context = folder < 0 ? fsopen("tracefs", FSOPEN_CLOEXEC) : -1;

	if (context >= 0 && !fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		folder = fsmount(context, FSMOUNT_CLOEXEC, 0);
	return folder;
}

static u64 kt_name_key(const char *name)
{
	return kt_hash(name, strcspn(name, "\n"));
}

static int kt_read_traceable_names(struct kt_map *listed)
{
	KT_AUTO_FREE char *line = NULL, *buffer = kt_alloc(READ_BUFFER, 1);
	KT_AUTO_CLOSE int tracefs = kt_open_tracefs();
	KT_AUTO_FCLOSE FILE *file = fdopen(openat(tracefs, TRACEABLE_LIST, O_RDONLY | O_CLOEXEC),
					   "r");
	size_t room;

	if (!file)
		return kt_fail(
			ENOSYS,
			"cannot read " TRACEABLE_LIST
			"; run 'mount -t tracefs tracefs /sys/kernel/tracing', on a kernel with CONFIG_DYNAMIC_FTRACE");
	setvbuf(file, buffer, _IOFBF, READ_BUFFER);
	while (getline(&line, &room, file) > 0) {
		if (!strchr(line, '['))
			*kt_map_at(listed, kt_name_key(line)) = true;
	}
	return 0;
}

static bool kt_is_listed(const struct kt_map *listed, const struct kt_object *object, u32 index)
{
	const struct kt_symbol *symbol = &object->symbols[index];

	return (symbol->flags & (KT_SYM_TEXT | KT_SYM_INIT)) == KT_SYM_TEXT &&
	       (!index || symbol[-1].addr != symbol->addr) &&
	       kt_map_get(listed, kt_name_key(kt_symbol_name(object, symbol)));
}

/*
 * tracefs gives only names. It does not say which copies of a name it means,
 * and may list a dead weak function under its neighbour's. So the module
 * confirms each address, in batches that shrink around those that it refuses.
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
			done += request.nr_functions == 1;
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

static int kt_mark_traceable(const struct kt_device *device, struct kt_object *object)
{
	KT_AUTO_FREE struct kt_function *functions = kt_alloc(object->nr_symbols,
							      sizeof(*functions));
	KT_CLEANUP(kt_map_destroy) struct kt_map listed = {};
	int err = kt_read_traceable_names(&listed);
	size_t count = 0;

	for (u32 i = 0; i < object->nr_symbols; i++) {
		if (kt_is_listed(&listed, object, i))
			functions[count++] = (struct kt_function){ object->symbols[i].addr,
								   KT_FUNC_TRACE };
	}
	return err ?: kt_confirm_traceable(device, object, functions, count);
}

static int kt_upload_symbols(const struct kt_device *device)
{
	static const struct kt_object model = { .name = KT_VMLINUX, .gone = KT_NEVER };
	struct kt_object_builder builder = {};
	int err = kt_read_kallsyms(&builder);
	KT_AUTO_FREE struct kt_object *object = kt_object_finish(&builder, &model);
	struct kt_data_request request = {
		.data = (unsigned long)object,
		.length = object->size,
		.region = KT_REGION_VMLINUX,
	};

	if (err)
		return err;
	kt_mark_sections(object);
	err = kt_mark_traceable(device, object) ?:
		      kt_device_request(device, KT_IOC_SET_VMLINUX, &request);
	return err == -EEXIST ? 0 : err;
}

int kt_device_need_symbols(struct kt_device *device)
{
	int err = kt_check_kptr_restrict();

	if (err || device->desc.regions[KT_REGION_VMLINUX].size)
		return err;
	return kt_upload_symbols(device) ?: kt_device_refresh(device);
}
