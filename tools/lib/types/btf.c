// SPDX-License-Identifier: GPL-2.0-only
#ifdef KT_WITH_LIBBPF
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/chunk.h"
#include "symbols/symbolizer.h"
#include "types/btf.h"
#include "types/libbpf.h"
#include "types/value.h"

/* Above a function's type, its entry counts the symbols of that name. */
#define ONE_SYMBOL BIT(32)

struct kt_btf_object {
	char name[KT_NAME_LEN];
	u64 came;
	struct btf *btf; /* NULL if it has none */
	struct kt_map functions; /* from a name's hash to its type */
};

void kt_btf_destroy(struct kt_btf *btf)
{
	kt_vec_for_each(object, &btf->objects) {
		if ((*object)->btf != btf->base)
			btf__free((*object)->btf);
		kt_map_destroy(&(*object)->functions);
		free(*object);
	}
	btf__free(btf->base);
	free(btf->objects.items);
	kt_map_destroy(&btf->enumerations);
	kt_map_destroy(&btf->typed);
}

static int kt_btf_open(const struct kt_btf *btf, const char *object)
{
	KT_AUTO_FREE char *path = kt_format(KT_BTF_FOLDER "%s", object);

	return btf->open ? btf->open(btf->source, object) : open(path, O_RDONLY | O_CLOEXEC);
}

static struct btf *kt_btf_parse(const struct kt_btf *btf, const char *object)
{
	KT_AUTO_CLOSE int fd = kt_btf_open(btf, object);
	KT_AUTO_FREE char *path = kt_format("/proc/self/fd/%d", fd);
	struct btf *parsed;

	if (fd < 0)
		return NULL;
	parsed = kt_libbpf_parse(path, btf->base);
	if (!parsed)
		kt_warn("libbpf cannot read the BTF of %s, so its values show in hex; a newer libbpf may",
			kt_escaped(object, KT_NAME_LEN).text);
	return parsed;
}

static struct btf *kt_btf_read(struct kt_btf *btf, const struct kt_object *object)
{
	KT_AUTO_FREE char *path = kt_format(KT_BTF_FOLDER "%s", object->name);

	if (object->gone != KT_NEVER || (!btf->open && access(path, R_OK)))
		return NULL;
	if (!btf->base_tried)
		btf->base = kt_btf_parse(btf, KT_VMLINUX);
	btf->base_tried = true;
	if (!btf->base || !strcmp(object->name, KT_VMLINUX))
		return btf->base;
	return kt_btf_parse(btf, object->name);
}

long kt_btf_offset(const struct kt_btf *btf, const char *structure, const char *member)
{
	int id = btf->base ? btf__find_by_name_kind(btf->base, structure, BTF_KIND_STRUCT) : -1;
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf->base, id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++) {
		if (!strcmp(btf__name_by_offset(btf->base, btf_members(type)[i].name_off) ?: "",
			    member))
			return btf_member_bit_offset(type, i) / 8;
	}
	return -1;
}

static u64 kt_name_hash(const char *name)
{
	return kt_hash(name, strlen(name));
}

/* BTF has no addresses, so of two functions with one name neither gets a type. */
static void kt_btf_index(struct kt_btf_object *known, const struct kt_object *object)
{
	const struct btf *base = btf__base_btf(known->btf);
	u32 count = kt_libbpf_type_count(known->btf);

	for (u32 id = base ? kt_libbpf_type_count(base) : 1; id < count; id++) {
		const struct btf_type *type = btf__type_by_id(known->btf, id);

		if (btf_is_func(type))
			*kt_map_at(&known->functions,
				   kt_name_hash(btf__name_by_offset(known->btf, type->name_off))) =
				type->type;
	}
	for (u32 i = 0; i < object->nr_symbols; i++) {
		const struct kt_symbol *symbol = &object->symbols[i];
		u64 hash;

		if (!(symbol->flags & KT_SYM_TEXT))
			continue;
		hash = kt_name_hash(kt_symbol_name(object, symbol));
		if (kt_map_get(&known->functions, hash))
			*kt_map_at(&known->functions, hash) += ONE_SYMBOL;
	}
}

static const struct kt_btf_object *kt_btf_object(struct kt_btf *btf, const struct kt_object *object)
{
	struct kt_btf_object *fresh;

	kt_vec_for_each(known, &btf->objects) {
		if ((*known)->came == object->came && !strcmp((*known)->name, object->name))
			return *known;
	}
	fresh = kt_alloc(1, sizeof(*fresh));
	memcpy(fresh->name, object->name, sizeof(fresh->name));
	fresh->came = object->came;
	fresh->btf = kt_btf_read(btf, object);
	if (fresh->btf)
		kt_btf_index(fresh, object);
	kt_vec_push(&btf->objects, fresh);
	return fresh;
}

static void kt_btf_enumerate(const struct btf *from, const struct btf_type *source,
			     const struct kt_type *type, struct kt_capture *capture)
{
	KT_CLEANUP(kt_map_destroy) struct kt_map named = {};

	for (int i = 0; i < btf_vlen(source); i++) {
		u64 value;
		const char *name = kt_libbpf_enumerator(from, source, i, &value);
		struct kt_enumerator item = {
			.value = kt_value_of(type, value),
			.enumeration = type->enumeration,
		};

		if (strlen(name) >= sizeof(item.name))
			continue;
		item.alias = (*kt_map_at(&named, item.value))++;
		stpcpy(item.name, name);
		kt_vec_push(&capture->enumerators, item);
	}
}

