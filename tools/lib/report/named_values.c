// SPDX-License-Identifier: GPL-2.0-only
#include <strings.h>

#include "base/suggest.h"
#include "report/hints.h"
#include "report/named_values.h"
#include "types/value.h"

#define NO_FIELD 1
#define FIRST_FIELD 2

static const struct kt_column *kt_column_spelled(const char *text)
{
	for (size_t i = 0; i < KT_COLUMNS; i++) {
		if (!strcasecmp(kt_record_columns[i].name, text))
			return &kt_record_columns[i];
	}
	return NULL;
}

const struct kt_column *kt_column_named(const struct kt_expression *expression)
{
	return kt_column_spelled(expression->text);
}

/* Whether the expression is only a name, perhaps with a cast to a number. */
static bool kt_is_bare(const struct kt_expression *expression)
{
	const struct kt_expression_step *step = expression->steps;

	return !expression->nr_steps ||
	       (expression->nr_steps == 1 && step->kind == KT_EXPR_CAST && !step->number);
}

void kt_value_name_init(struct kt_value_name *name, const struct kt_expression *expression,
			bool may_be_column)
{
	char *end = name->compact;
	struct kt_ctype cast;

	*name = (struct kt_value_name){ .field = KT_TERM_BY_NAME };
	for (const char *at = expression->text; *at; at++) {
		if (!strchr(KT_BLANKS, *at))
			*end++ = *at;
	}
	memcpy(name->heading, name->compact, sizeof(name->heading) - 1);
	if (!kt_is_bare(expression))
		return;
	stpcpy(name->base, expression->base);
	if (expression->nr_steps && kt_ctype_find_plain(expression->steps[0].name, &cast))
		name->cast = cast.plain;
	name->field = kt_field_of_name(name->base);
	if (name->field == KT_TERM_DUR)
		name->column = &kt_record_columns[KT_COL_DUR_USEC];
	else if (name->field == KT_TERM_BY_NAME && may_be_column)
		name->column = kt_column_named(expression);
}

void kt_value_name_destroy(struct kt_value_name *name)
{
	kt_map_destroy(&name->by_event);
	free(name->fields.items);
	free(name->symbols.items);
}

u32 kt_value_name_needs(const struct kt_value_name *name)
{
	if (name->column)
		return name->column->needs | KT_FIELD(TAG);
	return kt_record_columns[KT_COL_ARGS].needs | kt_record_columns[KT_COL_RET_VAL].needs;
}

static bool kt_set_number(struct kt_named_value *value, const struct kt_type *type, u64 bits)
{
	value->form = KT_FORM_NUMBER;
	value->type = *type;
	value->bits = bits;
	return true;
}

static bool kt_set_string(struct kt_named_value *value, const void *text, size_t length)
{
	value->form = KT_FORM_TEXT;
	value->text = text;
	value->length = strnlen(text, length);
	return true;
}

static bool kt_find_cell(const struct kt_column *column, struct kt_row *row, bool prefers_text,
			 struct kt_named_value *value)
{
	struct kt_type type = { .kind = KT_TYPE_UNSIGNED, .size = sizeof(u64) };
	struct kt_cell cell = { .scratch = value->scratch };

	if (!column->get(row, column->param, &cell) || (cell.text && !cell.length))
		return false;
	if (cell.text && (prefers_text || !cell.ranked))
		return kt_set_string(value, cell.text, cell.length);
	if (column->kind == KT_KIND_SIGNED)
		type.kind = KT_TYPE_SIGNED;
	return kt_set_number(value, &type, cell.number);
}

static bool kt_set_fetched(struct kt_named_value *value, const struct kt_fetched_value *fetched)
{
	const struct kt_item *item = fetched->item;

	value->fetched = *fetched;
	value->form = KT_FORM_UNREAD;
	if (!kt_was_read(item))
		return true;
	if (item->kind == KT_ITEM_NUMBER)
		return kt_set_number(value, &fetched->description->type, item->payload[0]);
	value->is_cut = item->state == KT_VALUE_CUT;
	return kt_set_string(value, item->payload, item->length);
}

static bool kt_equals_without_blanks(const char *text, const char *compact)
{
	for (;; text++, compact++) {
		text += strspn(text, KT_BLANKS);
		if (*text != *compact || !*text)
			return *text == *compact;
	}
}

