// SPDX-License-Identifier: GPL-2.0-only
/* Makes three known calls, then the oops, panic, warning or stall that is written to "cause". */
#include <linux/completion.h>
#include <linux/module.h>
#include <linux/timekeeping.h>

#include "fixture.h"

static int *nowhere;

static KTF_KEEP void ktt_mark(ulong n)
{
	barrier();
}

static KTF_KEEP void ktt_spin(uint seconds)
{
	preempt_disable();
	/* Not by udelay(), which a busy emulator may have calibrated too short. */
	for (u64 end = ktime_get_ns() + (u64)seconds * NSEC_PER_SEC; ktime_get_ns() < end;)
		barrier();
	preempt_enable();
}

/* Harmless: spins for a second, to give a profile some ticks. */
static KTF_KEEP void ktt_work(void)
{
	for (ulong end = jiffies + HZ; time_before(jiffies, end);)
		barrier();
}

static KTF_KEEP int ktt_cause(const char *trouble)
{
	for (ulong n = 1; n <= 3; n++)
		ktt_mark(n);
	if (sysfs_streq(trouble, "oops"))
		return *READ_ONCE(nowhere);
	if (sysfs_streq(trouble, "panic"))
		panic("as the test asked");
	if (sysfs_streq(trouble, "warn"))
		WARN(true, "as the test asked");
	else if (sysfs_streq(trouble, "sleep"))
		schedule_timeout_uninterruptible(4 * HZ);
	else if (sysfs_streq(trouble, "spin"))
		ktt_spin(6);
	else if (sysfs_streq(trouble, "stall")) /* CONFIG_PROVE_RCU waits 5 seconds longer */
		ktt_spin(IS_ENABLED(CONFIG_PROVE_RCU) ? 11 : 6);
	else if (sysfs_streq(trouble, "work"))
		ktt_work();
	else
		return -EINVAL;
	return 0;
}

static int ktt_set(const char *value, const struct kernel_param *param)
{
	return ktt_cause(value);
}

static const struct kernel_param_ops ktt_ops = { .set = ktt_set };
module_param_cb(cause, &ktt_ops, NULL, 0200);

MODULE_DESCRIPTION("Warnings, stalls and crashes for ktracer's tests");
MODULE_LICENSE("GPL");
