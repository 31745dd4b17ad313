// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "capture/clock.h"
#include "ktraceprof/report/measurement.h"
#include "ktraceprof/report/report.h"

bool kt_get_thread_cell(const struct kt_tally *tally, long thread_index, bool program,
			struct kt_cell *cell)
{
	if (thread_index < 0)
		return false;
	if (program)
		return kt_cell_phrase(cell, kt_thread_program(tally, thread_index));
	return kt_cell_phrase(cell, kt_thread_comm(tally, thread_index));
}

struct kt_notes kt_report_notes(struct kt_profile_report *report)
{
	if (kt_is_text(report->options))
		return (struct kt_notes){ .out = &report->out, .prefix = "Note: " };
	return (struct kt_notes){};
}

int kt_report_open(struct kt_output *out, const struct kt_report_options *options)
{
	if (options->to_standard_error)
		return kt_output_open_standard_error(out);
	return kt_output_open(out, options->output);
}

void kt_print_cutoff(struct kt_profile_report *report, const struct kt_cutoff *cutoff)
{
	if (kt_is_text(report->options))
		kt_output_printf(
			&report->out,
			"[Minimum entries: %llu, percent cutoff: %.2f, cumulative percent cutoff: %.2f]\n",
			cutoff->count, cutoff->percent, cutoff->cumulative);
}

void kt_print_title(struct kt_profile_report *report)
{
	const struct kt_capture *capture = report->capture;
	const struct kt_profile *run = &capture->profile.run;
	const struct kt_notes notes = { .out = &report->out, .prefix = "" };
	struct kt_clock clock = { .capture = capture };
	u64 end = capture->trace.end_time ?: capture->origin.read_time;

	kt_note(&notes, "%s of %s", report->ops->name,
		run->measurement ? kt_phrase(run->target, sizeof(run->target)).text : "a trace");
	kt_describe_kernel(&notes, capture);
	kt_note(&notes, "Started: %s, for %.3f s",
		kt_utc(kt_clock_utc_ns(&clock, capture->trace.start_time)).text,
		(double)kt_clock_between(&clock, capture->trace.start_time, end) / 1e9);
	if (report->options->tally.last)
		kt_note(&notes, "Window: %llu to %llu of %llu", report->options->tally.first,
			report->options->tally.last, report->tally.seen);
}

u64 kt_count_lost(const struct kt_capture *capture)
{
	const struct kt_cpu total = kt_capture_totals(capture);

	return capture->profile.run.lost + total.overwritten + total.unfinished + total.missing +
	       kt_cpu_dropped(&total) + capture->trace.probe_misses;
}

static void kt_note_losses(const struct kt_notes *notes, const struct kt_profile_report *report)
{
	const struct kt_capture *capture = report->capture;
	const struct kt_profile *run = &capture->profile.run;
	u64 lost = kt_count_lost(capture) - capture->trace.probe_misses;

	if (lost && report->ops->loss_note)
		kt_note(notes, "%llu %s", lost, report->ops->loss_note);
	else if (lost && run->measurement)
		kt_note(notes,
			"%llu records were lost, as they came faster than they could be read; take fewer with -s%s",
			lost,
			run->lost ?
				". Those of mappings may be among them, and so names may be wrong" :
				"");
	else if (lost)
		kt_note(notes, "%llu records were overwritten or dropped; ktracedump tells which",
			lost);
	if (capture->trace.probe_misses)
		kt_note(notes,
			"The kernel's probes missed at least %llu traps, mostly interrupts that came within another probe",
			capture->trace.probe_misses);
	if (run->lost_sideband)
		kt_note(notes,
			"%llu records of forks and mappings were lost, so names may be wrong; profile fewer processes",
			run->lost_sideband);
	if (run->throttles)
		kt_note(notes,
			"The kernel held back ticks %llu time%s, for coming too fast; take fewer",
			run->throttles, kt_plural(run->throttles));
	if (run->measurement && capture->trace.end_reason > KT_END_HALT)
		kt_note(notes, "The recording ended early; ktracedump tells why");
	if (run->overflows)
		kt_note(notes,
			"%llu were left out, as %d frames or paths are the limit; measure less at a time",
			run->overflows, KT_MAX_HITS);
	if (capture->damage)
		kt_note(notes, "This capture is truncated, and holds only %llu of the records",
			capture->nr_records);
}

