// SPDX-License-Identifier: GPL-2.0-only
/* Taking a function list from userspace, and applying its rules to modules. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "area.h"
#include "hook.h"
#include "list.h"
#include "objects.h"
#include "watch.h"

/* Returns how many of the module's functions the rules choose. */
static u32 kt_rules_choose(const struct kt_list *list, const struct kt_object *object,
			   struct kt_function *to)
{
	u32 count = 0;

	for (u32 i = 0; list->nr_rules && i < object->nr_symbols; i++) {
		const struct kt_symbol *symbol = &object->symbols[i];
		const char *name = kt_symbol_name(object, symbol);
		u32 flags;

		if (!(symbol->flags & KT_SYM_TRACEABLE) ||
		    (symbol->flags & KT_SYM_INIT && object->init_gone != KT_NEVER))
			continue;
		flags = kt_rules_apply(list->rules, list->nr_rules, object->name,
				       kt_hash(name, strlen(name)), symbol->addr);
		if (flags && to)
			to[count] = (struct kt_function){
				.addr = symbol->addr,
				.flags = flags | KT_FUNC_MODULE,
				.group = list->groups + !!(symbol->flags & KT_SYM_INIT),
			};
		count += !!flags;
		cond_resched();
	}
	return count;
}

int kt_list_add_module(struct kt_list *list, const struct kt_object *object,
		       struct kt_function **replaced)
{
	u32 count = kt_rules_choose(list, object, NULL);
	struct kt_function *grown;

	*replaced = NULL;
	if (!count)
		return 0;
	grown = kvmalloc_array(list->nr_functions + count, sizeof(*grown), KT_GFP);
	if (!grown)
		return -ENOMEM;
	if (list->nr_functions)
		memcpy(grown, list->functions, list->nr_functions * sizeof(*grown));
	list->groups += 2;
	kt_rules_choose(list, object, grown + list->nr_functions);
	*replaced = list->functions;
	list->functions = grown;
	list->nr_functions += count;
	return 0;
}

static bool kt_function_leaves(const struct kt_function *function, const struct kt_object *object,
			       bool init_only)
{
	const struct kt_symbol *symbol;

	if (!(function->flags & KT_FUNC_MODULE))
		return false;
	symbol = kt_symbol_below(object, function->addr);
	if (!symbol || symbol->addr != function->addr)
		return false;
	/* Another module may live by now where this one's init code was. */
	if (symbol->flags & KT_SYM_INIT)
		return object->init_gone == KT_NEVER;
	return !init_only;
}

u32 kt_list_drop_module(struct kt_list *list, const struct kt_object *object, bool init_only,
			struct kt_function *removed)
{
	u32 kept = 0, count = 0;

	for (u32 i = 0; i < list->nr_functions; i++) {
		if (!kt_function_leaves(&list->functions[i], object, init_only)) {
			list->functions[kept++] = list->functions[i];
			continue;
		}
		if (removed)
			removed[count] = list->functions[i];
		count++;
	}
	list->nr_functions = kept;
	return count;
}

bool kt_list_covers_module(const struct kt_list *list, const char *name)
{
	for (u32 i = 0; i < list->nr_rules; i++) {
		const struct kt_rule *rule = &list->rules[i];

		if (rule->set & KT_FUNC_CHOICES &&
		    (!rule->module[0] || !strcmp(rule->module, name)))
			return true;
	}
	return false;
}

bool kt_lists_choose_alike(const struct kt_list *a, const struct kt_list *b)
{
	if (a->nr_functions != b->nr_functions || a->nr_rules != b->nr_rules)
		return false;
	for (u32 i = 0; i < a->nr_functions; i++) {
		if (a->functions[i].addr != b->functions[i].addr ||
		    (a->functions[i].flags ^ b->functions[i].flags) & KT_FUNC_CHOICES)
			return false;
	}
	return !a->nr_rules || !memcmp(a->rules, b->rules, a->nr_rules * sizeof(*a->rules));
}

u32 kt_list_count(const struct kt_list *list, u32 flag)
{
	u32 count = 0;

	for (u32 i = 0; i < list->nr_functions; i++)
		count += !!(list->functions[i].flags & flag);
	return count;
}

