// SPDX-License-Identifier: GPL-2.0-only
#include "installed.h"
#include "symbols/object.h"

#define MODULE_FOLDER "/lib/modules"

struct kt_module_name kt_module_name(const char *text, size_t length)
{
	const char *slash = memrchr(text, '/', length), *end = text + length;
	struct kt_module_name module = {};
	bool in_brackets = false;

	if (slash)
		text = slash + 1;
	for (size_t i = 0; i < KT_NAME_LEN - 1 && text + i < end; i++) {
		if (!strncmp(text + i, ".ko", 3))
			break;
		in_brackets = text[i] == '[' || (in_brackets && text[i] != ']');
		module.name[i] = (char)(text[i] == '-' && !in_brackets ? '_' : text[i]);
	}
	return module;
}

/*
 * Parses a line of modules.builtin.ranges. "section start-end = symbol" sets @base to the symbol's
 * address. The lines after it, "section start-end module...", give offsets from that base.
 */
static void kt_add_ranges(struct kt_installed *installed, char *line,
			  const struct kt_object *vmlinux, u64 *base)
{
	struct kt_builtin_range range;
	char *at, *word;

	if (strncmp(line, ".text ", strlen(".text ")) != 0)
		return;
	range.start = *base + strtoull(line + strlen(".text "), &at, 16);
	if (*at == '-')
		at++;
	range.end = *base + strtoull(at, &at, 16);
	while ((word = strtok_r(at, " \n", &at))) {
		if (!strcmp(word, "=")) {
			*base = kt_object_address(vmlinux, strtok_r(at, " \n", &at) ?: "");
			return;
		}
		range.module = kt_module_name(word, strlen(word));
		if (*base)
			kt_vec_push(&installed->ranges, range);
	}
}

static FILE *kt_open_list(const char *release, const char *name)
{
	KT_AUTO_FREE char *path = kt_format(MODULE_FOLDER "/%s/%s", release, name);

	return fopen(path, "re");
}

void kt_installed_init(struct kt_installed *installed, const char *release,
		       const struct kt_object *vmlinux)
{
	KT_AUTO_FCLOSE FILE *loadable = kt_open_list(release, "modules.dep");
	KT_AUTO_FCLOSE FILE *builtin = kt_open_list(release, "modules.builtin");
	KT_AUTO_FCLOSE FILE *ranges = kt_open_list(release, "modules.builtin.ranges");
	KT_AUTO_FREE char *line = NULL;
	size_t capacity;
	u64 base = 0;

	*installed = (struct kt_installed){};
	while (loadable && getline(&line, &capacity, loadable) > 0)
		kt_vec_push(&installed->loadable, kt_module_name(line, strcspn(line, ":\n")));
	while (builtin && getline(&line, &capacity, builtin) > 0)
		kt_vec_push(&installed->builtin, kt_module_name(line, strcspn(line, "\n")));
	while (ranges && getline(&line, &capacity, ranges) > 0)
		kt_add_ranges(installed, line, vmlinux, &base);
}

void kt_installed_destroy(struct kt_installed *installed)
{
	free(installed->loadable.items);
	free(installed->builtin.items);
	free(installed->ranges.items);
}
