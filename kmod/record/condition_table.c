// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "base/area.h"
#include "base/lock.h"
#include "record/condition_table.h"
#include "record/writer.h"

/* A patch site lies up to this many bytes after its function's entry, at a multiple of the step. */
#define MAX_SITE_OFFSET 48
#define SITE_STEP 4
/* Addresses in one slot share a bucket, so one lookup finds a function whose site follows an ENDBR. */
#define SLOT_SIZE 8

bool kt_terms_are_valid(const struct kt_term *terms, u32 count)
{
	u32 run = 0;

	for (const struct kt_term *term = terms; count--; term++) {
		if (term->condition >= KT_MAX_CONDITIONS || term->field >= KT_TERM_OPERANDS ||
		    (term->field >= KT_ARCH_ARGS && term->field < KT_TERM_RET) ||
		    !is_power_of_2(term->size) || term->size > sizeof(u64) ||
		    term->op & ~KT_OP_ALL || term->flags & ~KT_TERM_FLAGS ||
		    ++run > KT_MAX_CONDITIONS * KT_MAX_TERMS_EACH)
			return false;
		if (term->flags & KT_TERM_LAST)
			run = 0;
	}
	return !run;
}

/* Finds a function in the bucket of @addr that begins from @addr to @ip, whole steps before @ip. */
static __always_inline struct kt_conditions *kt_conditions_in_slot(
	const struct kt_condition_table *table, unsigned long addr, unsigned long ip)
{
	struct kt_conditions *conditions;

	hash_for_each_possible_rcu_notrace(table->buckets, conditions, node, addr / SLOT_SIZE) {
		unsigned long offset = ip - conditions->entry;

		if (offset <= ip - addr && offset % SITE_STEP == 0)
			return conditions;
	}
	return NULL;
}

const struct kt_conditions *kt_condition_table_find(const struct kt_condition_table *table,
						    unsigned long ip)
{
	for (unsigned long addr = round_down(ip, SLOT_SIZE);
	     ip - addr < MAX_SITE_OFFSET + SLOT_SIZE; addr -= SLOT_SIZE) {
		const struct kt_conditions *conditions = kt_conditions_in_slot(table, addr, ip);

		if (conditions)
			return conditions;
	}
	return NULL;
}

static void kt_conditions_set_terms(struct kt_conditions *conditions, const struct kt_term *term)
{
	conditions->terms = term;
	do {
		if (term->flags & KT_TERM_STOPS)
			conditions->stop_mask |= BIT(term->condition);
		else
			conditions->record_mask |= BIT(term->condition);
		if (term->flags & KT_TERM_SNAPSHOTS)
			conditions->snapshot_mask |= BIT(term->condition);
		if (term->field >= KT_TERM_RET)
			conditions->exit_mask |= BIT(term->condition);
	} while (!(term++->flags & KT_TERM_LAST));
}

int kt_condition_table_add(struct kt_condition_table *table, const struct kt_function *functions,
			   u32 count, const struct kt_term *terms)
{
	lockdep_assert_held(&kt_lock);
	for (const struct kt_function *function = functions; count--; function++) {
		u32 first = function->flags >> KT_FUNC_TERMS_SHIFT;
		struct kt_conditions *conditions;

		if (!(function->flags & KT_FUNC_CONDITIONAL))
			continue;
		conditions = kzalloc(sizeof(*conditions), KT_GFP);
		if (!conditions)
			return -ENOMEM;
		conditions->entry = function->addr;
		conditions->tag = kt_record_tag(function->flags);
		if (first)
			kt_conditions_set_terms(conditions, &terms[first - 1]);
		hash_add_rcu(table->buckets, &conditions->node, conditions->entry / SLOT_SIZE);
		cond_resched();
	}
	return 0;
}

static void kt_conditions_unlink(struct kt_conditions *conditions, struct kt_conditions **removed)
{
	hash_del_rcu(&conditions->node);
	conditions->next_removed = *removed;
	*removed = conditions;
}

/* A writer that looks up another function may be walking through these entries, so wait first. */
static void kt_conditions_free(struct kt_conditions *removed)
{
	if (removed)
		kt_rings_wait_for_writers();
	while (removed) {
		struct kt_conditions *next = removed->next_removed;

		kfree(removed);
		removed = next;
	}
}

void kt_condition_table_remove(struct kt_condition_table *table,
			       const struct kt_function *functions, u32 count)
{
	struct kt_conditions *removed = NULL;

	lockdep_assert_held(&kt_lock);
	for (u32 i = 0; i < count; i++) {
		struct kt_conditions *conditions = kt_conditions_in_slot(table, functions[i].addr,
									 functions[i].addr);

		if (conditions)
			kt_conditions_unlink(conditions, &removed);
	}
	kt_conditions_free(removed);
}

void kt_condition_table_clear(struct kt_condition_table *table)
{
	struct kt_conditions *conditions, *removed = NULL;
	struct hlist_node *next;
	unsigned int bucket;

	lockdep_assert_held(&kt_lock);
	hash_for_each_safe(table->buckets, bucket, next, conditions, node)
		kt_conditions_unlink(conditions, &removed);
	kt_conditions_free(removed);
}
