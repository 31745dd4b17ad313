// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "base/text.h"
#include "capture/event_parser.h"
#include "capture/record_types.h"
#include "capture/scrub.h"

/* Where an event's entry can have stale bytes. */
struct kt_stale_part {
	enum {
		KT_PART_END, /* ends the parts of one event */
		KT_PART_PADDING,
		KT_PART_TEXT, /* the bytes after the NUL are stale */
		KT_PART_DATA_LOC, /* has the length and the offset of such a text */
		KT_PART_REL_LOC, /* the same, with an offset from the end of this part */
	} kind;
	u32 offset;
	u32 size;
};

bool kt_can_scrub(const struct kt_capture *capture)
{
	return capture->prototypes.count ||
	       kt_describes(&capture->descriptions, KT_DESCRIBES_EVENT);
}

void kt_scrubber_init(struct kt_scrubber *scrubber, const struct kt_capture *capture)
{
	*scrubber = (struct kt_scrubber){ .capture = capture };
	kt_symbolizer_init(&scrubber->symbolizer, capture->objects.items, capture->objects.count);
	scrubber->symbolizer.prototypes = capture->prototypes.items;
	scrubber->symbolizer.nr_prototypes = capture->prototypes.count;
}

void kt_scrubber_destroy(struct kt_scrubber *scrubber)
{
	kt_symbolizer_destroy(&scrubber->symbolizer);
	kt_map_destroy(&scrubber->first_parts);
	free(scrubber->parts.items);
}

#ifdef KT_WITH_LIBTRACEEVENT
/* Counts the places where @format refers to the field @name, as in REC->name or __get_str(name). */
static int kt_count_uses(const char *format, const char *name)
{
	const char *start = strstr(format, "\nprint fmt:");
	int uses = 0;

	for (const char *at = start; at && *name && (at = strstr(at + 1, name));) {
		char next = at[strlen(name)];

		if ((at[-1] == '>' || at[-1] == '(') && !isalnum((u8)next) && next != '_')
			uses++;
	}
	return uses;
}

static bool kt_is_whole_field(const struct tep_print_arg *arg, const char *name)
{
	if (arg->type == TEP_PRINT_FIELD)
		return !strcmp(arg->field.name, name);
	return arg->type == TEP_PRINT_STRING && !strcmp(arg->string.string, name);
}

/* Counts the conversions of the form %s whose argument is the field @name. */
static int kt_count_uses_as_text(const struct tep_event *event, const char *name)
{
	const struct tep_print_arg *arg = event->print_fmt.args;
	const char *at = event->print_fmt.format;
	int uses = 0;

	if (event->flags & TEP_EVENT_FL_FAILED)
		return 0;
	while (arg && at && (at = strchr(at, '%'))) {
		for (at++; *at && strchr("#0123456789.-+ *hlLzZt", *at); at++) {
			if (*at == '*' && arg)
				arg = arg->next;
		}
		if (!arg || !*at)
			break;
		if (*at == 's' && kt_is_whole_field(arg, name))
			uses++;
		if (*at++ != '%')
			arg = arg->next;
	}
	return uses;
}

static void kt_add_text_part(struct kt_scrubber *scrubber, const struct tep_format_field *field)
{
	struct kt_stale_part part = { KT_PART_END, field->offset, field->size };

	if (kt_begins(field->type, "char["))
		part.kind = KT_PART_TEXT;
	else if (field->size == sizeof(u32) && !strcmp(field->type, "__data_loc char[]"))
		part.kind = KT_PART_DATA_LOC;
	else if (field->size == sizeof(u32) && !strcmp(field->type, "__rel_loc char[]"))
		part.kind = KT_PART_REL_LOC;
	if (part.kind != KT_PART_END)
		kt_vec_push(&scrubber->parts, part);
}

static void kt_add_parts(struct kt_scrubber *scrubber, const char *format)
{
	struct tep_handle *tep = kt_tep_create();
	const struct tep_event *event = kt_tep_parse(tep, format);
	size_t first = scrubber->parts.count;
	u32 end = 0;

	for (const struct tep_format_field *field = event ? event->format.fields : NULL; field;
	     field = field->next) {
		/* If fields overlap or are out of order, a gap between two need not be padding. */
		if ((u32)field->offset < end) {
			scrubber->parts.count = first;
			break;
		}
		if (end && (u32)field->offset > end)
			kt_vec_push(&scrubber->parts,
				    (struct kt_stale_part){ KT_PART_PADDING, end,
							    field->offset - end });
		/* Any other use, as with %pM or __print_hex(), may read on after a zero. */
		if (kt_count_uses(format, field->name) == kt_count_uses_as_text(event, field->name))
			kt_add_text_part(scrubber, field);
		end = field->offset + field->size;
	}
	tep_free(tep);
}
#else
/* A build without libtraceevent records no events. */
static void kt_add_parts(struct kt_scrubber *scrubber, const char *format)
{
}
#endif

