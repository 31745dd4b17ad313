/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hooked call's arguments lie in the register stack, below the frames of the kernel code that
 * leads to our handler. No hook passes their address, and the kernel's unwinder takes locks and
 * allocates. But those frames have fixed sizes. So probe/prepare_ia64.c measures each path to a
 * handler once, with a call whose argument it knows.
 */
#ifndef KT_ARCH_IA64_FRAME_H
#define KT_ARCH_IA64_FRAME_H

#include <linux/ptrace.h>

#define KT_ARCH_ARGS 8
#define KT_CFM_SOF 0x7f /* the size of a register frame */

/* The hooked call's registers. */
struct kt_frame {
	unsigned long args[KT_ARCH_ARGS];
	unsigned long sp;
};

/* A handler's return address, and the tops of both stacks when the handler was called. */
struct kt_handler_frame {
	unsigned long from;
	unsigned long bsp;
	unsigned long sp;
};

#define KT_HANDLER_FRAME                                                            \
	(&(const struct kt_handler_frame){ _RET_IP_, ia64_getreg(_IA64_REG_AR_BSP), \
					   (unsigned long)__builtin_dwarf_cfa() })

/* The paths to a handler: ftrace, a kprobe alone, and a kprobe that shares its address. */
enum { KT_PATH_FTRACE, KT_PATH_KPROBE, KT_PATH_SHARED_KPROBE, KT_PATHS };

struct kt_frame_paths {
	struct kt_frame_path {
		unsigned long from; /* the handler's return address, which identifies the path */
		/* from the end of the call's register frame to the handler's frame */
		long registers;
		unsigned long bytes; /* the same distance on the memory stack */
	} paths[KT_PATHS];
	void (*unknown_path)(void); /* called in the handler's context */
};

extern struct kt_frame_paths kt_frame_paths;

/**
 * kt_frame_read() - read the hooked call's registers
 * @frame: gets the registers; the caller zeroes it, and it stays zero if the path to the handler is
 *         unknown
 * @handler: KT_HANDLER_FRAME, taken in the handler itself
 * @size: the number of registers in the call's frame
 *
 * Context: Any context, including NMI.
 * Return: @frame.
 */
const struct kt_frame *kt_frame_read(struct kt_frame *frame, const struct kt_handler_frame *handler,
				     unsigned int size);

static __always_inline u32 kt_frame_size(const struct pt_regs *regs)
{
	return regs->cr_ifs & KT_CFM_SOF;
}

#endif
