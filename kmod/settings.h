/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KT_SETTINGS_H
#define KT_SETTINGS_H

#include "filter.h"

/* Checked settings, with references to what they name. */
struct kt_config {
	struct kt_settings settings;
	struct kt_processes processes;
	struct module *global_owners[KT_MAX_GLOBALS];
};

int kt_config_init(struct kt_config *config, const struct kt_config *old,
		   const struct kt_settings *change, u64 which);
void kt_config_reset(struct kt_config *config);

u32 kt_settings_args(const struct kt_settings *settings);
bool kt_settings_same_records(const struct kt_settings *a, const struct kt_settings *b);

#endif
