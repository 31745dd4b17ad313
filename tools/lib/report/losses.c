// SPDX-License-Identifier: GPL-2.0-only
#include "capture/clock.h"
#include "report/hints.h"
#include "report/losses.h"
#include "source/sessions.h"

static void kt_describe_span(FILE *to, const struct kt_capture *capture, u32 cpu)
{
	struct kt_clock clock = { .capture = capture };

	kt_vec_for_each(stream, &capture->streams) {
		u64 first, last;

		if (stream->cpu != cpu)
			continue;
		first = kt_clock_boot_ns(&clock, stream->chunks[0].header.first_time);
		last = kt_clock_boot_ns(&clock,
					stream->chunks[stream->nr_chunks - 1].header.last_time);
		fprintf(to, "; those kept span %.6f s", (double)(s64)(last - first) / 1e9);
	}
}

static void kt_describe_cpu_losses(const struct kt_notes *notes, const struct kt_capture *capture,
				   const struct kt_cpu *cpu)
{
	static const char *const reasons[KT_DROP_SLOTS] = {
		[KT_DROP_FULL] = "its linear buffer was full",
		[KT_DROP_LAPPED] = "an NMI went round the whole buffer within another record",
		[KT_DROP_NO_RING] = "it came online when there was no memory for a buffer",
	};
	struct kt_note_builder line;

	kt_note_begin(&line);
	if (cpu->overwritten && capture->origin.flags & KT_ORIGIN_FOLLOWED) {
		fprintf(line.file,
			"CPU %u overwrote %llu record%s before --follow could read them; a larger %s gives it more time",
			cpu->cpu, cpu->overwritten, kt_plural(cpu->overwritten),
			kt_hint_ktracer(capture, "-A").text);
	} else if (cpu->overwritten) {
		fprintf(line.file, "CPU %u overwrote its %llu oldest record%s", cpu->cpu,
			cpu->overwritten, kt_plural(cpu->overwritten));
		kt_describe_span(line.file, capture, cpu->cpu);
	}
	kt_note_end(&line, notes);

	for (int i = 0; i < KT_DROP_SLOTS; i++) {
		if (cpu->dropped[i])
			kt_note(notes, "CPU %u dropped %llu call%s: %s", cpu->cpu, cpu->dropped[i],
				kt_plural(cpu->dropped[i]),
				reasons[i] ?: "the reason is newer than this program");
	}
	if (cpu->missing)
		kt_note(notes, "CPU %u has %llu record%s that the dump lacks, or holds damaged",
			cpu->cpu, cpu->missing, kt_plural(cpu->missing));
	if (cpu->unfinished && capture->origin.flags & KT_ORIGIN_DUMP)
		kt_note(notes, "CPU %u has %llu record%s torn by the crash, left out here",
			cpu->cpu, cpu->unfinished, kt_plural(cpu->unfinished));
	else if (cpu->unfinished)
		kt_note(notes, "CPU %u was still writing %llu record%s, left out here", cpu->cpu,
			cpu->unfinished, kt_plural(cpu->unfinished));
}

static void kt_describe_caveats(const struct kt_notes *notes, const struct kt_capture *capture)
{
	const struct kt_trace *trace = &capture->trace;

	if (trace->starts > 1)
		kt_note(notes,
			"Recording was resumed, or its filters changed, %u time%s; calls in a pause are missing",
			trace->starts - 1, kt_plural(trace->starts - 1));
	if (trace->probe_misses)
		kt_note(notes, "The kernel's probes missed at least %llu call%s",
			trace->probe_misses, kt_plural(trace->probe_misses));
	if (trace->late_misses)
		kt_note(notes,
			"The kernel's probes missed %llu call%s in the second around the stop",
			trace->late_misses, kt_plural(trace->late_misses));
	if (trace->flags & KT_TRACE_FPROBES_PAUSED)
		kt_note(notes,
			"The machine slept, or a CPU came online or went offline, and fprobe may have skipped calls then; a function that is wrapped, or traced without returns, loses none");
	if (trace->return_misses)
		kt_note(notes,
			"At least %llu return%s missed: too many calls were open at once, or the stack was short, or they came in a suspend, beside another probe, or on a CPU that is not traced",
			trace->return_misses, trace->return_misses == 1 ? " was" : "s were");
	if (trace->untested_calls)
		kt_note(notes,
			"%llu call%s could not be tested for ret, dur or open, as the return could not be hooked; --when has left such calls out",
			trace->untested_calls, kt_plural(trace->untested_calls));
	if (trace->unwatched)
		kt_note(notes,
			"%llu call%s could be tested for open only at the return: too many were open at once, or a string was not paged in",
			trace->unwatched, kt_plural(trace->unwatched));
	if (trace->flags & KT_TRACE_LISTS_MIXED)
		kt_note(notes,
			"The list was changed within this trace; earlier records may be of other functions or conditions");
	if (trace->flags & KT_TRACE_LOST_CLOCK_STEPS)
		kt_note(notes,
			"The clock was set too often to keep every step, so WallTime is in doubt");
	if (trace->no_returns)
		kt_note(notes,
			"The returns of %u function%s could not be hooked, or tested; %s marks which as entry-only",
			trace->no_returns, kt_plural(trace->no_returns),
			kt_hint_dump(capture, "-NF").text);
	if (capture->origin.flags & KT_ORIGIN_NAMELESS)
		kt_note(notes,
			"The dump lacks some of the tables of names, types or times; what they would name shows in hex, or as -");
	if (capture->origin.flags & KT_ORIGIN_UNTERMINATED)
		kt_note(notes,
			"This capture has no end: its writer was killed, or was still at work");
	if (trace->refused)
		kt_note(notes, "The hook refused %u listed function%s; %s marks which",
			trace->refused, kt_plural(trace->refused),
			kt_hint_dump(capture, "-NF").text);
	if (trace->unarmed_modules)
		kt_note(notes, "%u module load%s could not be traced; dmesg names which",
			trace->unarmed_modules, kt_plural(trace->unarmed_modules));
	if (trace->lost_modules)
		kt_note(notes,
			"The symbols of %u unloaded module%s were evicted to save memory; their addresses show in hex",
			trace->lost_modules, kt_plural(trace->lost_modules));
	if (trace->lost_tasks)
		kt_note(notes,
			"The oldest names of threads were evicted to save memory; a missing one shows as -");
	if (trace->clock_suspect)
		kt_note(notes,
			"The counter drifted from the kernel's time, so times and ZSeq are in doubt; use %s",
			kt_hint_ktracer(capture, "--clock kernel").text);
}

