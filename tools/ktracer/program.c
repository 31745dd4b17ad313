// SPDX-License-Identifier: GPL-2.0-only
#include "program.h"

void kt_program_store_destroy(struct kt_program_store *store)
{
	kt_map_destroy(&store->programs);
	kt_map_destroy(&store->texts);
}

u32 kt_store_text(struct kt_program_store *store, const char *text)
{
	u64 *offset = kt_map_at(&store->texts, kt_hash(text, strlen(text)));

	if (!*offset) {
		*offset = store->list->strings.count + 1;
		do {
			kt_vec_push(&store->list->strings, *text);
		} while (*text++);
	}
	return *offset - 1;
}

/* Describes the value for readers, with the enumerators of its type, and returns its key. */
static u32 kt_describe_value(const struct kt_draft *draft, const struct kt_value *value)
{
	const struct kt_capture *types = draft->site->scope.types;
	u32 enumeration = value->description.type.enumeration;
	size_t size = sizeof(value->description);
	KT_AUTO_FREE struct kt_value_description *description =
		kt_alloc(1, size + (enumeration ? types->enumerators.count : 0) *
					    sizeof(struct kt_enumerator));

	*description = value->description;
	description->type.enumeration = 0;
	for (size_t i = 0; enumeration && i < types->enumerators.count; i++) {
		struct kt_enumerator named = types->enumerators.items[i];

		if (named.enumeration != enumeration || named.alias)
			continue;
		named.enumeration = 0;
		description->enumerators[description->nr_enumerators++] = named;
		size += sizeof(named);
	}
	return kt_descriptions_add(&draft->store->list->descriptions, draft->store->earlier,
				   KT_DESCRIBES_VALUE, description, size);
}

/* Returns the index of the fetch that reads what @fetch does, or draft->nr_fetches. */
static u32 kt_draft_find(const struct kt_draft *draft, struct kt_fetch fetch, bool by_key)
{
	u32 index = 0;

	for (; index < draft->nr_fetches; index++) {
		const struct kt_fetch *other = &draft->fetches[index];

		if (!by_key) {
			fetch.key = other->key;
			fetch.flags = (fetch.flags & ~KT_FETCH_USER) |
				      (other->flags & KT_FETCH_USER);
		}
		if (!memcmp(&fetch, other, sizeof(fetch)))
			break;
	}
	return index;
}

/* Returns the index of the value's fetch, or a negative errno. */
static int kt_draft_add_value(struct kt_draft *draft, const struct kt_value *value, bool is_late)
{
	struct kt_fetch fetch = value->fetch;
	u32 index;

	/* The key stands for the expression, which tells apart two members of a union. */
	fetch.key = kt_describe_value(draft, value);
	index = kt_draft_find(draft, fetch, true);
	if (index < draft->nr_fetches)
		return (int)index;
	if (index == KT_MAX_FETCHES_EACH)
		return kt_fail(EINVAL, "a call has at most %d fetched values; leave some out",
			       KT_MAX_FETCHES_EACH);
	draft->fetches[index] = fetch;
	draft->late &= ~BIT(index);
	if (is_late || value->fetch.base == KT_BASE_RET)
		draft->late |= BIT(index);
	return (int)draft->nr_fetches++;
}

/* The table of system calls gives a pointer the same type as flags of type long. */
static bool kt_may_be_syscall_pointer(const struct kt_trace_point *site,
				      const struct kt_expression *expression,
				      const struct kt_value *value)
{
	return site->prototype && site->prototype->flags & KT_PROTOTYPE_SYSCALL &&
	       !expression->nr_steps && value->fetch.base < KT_BASE_RET &&
	       !(value->fetch.flags & KT_FETCH_STRING) &&
	       value->description.type.kind == KT_TYPE_BITS &&
	       value->description.type.size == sizeof(u64);
}

int kt_draft_add_fetch(struct kt_draft *draft, const struct kt_expression *expression,
		       bool *is_address, bool *has_base)
{
	struct kt_value value;
	int err = kt_value_compile(&value, draft->site, expression, false);

	*has_base = value.has_base;
	if (err)
		return err;
	err = kt_draft_add_value(draft, &value, false);
	if (err < 0)
		return err;
	if (kt_may_be_syscall_pointer(draft->site, expression, &value))
		*is_address = true;
	return 0;
}

