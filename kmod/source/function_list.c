// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bsearch.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "base/area.h"
#include "base/lock.h"
#include "meta/vmlinux.h"
#include "probe/ftrace.h"
#include "record/condition_table.h"
#include "source/function_list.h"

/* Returns how many of the module's functions the rules choose, and stores them if @to is set. */
static u32 kt_rules_choose(const struct kt_function_list *list, const struct kt_object *object,
			   struct kt_function *to)
{
	u32 count = 0;

	for (u32 i = 0; list->nr_rules && i < object->nr_symbols; i++) {
		const struct kt_symbol *symbol = &object->symbols[i];
		const char *name = kt_symbol_name(object, symbol);
		u32 flags;

		if (!(symbol->flags & KT_SYM_TRACEABLE) ||
		    (symbol->flags & KT_SYM_INIT && object->init_freed_time != KT_NEVER))
			continue;
		flags = kt_rules_apply(list->rules, list->nr_rules, object->name,
				       kt_hash(name, strlen(name)), symbol->addr);
		cond_resched();
		if (!flags)
			continue;
		if (to)
			to[count] = (struct kt_function){
				.addr = symbol->addr,
				.flags = flags | KT_FUNC_MODULE,
				.group = list->last_group + (symbol->flags & KT_SYM_INIT ? 1 : 0),
			};
		count++;
	}
	return count;
}

int kt_list_add_module(struct kt_function_list *list, const struct kt_object *object,
		       struct kt_function **replaced)
{
	u32 count = kt_rules_choose(list, object, NULL);
	struct kt_function *grown;

	*replaced = NULL;
	if (!count)
		return 0;
	grown = kt_table_alloc(array_size(list->nr_functions + count, sizeof(*grown)));
	if (!grown)
		return -ENOMEM;
	if (list->nr_functions)
		memcpy(grown, list->functions, list->nr_functions * sizeof(*grown));
	list->last_group += 2;
	kt_rules_choose(list, object, grown + list->nr_functions);
	*replaced = list->functions;
	list->functions = grown;
	list->nr_functions += count;
	return 0;
}

static bool kt_function_is_freed(const struct kt_function *function, const struct kt_object *object,
				 bool init_only)
{
	const struct kt_symbol *symbol;

	if (!(function->flags & KT_FUNC_MODULE))
		return false;
	symbol = kt_symbol_below(object, function->addr);
	if (!symbol || symbol->addr != function->addr)
		return false;
	/* If this module's init code was freed earlier, another module may have that address now. */
	if (symbol->flags & KT_SYM_INIT)
		return object->init_freed_time == KT_NEVER;
	return !init_only;
}

