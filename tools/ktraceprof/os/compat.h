/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of perf's and ptrace's interfaces that the headers of an older distribution lack. */
#ifndef KT_COMPAT_H
#define KT_COMPAT_H

#include <elf.h>
#include <linux/perf_event.h>
#include <sys/ptrace.h>

#include "base/base.h"

/* PERF_FORMAT_LOST is an enumerator, so the preprocessor cannot test whether it exists. */
#define KT_PERF_FORMAT_LOST BIT(4)

#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif

#ifndef PTRACE_GET_SYSCALL_INFO
#define PTRACE_GET_SYSCALL_INFO 0x420e
#endif

/* The kernel's struct ptrace_syscall_info, with the fields of a system call's entry. */
struct kt_syscall_info {
	enum { KT_AT_ENTRY = 1, KT_AT_SECCOMP = 3 } op : 8;
	u32 arch;
	u64 pc, sp, number, args[6];
};

/* Sets attr->build_id, which is bit 34 of the word of flags after read_format. */
static inline void kt_perf_request_build_ids(struct perf_event_attr *attr)
{
	u8 *flags = (u8 *)attr + offsetof(struct perf_event_attr, read_format) + sizeof(u64);

	flags[34 / 8] |= BIT(34 % 8);
}

#endif
