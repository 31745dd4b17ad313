// SPDX-License-Identifier: GPL-2.0-only
#include "profile/paths.h"

#define ADD_ONCE(table, item)                                                             \
	({                                                                                \
		u64 key = kt_hash(&(item), sizeof(item));                                 \
		u32 id = kt_map_get(&builder->table, key);                                \
                                                                                          \
		if (!id && builder->to->table.count < KT_MAX_HITS) {                      \
			kt_vec_push(&builder->to->table, item);                           \
			id = *kt_map_at(&builder->table, key) = builder->to->table.count; \
		}                                                                         \
		id;                                                                       \
	})

void kt_path_builder_destroy(struct kt_path_builder *builder)
{
	kt_map_destroy(&builder->texts);
	kt_map_destroy(&builder->frames);
	kt_map_destroy(&builder->hits);
	kt_map_destroy(&builder->primitives);
	kt_map_destroy(&builder->holds);
}

u32 kt_add_text(struct kt_path_builder *builder, const char *text)
{
	u64 *known = text ? kt_map_at(&builder->texts, kt_hash(text, strlen(text))) : NULL;

	if (known && !*known)
		*known = kt_pool_add_text(builder->to, text);
	return known ? *known : 0;
}

u32 kt_add_frame(struct kt_path_builder *builder, struct kt_path_frame frame)
{
	return ADD_ONCE(frames, frame);
}

u32 kt_add_named_frame(struct kt_path_builder *builder, u32 caller, const char *module,
		       const char *name)
{
	struct kt_path_frame frame = { .caller = caller, .module = kt_add_text(builder, module) };

	frame.name = kt_add_text(builder, name);
	return kt_add_frame(builder, frame);
}

u32 kt_add_hit(struct kt_path_builder *builder, struct kt_hit hit)
{
	return hit.frame ? ADD_ONCE(hits, hit) : 0;
}

u32 kt_add_primitive(struct kt_path_builder *builder, struct kt_primitive primitive)
{
	return ADD_ONCE(primitives, primitive);
}

u32 kt_add_hold(struct kt_path_builder *builder, struct kt_hold hold)
{
	return ADD_ONCE(holds, hold);
}
