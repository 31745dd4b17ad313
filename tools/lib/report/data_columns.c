// SPDX-License-Identifier: GPL-2.0-only
#include "capture/event_callers.h"
#include "report/data_columns.h"
#include "types/value.h"

#define FAULT "<fault>"
/* The frames that deliver an event lie among this many at the top of its stack. */
#define MAX_DELIVERY_FRAMES 16

static void kt_add_value(struct kt_row_data *data, const struct kt_item *item)
{
	u32 at = 0;

	while (at < data->count && data->values[at].item->key != item->key)
		at++;
	if (at == KT_MAX_FETCHES_EACH)
		return;
	data->values[at].item = item;
	data->values[at].description = kt_described_value(&data->row->capture->descriptions,
							  item->key);
	data->count = KT_MAX(data->count, at + 1);
}

void kt_row_data_init(struct kt_row_data *data, const struct kt_row *row)
{
	struct kt_item_list list = kt_record_items(row->record);
	const struct kt_item *item;

	data->row = row;
	data->count = 0;
	data->stack = NULL;
	data->entry = NULL;
	while ((item = kt_next_item(&list))) {
		if (item->kind == KT_ITEM_STACK)
			data->stack = item;
		else if (item->kind == KT_ITEM_ENTRY)
			data->entry = item;
		else if (item->kind == KT_ITEM_NUMBER || item->kind == KT_ITEM_STRING)
			kt_add_value(data, item);
	}
}

static void kt_append_number(struct kt_builder *to, const struct kt_row *row,
			     const struct kt_value_description *description, u64 bits)
{
	const struct kt_value_names names = { row->capture, &row->symbolizer, row->record->time };
	struct kt_type type = description ? description->type : kt_unknown_type;
	char text[2 * KT_MAX_VALUE];

	for (u32 i = 0; description && i < description->nr_enumerators; i++) {
		const struct kt_enumerator *named = &description->enumerators[i];

		if (named->value == kt_value_of(&type, bits)) {
			kt_append_phrase(to, named->name,
					 strnlen(named->name, sizeof(named->name)));
			return;
		}
	}
	type.enumeration = 0;
	kt_append_phrase(to, text, kt_put_typed(text, &names, &type, bits) - text);
}

bool kt_was_read(const struct kt_item *item)
{
	return item->state <= KT_VALUE_CUT &&
	       (item->kind == KT_ITEM_STRING || item->length == sizeof(u64));
}

void kt_append_value(struct kt_builder *to, const struct kt_row *row,
		     const struct kt_fetched_value *value)
{
	const struct kt_item *item = value->item;

	if (!kt_was_read(item)) {
		kt_append_word(to, item->state == KT_VALUE_NULL ? "NULL" : FAULT);
	} else if (item->kind == KT_ITEM_NUMBER) {
		kt_append_number(to, row, value->description, item->payload[0]);
	} else {
		kt_append_quoted(to, (const char *)item->payload, item->length);
		kt_append_word(to, item->state == KT_VALUE_CUT ? "..." : "");
	}
}

/* Appends "EXPRESSION=VALUE" for each value but those in the mask @skipped. */
static void kt_append_values(struct kt_builder *to, const struct kt_row_data *data, u32 skipped,
			     const char *separator, bool is_first)
{
	for (u32 i = 0; i < data->count; i++) {
		const struct kt_value_description *description = data->values[i].description;
		const char *name = description ? description->expression : "?";

		if (skipped & BIT(i))
			continue;
		kt_append_word(to, is_first ? "" : separator);
		is_first = false;
		kt_append_phrase(to, name, strlen(name));
		kt_append_word(to, "=");
		kt_append_value(to, data->row, &data->values[i]);
	}
}

const struct kt_fetched_value *kt_value_for_argument(const struct kt_row_data *data, u32 n)
{
	for (u32 i = 0; i < data->count; i++) {
		const struct kt_value_description *description = data->values[i].description;

		if (description && description->argument == n + 1)
			return &data->values[i];
	}
	return NULL;
}

static void kt_append_replacement(struct kt_builder *to, const void *context, u32 n)
{
	const struct kt_row_data *data = context;

	kt_append_value(to, data->row, kt_value_for_argument(data, n));
}

/*
 * Marks the arguments that give way to their values, and returns a mask of those values. An argument
 * whose name in the kernel could not be read keeps its address, which tells more than a fault that nobody asked for.
 */
static u32 kt_replace_arguments(const struct kt_row_data *data, struct kt_arguments *arguments)
{
	const struct kt_prototype *prototype = arguments->prototype;
	u32 shown = 0;

	for (u32 n = 0; data->count && prototype && n < KT_MIN(prototype->nr_args, KT_MAX_ARGS);
	     n++) {
		const struct kt_fetched_value *value = kt_value_for_argument(data, n);

		if (!value)
			continue;
		shown |= BIT(value - data->values);
		if (kt_was_read(value->item) || value->item->state == KT_VALUE_ABSENT ||
		    !(value->description->flags & KT_VALUE_AUTO))
			arguments->replaced |= BIT(n);
	}
	return shown;
}