static void kt_describe_data_losses(const struct kt_notes *notes, const struct kt_trace *trace)
{
	if (trace->event_misses)
		kt_note(notes,
			"The kernel did not deliver %llu event%s, of any process: a BPF program filtered them, or they were nested or too large",
			trace->event_misses, kt_plural(trace->event_misses));
	if (trace->flags & KT_TRACE_EVENT_HAD_BPF)
		kt_note(notes,
			"A BPF program was attached to a listed event, and may have hidden some of its records");
	if (trace->flags & KT_TRACE_EVENT_HOTPLUG)
		kt_note(notes,
			"A CPU came online or went offline, and its events around that time may be missing");
	if (trace->flags & KT_TRACE_EVENT_UNLOADED)
		kt_note(notes,
			"The module of a listed event was unloaded; that event is recorded again only after the next start");
	if (trace->flags & KT_TRACE_TYPES_STALE)
		kt_note(notes,
			"A module was loaded again, and its types may have changed; until the next start, its functions that read memory have neither values nor conditions");
	if (trace->unreadable)
		kt_note(notes,
			"A condition could not read its value %llu time%s, and so did not hold",
			trace->unreadable, kt_plural(trace->unreadable));
	if (trace->lost_values)
		kt_note(notes,
			"%llu call%s lost the fetched values and the stack: too many calls were waiting for a condition on ret or dur",
			trace->lost_values, kt_plural(trace->lost_values));
	if (trace->lost_scopes)
		kt_note(notes,
			"--under could not follow %llu call%s of its function, so what ran below is missing",
			trace->lost_scopes, kt_plural(trace->lost_scopes));
}

/* The space that a CPU's records have taken, counted in calls. They can be larger or smaller. */
static u64 kt_space_in_calls(const struct kt_capture *capture, const struct kt_cpu *cpu)
{
	u64 written = cpu->kept + cpu->unfinished + cpu->overwritten;

	if (!cpu->filled || !capture->trace.geometry.call_size)
		return written;
	written = KT_MIN(written, cpu->filled + kt_calls_per_block(&capture->trace.geometry));
	return KT_MAX(written, cpu->filled);
}

void kt_describe_losses(const struct kt_notes *notes, const struct kt_capture *capture)
{
	u64 wanted = 0;

	kt_vec_for_each(cpu, &capture->cpus) {
		u64 calls = kt_space_in_calls(capture, cpu) + cpu->dropped[KT_DROP_FULL];

		kt_describe_cpu_losses(notes, capture, cpu);
		if ((cpu->overwritten || cpu->dropped[KT_DROP_FULL]) &&
		    !(capture->origin.flags & KT_ORIGIN_FOLLOWED))
			wanted = KT_MAX(wanted, calls);
	}
	if (wanted > KT_MAX_RECORDS)
		kt_note(notes,
			"It would take -A %llu to hold them all, and the most is %u; trace fewer functions, or use -p",
			wanted, KT_MAX_RECORDS);
	else if (wanted && kt_is_one_shot(capture))
		kt_note(notes, "To hold them all, add -A %llu to the ktracer line", wanted);
	else if (wanted)
		kt_note(notes, "'ktracer%s -A %llu' would have held them all",
			kt_session_option(capture->origin.session).text, wanted);
	kt_describe_caveats(notes, capture);
	kt_describe_data_losses(notes, &capture->trace);
	if (capture->damage && (notes->out || notes->file))
		kt_note(notes,
			"This capture is truncated or damaged, and holds only %llu of the records",
			capture->nr_records);
}

char *kt_losses_text(const struct kt_capture *capture)
{
	struct kt_note_builder lines;

	kt_note_begin(&lines);
	kt_describe_losses(&(struct kt_notes){ .file = lines.file }, capture);
	fclose(lines.file);
	return lines.text;
}
