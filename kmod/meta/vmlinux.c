// SPDX-License-Identifier: GPL-2.0-only
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "base/area.h"
#include "base/desc.h"
#include "base/lock.h"
#include "meta/vmlinux.h"

static struct {
	struct kt_area area; /* holds a struct kt_object */
	bool is_set;
} vmlinux;

void kt_vmlinux_exit(void)
{
	kt_area_destroy(&vmlinux.area);
}

static u64 kt_text_base(const struct kt_object *object)
{
	for (u32 i = 0; i < object->nr_symbols; i++) {
		if (object->symbols[i].flags & KT_SYM_TEXT)
			return object->symbols[i].addr;
	}
	return 0;
}

static bool kt_object_is_valid(const struct kt_object *object, u32 size)
{
	size_t strings = struct_size(object, symbols, object->nr_symbols);

	if (object->size != size || strings >= size || ((const char *)object)[size - 1])
		return false;
	for (u32 i = 0; i < object->nr_symbols; i++) {
		if (object->symbols[i].name >= size - strings)
			return false;
	}
	return kt_arch_in_image(kt_text_base(object));
}

int kt_vmlinux_set(const void __user *data, u32 size)
{
	struct kt_object *object;
	int err;

	lockdep_assert_held(&kt_lock);
	if (vmlinux.is_set)
		return -EEXIST;
	if (size < sizeof(*object) || size > KT_MAX_SYMBOL_BYTES)
		return -EINVAL;
	err = kt_area_create(&vmlinux.area, size, NUMA_NO_NODE);
	if (err)
		return err;

	object = vmlinux.area.base;
	if (copy_from_user(vmlinux.area.base, data, size))
		err = -EFAULT;
	else if (!kt_object_is_valid(object, size))
		err = -EINVAL;
	if (err) {
		kt_area_destroy(&vmlinux.area);
		return err;
	}

	kt_arch_exclude_unsafe(object);
	/* Pairs with kt_vmlinux_map(), which cannot take kt_lock. */
	smp_store_release(&vmlinux.is_set, true);
	return 0;
}

void kt_vmlinux_publish(struct kt_desc *desc)
{
	const struct kt_object *object = vmlinux.area.base;

	if (!vmlinux.is_set)
		return;
	kt_desc_publish_text_base(desc, kt_text_base(object));
	kt_desc_publish_region(desc, KT_REGION_VMLINUX, object, object->size);
}

bool kt_vmlinux_is_traceable(unsigned long addr)
{
	const struct kt_symbol *symbol = vmlinux.is_set ? kt_symbol_below(vmlinux.area.base, addr) :
							  NULL;

	return symbol && symbol->addr == addr && symbol->flags & KT_SYM_TRACEABLE;
}

unsigned long kt_vmlinux_find_function(const char *name)
{
	const struct kt_object *object = vmlinux.area.base;

	for (u32 i = 0; vmlinux.is_set && i < object->nr_symbols; i++) {
		const struct kt_symbol *symbol = &object->symbols[i];

		if (symbol->flags & KT_SYM_TEXT && !strcmp(kt_symbol_name(object, symbol), name))
			return symbol->addr;
	}
	return 0;
}

int kt_vmlinux_map(struct vm_area_struct *vma)
{
	/* Pairs with kt_vmlinux_set(). */
	if (!smp_load_acquire(&vmlinux.is_set))
		return -ENXIO;
	return kt_area_map(&vmlinux.area, vma);
}
