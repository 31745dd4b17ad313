// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>

#include "base/spare.h"
#include "base/text.h"

#define UNLIMITED (~0ULL)
#define RESERVE_SHARE 32
#define MIN_RESERVE (2 * KT_SPARE_STEP)
#define MAX_RESERVE (256ULL << 20)

/* The files and fields of one version of the memory controller. */
struct kt_cgroup_names {
	const char *root;
	const char *limits[2];
	const char *usage;
	const char *caches[2];
};

static const struct kt_cgroup_names version_1 = {
	"/sys/fs/cgroup/memory",
	{ "memory.limit_in_bytes" },
	"memory.usage_in_bytes",
	{ "total_active_file ", "total_inactive_file " },
};

static const struct kt_cgroup_names version_2 = {
	"/sys/fs/cgroup",
	{ "memory.max", "memory.high" },
	"memory.current",
	{ "active_file ", "inactive_file " },
};

/* Returns the number after @key on the first line that starts with @key, or else @fallback. */
static u64 kt_read_number(const char *folder, const char *name, const char *key, u64 fallback)
{
	char path[PATH_MAX], line[128], *end;
	KT_AUTO_FCLOSE FILE *file = NULL;

	if (snprintf(path, sizeof(path), "%s/%s", folder, name) < (int)sizeof(path))
		file = fopen(path, "re");
	while (file && fgets(line, sizeof(line), file)) {
		u64 number;

		if (!kt_begins(line, key))
			continue;
		number = strtoull(line + strlen(key), &end, 10);
		return end == line + strlen(key) ? fallback : number;
	}
	return fallback;
}

static u64 kt_subtract_reserve(u64 available, u64 total)
{
	u64 reserve = KT_MIN(KT_MAX(total / RESERVE_SHARE, MIN_RESERVE), MAX_RESERVE);

	return available - KT_MIN(available, reserve);
}

/* A cgroup's usage includes page cache, which the kernel reclaims before any OOM kill. */
static u64 kt_spare_in_cgroup(const struct kt_cgroup_names *names, const char *folder)
{
	u64 limit = UNLIMITED, used;

	for (size_t i = 0; i < ARRAY_SIZE(names->limits) && names->limits[i]; i++) {
		u64 value = kt_read_number(folder, names->limits[i], "", UNLIMITED);

		limit = KT_MIN(limit, value);
	}
	if (limit == UNLIMITED)
		return UNLIMITED;
	used = kt_read_number(folder, names->usage, "", 0);
	for (size_t i = 0; i < ARRAY_SIZE(names->caches); i++) {
		u64 cache = kt_read_number(folder, "memory.stat", names->caches[i], 0);

		used -= KT_MIN(used, cache);
	}
	return kt_subtract_reserve(limit - KT_MIN(limit, used), limit);
}

/*
 * The limits of all ancestors apply too. In a container the mount's root is one of the ancestors,
 * so some of the folders that are tried may not exist.
 */
static u64 kt_spare_in_cgroups(const struct kt_cgroup_names *names, const char *path)
{
	KT_AUTO_FREE char *folder = kt_format("%s%.*s", names->root, (int)strcspn(path, "\n"),
					      path);
	u64 spare = UNLIMITED;

	while (strlen(folder) >= strlen(names->root)) {
		u64 in_cgroup = kt_spare_in_cgroup(names, folder);

		spare = KT_MIN(spare, in_cgroup);
		*strrchr(folder, '/') = 0;
	}
	return spare;
}

u64 kt_spare_memory(void)
{
	KT_AUTO_FCLOSE FILE *cgroups = fopen("/proc/self/cgroup", "re");
	u64 available_kib = kt_read_number("/proc", "meminfo", "MemAvailable:", UNLIMITED >> 10);
	u64 total_kib = kt_read_number("/proc", "meminfo", "MemTotal:", 0);
	u64 spare = kt_subtract_reserve(available_kib << 10, total_kib << 10);
	char line[PATH_MAX];

	while (cgroups && fgets(line, sizeof(line), cgroups)) {
		const char *controller = strstr(line, ":memory:");
		u64 in_cgroup = UNLIMITED;

		if (kt_begins(line, "0::"))
			in_cgroup = kt_spare_in_cgroups(&version_2, line + strlen("0::"));
		else if (controller)
			in_cgroup = kt_spare_in_cgroups(&version_1,
							controller + strlen(":memory:"));
		spare = KT_MIN(spare, in_cgroup);
	}
	return spare;
}