static bool kt_find_fetched(const struct kt_value_name *name, const struct kt_row_data *data,
			    struct kt_named_value *value)
{
	for (u32 i = 0; i < data->count; i++) {
		const struct kt_value_description *description = data->values[i].description;

		if (description && kt_equals_without_blanks(description->expression, name->compact))
			return kt_set_fetched(value, &data->values[i]);
	}
	return false;
}

/* The register of the argument, or KT_MAX_ARGS if no single register has one of that name. */
static u32 kt_register_of(const struct kt_value_name *name, const struct kt_prototype *prototype)
{
	if (name->field < KT_MAX_ARGS)
		return name->field;
	for (u32 n = 0; prototype && n < KT_MIN(prototype->nr_args, KT_MAX_ARGS); n++) {
		const struct kt_type *type = &prototype->args[n];

		if (!strncmp(type->name, name->base, sizeof(type->name) - 1))
			return type->flags & (KT_TYPE_CONTINUES | KT_TYPE_INDIRECT) ? KT_MAX_ARGS :
										      n;
	}
	return KT_MAX_ARGS;
}

static bool kt_find_argument(const struct kt_value_name *name, struct kt_row *row,
			     const struct kt_row_data *data, bool prefers_text,
			     struct kt_named_value *value)
{
	const struct kt_prototype *prototype = kt_row_signature(row);
	const struct kt_fetched_value *replacement;
	u32 n = kt_register_of(name, prototype);
	struct kt_cell cell;

	if (n == KT_MAX_ARGS)
		return false;
	replacement = prefers_text ? kt_value_for_argument(data, n) : NULL;
	if (replacement)
		return kt_set_fetched(value, replacement);
	if (!kt_get_arg(row, n, &cell))
		return false;
	if (prototype && n < prototype->nr_args)
		return kt_set_number(value, &prototype->args[n], cell.number);
	return kt_set_number(value, &kt_unknown_type, cell.number);
}

/* The field of this name in the event of the row, or NULL. */
static const struct kt_event_field *kt_event_field_of(struct kt_value_name *name,
						      const struct kt_row *row)
{
	u32 key = kt_field(row->record, KT_FIELD_FUNCTION);
	u64 *known = kt_map_at(&name->by_event, key);

	if (!*known) {
		const char *format = kt_described_format(&row->capture->descriptions, key);
		kt_event_fields all = {};

		*known = NO_FIELD;
		if (format)
			kt_event_parse_fields(format, &all);
		kt_vec_for_each(field, &all) {
			size_t nr_symbols = name->symbols.count;

			if (strcmp(field->name, name->base) != 0)
				continue;
			*known = FIRST_FIELD + name->fields.count;
			kt_event_parse_symbols(format, field->name, *known, &name->symbols);
			if (name->symbols.count > nr_symbols)
				field->type.plain.enumeration = *known;
			kt_vec_push(&name->fields, *field);
		}
		free(all.items);
	}
	return *known == NO_FIELD ? NULL : &name->fields.items[*known - FIRST_FIELD];
}

/* Reads a little-endian number from an entry, which may have been cut short or damaged. */
static bool kt_read_number(const struct kt_item *entry, u32 offset, u32 size, u64 *number)
{
	*number = 0;
	if (!size || size > sizeof(*number) || offset + size > entry->length)
		return false;
	memcpy(number, (const u8 *)entry->payload + offset, size);
	return true;
}

static bool kt_read_string(const struct kt_item *entry, const struct kt_event_field *field,
			   struct kt_named_value *value)
{
	u64 offset = field->offset, length = field->type.elements, location;

	if (field->location) {
		if (!kt_read_number(entry, field->offset, sizeof(u32), &location))
			return false;
		offset = (u16)location;
		length = location >> 16;
		if (field->location == KT_FETCH_REL_LOC)
			offset += field->offset + sizeof(u32);
	}
	if (offset >= entry->length)
		return false;
	kt_set_string(value, (const u8 *)entry->payload + offset,
		      KT_MIN(length, entry->length - offset));
	value->is_cut = entry->state == KT_VALUE_CUT && offset + value->length == entry->length;
	return true;
}

