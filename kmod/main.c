// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "control.h"
#include "desc.h"
#include "device.h"
#include "errand.h"
#include "filter.h"
#include "freeze.h"
#include "functions.h"
#include "modules.h"
#include "objects.h"
#include "rings.h"
#include "task_events.h"

static int __init kt_init(void)
{
	int err;

	kt_desc_init();
	kt_functions_init();
	err = kt_task_events_init();
	if (err)
		return err;
	err = kt_errand_init();
	if (err)
		return err;
	err = kt_filter_init();
	if (err)
		goto exit_errand;
	err = kt_rings_init();
	if (err)
		goto exit_filter;
	kt_control_reset();
	err = kt_modules_init();
	if (err)
		goto exit_rings;
	err = kt_freeze_init();
	if (err)
		goto exit_modules;
	err = kt_device_init();
	if (err)
		goto exit_freeze;
	return 0;

exit_freeze:
	kt_freeze_exit();
exit_modules:
	kt_modules_exit();
exit_rings:
	kt_objects_exit();
	kt_rings_exit();
exit_filter:
	kt_filter_exit();
exit_errand:
	kt_errand_exit();
	return err;
}

static void __exit kt_exit(void)
{
	kt_device_exit();
	if (READ_ONCE(kt_desc->status.unread))
		pr_warn("unloading drops a frozen trace that nobody has read\n");
	/* Disarmed while the notifiers still keep the hook's addresses valid. */
	kt_control_reset();
	kt_functions_exit();
	kt_freeze_exit();
	kt_modules_exit();
	kt_objects_exit();
	kt_rings_exit();
	kt_task_events_exit();
	kt_filter_exit();
	kt_errand_exit();
}

module_init(kt_init);
module_exit(kt_exit);

MODULE_DESCRIPTION("Records kernel function calls in per-CPU rings");
MODULE_LICENSE("GPL");