void kt_draft_add_names(struct kt_draft *draft)
{
	const struct kt_prototype *prototype = draft->site->prototype;
	struct kt_value value;

	for (u32 n = 0; prototype && n < prototype->nr_args; n++) {
		u32 index;

		if (!kt_value_compile_name(&value, draft->site, n))
			continue;
		/* If the user has asked for the same name, it is read once, and shown as the argument. */
		index = kt_draft_find(draft, value.fetch, false);
		if (index < draft->nr_fetches) {
			value.description.flags = 0;
			draft->fetches[index].key = kt_describe_value(draft, &value);
		} else {
			kt_draft_add_value(draft, &value, false);
		}
	}
}

static bool kt_needs_fetch(const struct kt_trace_point *site,
			   const struct kt_comparison *comparison)
{
	const struct kt_expression *operand = &comparison->operand;

	return site->fields || comparison->is_text || !strcmp(operand->base, "current") ||
	       (operand->nr_steps && !comparison->cast.kind);
}

/* A value of an event's field goes by the name that the event prints, or else by its enumerator. */
static int kt_complete_number_term(const struct kt_trace_point *site,
				   const struct kt_comparison *comparison, struct kt_type type,
				   struct kt_term *term, struct kt_term_warnings *warnings)
{
	struct kt_comparison resolved = *comparison;
	kt_event_symbols symbols = {};

	if (site->format && *comparison->value_name && !comparison->operand.nr_steps)
		kt_event_parse_symbols(site->format, comparison->operand.base, 0, &symbols);
	kt_vec_for_each(symbol, &symbols) {
		if (strcmp(symbol->name, comparison->value_name) != 0)
			continue;
		*resolved.value_name = 0;
		resolved.value = symbol->value;
		resolved.negative = (s64)symbol->value < 0;
	}
	free(symbols.items);
	return kt_complete_term(site->scope.types, &resolved, type, term, warnings);
}

/* Replaces @value, which is that of @operand, by the name of what it points to. */
static bool kt_compile_name_of(struct kt_value *value, const struct kt_trace_point *site,
			       const struct kt_expression *operand)
{
	u32 base = value->fetch.base;

	if (site->prototype && !operand->nr_steps && base < site->prototype->nr_args)
		return kt_value_compile_name(value, site, base);
	return kt_value_compile_name_at(value, site, operand);
}

/* A value that a function's condition tests is recorded too. An event's text has its fields anyway. */
static int kt_make_fetched_term(struct kt_draft *draft, const struct kt_comparison *comparison,
				struct kt_term *term, struct kt_term_warnings *warnings,
				bool *has_base)
{
	const struct kt_trace_point *site = draft->site;
	const char *name = comparison->operand.text;
	struct kt_value value;
	int index, err = kt_value_compile(&value, site, &comparison->operand, !comparison->is_text);

	*has_base = value.has_base;
	if (err)
		return err;
	if (value.fetch.flags & KT_FETCH_STRING && !comparison->is_text)
		return kt_fail(EINVAL, "%s is a string; compare it with a text in double quotes",
			       name);
	/* A report shows a structure such as a dentry as its name, so a text is compared with that. */
	if (comparison->is_text && !(value.fetch.flags & KT_FETCH_STRING) &&
	    !kt_compile_name_of(&value, site, &comparison->operand))
		return kt_fail(
			EINVAL,
			"%s is not known to be a string; name a member that is one, or write (char *)%s if it points to text",
			name, name);
	if (comparison->is_text && strstr(value.description.expression, "d_name.name") &&
	    strchr(comparison->text, '/') && strcmp(comparison->text, "/") != 0)
		warnings->has_path = true;
	if (comparison->is_text && !comparison->is_glob && strchr(comparison->text, '*'))
		warnings->has_star = true;
	index = kt_draft_add_value(draft, &value, site->fields && !comparison->operand.nr_steps);
	if (index < 0)
		return index;
	term->field = KT_TERM_FETCHED + index;
	if (!comparison->is_text)
		return kt_complete_number_term(site, comparison, value.description.type, term,
					       warnings);
	if (comparison->op != KT_OP_EQUAL)
		term->flags |= KT_TERM_NEGATED;
	term->text = kt_store_text(draft->store, comparison->text);
	if (comparison->is_glob)
		term->flags |= KT_TERM_GLOB;
	return 0;
}

