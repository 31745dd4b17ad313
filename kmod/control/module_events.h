/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the symbol tables, the function list and the hooks up to date as modules load and unload. */
#ifndef KT_CONTROL_MODULE_EVENTS_H
#define KT_CONTROL_MODULE_EVENTS_H

#include "control/session.h"

/**
 * kt_module_events_init() - register the notifiers, and copy the symbols of the loaded modules
 * @session: the default session, which gets those symbols
 *
 * Context: Module init.
 * Return: 0, or a negative error code.
 */
int kt_module_events_init(struct kt_session *session);

/**
 * kt_module_events_exit() - unregister the notifiers
 *
 * Context: Module exit.
 */
void kt_module_events_exit(void);

#endif
