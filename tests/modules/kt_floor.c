// SPDX-License-Identifier: GPL-2.0-only
/* An empty ftrace callback: the least that any tracer on that hook can cost. */
#include <linux/ftrace.h>
#include <linux/module.h>

static char *function;
module_param(function, charp, 0);

static void notrace floor_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			       struct ftrace_regs *fregs)
{
}

static struct ftrace_ops floor_ops = { .func = floor_call };

static int __init floor_init(void)
{
	int err;

	if (!function)
		return -EINVAL;
	err = ftrace_set_filter(&floor_ops, function, strlen(function), 1);
	if (err)
		return err;
	return register_ftrace_function(&floor_ops);
}

static void __exit floor_exit(void)
{
	unregister_ftrace_function(&floor_ops);
	ftrace_free_filter(&floor_ops);
}

module_init(floor_init);
module_exit(floor_exit);

MODULE_DESCRIPTION("An empty ftrace callback, as the baseline of ktracer's benchmark");
MODULE_LICENSE("GPL");
