// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "space.h"

u32 kt_buffer_count(const struct kt_device *device, const struct kt_settings *settings)
{
	u32 chosen = 0;

	for (size_t i = 0; i < ARRAY_SIZE(settings->cpus); i++)
		chosen += __builtin_popcountll(settings->cpus[i]);
	return chosen ? KT_MIN(chosen, device->info.online_cpus) : device->info.online_cpus;
}

u32 kt_record_bytes(const struct kt_device *device, const struct kt_settings *settings)
{
	struct kt_settings effective = *settings;

	effective.args = KT_MIN(effective.args, device->desc.system.max_args);
	return kt_record_size(&effective);
}

static int kt_refuse_buffers(const struct kt_device *device, u32 records,
			     const struct kt_settings *settings, u64 limit)
{
	u32 cpus = kt_buffer_count(device, settings);
	u64 row = (u64)kt_record_bytes(device, settings) * cpus;

	/* If the buffers are this far below the limit, some other allocation must have failed. */
	if (records * row < limit / 16)
		return kt_device_error(ENOMEM);
	return kt_fail(
		ENOMEM,
		"%u records for each of %u CPU%s need %s, and %s can be spared%s. Use -A %llu at most, or a lower --args",
		records, cpus, kt_plural(cpus), kt_bytes(records * row).text, kt_bytes(limit).text,
		device->desc.trace.capacity ? "; the old buffers are kept" : "",
		KT_MIN(limit / row, records) * 9 / 10);
}

int kt_no_space(struct kt_device *device, u32 records, const struct kt_settings *settings)
{
	int err = kt_device_refresh(device);

	if (err)
		return err;
	return kt_refuse_buffers(device, records, settings, device->info.memory_limit);
}

int kt_check_space_after_free(const struct kt_device *device, const struct kt_capture *live,
			      const struct kt_command_line *line)
{
	struct kt_settings settings = line->settings;
	u64 limit = device->info.memory_limit;

	if (!(line->which & KT_SET_ARGS))
		settings.args = KT_ALL_ARGS;
	/* The module's limit is 3/4 of the available memory, to which -f adds the old buffers. */
	kt_vec_for_each(cpu, &live->cpus)
		limit += (u64)cpu->capacity * kt_record_size(&live->trace.settings) / 4 * 3;
	if ((u64)settings.records * kt_record_bytes(device, &settings) *
		    kt_buffer_count(device, &settings) <=
	    limit)
		return 0;
	return kt_refuse_buffers(device, settings.records, &settings, limit);
}