u32 kt_list_drop_module(struct kt_function_list *list, const struct kt_object *object,
			bool init_only, struct kt_function *removed)
{
	u32 kept = 0, count = 0;

	for (u32 i = 0; i < list->nr_functions; i++) {
		if (!kt_function_is_freed(&list->functions[i], object, init_only)) {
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

bool kt_list_covers_module(const struct kt_function_list *list, const char *name)
{
	for (u32 i = 0; i < list->nr_rules; i++) {
		const struct kt_rule *rule = &list->rules[i];

		if (rule->set & KT_FUNC_CHOICES &&
		    (!rule->module[0] || !strcmp(rule->module, name)))
			return true;
	}
	return false;
}

bool kt_lists_choose_alike(const struct kt_function_list *a, const struct kt_function_list *b)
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

u32 kt_list_count(const struct kt_function_list *list, u32 flag)
{
	u32 count = 0;

	for (u32 i = 0; i < list->nr_functions; i++) {
		if (list->functions[i].flags & flag)
			count++;
	}
	return count;
}

bool kt_list_is_empty(const struct kt_function_list *list)
{
	for (u32 i = 0; i < list->nr_rules; i++) {
		if (list->rules[i].set & KT_FUNC_CHOICES)
			return false;
	}
	return !list->nr_functions;
}

static int kt_function_compare(const void *key, const void *element)
{
	unsigned long addr = *(const unsigned long *)key;
	const struct kt_function *function = element;

	if (addr == function->addr)
		return 0;
	return addr < function->addr ? -1 : 1;
}

bool kt_functions_contain(const struct kt_function *functions, u32 count, unsigned long addr)
{
	return bsearch(&addr, functions, count, sizeof(*functions), kt_function_compare);
}

/*
 * A rule must replace the whole index of terms, or two rules could combine to an unchecked index.
 */
static bool kt_rule_is_valid(const struct kt_function_list *list, const struct kt_rule *rule)
{
	return !rule->module[KT_NAME_LEN - 1] &&
	       !((rule->set | rule->clear) & ~(KT_FUNC_CHOICES | KT_FUNC_CONDITIONAL)) &&
	       rule->set >> KT_FUNC_TERMS_SHIFT <= list->nr_terms &&
	       (!((rule->set | rule->clear) & KT_FUNC_TERMS) ||
		(rule->clear & KT_FUNC_TERMS) == KT_FUNC_TERMS);
}

static bool kt_function_is_valid(const struct kt_function_list *list,
				 const struct kt_function *function)
{
	u32 flags = function->flags;

	return flags & KT_FUNC_CHOICES && !function->group &&
	       !(flags & ~(KT_FUNC_CHOICES | KT_FUNC_SYSCALL | KT_FUNC_CONDITIONAL)) &&
	       !(flags & KT_FUNC_STOP && flags & KT_FUNC_CONDITIONAL) &&
	       flags >> KT_FUNC_TERMS_SHIFT <= list->nr_terms &&
	       (function == list->functions || function->addr > function[-1].addr);
}

static int kt_list_check_sites(const struct kt_function_list *list)
{
	unsigned long *sites;
	int err;

	if (!IS_ENABLED(CONFIG_DYNAMIC_FTRACE) || !list->nr_functions)
		return 0;
	sites = kvmalloc_array(list->nr_functions, sizeof(*sites), KT_GFP);
	if (!sites)
		return -ENOMEM;
	for (u32 i = 0; i < list->nr_functions; i++)
		sites[i] = kt_arch_site(list->functions[i].addr);
	err = kt_ftrace_check_sites(sites, list->nr_functions);
	kvfree(sites);
	return err;
}

static int kt_list_check(const struct kt_function_list *list, bool trial)
{
	/*
	 * On ia64, only our symbol table knows which addresses are safe to hook. The tools build
	 * that table with trial lists, so a trial cannot be checked against it.
	 */
	bool by_table = !KT_ARCH_FTRACE_IS_SAFE && !(trial && IS_ENABLED(CONFIG_DYNAMIC_FTRACE));

	for (u32 i = 0; i < list->nr_rules; i++) {
		if (!kt_rule_is_valid(list, &list->rules[i]))
			return -EINVAL;
	}
	for (u32 i = 0; i < list->nr_functions; i++) {
		const struct kt_function *function = &list->functions[i];

		if (!kt_function_is_valid(list, function))
			return -EINVAL;
		if (!kt_arch_in_image(function->addr) ||
		    (by_table && !kt_vmlinux_is_traceable(function->addr)))
			return -ENXIO;
	}
	if (!kt_terms_are_valid(list->terms, list->nr_terms))
		return -EINVAL;
	return kt_list_check_sites(list);
}

static void *kt_copy_array(u64 from, size_t size)
{
	void *array = kt_table_alloc(size);

	if (!array)
		return ERR_PTR(-ENOMEM);
	if (copy_from_user(array, u64_to_user_ptr(from), size)) {
		kvfree(array);
		return ERR_PTR(-EFAULT);
	}
	return array;
}

static int kt_list_copy(struct kt_function_list *list, const struct kt_list_request *request)
{
	void *array = kt_copy_array(request->functions,
				    list->nr_functions * sizeof(*list->functions));

	if (IS_ERR(array))
		return PTR_ERR(array);
	list->functions = array;
	array = kt_copy_array(request->rules, list->nr_rules * sizeof(*list->rules));
	if (IS_ERR(array))
		return PTR_ERR(array);
	list->rules = array;
	array = kt_copy_array(request->terms, list->nr_terms * sizeof(*list->terms));
	if (IS_ERR(array))
		return PTR_ERR(array);
	list->terms = array;
	array = kt_copy_array(request->text, list->text_length);
	if (IS_ERR(array))
		return PTR_ERR(array);
	list->text = array;
	return 0;
}

static int kt_list_add_loaded_modules(struct kt_function_list *list,
				      const struct kt_module_symbols *modules)
{
	const struct kt_object *object;

	kt_for_each_module(object, modules) {
		struct kt_function *replaced;
		int err;

		if (object->unload_time != KT_NEVER)
			continue;
		err = kt_list_add_module(list, object, &replaced);
		kvfree(replaced);
		if (err)
			return err;
	}
	return 0;
}

int kt_list_create(struct kt_function_list *list, const struct kt_module_symbols *modules,
		   const struct kt_list_request *request, bool trial)
{
	int err;

	lockdep_assert_held(&kt_lock);
	*list = (struct kt_function_list){};
	if (request->nr_functions > KT_MAX_FUNCTIONS || request->nr_rules > KT_MAX_RULES ||
	    request->nr_terms > KT_MAX_TERMS || request->text_length > KT_MAX_CONDITION_TEXT)
		return -E2BIG;
	list->nr_functions = request->nr_functions;
	list->nr_rules = request->nr_rules;
	list->nr_terms = request->nr_terms;
	list->text_length = request->text_length;

	err = kt_list_copy(list, request);
	if (!err)
		err = kt_list_check(list, trial);
	if (!err)
		err = kt_list_add_loaded_modules(list, modules);
	if (err)
		kt_list_destroy(list);
	return err;
}

void kt_list_destroy(struct kt_function_list *list)
{
	kvfree(list->text);
	kvfree(list->terms);
	kvfree(list->rules);
	kvfree(list->functions);
	*list = (struct kt_function_list){};
}
