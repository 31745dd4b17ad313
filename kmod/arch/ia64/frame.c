// SPDX-License-Identifier: GPL-2.0-only
#include <asm/rse.h>

#include "arch/arch.h"

struct kt_frame_paths kt_frame_paths __read_mostly;

const struct kt_frame *kt_frame_read(struct kt_frame *frame, const struct kt_handler_frame *handler,
				     unsigned int size)
{
	for (int i = 0; i < KT_PATHS; i++) {
		const struct kt_frame_path *path = &kt_frame_paths.paths[i];
		unsigned long *slot = (unsigned long *)handler->bsp;

		if (path->from != handler->from)
			continue;
		ia64_flushrs();
		slot = ia64_rse_skip_regs(slot, -(path->registers + size));
		for (unsigned int arg = 0; arg < min_t(u32, size, KT_ARCH_ARGS); arg++) {
			frame->args[arg] = *slot++;
			if (ia64_rse_is_rnat_slot(slot))
				slot++;
		}
		frame->sp = handler->sp + path->bytes;
		return frame;
	}
	kt_frame_paths.unknown_path();
	return frame;
}
NOKPROBE_SYMBOL(kt_frame_read);

#ifdef CONFIG_DYNAMIC_FTRACE
/* ftrace_caller keeps eight registers of the call, but passes no ftrace_regs. */
static void kt_frame_pass(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			  struct ftrace_regs *none)
{
	ftrace_func_t callback = ops->private;
	struct kt_frame frame = {};

	kt_frame_read(&frame, KT_HANDLER_FRAME, KT_ARCH_ARGS);
	callback(ip, parent_ip, ops, (struct ftrace_regs *)&frame);
}

void kt_arch_set_callback(struct ftrace_ops *ops, ftrace_func_t callback)
{
	ops->private = callback;
	ops->func = kt_frame_pass;
}
#endif
