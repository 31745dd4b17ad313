// SPDX-License-Identifier: GPL-2.0-only
/* A report of the running kernel's trace. */
#include "command/command.h"
#include "report/columns.h"
#include "source/live.h"
#include "types/btf.h"

int kt_report_live(struct kt_report *report, struct kt_device *device)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	int err;

	if (report->save || report->table.slots[KT_COL_ARGS].shown)
		kt_btf_excuse();
	if (report->follow) {
		kt_device_unlock(device);
		return kt_report_follow(report, device);
	}
	err = kt_live_read(device, &capture, report->save || !report->no_records);
	/* The caller may have kept other commands out until now. Printing can block for long. */
	kt_device_unlock(device);
	if (!err)
		err = kt_report_capture(report, &capture);
	if (!err && kt_report_takes_all(report))
		kt_live_mark_read(device, &capture);
	return err;
}
