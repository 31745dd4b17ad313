// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "capture/arch.h"
#include "symbols/object.h"
#include "types/syscall_table.h"
#include "types/syscalls.h"

const struct kt_type kt_syscall_result = { .kind = KT_TYPE_SIGNED,
					   .size = sizeof(u64),
					   .flags = KT_TYPE_ERRNO };

/* @word is the size of a long, a pointer and a register in the ABI of the system call. */
static struct kt_type kt_type_of_letter(char letter, u8 word)
{
	switch (letter) {
	case 'i':
		return (struct kt_type){ .kind = KT_TYPE_SIGNED, .size = sizeof(int) };
	case 'u':
		return (struct kt_type){ .kind = KT_TYPE_UNSIGNED, .size = sizeof(int) };
	case 'x':
		return (struct kt_type){ .kind = KT_TYPE_BITS, .size = sizeof(int) };
	case 'h':
		return (struct kt_type){ .kind = KT_TYPE_UNSIGNED, .size = sizeof(short) };
	case 'o':
		return (struct kt_type){ .kind = KT_TYPE_OCTAL, .size = sizeof(short) };
	case 'I':
		return (struct kt_type){ .kind = KT_TYPE_SIGNED, .size = word };
	case 'U':
		return (struct kt_type){ .kind = KT_TYPE_UNSIGNED, .size = word };
	default:
		return (struct kt_type){ .kind = KT_TYPE_BITS, .size = word };
	}
}

/* Returns what follows the name in its line of the table, or NULL. */
static const char *kt_syscall_find(const char *name)
{
	size_t length = strlen(name);

	for (const char *const *line = kt_syscall_table; *line; line++) {
		if (!strncmp(*line, name, length) && (!(*line)[length] || (*line)[length] == ' '))
			return *line + length;
	}
	return NULL;
}

static const char *kt_syscall_fields(const struct kt_arch_info *arch, const char *function)
{
	const char *compat = strstr(function, "compat_sys_") ? "compat_" : "";
	KT_AUTO_FREE char *common = kt_format("%s%s", compat, kt_syscall_name(function) ?: "");
	KT_AUTO_FREE char *for_arch = kt_format("%s/%s", arch->name, common);
	const char *fields = kt_syscall_find(for_arch);

	if (fields)
		return fields;
	return kt_syscall_find(common);
}

static void kt_syscall_parse(const char *fields, u8 word, struct kt_prototype *prototype)
{
	while (*fields == ' ' && prototype->nr_args < KT_MAX_ARGS) {
		const char *name = fields + strlen(" i:");
		struct kt_type type = kt_type_of_letter(fields[1], word);
		int length = (int)strcspn(name, " ");

		snprintf(type.name, sizeof(type.name), "%.*s", length, name);
		if (strcmp(type.name, "return") != 0)
			prototype->args[prototype->nr_args++] = type;
		else if (type.kind == KT_TYPE_BITS)
			prototype->result.kind = KT_TYPE_POINTER;
		else
			prototype->result = type;
		fields = name + length;
	}
}

bool kt_syscall_describe(u32 arch_id, const struct kt_object *vmlinux,
			 const struct kt_symbol *symbol, struct kt_prototype *prototype)
{
	const struct kt_symbol *end = vmlinux->symbols + vmlinux->nr_symbols;
	const struct kt_arch_info *arch = kt_arch_of(arch_id);
	const char *entry = NULL, *fields;
	bool implemented = true, narrow;

	for (const struct kt_symbol *alias = symbol;
	     arch && alias < end && alias->addr == symbol->addr; alias++) {
		const char *name = kt_symbol_name(vmlinux, alias);

		if (!entry && kt_begins_any(name, arch->syscall_prefixes) && !strchr(name, '.'))
			entry = name;
		/*
		 * On an architecture without wrappers, each unimplemented call is an alias of this
		 * stub.
		 */
		if (!strcmp(name, "sys_ni_syscall"))
			implemented = false;
	}
	if (!entry)
		return false;

	prototype->result = kt_syscall_result;
	fields = implemented ? kt_syscall_fields(arch, entry) : NULL;
	if (!fields) {
		prototype->flags |= KT_PROTOTYPE_SYSCALL | KT_PROTOTYPE_UNLISTED;
		return true;
	}
	prototype->flags = KT_PROTOTYPE_SYSCALL;
	narrow = arch->syscall32_prefix && kt_begins(entry, arch->syscall32_prefix);
	kt_syscall_parse(fields, narrow ? sizeof(u32) : sizeof(u64), prototype);
	return true;
}