/* False if a value of the type is not simply one register. */
static bool kt_btf_type(struct kt_btf *btf, const struct btf *from, u32 id, struct kt_type *type,
			struct kt_capture *capture)
{
	const struct btf_type *source = btf__type_by_id(from, id);
	u64 *enumeration;

	while (btf_is_mod(source) || btf_is_typedef(source))
		source = btf__type_by_id(from, source->type);
	type->size = sizeof(u64);
	if (btf_is_void(source) || btf_is_ptr(source)) {
		type->kind = btf_is_ptr(source) ? KT_TYPE_POINTER : KT_TYPE_VOID;
		return true;
	}
	if (!(btf_is_int(source) || kt_libbpf_is_enum(source) || btf_is_composite(source)) ||
	    !source->size || source->size > sizeof(u64))
		return false;

	type->size = source->size;
	type->kind = KT_TYPE_BITS;
	if (btf_is_int(source))
		type->kind = btf_int_encoding(source) & BTF_INT_BOOL   ? KT_TYPE_BOOL :
			     btf_int_encoding(source) & BTF_INT_SIGNED ? KT_TYPE_SIGNED :
									 KT_TYPE_UNSIGNED;
	if (!kt_libbpf_is_enum(source))
		return true;

	type->kind = btf_kflag(source) ? KT_TYPE_SIGNED : KT_TYPE_UNSIGNED;
	enumeration = kt_map_at(&btf->enumerations, (unsigned long)source);
	type->enumeration = *enumeration ?: btf->enumerations.count;
	if (!*enumeration)
		kt_btf_enumerate(from, source, type, capture);
	*enumeration = type->enumeration;
	return true;
}

bool kt_btf_prototype(struct kt_btf *btf, struct kt_capture *capture,
		      const struct kt_object *object, const struct kt_symbol *symbol,
		      struct kt_prototype *prototype)
{
	const struct kt_btf_object *known = kt_btf_object(btf, object);
	/* The compiler's clones have other arguments, and BTF has no such names. */
	u64 id = kt_map_get(&known->functions, kt_name_hash(kt_symbol_name(object, symbol)));
	const struct btf_type *source;

	*prototype = (struct kt_prototype){ .addr = symbol->addr, .came = object->came };
	if (!id || id >= 2 * ONE_SYMBOL)
		return false;
	source = btf__type_by_id(known->btf, id % ONE_SYMBOL);
	/* A large result may take the first argument's register. */
	if (!kt_btf_type(btf, known->btf, source->type, &prototype->result, capture))
		return false;

	for (; prototype->nr_args < KT_MIN(btf_vlen(source), KT_MAX_ARGS); prototype->nr_args++) {
		const struct btf_param *param = &btf_params(source)[prototype->nr_args];
		struct kt_type *type = &prototype->args[prototype->nr_args];

		/* No type stands for "...". */
		if (!param->type || !kt_btf_type(btf, known->btf, param->type, type, capture)) {
			prototype->flags |= KT_PROTOTYPE_MORE;
			break;
		}
		snprintf(type->name, sizeof(type->name), "%s",
			 btf__name_by_offset(known->btf, param->name_off));
		if (type->kind == KT_TYPE_UNSIGNED && !type->enumeration &&
		    (strstr(type->name, "flag") || strstr(type->name, "mask") ||
		     strstr(type->name, "addr") || strstr(type->name, "gfp")))
			type->kind = KT_TYPE_BITS;
	}
	return true;
}

static void kt_btf_type_place(struct kt_btf *btf, struct kt_capture *capture,
			      const struct kt_place *place)
{
	struct kt_prototype prototype;

	/* The odd factor keeps the address and the time from cancelling. */
	if ((*kt_map_at(&btf->typed, place->addr + place->object->came * 0x9e3779b97f4a7c15ULL))++)
		return;
	if (kt_btf_prototype(btf, capture, place->object,
			     kt_symbol_below(place->object, place->addr), &prototype))
		kt_vec_push(&capture->prototypes, prototype);
}

int kt_btf_type_records(struct kt_btf *btf, struct kt_capture *capture)
{
	KT_CLEANUP(kt_symbolizer_destroy) struct kt_symbolizer symbolizer = {};
	KT_CLEANUP(kt_block_destroy) struct kt_block block = {};

	kt_symbolizer_init(&symbolizer, capture->objects.items, capture->objects.count);
	kt_block_init(&block, KT_LANE(TIME) | KT_LANE(FUNCTION), KT_CHUNK_RECORDS);
	kt_vec_for_each(chunk, &capture->chunks) {
		int err = kt_block_read(&block, capture, chunk);

		if (err)
			return err;
		for (u32 i = 0; i < block.count; i++) {
			const struct kt_place *place =
				kt_symbolize(&symbolizer, block.lanes[KT_LANE_FUNCTION][i],
					     block.lanes[KT_LANE_TIME][i]);

			if (place)
				kt_btf_type_place(btf, capture, place);
		}
	}
	return 0;
}
#endif
