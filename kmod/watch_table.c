// SPDX-License-Identifier: GPL-2.0-only
/* Finding a function's watch from the address that a hook reports. */
#include <linux/hashtable.h>
#include <linux/slab.h>

#include "area.h"
#include "watch.h"

/* How far behind the entry a hook's site can lie, and in what steps. */
#define MAX_SITE_OFFSET 48
#define SITE_STEP 4

static DEFINE_HASHTABLE(watches, 13);

int kt_terms_check(const struct kt_term *terms, u32 count)
{
	u32 run = 0;

	for (const struct kt_term *term = terms; count--; term++) {
		if (term->condition >= KT_MAX_CONDITIONS || term->field >= KT_TERM_OPERANDS ||
		    (term->field >= KT_ARCH_ARGS && term->field < KT_TERM_RET) ||
		    !is_power_of_2(term->size) || term->size > sizeof(u64) ||
		    term->op & ~KT_OP_ALL || term->flags & ~KT_TERM_FLAGS ||
		    ++run > KT_MAX_CONDITIONS * KT_MAX_TERMS_EACH)
			return -EINVAL;
		if (term->flags & KT_TERM_LAST)
			run = 0;
	}
	return run ? -EINVAL : 0;
}

static struct kt_watch *kt_watch_at(unsigned long entry)
{
	struct kt_watch *watch;

	hash_for_each_possible_rcu_notrace(watches, watch, node, entry) {
		if (watch->entry == entry)
			return watch;
	}
	return NULL;
}

const struct kt_watch *kt_watch_find(unsigned long ip)
{
	const struct kt_watch *watch = NULL;

	for (unsigned long back = 0; !watch && back <= MAX_SITE_OFFSET; back += SITE_STEP)
		watch = kt_watch_at(ip - back);
	return watch;
}

static void kt_watch_set_terms(struct kt_watch *watch, const struct kt_term *term)
{
	watch->terms = term;
	do {
		if (term->flags & KT_TERM_STOPS)
			watch->stops |= BIT(term->condition);
		else
			watch->records |= BIT(term->condition);
		if (term->field >= KT_TERM_RET)
			watch->late |= BIT(term->condition);
	} while (!(term++->flags & KT_TERM_LAST));
}

int kt_watches_add(const struct kt_function *functions, u32 count, const struct kt_term *terms)
{
	for (const struct kt_function *function = functions; count--; function++) {
		u32 first = function->flags >> KT_FUNC_TERMS_SHIFT;
		struct kt_watch *watch;

		if (!(function->flags & KT_FUNC_WATCHES))
			continue;
		watch = kzalloc(sizeof(*watch), KT_GFP);
		if (!watch)
			return -ENOMEM;
		watch->entry = function->addr;
		watch->tag = kt_record_tag(function->flags);
		if (first)
			kt_watch_set_terms(watch, &terms[first - 1]);
		hash_add_rcu(watches, &watch->node, watch->entry);
		cond_resched();
	}
	return 0;
}

static void kt_watch_unlink(struct kt_watch *watch, struct kt_watch **dead)
{
	hash_del_rcu(&watch->node);
	watch->next_dead = *dead;
	*dead = watch;
}

/* The lookups of other functions may be passing through them. */
static void kt_watches_free(struct kt_watch *dead)
{
	if (dead)
		kt_rings_wait_for_writers();
	while (dead) {
		struct kt_watch *next = dead->next_dead;

		kfree(dead);
		dead = next;
	}
}

void kt_watches_remove(const struct kt_function *functions, u32 count)
{
	struct kt_watch *dead = NULL;

	for (u32 i = 0; i < count; i++) {
		struct kt_watch *watch = kt_watch_at(functions[i].addr);

		if (watch)
			kt_watch_unlink(watch, &dead);
	}
	kt_watches_free(dead);
}

void kt_watches_clear(void)
{
	struct kt_watch *watch, *dead = NULL;
	struct hlist_node *next;
	unsigned int bucket;

	hash_for_each_safe(watches, bucket, next, watch, node)
		kt_watch_unlink(watch, &dead);
	kt_watches_free(dead);
}