/*
 * When a process execs a set-ID program, the kernel removes its perf events before the program is
 * mapped. Such a process is recognized by an exec event that no mmap event follows.
 */
static void kt_note_untracked_processes(const struct kt_notes *notes, const struct kt_tally *tally)
{
	const struct kt_profile *run = &tally->capture->profile.run;
	const struct kt_process *first = NULL;
	size_t count = 0;

	if (run->left_out)
		kt_note(notes, "%u process%s of other users could not be followed; run as root",
			run->left_out, run->left_out == 1 ? "" : "es");
	if (!run->measurement || run->flags & (KT_PROFILE_SYSTEM | KT_PROFILE_POLLED))
		return;
	kt_vec_for_each(process, &tally->process_table.processes) {
		if (process->unmapped_since && !count++)
			first = process;
	}
	if (first)
		kt_note(notes,
			"%zu process%s could not be followed past an exec, as happens with a set-ID program; the first is %s_%u. Use -a",
			count, count == 1 ? "" : "es", kt_phrase(first->name, -1).text, first->pid);
}

static const char *kt_why_unmapped(const struct kt_profile *run)
{
	if (!run->measurement)
		return "; only 'ktraceprof traps' keeps the mappings";
	if (run->flags & KT_PROFILE_POLLED)
		return "; without perf events, those of a short process are missed";
	return "";
}

void kt_print_caveats(struct kt_profile_report *report)
{
	const struct kt_notes caveats = kt_report_notes(report), *notes = &caveats;
	const struct kt_profile *run = &report->capture->profile.run;
	const struct kt_tally *tally = &report->tally;
	KT_AUTO_FREE char *remarks =
		kt_format("%s", kt_pooled(&report->capture->profile, run->remarks) ?: "");
	char *rest = remarks;

	kt_note_losses(notes, report);
	if (report->ops->add_caveats)
		report->ops->add_caveats(notes, tally);
	kt_note_untracked_processes(notes, tally);
	for (const char *line; rest && (line = kt_next_line(&rest));)
		kt_note(notes, "%s", kt_phrase(line, -1).text);
	if (run->flags & KT_PROFILE_USER_ONLY)
		kt_note(notes,
			"Kernel ticks are left out; they take root, CAP_PERFMON, or kernel.perf_event_paranoid at 1 or less");
	if (tally->nameless_kernel && !report->capture->system.text_base)
		kt_note(notes,
			"The kernel hid its addresses, so its code has no names; run as root, with kernel.kptr_restrict at 1 or less");
	if (tally->unmapped)
		kt_note(notes, "%llu lie in no known mapping, and show as [unknown]%s",
			tally->unmapped, kt_why_unmapped(run));
	if (tally->ambiguous)
		kt_note(notes,
			"%llu lie where a JIT compiler's map has had several functions, and go to the last; a jitdump has the times",
			tally->ambiguous);
	kt_vec_for_each(binary, &tally->binaries) {
		if (binary->problem)
			kt_note(notes, "%s %s", kt_phrase(binary->path, -1).text, binary->problem);
	}
	if (report->options->search.skip_verification)
		kt_note(notes, "With -nv, a file that has changed since the run gives wrong names");
	if (!tally->total && !(report->ops->flags & KT_EXPLAINS_EMPTY_RUN))
		kt_note(notes, "%s",
			tally->seen ?
				"The window of -twin begins after the last record" :
				"Nothing was recorded; measure for longer, or at a higher rate");
}
