/* SPDX-License-Identifier: GPL-2.0-only */
/* Calculating the size of the buffers, and reporting a lack of memory for them. */
#ifndef KT_SPACE_H
#define KT_SPACE_H

#include "capture/capture.h"
#include "line.h"
#include "source/device.h"

/* Returns the number of CPUs that get a buffer with @settings. */
u32 kt_buffer_count(const struct kt_device *device, const struct kt_settings *settings);
/* Returns the size of one record with @settings. */
u32 kt_record_bytes(const struct kt_device *device, const struct kt_settings *settings);
/* Sets the error message for buffers that the module could not allocate, and returns the error. */
int kt_no_space(struct kt_device *device, u32 records, const struct kt_settings *settings);
/* Refuses a line whose -f would free the old buffers for new ones that cannot fit. */
int kt_check_space_after_free(const struct kt_device *device, const struct kt_capture *live,
			      const struct kt_command_line *line);

#endif
