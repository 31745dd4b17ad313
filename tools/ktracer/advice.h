/* SPDX-License-Identifier: GPL-2.0-only */
/* Explaining why a name matched nothing, and suggesting similar names. */
#ifndef KT_ADVICE_H
#define KT_ADVICE_H

#include "catalog.h"

/*
 * Both functions return a message that the caller must free. @unloaded is set if the function
 * appears to belong to a module that is not loaded.
 */
char *kt_advise_function(struct kt_catalog *catalog, const struct kt_pattern *pattern,
			 bool *unloaded);
char *kt_advise_module(struct kt_catalog *catalog, const char *name);

#endif
