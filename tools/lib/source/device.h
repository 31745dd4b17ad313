/* SPDX-License-Identifier: GPL-2.0-only */
/* Talking to the module. */
#ifndef KT_TOOLS_DEVICE_H
#define KT_TOOLS_DEVICE_H

#include <ktracer/abi.h>

#include "base/base.h"

struct kt_device {
	int fd;
	struct kt_info_request info;
	struct kt_desc desc; /* as of the last kt_device_refresh() */
};

struct kt_mapping {
	const void *data;
	size_t size;
};

int kt_device_open(struct kt_device *device);
void kt_device_close(struct kt_device *device);
int kt_device_refresh(struct kt_device *device);

/* Returns the module's own errno, with a message that the caller may better. */
int kt_device_call(const struct kt_device *device, unsigned long number, struct kt_request *request,
		   size_t size);
#define kt_device_request(device, number, request) \
	kt_device_call(device, number, &(request)->head, sizeof(*(request)))
/* A request that carries nothing but flags. */
int kt_device_order(const struct kt_device *device, unsigned long number, u32 flags);
/* Leaves this process's calls out of the trace. *pid, if given, gets its number in records. */
int kt_device_hide(const struct kt_device *device, u32 *pid);
/* Keeps other ktracer commands out, or lets them in again. */
void kt_device_lock(const struct kt_device *device);
void kt_device_unlock(const struct kt_device *device);
/* For a module that could not be loaded: an error if lockdown explains that, else 0. */
int kt_device_explain_lockdown(void);
/* The error that the module's errno stands for. */
int kt_device_error(int code);

/* The caller frees the data. */
int kt_device_read(const struct kt_device *device, enum kt_region_id region, void **data,
		   size_t *size);
#define kt_device_read_vec(device, region, vec)                                 \
	({                                                                      \
		void *data_ = NULL;                                             \
		size_t size_ = 0;                                               \
		int err_ = kt_device_read(device, region, &data_, &size_);      \
		free((vec)->items);                                             \
		(vec)->items = data_;                                           \
		(vec)->capacity = (vec)->count = size_ / sizeof(*(vec)->items); \
		err_;                                                           \
	})

int kt_device_map(const struct kt_device *device, u32 region, size_t size,
		  struct kt_mapping *mapping);
void kt_mapping_destroy(struct kt_mapping *mapping);

/* In vmlinux.c. Gives the module vmlinux's symbols if it has none yet. */
int kt_device_need_symbols(struct kt_device *device);

#endif