int kt_draft_add_condition(struct kt_draft *draft, const struct kt_clause *clause,
			   struct kt_term blank, struct kt_term_warnings *warnings, bool *has_base)
{
	const struct kt_trace_point *site = draft->site;
	u32 nr_fetches = draft->nr_fetches;

	for (u32 i = 0; i < clause->comparisons.count; i++) {
		const struct kt_comparison *comparison = &clause->comparisons.items[i];
		struct kt_term *term = &draft->terms[draft->nr_terms + i];
		int err;

		*term = blank;
		*has_base = false;
		if (site->fields && comparison->timer == KT_TIMER_OPEN)
			err = kt_fail(EINVAL, "an event is never open");
		else if (kt_needs_fetch(site, comparison))
			err = kt_make_fetched_term(draft, comparison, term, warnings, has_base);
		else
			err = kt_make_term(site->scope.types, comparison, site->prototype, term,
					   warnings);
		if (err) {
			draft->nr_fetches = nr_fetches;
			return err;
		}
	}
	draft->nr_terms += clause->comparisons.count;
	return 0;
}

/* With a mask of 0 every number is in the range, so the negated term never holds. */
void kt_draft_add_never(struct kt_draft *draft, struct kt_term blank)
{
	blank.flags |= KT_TERM_NEGATED;
	draft->terms[draft->nr_terms++] = blank;
}

/* Moves the late fetches to the end, and returns how many others there are. */
static u32 kt_draft_order(struct kt_draft *draft)
{
	struct kt_fetch ordered[KT_MAX_FETCHES_EACH];
	u32 early = draft->nr_fetches -
		    __builtin_popcount(draft->late & (BIT(draft->nr_fetches) - 1));
	u32 next_early = 0, next_late = early;
	u8 places[KT_MAX_FETCHES_EACH];

	for (u32 i = 0; i < draft->nr_fetches; i++) {
		places[i] = draft->late & BIT(i) ? next_late++ : next_early++;
		ordered[places[i]] = draft->fetches[i];
	}
	memcpy(draft->fetches, ordered, draft->nr_fetches * sizeof(*ordered));
	for (struct kt_term *term = draft->terms; term < draft->terms + draft->nr_terms; term++) {
		if (term->field >= KT_TERM_FETCHED)
			term->field = KT_TERM_FETCHED + places[term->field - KT_TERM_FETCHED];
	}
	return early;
}

static u32 kt_append_program(const struct kt_draft *draft, u32 early)
{
	struct kt_function_list *list = draft->store->list;
	const struct kt_program program = {
		.first_term = draft->nr_terms ? list->terms.count + 1 : 0,
		.first_fetch = list->fetches.count,
		.nr_fetches = early,
		.nr_late_fetches = draft->nr_fetches - early,
	};

	for (u32 i = 0; i < draft->nr_terms; i++)
		kt_vec_push(&list->terms, draft->terms[i]);
	for (u32 i = 0; i < draft->nr_fetches; i++)
		kt_vec_push(&list->fetches, draft->fetches[i]);
	kt_vec_push(&list->programs, program);
	return list->programs.count << KT_FUNC_PROGRAM_SHIFT;
}

static bool kt_draft_needs_return(const struct kt_draft *draft, u32 early)
{
	for (u32 i = 0; i < draft->nr_terms; i++) {
		if (draft->terms[i].field == KT_TERM_RET || draft->terms[i].field == KT_TERM_DUR)
			return true;
	}
	return early < draft->nr_fetches;
}

u32 kt_draft_store(struct kt_draft *draft)
{
	u32 early = kt_draft_order(draft), flags;
	u64 hashes[3] = { early }, *stored;

	if (!draft->nr_terms && !draft->nr_fetches)
		return 0;
	if (draft->nr_terms)
		draft->terms[draft->nr_terms - 1].flags |= KT_TERM_LAST;
	hashes[1] = kt_hash(draft->terms, draft->nr_terms * sizeof(*draft->terms));
	hashes[2] = kt_hash(draft->fetches, draft->nr_fetches * sizeof(*draft->fetches));
	stored = kt_map_at(&draft->store->programs, kt_hash(hashes, sizeof(hashes)));
	if (!*stored)
		*stored = kt_append_program(draft, early);
	flags = *stored;
	if (draft->site->fields)
		return flags;
	if (!draft->nr_terms)
		flags |= KT_FUNC_ONLY_FETCHES;
	return kt_draft_needs_return(draft, early) ? flags | KT_FUNC_RETURN : flags;
}
