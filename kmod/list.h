/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_LIST_H
#define KT_LIST_H

#include <ktracer/abi.h>

/* vmlinux's functions come first, then each module's by ascending address. */
struct kt_list {
	struct kt_function *functions;
	struct kt_rule *rules;
	struct kt_term *terms;
	char *text;
	u32 nr_functions;
	u32 nr_rules;
	u32 nr_terms;
	u32 text_length;
	u32 groups; /* each module gets an even number, and its init the next */
};

/* A trial list must not be armed. */
int kt_list_create(struct kt_list *list, const struct kt_list_request *request, bool trial);
void kt_list_destroy(struct kt_list *list);
/* Appends what the rules choose. The caller frees the array that was replaced. */
int kt_list_add_module(struct kt_list *list, const struct kt_object *object,
		       struct kt_function **replaced);
/* Removes the module's functions, or only its init functions. Copies them to @removed, if given. */
u32 kt_list_drop_module(struct kt_list *list, const struct kt_object *object, bool init_only,
			struct kt_function *removed);
/* Whether some rule can choose functions of that module. */
bool kt_list_covers_module(const struct kt_list *list, const char *name);
/* Whether the two lists choose the same functions, now and at later module loads. */
bool kt_lists_choose_alike(const struct kt_list *a, const struct kt_list *b);
u32 kt_list_count(const struct kt_list *list, u32 flag);

#endif
