// SPDX-License-Identifier: GPL-2.0-only
/* Following other modules as they come and go. */
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "area.h"
#include "clock.h"
#include "control.h"
#include "functions.h"
#include "module_btf.h"
#include "modules.h"
#include "objects.h"

/* Loaded modules of which we have no table, so that no list can hold them. */
static u32 unarmed;

u32 kt_modules_unarmed(void)
{
	return unarmed;
}

/* The list of modules is not exported, but /sys/module mirrors it. */
static struct kset *kt_module_kset(void)
{
	return THIS_MODULE->mkobj.kobj.kset;
}

/* Under the kset's lock, which keeps the module in memory. */
static struct module *kt_module_of(struct kobject *kobj)
{
	struct module *mod = container_of(kobj, struct module_kobject, kobj)->mod;

	return mod && mod->state == MODULE_STATE_LIVE ? mod : NULL;
}

struct module *kt_modules_get_at(unsigned long addr)
{
	struct kset *kset = kt_module_kset();
	struct module *found = NULL;
	struct kobject *kobj;

	spin_lock(&kset->list_lock);
	list_for_each_entry(kobj, &kset->list, entry) {
		struct module *mod = kt_module_of(kobj);

		if (mod && within_module_core(addr, mod) && try_module_get(mod)) {
			found = mod;
			break;
		}
	}
	spin_unlock(&kset->list_lock);
	return found;
}

/* Never fails the load: the trace ends, and says why, if it cannot be whole. */
static void kt_module_came(struct module *mod)
{
	struct kt_object *object = kt_objects_add(mod);

	kt_desc->trace.module_changes++;
	if (object && !kt_functions_add_module(object))
		return;
	pr_warn("cannot follow module %s; reload it to trace it\n", mod->name);
	kt_desc->trace.unarmed_modules++;
	unarmed++;
	kt_control_hook_failed();
	if (object) {
		kt_functions_drop_module(object, false);
		kt_objects_retire(object);
	}
}

static void kt_module_shrank(struct kt_object *object, bool init_only)
{
	kt_desc->trace.module_changes++;
	if (kt_functions_drop_module(object, init_only))
		kt_control_hook_failed();
	if (object->init_gone == KT_NEVER)
		object->init_gone = kt_clock_now();
	if (init_only)
		return;
	if (kt_objects_is_in_trace(object) && kt_functions_traced_module(object->name))
		kt_module_btf_keep(object);
	kt_objects_retire(object);
}

static int kt_modules_arriving(struct notifier_block *block, unsigned long state, void *data)
{
	if (state == MODULE_STATE_COMING) {
		kt_mutex_lock(&kt_lock);
		kt_module_came(data);
		mutex_unlock(&kt_lock);
	}
	return NOTIFY_DONE;
}

static int kt_modules_leaving(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *mod = data;
	struct kt_object *object;

	if (state == MODULE_STATE_COMING)
		return NOTIFY_DONE;

	kt_mutex_lock(&kt_lock);
	object = kt_objects_find(mod->name);
	if (!object && unarmed)
		unarmed--;
	if (object)
		kt_module_shrank(object, state == MODULE_STATE_LIVE);
	else if (state == MODULE_STATE_LIVE)
		kt_module_came(mod); /* it failed, or began before our own load ended */
	mutex_unlock(&kt_lock);
	return NOTIFY_DONE;
}

/* We arm after kprobes and static keys have seen the code, and disarm before. */
static struct notifier_block arriving = {
	.notifier_call = kt_modules_arriving,
	.priority = INT_MIN + 1,
};

static struct notifier_block leaving = {
	.notifier_call = kt_modules_leaving,
	.priority = INT_MAX - 1,
};

/* Modules that join the list after it was counted reach the notifiers. */
static int kt_modules_add_loaded(void)
{
	struct kset *kset = kt_module_kset();
	size_t room = 0, count = 0;
	struct module **mods;
	struct kobject *kobj;
	int err = 0;

	spin_lock(&kset->list_lock);
	list_for_each_entry(kobj, &kset->list, entry)
		room++;
	spin_unlock(&kset->list_lock);
	mods = kvcalloc(room, sizeof(*mods), KT_GFP);
	if (!mods)
		return -ENOMEM;

	spin_lock(&kset->list_lock);
	list_for_each_entry(kobj, &kset->list, entry) {
		struct module *mod = kt_module_of(kobj);

		if (count < room && mod && try_module_get(mod))
			mods[count++] = mod;
	}
	spin_unlock(&kset->list_lock);

	kt_mutex_lock(&kt_lock);
	for (size_t i = 0; i < count; i++) {
		if (!kt_objects_find(mods[i]->name) && !kt_objects_add(mods[i]))
			err = -ENOMEM;
		module_put(mods[i]);
	}
	mutex_unlock(&kt_lock);
	kvfree(mods);
	return err;
}

int kt_modules_init(void)
{
	int err = register_module_notifier(&leaving);

	if (!err)
		err = register_module_notifier(&arriving);
	if (!err)
		err = kt_modules_add_loaded();
	if (err)
		kt_modules_exit();
	return err;
}

void kt_modules_exit(void)
{
	unregister_module_notifier(&arriving);
	unregister_module_notifier(&leaving);
}