static const struct kt_stale_part *kt_parts_of(struct kt_scrubber *scrubber, u32 key)
{
	u64 *first = kt_map_at(&scrubber->first_parts, key);

	if (!*first) {
		const char *format = kt_described_format(&scrubber->capture->descriptions, key);

		*first = scrubber->parts.count + 1;
		if (format)
			kt_add_parts(scrubber, format);
		kt_vec_push(&scrubber->parts, (struct kt_stale_part){ KT_PART_END });
	}
	return &scrubber->parts.items[*first - 1];
}

/* Returns true if the part of the @length bytes at @entry had anything to clear. */
static bool kt_scrub_part(u8 *entry, u32 length, struct kt_stale_part part)
{
	bool changed = false;
	u32 at, location;

	if (part.offset + part.size > length)
		return false;
	if (part.kind == KT_PART_DATA_LOC || part.kind == KT_PART_REL_LOC) {
		memcpy(&location, entry + part.offset, sizeof(location));
		if (part.kind == KT_PART_REL_LOC)
			part.offset += part.size + (u16)location;
		else
			part.offset = (u16)location;
		part.size = location >> 16;
		if (part.offset + part.size > length)
			return false;
	}
	at = part.offset;
	if (part.kind != KT_PART_PADDING)
		at += strnlen((const char *)entry + at, part.size);
	for (; at < part.offset + part.size; at++) {
		if (entry[at])
			changed = true;
		entry[at] = 0;
	}
	return changed;
}

static u32 kt_scrub_event(struct kt_scrubber *scrubber, struct kt_block *block, u32 i)
{
	struct kt_item_list items = kt_data_at(&block->data, block->fields[KT_FIELD_DATA][i]);
	const struct kt_item *item;
	u32 changed = 0;

	while ((item = kt_next_item(&items))) {
		u8 *entry = block->data.items + ((const u8 *)item->payload - block->data.items);
		const struct kt_stale_part *part;

		if (item->kind != KT_ITEM_ENTRY)
			continue;
		part = kt_parts_of(scrubber, block->fields[KT_FIELD_FUNCTION][i]);
		for (; part->kind != KT_PART_END; part++) {
			if (kt_scrub_part(entry, item->length, *part))
				changed = KT_FIELD(DATA);
		}
	}
	return changed;
}

/* Whether no report shows the registers after the last argument of @prototype. */
static bool kt_has_unused_registers(const struct kt_prototype *prototype, bool is_syscall)
{
	if (!prototype || prototype->flags & KT_PROTOTYPE_MORE)
		return false;
	if (prototype->flags & KT_PROTOTYPE_SYSCALL)
		return is_syscall && prototype->nr_args;
	return !is_syscall;
}

static u32 kt_scrub_call(const struct kt_scrubber *scrubber, struct kt_block *block, u32 i,
			 bool is_syscall)
{
	const struct kt_place *place = kt_symbolize(&scrubber->symbolizer,
						    block->fields[KT_FIELD_FUNCTION][i],
						    block->fields[KT_FIELD_TIME][i]);
	u32 changed = 0;

	if (!place || !kt_has_unused_registers(place->prototype, is_syscall))
		return 0;
	for (u32 n = place->prototype->nr_args; n < KT_MAX_ARGS; n++) {
		u64 *value = &block->fields[KT_FIELD_ARG + n][i];

		if (*value)
			changed |= BIT(KT_FIELD_ARG + n);
		*value = 0;
	}
	return changed;
}

u32 kt_scrub_block(struct kt_scrubber *scrubber, struct kt_block *block)
{
	u32 changed = 0;

	for (u32 i = 0; i < block->count; i++) {
		const struct kt_record_info *info =
			kt_record_info_of(block->fields[KT_FIELD_TAG][i]);

		if (info->role == KT_ROLE_CALL)
			changed |= kt_scrub_call(scrubber, block, i, info->syscall);
		else if (info->role == KT_ROLE_EVENT)
			changed |= kt_scrub_event(scrubber, block, i);
	}
	return changed;
}
