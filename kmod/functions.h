/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_FUNCTIONS_H
#define KT_FUNCTIONS_H

#include <ktracer/abi.h>

/* vmlinux's functions come first, then each module's by ascending address. */
struct kt_list {
	struct kt_function *functions;
	struct kt_rule *rules;
	u32 nr_functions;
	u32 nr_rules;
};

int kt_list_create(struct kt_list *list, const struct kt_list_request *request);
void kt_list_destroy(struct kt_list *list);

/* Takes the list over. The trace points must be uninstalled. */
void kt_functions_replace(struct kt_list *list);
bool kt_functions_has_hook(u32 id);
int kt_functions_install(void);
void kt_functions_uninstall(void);
void kt_functions_count_misses(void);
void kt_functions_count_refused(void);

/* After an error the trace points are in doubt, and must be uninstalled. */
int kt_functions_add_module(const struct kt_object *object);
int kt_functions_drop_module(const struct kt_object *object, bool init_only);

#endif
