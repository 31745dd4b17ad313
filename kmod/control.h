/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_CONTROL_H
#define KT_CONTROL_H

#include <ktracer/abi.h>

/*
 * All under kt_lock, which those that install or halt let go of for modules that
 * come and go. One that fails has changed nothing.
 */
int kt_control_configure(const struct kt_configure_request *request);
int kt_control_set_list(const struct kt_list_request *request);
int kt_control_install(void);
int kt_control_start(const struct kt_start_request *request);
void kt_control_halt(void);
int kt_control_wipe(u32 flags);
int kt_control_free(u32 flags);
void kt_control_hook_failed(void);
void kt_control_catch_up(void);
/* Rewrites the PIDs in a copy of the descriptor for the caller's namespace. */
int kt_control_translate_pids(struct kt_desc __user *desc);
/* Whether all is as kt_control_free() leaves it. */
bool kt_control_is_free(void);

/* To the state of a fresh load. It takes the lock itself. */
void kt_control_reset(void);

#endif
