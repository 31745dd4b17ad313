// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "space.h"

/* Limits on the size of the buffers if -A was not given. ktracer(8) documents them. */
#define BUDGET_TOTAL (1ULL << 30)
/* The module's limit is 3/4 of the available memory, so 1/6 of the limit is 1/8 of that memory. */
#define BUDGET_DIVISOR 6
/* Options such as -a load the kernel's symbols before the buffers, which can lower the limit by 30 MiB. */
#define LISTING_BYTES (48ULL << 20)

/* Returns the number of CPUs that get a buffer with @settings. */
static u32 kt_buffer_count(const struct kt_device *device, const struct kt_settings *settings)
{
	u32 chosen = 0;

	for (size_t i = 0; i < ARRAY_SIZE(settings->cpus); i++)
		chosen += __builtin_popcountll(settings->cpus[i]);
	return chosen ? KT_MIN(chosen, device->info.online_cpus) : device->info.online_cpus;
}

static u64 kt_buffer_bytes(const struct kt_device *device, u32 records, u32 bytes,
			   const struct kt_settings *settings)
{
	const struct kt_geometry geometry =
		kt_geometry_for(records, bytes, kt_call_size(&device->desc.system, settings));

	return kt_geometry_bytes(&geometry) * kt_buffer_count(device, settings);
}

/* Leaves a margin, so that the advised size still fits when the user tries it. */
static u64 kt_advised_bytes(u64 limit)
{
	u64 margin = KT_MAX(limit / 10, LISTING_BYTES);

	return limit - KT_MIN(margin, limit / 4 * 3);
}

static int kt_refuse_buffers(const struct kt_device *device, u32 records, u32 bytes,
			     const struct kt_settings *settings, u64 limit)
{
	const char *kept = device->desc.trace.capacity ? "; the old buffers are kept" : "";
	u64 needed = kt_buffer_bytes(device, records, bytes, settings);
	u32 cpus = kt_buffer_count(device, settings);
	u64 each = kt_advised_bytes(KT_MIN(limit, needed)) / cpus;

	/* If the buffers are this far below the limit, some other allocation must have failed. */
	if (needed < limit / 16)
		return kt_device_error(ENOMEM);
	if (bytes)
		return kt_fail(
			ENOMEM,
			"buffers of %s for each of %u CPU%s need %s, and %s can be spared%s. Use --buffer-size %lluk at most",
			kt_bytes(bytes).text, cpus, kt_plural(cpus), kt_bytes(needed).text,
			kt_bytes(limit).text, kept, each >> 10);
	return kt_fail(
		ENOMEM,
		"%u records for each of %u CPU%s need %s, and %s can be spared%s. Use -A %llu at most, or a lower --args",
		records, cpus, kt_plural(cpus), kt_bytes(needed).text, kt_bytes(limit).text, kept,
		each / kt_call_size(&device->desc.system, settings));
}

int kt_no_space(struct kt_device *device, u32 records, u32 bytes,
		const struct kt_settings *settings)
{
	int err = kt_device_refresh(device);

	if (err)
		return err;
	return kt_refuse_buffers(device, records, bytes, settings, device->info.memory_limit);
}

int kt_check_space_after_free(const struct kt_device *device, const struct kt_capture *live,
			      const struct kt_command_line *line)
{
	struct kt_settings settings = line->settings;
	u64 limit = device->info.memory_limit;

	if (!settings.records && !line->buffer_size)
		return 0;
	if (!(line->which & KT_SET_ARGS))
		settings.args = KT_ALL_ARGS;
	/* The module's limit is for the buffers of all sessions, and -f frees those of this one. */
	kt_vec_for_each(cpu, &live->cpus) {
		if (cpu->capacity)
			limit += kt_geometry_bytes(&live->trace.geometry);
	}
	if (kt_buffer_bytes(device, settings.records, line->buffer_size, &settings) <= limit)
		return 0;
	return kt_refuse_buffers(device, settings.records, line->buffer_size, &settings, limit);
}

u32 kt_budget_records(const struct kt_device *device, u64 most_per_cpu)
{
	const struct kt_settings *settings = &device->desc.settings;
	u64 bytes = KT_MIN(device->info.memory_limit / BUDGET_DIVISOR, BUDGET_TOTAL) /
		    kt_buffer_count(device, settings);
	u64 records = KT_MIN(bytes, most_per_cpu) / kt_call_size(&device->desc.system, settings);

	return KT_MAX(records, KT_DEFAULT_RECORDS);
}