static bool kt_find_event_field(struct kt_value_name *name, const struct kt_row *row,
				const struct kt_item *entry, struct kt_named_value *value)
{
	static const struct kt_type pointer = { .kind = KT_TYPE_POINTER, .size = sizeof(u64) };
	const struct kt_event_field *field = kt_event_field_of(name, row);
	const struct kt_type *type;
	u64 bits;

	if (!field || (field->type.elements && !field->type.is_char))
		return false;
	value->form = KT_FORM_UNREAD;
	type = field->type.pointers ? &pointer : &field->type.plain;
	if (field->type.elements)
		kt_read_string(entry, field, value);
	else if (kt_read_number(entry, field->offset, type->size, &bits))
		kt_set_number(value, type, bits);
	return true;
}

static bool kt_find_in_record(struct kt_value_name *name, struct kt_row *row, bool prefers_text,
			      struct kt_named_value *value)
{
	struct kt_row_data data;

	if (name->field == KT_TERM_RET && !kt_is_event(row->record)) {
		const struct kt_type *type = kt_row_result_type(row);

		return type && type->kind < KT_TYPE_IN_MEMORY &&
		       kt_set_number(value, type, kt_field(row->record, KT_FIELD_RETVAL));
	}
	kt_row_data_init(&data, row);
	if (*name->base && !data.entry && kt_find_argument(name, row, &data, prefers_text, value))
		return true;
	if (kt_find_fetched(name, &data, value))
		return true;
	return *name->base && data.entry && kt_find_event_field(name, row, data.entry, value);
}

bool kt_find_value(struct kt_value_name *name, struct kt_row *row, bool prefers_text,
		   struct kt_named_value *value)
{
	bool found;

	value->bits = 0;
	value->is_cut = false;
	value->fetched = (struct kt_fetched_value){};
	if (name->column)
		found = kt_find_cell(name->column, row, prefers_text, value);
	else
		found = kt_find_in_record(name, row, prefers_text, value);
	if (found)
		name->found = true;
	return found;
}

/* Appends a number as the event's text or the column Args would show it. */
static void kt_append_number_of(struct kt_builder *to, const struct kt_value_name *name,
				struct kt_row *row, struct kt_named_value *value)
{
	const struct kt_value_names names = { row->capture, &row->symbolizer, row->record->time };
	struct kt_type type = value->type;
	const char *end;

	if (kt_is_event(row->record) && !name->cast.size) {
		kt_vec_for_each(symbol, &name->symbols) {
			if (symbol->enumeration == type.enumeration &&
			    symbol->value == kt_value_of(&type, value->bits)) {
				kt_append_phrase(to, symbol->name, strlen(symbol->name));
				return;
			}
		}
		type.enumeration = 0;
		/* Events keep addresses of code, such as call_site, in an unsigned long. */
		if (type.kind == KT_TYPE_UNSIGNED && value->bits & BIT(63))
			type.kind = KT_TYPE_POINTER;
	}
	end = kt_put_typed(value->scratch, &names, &type, value->bits);
	kt_append_phrase(to, value->scratch, end - value->scratch);
}

static bool kt_get_named(void *data, u32 index, struct kt_cell *cell)
{
	struct kt_builder text = kt_builder_on(cell->scratch, KT_MAX_LONG_TEXT);
	struct kt_row *row = data;
	struct kt_value_name *name = &row->groupings[index];
	struct kt_named_value value;

	if (!kt_find_value(name, row, !name->cast.size, &value))
		return false;
	if (name->column)
		return kt_cell_number(cell, value.bits);
	if (name->cast.size)
		value.type = name->cast;
	else if (name->field == KT_TERM_RET && !kt_is_event(row->record))
		return kt_get_result(row, 0, cell);

	if (value.fetched.item) {
		kt_append_value(&text, row, &value.fetched);
	} else if (value.form == KT_FORM_TEXT) {
		kt_append_quoted(&text, value.text, value.length);
		kt_append_word(&text, value.is_cut ? "..." : "");
	} else if (value.form == KT_FORM_NUMBER) {
		kt_append_number_of(&text, name, row, &value);
	}
	cell->ranked = value.form == KT_FORM_NUMBER;
	cell->number = cell->ranked ? kt_value_of(&value.type, value.bits) : 0;
	return kt_cell_built(cell, &text);
}

