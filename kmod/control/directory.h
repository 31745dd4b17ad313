/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The directory of sessions: their names, their owners and their lifetimes. The default session
 * always exists. Any other lasts while a file is attached to it, or while it is not free.
 */
#ifndef KT_CONTROL_DIRECTORY_H
#define KT_CONTROL_DIRECTORY_H

#include "control/session.h"

/**
 * kt_directory_init() - create the default session
 *
 * Context: Module init.
 * Return: The session, or an error pointer.
 */
struct kt_session *kt_directory_init(void);

/**
 * kt_directory_free_all() - free every session, so that none has hooks
 *
 * Context: Module exit.
 */
void kt_directory_free_all(void);

/**
 * kt_directory_exit() - destroy every session
 *
 * Context: Module exit, after kt_directory_free_all().
 */
void kt_directory_exit(void);

/**
 * kt_directory_get() - find a session or create it, and keep it until kt_directory_put()
 * @request: the session's name, and whether to create it; gets the name of a private session
 *
 * Context: Process context, with kt_lock held.
 * Return: The session, or an error pointer.
 */
struct kt_session *kt_directory_get(struct kt_attach_request *request);

/**
 * kt_directory_put() - destroy a session, if this was its last user and it is free
 * @session: the session
 *
 * Context: Process context, with kt_lock held.
 */
void kt_directory_put(struct kt_session *session);

/**
 * kt_directory_update() - bring the directory that readers see up to date, for the caller
 *
 * Context: Process context, with kt_lock held.
 */
void kt_directory_update(void);

#endif
