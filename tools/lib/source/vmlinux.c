// SPDX-License-Identifier: GPL-2.0-only
#include "source/kallsyms.h"
#include "source/traceable.h"
#include "source/vmlinux.h"

#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"

static int kt_check_kptr_restrict(void)
{
	KT_AUTO_FCLOSE FILE *file = fopen(KPTR_RESTRICT, "re");

	return file && fgetc(file) == '2' ? kt_fail_addresses_hidden() : 0;
}

static int kt_upload_symbols(const struct kt_device *device)
{
	KT_CLEANUP(kt_listed_objects_destroy) struct kt_listed_objects objects = {};
	struct kt_data_request request = { .region = KT_REGION_VMLINUX };
	int err = kt_kallsyms_read(&objects, false);
	struct kt_object *object;

	if (err)
		return err;
	object = objects.all.items[0];
	request.data = (unsigned long)object;
	request.length = object->size;
	err = kt_mark_traceable(device, object);
	if (err)
		return err;
	/* EEXIST means that another command has uploaded the table meanwhile. */
	err = kt_device_request(device, KT_IOC_SET_VMLINUX, &request);
	return err == -EEXIST ? 0 : err;
}

int kt_device_need_symbols(struct kt_device *device)
{
	int err = kt_check_kptr_restrict();

	if (err || device->desc.regions[KT_REGION_VMLINUX].size)
		return err;
	err = kt_upload_symbols(device);
	if (err)
		return err;
	return kt_device_refresh(device);
}
