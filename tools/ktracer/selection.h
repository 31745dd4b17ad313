/* SPDX-License-Identifier: GPL-2.0-only */
/* The function list while it is being edited. */
#ifndef KT_SELECTION_H
#define KT_SELECTION_H

#include "catalog.h"

/* A list as the module takes it. */
struct kt_list {
	KT_VEC(struct kt_function) functions;
	KT_VEC(struct kt_rule) rules;
};

struct kt_selection {
	struct kt_catalog *catalog;
	u8 *flags; /* for each symbol of vmlinux */
	KT_VEC(struct kt_rule) rules;
};

/* Starts as the module's present list. */
void kt_selection_init(struct kt_selection *selection, struct kt_catalog *catalog);
void kt_selection_destroy(struct kt_selection *selection);

void kt_selection_change_all(struct kt_selection *selection, u32 set, u32 clear);
void kt_selection_add_light(struct kt_selection *selection);
/* These two return whether the name stood for anything. */
bool kt_selection_change(struct kt_selection *selection, const struct kt_pattern *pattern, u32 set,
			 u32 clear);
bool kt_selection_add_module(struct kt_selection *selection, const char *typed);

bool kt_selection_is_empty(struct kt_selection *selection);
int kt_selection_export(struct kt_selection *selection, struct kt_list *list);
void kt_list_destroy(struct kt_list *list);

/* In rules.c. Drops what makes no difference, and returns the new count. */
size_t kt_rules_simplify(struct kt_rule *rules, size_t count);

#endif