/* A rule sets the index of terms whole, or two of them could make a third. */
static bool kt_rule_is_valid(const struct kt_list *list, const struct kt_rule *rule)
{
	return !rule->module[KT_NAME_LEN - 1] &&
	       !((rule->set | rule->clear) & ~(KT_FUNC_CHOICES | KT_FUNC_WATCHES)) &&
	       rule->set >> KT_FUNC_TERMS_SHIFT <= list->nr_terms &&
	       (!((rule->set | rule->clear) & KT_FUNC_TERMS) ||
		(rule->clear & KT_FUNC_TERMS) == KT_FUNC_TERMS);
}

static bool kt_function_is_valid(const struct kt_list *list, const struct kt_function *function)
{
	u32 flags = function->flags;

	return flags & KT_FUNC_CHOICES && !function->group &&
	       !(flags & ~(KT_FUNC_CHOICES | KT_FUNC_SYSCALL | KT_FUNC_WATCHES)) &&
	       !(flags & KT_FUNC_STOP && flags & KT_FUNC_WATCHES) &&
	       flags >> KT_FUNC_TERMS_SHIFT <= list->nr_terms &&
	       (function == list->functions || function->addr > function[-1].addr);
}

/* Where ftrace does not tell, only our table knows a function from a label or unsafe code. */
static int kt_list_check(const struct kt_list *list, bool trial)
{
	/* The tools make that table by trials. */
	bool by_table = !KT_ARCH_FTRACE_VETS && !(trial && IS_ENABLED(CONFIG_DYNAMIC_FTRACE));

	for (u32 i = 0; i < list->nr_rules; i++) {
		if (!kt_rule_is_valid(list, &list->rules[i]))
			return -EINVAL;
	}
	for (u32 i = 0; i < list->nr_functions; i++) {
		const struct kt_function *function = &list->functions[i];

		if (!kt_function_is_valid(list, function))
			return -EINVAL;
		if (!kt_arch_in_image(function->addr) ||
		    (by_table && !kt_objects_is_traceable(function->addr)))
			return -ENXIO;
	}
	if (kt_terms_check(list->terms, list->nr_terms))
		return -EINVAL;
	if (!IS_ENABLED(CONFIG_DYNAMIC_FTRACE))
		return 0;
	return kt_ftrace_check(list->functions, list->nr_functions);
}

/* Does nothing after an error. */
static void *kt_copy_array(u64 from, size_t size, int *err)
{
	void *array = *err ? NULL : kvmalloc(size, KT_GFP);

	if (!array)
		*err = *err ?: -ENOMEM;
	else if (copy_from_user(array, u64_to_user_ptr(from), size))
		*err = -EFAULT;
	return array;
}

int kt_list_create(struct kt_list *list, const struct kt_list_request *request, bool trial)
{
	const struct kt_object *object;
	int err = 0;

	*list = (struct kt_list){
		.nr_functions = request->nr_functions,
		.nr_rules = request->nr_rules,
		.nr_terms = request->nr_terms,
		.text_length = request->text_length,
	};
	if (list->nr_functions > KT_MAX_FUNCTIONS || list->nr_rules > KT_MAX_RULES ||
	    list->nr_terms > KT_MAX_TERMS || list->text_length > KT_MAX_WATCH_TEXT)
		return -E2BIG;

	list->functions = kt_copy_array(request->functions,
					list->nr_functions * sizeof(*list->functions), &err);
	list->rules = kt_copy_array(request->rules, list->nr_rules * sizeof(*list->rules), &err);
	list->terms = kt_copy_array(request->terms, list->nr_terms * sizeof(*list->terms), &err);
	list->text = kt_copy_array(request->text, list->text_length, &err);
	err = err ?: kt_list_check(list, trial);

	kt_for_each_module(object) {
		struct kt_function *replaced = NULL;

		if (!err && object->gone == KT_NEVER)
			err = kt_list_add_module(list, object, &replaced);
		kvfree(replaced);
	}
	if (!err && kt_list_count(list, KT_FUNC_RETURN) > kt_desc->status.max_returns)
		err = -E2BIG;
	if (err)
		kt_list_destroy(list);
	return err;
}

void kt_list_destroy(struct kt_list *list)
{
	kvfree(list->text);
	kvfree(list->terms);
	kvfree(list->rules);
	kvfree(list->functions);
	*list = (struct kt_list){};
}