void kt_append_args(struct kt_builder *to, struct kt_row *row, const char *separator)
{
	const struct kt_value_names names = { row->capture, &row->symbolizer, row->record->time };
	size_t before = kt_built_length(to);
	u64 registers[KT_MAX_ARGS];
	struct kt_row_data data;
	u32 shown = 0;

	kt_row_data_init(&data, row);
	if (data.entry) {
		kt_append_event(to, &row->events, kt_field(row->record, KT_FIELD_FUNCTION),
				data.entry, row->record->time);
		separator = " ";
	} else if (kt_record_info(row->record)->max_args) {
		struct kt_arguments arguments = {
			.prototype = kt_row_signature(row),
			.registers = registers,
			.count = kt_row_registers(row),
			.separator = separator,
			.replace = kt_append_replacement,
			.data = &data,
		};

		for (u32 n = 0; n < arguments.count; n++)
			registers[n] = kt_field(row->record, KT_FIELD_ARG + n);
		shown = kt_replace_arguments(&data, &arguments);
		kt_append_arguments(to, &names, &arguments);
	}
	kt_append_values(to, &data, shown, separator, kt_built_length(to) == before);
}

bool kt_get_typed_args(void *row, u32 param, struct kt_cell *cell)
{
	struct kt_builder text = kt_builder_on(cell->scratch, KT_MAX_LONG_TEXT);

	kt_append_args(&text, row, ",");
	return kt_cell_built(cell, &text);
}

bool kt_get_fetched(void *row, u32 param, struct kt_cell *cell)
{
	struct kt_builder text = kt_builder_on(cell->scratch, KT_MAX_LONG_TEXT);
	struct kt_row_data data;

	kt_row_data_init(&data, row);
	kt_append_values(&text, &data, 0, ",", true);
	return kt_cell_built(cell, &text);
}

/* ftrace's trampolines have no symbol. */
static bool kt_delivers_events(const struct kt_place *place)
{
	static const char *const prefixes[] = { "kprobe_",
						"kretprobe_",
						"fentry_",
						"fexit_",
						"fprobe_",
						"__uprobe_perf_func",
						"uprobe_dispatcher",
						"ftrace_",
						"arch_ftrace_ops_list_func",
						"opt_pre_handler",
						"optimized_callback",
						NULL };

	return !place || !strcmp(place->object->name, KT_DEVICE_NAME) ||
	       kt_delivers_to_perf(place->name) || kt_begins_any(place->name, prefixes);
}

bool kt_row_frames(const struct kt_row *row, struct kt_frames *frames)
{
	bool delivering = kt_is_event(row->record);
	struct kt_row_data data;
	u32 count, left_out = 0;

	kt_row_data_init(&data, row);
	if (!data.stack)
		return false;
	count = KT_MIN(data.stack->length / sizeof(u64), KT_MAX_FRAMES);
	frames->count = 0;
	frames->state = data.stack->state;
	for (u32 i = 0; i < count; i++) {
		u64 addr = data.stack->payload[i];
		const struct kt_place *place = kt_symbolize_return(&row->symbolizer, addr,
								   row->record->time);

		if (place && place->entry == KT_RETURN_DIVERTED)
			continue;
		delivering = delivering && left_out < MAX_DELIVERY_FRAMES &&
			     kt_delivers_events(place);
		if (delivering)
			left_out++;
		else
			frames->addrs[frames->count++] = addr;
	}
	return true;
}

void kt_append_stack(struct kt_builder *to, const struct kt_row *row,
		     const struct kt_frames *frames, const char *separator)
{
	for (u32 i = 0; i < frames->count; i++) {
		u64 addr = frames->addrs[i];
		const struct kt_place *place = kt_symbolize_return(&row->symbolizer, addr,
								   row->record->time);

		kt_append_word(to, i ? separator : "");
		if (place) {
			kt_append_phrase(to, place->name, place->length);
			kt_append_word(to, "+");
			addr -= place->addr - place->offset;
		}
		kt_append_hex(to, addr);
	}
	if (frames->state == KT_VALUE_WHOLE)
		return;
	kt_append_word(to, frames->count ? separator : "");
	kt_append_word(to, frames->state == KT_VALUE_CUT ? "..." : FAULT);
}

bool kt_get_stack(void *row, u32 param, struct kt_cell *cell)
{
	struct kt_builder text = kt_builder_on(cell->scratch, KT_MAX_LONG_TEXT);
	struct kt_frames frames;

	if (!kt_row_frames(row, &frames))
		return false;
	kt_append_stack(&text, row, &frames, ";");
	return kt_cell_built(cell, &text);
}

/* The address of an instruction of the call, or of the trap; 0 if that is unknown. */
static u64 kt_row_site(const struct kt_row *row)
{
	struct kt_frames frames;

	if (kt_is_trap(row->record))
		return kt_field(row->record, KT_FIELD_CALLER);
	if (kt_is_event(row->record))
		return kt_row_frames(row, &frames) && frames.count ? frames.addrs[0] - 1 : 0;
	if (kt_has_field(row->record, KT_FIELD_CALLER) && kt_row_caller(row) &&
	    kt_row_caller(row)->entry == KT_RETURN_NONE)
		return kt_field(row->record, KT_FIELD_CALLER) - 1;
	return 0;
}

bool kt_get_line(void *data, u32 param, struct kt_cell *cell)
{
	const struct kt_row *row = data;
	u64 site = kt_row_site(row);
	const struct kt_place *place = kt_symbolize(&row->symbolizer, site, row->record->time);
	const char *text = place && row->lines ? kt_kernel_line(row->lines, place, site) : NULL;

	return text && kt_cell_text(cell, text, strnlen(text, KT_MAX_LONG_TEXT), false);
}