struct kt_column kt_named_column(const struct kt_value_name *name, u32 index)
{
	return (struct kt_column){
		.name = name->heading,
		.meaning = "Value of this name",
		.kind = name->column ? name->column->kind : KT_KIND_TEXT,
		.width = -(int)strlen(name->heading),
		.get = kt_get_named,
		.param = index,
		.needs = kt_value_name_needs(name),
	};
}

/* The fields of all events in the capture. The caller frees the items. */
static kt_event_fields kt_all_fields(const struct kt_capture *capture)
{
	kt_event_fields fields = {};

	kt_for_each_description(description, &capture->descriptions) {
		const char *format = kt_described_format(&capture->descriptions, description->key);

		if (format)
			kt_event_parse_fields(format, &fields);
	}
	return fields;
}

static bool kt_has_argument_or_field(const struct kt_capture *capture, const char *name)
{
	kt_event_fields fields = kt_all_fields(capture);
	bool found = false;

	kt_vec_for_each(field, &fields) {
		if (!strcmp(field->name, name))
			found = true;
	}
	free(fields.items);
	kt_vec_for_each(prototype, &capture->prototypes) {
		for (u32 n = 0; n < KT_MIN(prototype->nr_args, KT_MAX_ARGS); n++) {
			if (!strncmp(prototype->args[n].name, name,
				     sizeof(prototype->args[n].name)))
				found = true;
		}
	}
	return found;
}

void kt_warn_of_hidden_name(const char *typed, const struct kt_capture *capture)
{
	const struct kt_column *column = kt_column_spelled(typed);

	if (column && strcmp(column->name, typed) != 0 && kt_has_argument_or_field(capture, typed))
		kt_warn("%s is taken as the column %s; write (%s) for the argument or field of that name, or %s for the column",
			typed, column->name, typed, column->name);
}

static void kt_consider_names(struct kt_suggestions *best, const struct kt_capture *capture)
{
	for (size_t i = 0; i < KT_COLUMNS; i++)
		kt_suggestions_consider(best, kt_record_columns[i].name);
	kt_vec_for_each(prototype, &capture->prototypes) {
		for (u32 n = 0; n < KT_MIN(prototype->nr_args, KT_MAX_ARGS); n++) {
			const char *name = prototype->args[n].name;

			if (kt_is_plain(name, strnlen(name, sizeof(prototype->args[n].name) - 1)) &&
			    memchr(name, 0, sizeof(prototype->args[n].name)) &&
			    strcmp(name, best->wanted) != 0)
				kt_suggestions_consider(best, name);
		}
	}
}

int kt_fail_unknown_name(const struct kt_value_name *name, const struct kt_capture *capture)
{
	struct kt_suggestions best = kt_suggestions_for(name->base);
	KT_AUTO_FREE char *advice = NULL;
	kt_event_fields fields;

	if (name->field == KT_TERM_RET || name->field == KT_TERM_DUR)
		return kt_fail(EINVAL,
			       "none of these calls has a return, which %s needs; record with %s",
			       name->base, kt_hint_ktracer(capture, "--returns").text);
	if (name->column)
		return kt_fail(EINVAL, "the column %s is empty in all these rows; test another",
			       name->column->name);
	if (!*name->base)
		return kt_fail(
			EINVAL,
			"none of these rows has the value %s; record it with %s, and write it here in the same way",
			name->compact, kt_hint_ktracer(capture, "--fetch").text);
	kt_consider_names(&best, capture);
	fields = kt_all_fields(capture);
	kt_vec_for_each(field, &fields) {
		if (strcmp(field->name, name->base) != 0)
			kt_suggestions_consider(&best, field->name);
	}
	/* An event's text need not call a field by its name. */
	if (fields.count)
		advice = kt_format(
			"-T shows the names of arguments, and 'ktracer --list-events EVENT' those of fields");
	else
		advice = kt_format("-T shows the names that they have");
	advice = kt_suggestions_append(&best, advice);
	free(fields.items);
	return kt_fail(
		EINVAL,
		"there is no column '%s', and none of these rows has such an argument or field; %s",
		name->base, advice);
}
