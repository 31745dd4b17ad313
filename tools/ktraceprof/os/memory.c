// SPDX-License-Identifier: GPL-2.0-only
#include <sys/uio.h>
#include <unistd.h>

#include "ktraceprof/os/memory.h"

size_t kt_remote_read(const struct kt_remote_memory *memory, u64 addr, void *to, size_t size)
{
	const struct iovec local = { to, size }, remote = { (void *)(unsigned long)addr, size };
	ssize_t copied;

	if (memory->fd >= 0)
		copied = pread(memory->fd, to, size, (off_t)addr);
	else
		copied = process_vm_readv(memory->tid, &local, 1, &remote, 1, 0);
	return KT_MAX(copied, 0);
}

bool kt_remote_peek(const struct kt_remote_memory *memory, u64 addr, void *to, size_t size)
{
	return kt_remote_read(memory, addr, to, size) == size;
}

bool kt_remote_poke(const struct kt_remote_memory *memory, u64 addr, const void *from, size_t size)
{
	const struct iovec local = { (void *)from, size },
			   remote = { (void *)(unsigned long)addr, size };

	if (memory->fd >= 0)
		return pwrite(memory->fd, from, size, (off_t)addr) == (ssize_t)size;
	return process_vm_writev(memory->tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}
