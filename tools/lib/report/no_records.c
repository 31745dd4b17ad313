// SPDX-License-Identifier: GPL-2.0-only
#include "report/describe.h"
#include "report/no_records.h"

/* Names the process and CPU filters, for the end of a sentence. The caller frees the text. */
static char *kt_name_filters(const struct kt_trace *trace)
{
	const char *processes = "";
	u64 cpus = 0;

	for (size_t i = 0; i < ARRAY_SIZE(trace->settings.cpus); i++)
		cpus |= trace->settings.cpus[i];
	if (trace->flags & KT_TRACE_WORKLOAD)
		processes =
			" in the workload's processes (without --workload-only, all are traced)";
	else if (trace->flags & KT_TRACE_COMMAND)
		processes = " in the command's processes (with --system-wide, all are traced)";
	else if (trace->settings.nr_pids)
		processes = " in the chosen processes ('ktracer -p 0' clears them)";
	return kt_format("%s%s", processes,
			 cpus ? " on the chosen CPUs ('ktracer --cpus all' clears them)" : "");
}

char *kt_explain_empty(const struct kt_capture *capture)
{
	KT_AUTO_FREE char *filters = kt_name_filters(&capture->trace);
	struct kt_cpu total = kt_capture_totals(capture);
	bool one_shot = capture->trace.flags & KT_TRACE_COMMAND;

	if (capture->damage)
		return kt_format("the capture is damaged before its first record; copy it again");
	if (!capture->trace.starts && kt_list_is_empty(capture))
		return kt_format(
			"tracing never started; try 'ktracer -L', or 'ktracer -a FUNCTION -B'");
	if (!capture->trace.starts)
		return kt_format(
			"tracing never started since the buffers were wiped; start it with 'ktracer -B'");
	if (!capture->functions.count && !kt_list_is_empty(capture))
		return kt_format(
			"the listed modules are not loaded; load them while tracing is on");
	if (total.missing)
		return kt_format("the dump lacks them all; if it is truncated, copy it again");
	if (total.overwritten)
		return kt_format(
			"the buffers wrapped faster than they could be read; halt first with 'ktracer -h', or enlarge them with -A");
	if (kt_cpu_dropped(&total))
		return kt_format("every call was dropped; start again with 'ktracer -B'");
	if (kt_capture_has_when(capture) && !capture->trace.nothing_tested && one_shot)
		return kt_format("no call%s met a condition of --when", filters);
	if (one_shot)
		return kt_format(
			"no listed function ran%s. A call that the compiler inlined is not seen: trace its caller",
			filters);
	if (kt_capture_has_when(capture) && !capture->trace.nothing_tested)
		return kt_format(
			"no call%s met a condition of --when ('ktracer --when none' clears them)",
			filters);
	return kt_format(
		"no listed function ran%s. A call that the compiler inlined is not seen: trace its caller. %s",
		filters,
		capture->has_selected ? "The list has changed since" :
					"'ktracedump -NF' shows the list");
}
