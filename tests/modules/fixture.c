// SPDX-License-Identifier: GPL-2.0-only
/*
 * Calls that the tests know in advance. Write a command to /proc/kt_fixture,
 * and read there how often ktf_target() or ktf_empty() has been called.
 */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

#include <ktracer/kt_dbg.h>

#include "fixture.h"

#define NMI_NUMBERS 0x100000000UL
#define MAX_LEVELS 64UL

static atomic_long_t ktf_calls;
static ulong ktf_burst_length;
static ulong ktf_frame; /* the stack pointer before the last call */

KTF_KEEP void ktf_target(ulong a0, ulong a1, ulong a2, ulong a3, ulong a4, ulong a5, ulong a6,
			 ulong a7)
{
	WRITE_ONCE(ktf_frame, (ulong)__builtin_dwarf_cfa());
	atomic_long_inc(&ktf_calls);
}

/* On ia64, its kprobe needs a single step. */
static KTF_KEEP KTF_UNPADDED void ktf_empty(void)
{
	barrier();
}

KTF_KEEP void ktf_count(ulong first, ulong count)
{
	for (ulong n = first; n < first + count; n++) {
		WRITE_ONCE(ktf_long, n);
		ktf_target(n, n, n, n, n, n, n, n);
		if (in_task())
			cond_resched();
	}
}

/* Every 64th slot of ia64's register stack holds NaT bits. It can fall among the arguments. */
static KTF_KEEP void ktf_descend(ulong n, ulong levels)
{
	if (n == levels)
		return;
	ktf_count(n, 1);
	ktf_descend(n + 1, levels);
}

static void ktf_burst(void)
{
	ktf_count(NMI_NUMBERS, ktf_burst_length);
}

static KTF_KEEP void ktf_twin(void)
{
	ktf_call(0xa);
}

static int ktf_debug(void)
{
	typeof(&kt_dbg) dbg = symbol_get(kt_dbg);

	if (!dbg)
		return -ENOENT;
	dbg(0xa, 0xb, 0xc, 0xd);
	symbol_put(kt_dbg);
	return 0;
}

static int ktf_dispatch(const char *verb, ulong a, ulong b, ulong c)
{
	if (!strcmp(verb, "count")) {
		ktf_count(0, a);
	} else if (!strcmp(verb, "empty")) {
		for (atomic_long_add(a, &ktf_calls); a--; cond_resched())
			ktf_empty();
	} else if (!strcmp(verb, "descend")) {
		ktf_descend(0, min(a, MAX_LEVELS));
	} else if (!strcmp(verb, "hide")) {
		return ktf_calls_in_kprobe(a);
	} else if (!strcmp(verb, "contexts")) {
		ktf_contexts();
	} else if (!strcmp(verb, "interrupt")) {
		ktf_interrupt_this_task();
	} else if (!strcmp(verb, "names")) {
		ktf_twin();
		ktf_names();
	} else if (!strcmp(verb, "nmis")) { /* CPU, how many, calls in each */
		ktf_burst_length = c;
		while (b--) {
			if (a >= nr_cpu_ids || !ktf_nmi(a, ktf_burst))
				return -EOPNOTSUPP;
			cond_resched();
		}
	} else if (!strcmp(verb, "dbg")) {
		return ktf_debug();
	} else {
		return ktf_dispatch_returns(verb, a, b);
	}
	return 0;
}

static ssize_t ktf_write(struct file *file, const char __user *from, size_t size, loff_t *offset)
{
	char line[64] = "", verb[16];
	ulong a = 0, b = 0, c = 0;
	int err;

	if (size >= sizeof(line) || copy_from_user(line, from, size) ||
	    sscanf(line, "%15s %lu %lu %lu", verb, &a, &b, &c) < 1)
		return -EINVAL;
	err = ktf_dispatch(verb, a, b, c);
	if (err)
		return err;
	return size;
}

static int ktf_show(struct seq_file *file, void *data)
{
	seq_printf(file, "%ld\n", atomic_long_read(&ktf_calls));
	return 0;
}

static int ktf_open(struct inode *inode, struct file *file)
{
	return single_open(file, ktf_show, NULL);
}

static const struct proc_ops ktf_ops = {
	.proc_open = ktf_open,
	.proc_read = seq_read,
	.proc_write = ktf_write,
	.proc_release = single_release,
};

static bool fail;
module_param(fail, bool, 0);

static KTF_KEEP void __init ktf_init_step(void)
{
	ktf_call(0x1417);
}

static int __init ktf_init(void)
{
	int err = fail ? -ENODEV : ktf_arch_init();

	ktf_init_step();
	if (err)
		return err;
	if (!proc_create(KBUILD_MODNAME, 0600, NULL, &ktf_ops)) {
		ktf_arch_exit();
		return -ENOMEM;
	}
	return 0;
}

static void __exit ktf_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
	ktf_arch_exit();
	ktf_call(0xe817);
}

module_init(ktf_init);
module_exit(ktf_exit);

MODULE_DESCRIPTION("Known calls for ktracer's tests");
MODULE_LICENSE("GPL");
