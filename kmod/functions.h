/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_FUNCTIONS_H
#define KT_FUNCTIONS_H

#include "list.h"

void kt_functions_init(void);
void kt_functions_exit(void);
/* Has @list follow module loads and unloads, until it is given to kt_functions_replace(). */
void kt_functions_stage(struct kt_list *list);
/* Takes the list over. The trace points must be uninstalled. */
void kt_functions_replace(struct kt_list *list);
bool kt_functions_has_hook(u32 id);
bool kt_functions_empty(void);
int kt_functions_install(void);
/* Does the slow part of an uninstall, which must follow. It lets go of kt_lock. */
void kt_functions_thin_out(void);
void kt_functions_uninstall(void);
void kt_functions_count_misses(void);
/* Has the trace keep what it must know of the list, which may change later. */
void kt_functions_note_start(void);
void kt_functions_note_wipe(void);

/* Whether the records may include functions of that module. */
bool kt_functions_traced_module(const char *name);

/* After an error the trace points are in doubt, and must be uninstalled. */
int kt_functions_add_module(const struct kt_object *object);
int kt_functions_drop_module(const struct kt_object *object, bool init_only);

#endif
