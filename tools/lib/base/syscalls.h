/* SPDX-License-Identifier: GPL-2.0-only */
/* The numbers of system calls that the headers of an older distribution lack. */
#ifndef KT_SYSCALLS_H
#define KT_SYSCALLS_H

#include <sys/syscall.h>

/*
 * System calls added since Linux 5.1 have the same number on all architectures, plus 1024 on ia64.
 */
#ifdef __ia64__
#define KT_SYSCALL_BASE 1024
#else
#define KT_SYSCALL_BASE 0
#endif

#ifndef __NR_io_uring_enter
#define __NR_io_uring_enter (KT_SYSCALL_BASE + 426)
#endif
#ifndef __NR_fsopen
#define __NR_fsopen (KT_SYSCALL_BASE + 430)
#endif
#ifndef __NR_fsconfig
#define __NR_fsconfig (KT_SYSCALL_BASE + 431)
#endif
#ifndef __NR_fsmount
#define __NR_fsmount (KT_SYSCALL_BASE + 432)
#endif
#ifndef __NR_pidfd_open
#define __NR_pidfd_open (KT_SYSCALL_BASE + 434)
#endif
#ifndef __NR_pidfd_getfd
#define __NR_pidfd_getfd (KT_SYSCALL_BASE + 438)
#endif
#ifndef __NR_epoll_pwait2
#define __NR_epoll_pwait2 (KT_SYSCALL_BASE + 441)
#endif
#ifndef __NR_futex_waitv
#define __NR_futex_waitv (KT_SYSCALL_BASE + 449)
#endif

#endif
