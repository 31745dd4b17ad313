/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading and writing the memory of another process. */
#ifndef KT_PROF_OS_MEMORY_H
#define KT_PROF_OS_MEMORY_H

#include <sys/types.h>

#include "base/base.h"

/*
 * With a descriptor of /proc/TID/mem in @fd, an access fails instead of waiting for userfaultfd,
 * and a write makes the kernel synchronize the instruction cache. If @fd is -1, the access uses
 * process_vm_readv() or process_vm_writev(), which need no setup.
 */
struct kt_remote_memory {
	pid_t tid;
	int fd;
};

#define KT_MEMORY_OF(thread) (&(const struct kt_remote_memory){ (thread), -1 })

/* Returns the number of bytes that could be read, which may be 0. */
size_t kt_remote_read(const struct kt_remote_memory *memory, u64 addr, void *to, size_t size);
/* These two functions return true only if all @size bytes were copied. */
bool kt_remote_peek(const struct kt_remote_memory *memory, u64 addr, void *to, size_t size);
bool kt_remote_poke(const struct kt_remote_memory *memory, u64 addr, const void *from, size_t size);

#endif
