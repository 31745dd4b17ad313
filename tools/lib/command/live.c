// SPDX-License-Identifier: GPL-2.0-only
#include "command/check.h"
#include "command/follow.h"
#include "command/live.h"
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
	/* Printing can block for a long time, so do not keep other commands waiting. */
	kt_device_unlock(device);
	if (!err)
		err = kt_report_capture(report, &capture);
	if (!err && kt_report_keeps_all_records(report))
		kt_live_mark_read(device, &capture);
	return err;
}
