// SPDX-License-Identifier: GPL-2.0-only
#include "base/map.h"

static inline struct kt_map_entry *kt_map_find(const struct kt_map *map, u64 key)
{
	size_t at = key ? kt_spread(key, __builtin_ctzl(map->capacity)) : map->capacity;

	while (map->entries[at].key != key && map->entries[at].key)
		at = (at + 1) & (map->capacity - 1);
	return &map->entries[at];
}

static void kt_map_grow(struct kt_map *map)
{
	struct kt_map old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->entries = kt_alloc(map->capacity + 1, sizeof(*map->entries));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.entries[i].key)
			*kt_map_find(map, old.entries[i].key) = old.entries[i];
	}
	if (old.capacity)
		map->entries[map->capacity] = old.entries[old.capacity];
	free(old.entries);
}

u64 *kt_map_at(struct kt_map *map, u64 key)
{
	struct kt_map_entry *entry;

	if (3 * map->count >= 2 * map->capacity)
		kt_map_grow(map);
	entry = kt_map_find(map, key);
	if (key && !entry->key) {
		map->count++;
	} else if (!key && !map->has_zero) {
		map->count++;
		map->has_zero = true;
	}
	entry->key = key;
	return &entry->value;
}

u64 kt_map_get(const struct kt_map *map, u64 key)
{
	return map->capacity ? kt_map_find(map, key)->value : 0;
}

void kt_map_destroy(struct kt_map *map)
{
	free(map->entries);
	*map = (struct kt_map){};
}
