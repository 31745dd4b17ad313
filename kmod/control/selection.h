/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A session's function list. If the list changes after a recording, the session also keeps the list
 * that the records were made with, so that a report does not claim that the new functions never ran.
 */
#ifndef KT_CONTROL_SELECTION_H
#define KT_CONTROL_SELECTION_H

#include "record/recorder.h"
#include "source/function_list.h"

/**
 * struct kt_selection - the current and the traced function list
 * @recorder: the session's recorder
 * @active: the list that is installed, or that the next install will use
 * @staged: a list that is about to replace @active, and must follow module loads until then
 * @traced: with KT_TRACE_LIST_CHANGED, the functions and rules that were traced
 * @recorded: the trace has been started since the last wipe
 * @flags: KT_TRACE_LIST_CHANGED and KT_TRACE_LISTS_MIXED
 * @traced_text: the text of the conditions at the last start
 * @traced_text_length: the length of @traced_text
 */
struct kt_selection {
	const struct kt_recorder *recorder;
	struct kt_function_list active;
	struct kt_function_list *staged;
	struct kt_function_list traced;
	bool recorded;
	u32 flags;
	char traced_text[KT_MAX_CONDITION_TEXT];
	u32 traced_text_length;
};

/**
 * kt_selection_replace() - make a list the active one
 * @selection: the lists; no hook may be installed
 * @list: the new list; @selection takes over its contents, and leaves it empty
 *
 * Context: Process context, with kt_lock held.
 */
void kt_selection_replace(struct kt_selection *selection, struct kt_function_list *list);

/**
 * kt_selection_add_module() - append a new module's functions to the active and the staged list
 * @selection: the lists
 * @object: the module's symbols
 *
 * Context: Process context, with kt_lock held.
 * Return: 0 or -ENOMEM.
 */
int kt_selection_add_module(struct kt_selection *selection, const struct kt_object *object);

/**
 * kt_selection_drop_module() - remove a module's functions from the active and the staged list
 * @selection: the lists
 * @object: the module's symbols
 * @init_only: remove only the functions of its init code
 * @removed: as for kt_list_drop_module()
 *
 * Context: Process context, with kt_lock held.
 * Return: How many functions the active list has lost.
 */
u32 kt_selection_drop_module(struct kt_selection *selection, const struct kt_object *object,
			     bool init_only, struct kt_function *removed);

/**
 * kt_selection_traced_module() - test whether the records may include functions of a module
 * @selection: the lists
 * @name: the module's name
 *
 * Context: Process context, with kt_lock held.
 * Return: True if the records may include them.
 */
bool kt_selection_traced_module(const struct kt_selection *selection, const char *name);

/**
 * kt_selection_note_start() - make the active list the traced one, as recording starts
 * @selection: the lists
 *
 * Context: Process context, with kt_lock held.
 */
void kt_selection_note_start(struct kt_selection *selection);

/**
 * kt_selection_note_wipe() - forget what was traced
 * @selection: the lists
 *
 * Context: Process context, with kt_lock held.
 */
void kt_selection_note_wipe(struct kt_selection *selection);

#endif
