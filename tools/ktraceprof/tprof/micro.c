// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "binary/callees.h"
#include "binary/lines.h"
#include "binary/names.h"
#include "code/disassemble.h"
#include "ktraceprof/report/groups.h"
#include "ktraceprof/tprof/micro.h"

/*
 * A function above WHOLE_BYTES is shown only within CONTEXT_BYTES of the instructions with ticks.
 */
#define WHOLE_BYTES 2048
#define CONTEXT_BYTES 24

struct kt_listing {
	struct kt_output out;
	const struct kt_tally *tally;
	const struct kt_tally_function *func;
	KT_VEC(struct kt_spot {
		u32 offset;
		u64 count;
	}) hits;
	const char *file; /* of the last line that was shown */
	struct kt_disassembler decoder;
};

static int kt_spot_compare(const void *left, const void *right)
{
	const struct kt_spot *a = left, *b = right;

	return KT_COMPARE(a->offset, b->offset);
}

static void kt_list_row(struct kt_listing *listing, u32 offset, u64 count, const char *code)
{
	const struct kt_tally_function *func = listing->func;
	char ticks[48] = "", line[16] = "-";
	u32 number = 0;
	const char *file = func->span ? kt_binary_line(func->binary, func->addr + offset, &number) :
					NULL;

	if (file && (!listing->file || strcmp(file, listing->file) != 0))
		kt_output_printf(&listing->out, "   Source: %s\n", kt_phrase(file, -1).text);
	listing->file = file ?: listing->file;
	if (file)
		snprintf(line, sizeof(line), "%u", number);
	if (count)
		snprintf(ticks, sizeof(ticks), "%llu %6.2f", count,
			 (double)kt_basis_points(count, listing->tally->total) / 100);
	kt_output_printf(&listing->out, "%16s %#8x %6s%s%s\n", ticks, offset, line,
			 *code ? "  " : "", code);
}

/* Appends the name of the function that a call or jump leads to. */
static void kt_name_callee(const struct kt_listing *listing, const u8 *code, u32 at, u32 length,
			   struct kt_text *text)
{
	const struct kt_tally_function *func = listing->func;
	size_t used = strlen(text->text);
	KT_AUTO_FREE char *name = NULL;
	struct kt_instruction insn;
	const char *symbol;

	if (!kt_decode_for(listing->decoder.arch, &insn, code + at, length, func->addr + at))
		return;
	symbol = kt_binary_callee(func->binary, listing->decoder.arch, &insn);
	if (!symbol)
		return;
	name = kt_demangle(symbol);
	snprintf(text->text + used, sizeof(text->text) - used, " <%.200s>",
		 kt_phrase(name, -1).text);
}

/*
 * A tick is always at the start of an instruction, so after bytes that cannot be disassembled, the
 * listing resumes at the next tick.
 */
static void kt_list_code(struct kt_listing *listing, const u8 *code, u32 size)
{
	const struct kt_spot *hit = listing->hits.items, *end = hit + listing->hits.count;
	bool shown = true;

	for (u32 at = 0, length; at < size; at += length) {
		u64 count = hit < end && hit->offset == at ? hit++->count : 0;
		u32 available = (hit < end ? hit->offset : size) - at;
		struct kt_text text = { "(unknown)" };
		bool near = size <= WHOLE_BYTES ||
			    (hit < end && hit->offset - at <= CONTEXT_BYTES) ||
			    (hit > listing->hits.items && at - hit[-1].offset <= CONTEXT_BYTES);

		length =
			kt_disassemble(&listing->decoder, code + at, available, listing->func->addr + at, &text) ?:
				available;
		if (near) {
			kt_name_callee(listing, code, at, length, &text);
			kt_list_row(listing, at, count, text.text);
		} else if (shown) {
			kt_output_printf(&listing->out, "%25s\n", "...");
		}
		shown = near;
	}
}

static void kt_list_function(struct kt_listing *listing, const struct kt_branch *branch)
{
	const struct kt_tally_function *func = listing->func;
	const u8 *code = func->span && listing->decoder.handle ?
				 kt_binary_code(func->binary, func->span) :
				 NULL;

	kt_output_printf(&listing->out,
			 "\n)) %s: %llu tick%s, %.2f%%, at %#llx\n%9s %6s %8s %6s  %s\n",
			 kt_phrase(branch->name, -1).text, branch->count, kt_plural(branch->count),
			 (double)kt_basis_points(branch->count, listing->tally->total) / 100,
			 func->addr, "TKS", "%%%", "OFFSET", "LINE", code ? "CODE" : "(no code)");
	kt_vec_sort(&listing->hits, kt_spot_compare);
	listing->file = NULL;
	if (code) {
		kt_list_code(listing, code, func->span->size);
		return;
	}
	kt_vec_for_each(hit, &listing->hits)
		kt_list_row(listing, hit->offset, hit->count, "");
}

int kt_write_micro(struct kt_profile_report *report, const char *path)
{
	static const char levels[] = { KT_BY_SYMBOL, KT_BY_OFFSET, 0 };
	KT_CLEANUP(kt_groups_destroy) struct kt_groups groups = {};
	struct kt_tally *tally = &report->tally;
	struct kt_listing listing = { .tally = tally };
	const struct kt_branch *function = NULL;
	int err = kt_output_open(&listing.out, path);

	kt_groups_create(&groups, tally, levels, false, false);
	kt_disassembler_open(&listing.decoder, report->capture->system.arch);
	if (!err)
		kt_output_printf(
			&listing.out, "Ticks by instruction, of %llu in all. %s\n", tally->total,
			listing.decoder.handle ?
				"The kernel's lines and code take -k." :
				"There is no code, as this build has no capstone, or that does not know the processor.");
	for (size_t i = 1, count = groups.branches.count; !err && i < count; i++) {
		const struct kt_branch *branch = &groups.branches.items[i];
		const struct kt_site *site = &tally->leaves.items[branch->leaf].site;

		if (branch->depth == 1) {
			function = branch;
			listing.func = &tally->funcs.items[site->func];
			listing.hits.count = 0;
			continue;
		}
		kt_vec_push(&listing.hits, (struct kt_spot){ site->offset, branch->count });
		if (function && (i + 1 == count || groups.branches.items[i + 1].depth == 1) &&
		    100 * (double)function->count >= report->options->clip * (double)tally->total)
			kt_list_function(&listing, function);
	}
	if (!err)
		err = kt_output_commit(&listing.out);
	kt_disassembler_close(&listing.decoder);
	kt_output_destroy(&listing.out);
	free(listing.hits.items);
	return err;
}
