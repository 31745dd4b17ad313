// SPDX-License-Identifier: GPL-2.0-only
#include "binary/compressed.h"
#include "binary/lines.h"

#ifdef KT_WITH_LIBDW
#include <elfutils/libdw.h>

struct kt_unit_range {
	u64 start;
	u64 end;
	Dwarf_Die unit;
};

/*
 * The address ranges of all compilation units. dwarf_addrdie() cannot be used, because it relies on
 * .debug_aranges, which clang does not write.
 */
struct kt_lines {
	Dwarf *dwarf;
	KT_VEC(struct kt_unit_range) ranges;
};

static int kt_unit_range_compare(const void *left, const void *right)
{
	const struct kt_unit_range *a = left, *b = right;

	return KT_COMPARE(a->start, b->start);
}

static int kt_unit_range_holds(const void *key, const void *item)
{
	const struct kt_unit_range *range = item;
	u64 addr = *(const u64 *)key;

	return addr < range->start ? -1 : addr >= range->end;
}

static struct kt_lines *kt_lines_create(Elf *elf)
{
	struct kt_lines *lines = kt_alloc(1, sizeof(*lines));
	Dwarf_Addr base, start, end;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	lines->dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	while (!dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
			/* Code that the linker has discarded keeps a range that starts at 0. */
			if (start)
				kt_vec_push(&lines->ranges,
					    (struct kt_unit_range){ start, end, die });
		}
	}
	kt_vec_sort(&lines->ranges, kt_unit_range_compare);
	return lines;
}

void kt_lines_destroy(struct kt_lines *lines)
{
	if (!lines)
		return;
	dwarf_end(lines->dwarf);
	free(lines->ranges.items);
	free(lines);
}

static const char *kt_dwarf_line(struct kt_binary *binary, u64 addr, u32 *number)
{
	struct kt_unit_range *range;
	Dwarf_Line *line;

	if (!binary->lines) {
		kt_binary_unpack(binary, binary->debug ?: binary->file);
		binary->lines = kt_lines_create(binary->debug ?: binary->file);
	}
	if (!binary->lines->ranges.count)
		return NULL;
	range = bsearch(&addr, binary->lines->ranges.items, binary->lines->ranges.count,
			sizeof(*range), kt_unit_range_holds);
	line = range ? dwarf_getsrc_die(&range->unit, addr) : NULL;
	return !dwarf_lineno(line, (int *)number) && *number ? dwarf_linesrc(line, NULL, NULL) :
							       NULL;
}
#else
void kt_lines_destroy(struct kt_lines *lines)
{
}

static const char *kt_dwarf_line(struct kt_binary *binary, u64 addr, const u32 *number)
{
	return NULL;
}
#endif

const char *kt_binary_line(struct kt_binary *binary, u64 addr, u32 *number)
{
	const struct kt_source_line *lines;
	size_t low;

	if (!binary->extract)
		return kt_dwarf_line(binary, addr - binary->slide, number);
	lines = binary->extract->lines.items;
	low = kt_bisect(i, binary->extract->lines.count,
			lines[i].image < binary->index ||
				(lines[i].image == binary->index && lines[i].addr <= addr));
	if (!low || lines[low - 1].image != binary->index)
		return NULL;
	*number = lines[low - 1].number;
	return kt_pooled(binary->extract, lines[low - 1].file);
}
