// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "base/area.h"
#include "meta/loaded_modules.h"

static struct kset *kt_module_kset(void)
{
	return THIS_MODULE->mkobj.kobj.kset;
}

/* The caller holds the kset's lock, which keeps the module in memory. */
static struct module *kt_module_of(struct kobject *kobj)
{
	struct module *mod = container_of(kobj, struct module_kobject, kobj)->mod;

	return mod && mod->state == MODULE_STATE_LIVE ? mod : NULL;
}

struct module *kt_module_get_at(unsigned long addr)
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

struct module **kt_modules_get_all(size_t *count)
{
	struct kset *kset = kt_module_kset();
	struct module **mods;
	struct kobject *kobj;
	size_t capacity = 0;

	spin_lock(&kset->list_lock);
	list_for_each_entry(kobj, &kset->list, entry)
		capacity++;
	spin_unlock(&kset->list_lock);
	mods = kvcalloc(capacity, sizeof(*mods), KT_GFP);
	if (!mods)
		return NULL;

	*count = 0;
	spin_lock(&kset->list_lock);
	list_for_each_entry(kobj, &kset->list, entry) {
		struct module *mod = kt_module_of(kobj);

		if (*count < capacity && mod && try_module_get(mod))
			mods[(*count)++] = mod;
	}
	spin_unlock(&kset->list_lock);
	return mods;
}
