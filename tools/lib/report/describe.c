// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>

#include "base/text.h"
#include "capture/arch.h"
#include "capture/clock.h"
#include "report/describe.h"
#include "symbols/symbolizer.h"

#define ESCAPED(field) kt_escaped(field, sizeof(field)).text

/* A line that is put together from parts. */
struct kt_line {
	FILE *file;
	char *text;
	size_t size;
};

static void kt_line_begin(struct kt_line *line)
{
	line->file = kt_check_alloc(open_memstream(&line->text, &line->size));
}

static void kt_line_end(struct kt_line *line, const struct kt_notes *notes)
{
	fclose(line->file);
	if (line->size)
		kt_note(notes, "%s", line->text);
	free(line->text);
}

void kt_note(const struct kt_notes *notes, const char *format, ...)
{
	KT_AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = kt_check_alloc(NULL);
	va_end(args);
	if (notes->out)
		kt_output_printf(notes->out, "%s%s\n", notes->prefix, text);
	else if (notes->file)
		fprintf(notes->file, "%s\n", text);
	else if (notes->informs)
		kt_info("%s", text);
	else
		kt_warn("%s", text);
}

const char *const kt_event_names[] = { "warn", "hung-task", "lockup", "rcu-stall", "oom", NULL };

const char *kt_hook_name(u32 hook)
{
	return hook == KT_HOOK_FTRACE ? "ftrace" : hook == KT_HOOK_KPROBE ? "kprobe" : "auto";
}

void kt_describe_kernel(const struct kt_notes *notes, const struct kt_capture *capture)
{
	const struct kt_system *system = &capture->system;

	kt_note(notes, "Kernel: %s, %s, %u CPU%s%s%s", ESCAPED(system->release),
		kt_arch_of(system->arch)->name, system->nr_cpus, kt_plural(system->nr_cpus),
		system->host[0] ? ", on " : "", ESCAPED(system->host));
}

void kt_describe_system(const struct kt_notes *notes, const struct kt_capture *capture)
{
	const struct kt_trace *trace = &capture->trace;

	kt_describe_kernel(notes, capture);
	if (trace->settings.clock == KT_CLOCK_COUNTER)
		kt_note(notes, "Clock: the processor's counter, %.3f MHz",
			(double)trace->clock_hz / 1e6);
	else if (trace->clock_read_ns)
		kt_note(notes, "Clock: the kernel's, in nanoseconds; a read takes %u ns%s",
			trace->clock_read_ns,
			kt_clock_is_slow(trace) ? ", which slows the traced code" : "");
	else
		kt_note(notes, "Clock: the kernel's, in nanoseconds");
	if (trace->starts)
		kt_note(notes, "Hook: %s", kt_hook_name(trace->settings.hook));
}

void kt_describe_buffers(const struct kt_notes *notes, const struct kt_capture *capture)
{
	const struct kt_settings *settings = &capture->trace.settings;
	u32 size = kt_record_size(settings);
	u64 total = 0;

	kt_vec_for_each(cpu, &capture->cpus)
		total += (u64)cpu->capacity * size;
	if (capture->trace.capacity)
		kt_note(notes,
			"Buffers: %u records per CPU, %u bytes each with %u argument%s, %s in all",
			capture->trace.capacity, size, settings->args, kt_plural(settings->args),
			kt_bytes(total).text);
	else
		kt_note(notes, "Buffers: none");
	for (u32 i = 0; i < settings->nr_globals; i++)
		kt_note(notes, "Global %u: %s, %u byte%s", i, ESCAPED(settings->globals[i].name),
			settings->globals[i].size, kt_plural(settings->globals[i].size));
}

static bool kt_has_cpu(const struct kt_settings *settings, u32 cpu)
{
	return cpu < KT_MAX_CPUS && settings->cpus[cpu / 64] & BIT(cpu % 64);
}

void kt_describe_filters(const struct kt_notes *notes, const struct kt_settings *settings)
{
	const char *separator = "Filter: CPUs ";
	struct kt_line line;

	kt_line_begin(&line);
	for (u32 i = 0; i < settings->nr_pids; i++) {
		fputs(i ? ", " : "Filter: PID ", line.file);
		if (settings->pids[i])
			fprintf(line.file, "%u", settings->pids[i]);
		else
			fputs("of another namespace", line.file);
	}
	if (settings->nr_pids && settings->children)
		fputs(" and descendants", line.file);
	kt_line_end(&line, notes);

	kt_line_begin(&line);
	for (u32 cpu = 0; cpu < KT_MAX_CPUS; cpu++) {
		if (!kt_has_cpu(settings, cpu))
			continue;
		if (!kt_has_cpu(settings, cpu - 1))
			fprintf(line.file, "%s%u", separator, cpu);
		else if (!kt_has_cpu(settings, cpu + 1))
			fprintf(line.file, "-%u", cpu);
		separator = ",";
	}
	kt_line_end(&line, notes);
	if (settings->children && !settings->nr_pids)
		kt_note(notes, "Filter: none yet; -p will also cover descendants");
	if (settings->linear)
		kt_note(notes, "Linear: a full buffer keeps its oldest records");
}

bool kt_list_is_empty(const struct kt_capture *capture)
{
	kt_vec_for_each(rule, &capture->rules) {
		if (rule->set & KT_FUNC_CHOICES)
			return false;
	}
	return !capture->functions.count;
}

static size_t kt_count_functions(const struct kt_capture *capture, u32 flag)
{
	size_t count = 0;

	kt_vec_for_each(function, &capture->functions)
		count += !!(function->flags & flag);
	return count;
}

void kt_describe_list(const struct kt_notes *notes, const struct kt_capture *capture)
{
	const char *separator = "Pending modules: ", *last = "";
	struct kt_line line;

	kt_note(notes, "List: %zu function%s, %zu of them STOP", capture->functions.count,
		kt_plural(capture->functions.count), kt_count_functions(capture, KT_FUNC_STOP));
	kt_line_begin(&line);
	kt_vec_for_each(rule, &capture->rules) {
		if (!(rule->set & KT_FUNC_CHOICES) ||
		    kt_capture_has_module(capture, rule->module) ||
		    (*last && !strncmp(rule->module, last, KT_NAME_LEN)))
			continue;
		fprintf(line.file, "%s%s", separator,
			rule->module[0] ? ESCAPED(rule->module) : "any that is loaded later");
		separator = ", ";
		last = rule->module;
	}
	kt_line_end(&line, notes);
}

static void kt_describe_list_change(const struct kt_notes *notes, const struct kt_capture *capture)
{
	if (capture->has_selected)
		kt_note(notes,
			"The list has changed since this trace ended; -F shows the %zu function%s that it has now",
			capture->selected.count, kt_plural(capture->selected.count));
	else if (capture->trace.flags & KT_TRACE_LIST_CHANGED)
		kt_note(notes, "The list was changed after this trace ended");
}

/* A line of the options, as text that a terminal can show. NULL past the last. */
static const char *kt_watch_line(const struct kt_capture *capture, const char *at,
				 struct kt_text *line)
{
	const char *end = capture->watch.lines + sizeof(capture->watch.lines);
	size_t length = 0;

	if (at >= end || !*at)
		return NULL;
	for (; at < end && *at && *at != '\n'; at++) {
		if (length < sizeof(line->text) - 1)
			line->text[length++] = (char)(*at < ' ' || *at > '~' ? '?' : *at);
	}
	line->text[length] = 0;
	return at + 1;
}

void kt_describe_watch(const struct kt_notes *notes, const struct kt_capture *capture)
{
	struct kt_text line;

	for (const char *at = capture->watch.lines; (at = kt_watch_line(capture, at, &line));)
		kt_note(notes, "Watch: %s", line.text);
	for (u32 i = 0; kt_event_names[i]; i++) {
		if (capture->trace.stop_on & BIT(KT_END_WARN + i))
			kt_note(notes, "Watch: --stop-on %s", kt_event_names[i]);
	}
	if (capture->trace.traps > 1)
		kt_note(notes, "Traps: one in %u", capture->trace.traps);
	else if (capture->trace.traps)
		kt_note(notes,
			"Traps: all that can be observed; 'ktraceprof traps --list-traps' tells which");
}

static struct kt_text kt_end_condition(const struct kt_capture *capture)
{
	u32 number = 0;
	struct kt_text line;

	for (const char *at = capture->watch.lines; (at = kt_watch_line(capture, at, &line));) {
		if (strncmp(line.text, "--returns", strlen("--returns")) != 0 &&
		    number++ == capture->trace.end_condition)
			return line;
	}
	return (struct kt_text){ "a condition" };
}

static void kt_describe_moment(FILE *to, const struct kt_capture *capture, u64 ticks)
{
	struct kt_clock clock = { .capture = capture };
	u64 ns = kt_clock_boot_ns(&clock, ticks);

	fprintf(to, "%s, %llu.%09llu s after boot", kt_utc(kt_clock_utc_ns(&clock, ticks)).text,
		ns / NSEC_PER_SEC, ns % NSEC_PER_SEC);
}

static void kt_describe_thread(FILE *to, const struct kt_capture *capture)
{
	const struct kt_subject *subject = &capture->trace.end_subject;
	u32 tid, pid;

	fputs(ESCAPED(subject->comm), to);
	if (subject->tid && kt_translate_ids(capture, subject->tid | (u64)subject->pid << 32,
					     capture->trace.end_time, &tid, &pid))
		fprintf(to, ", thread %u of process %u", tid, pid);
}

/* What the event was about. */
static void kt_describe_subject(FILE *to, const struct kt_capture *capture)
{
	KT_CLEANUP(kt_symbolizer_destroy) struct kt_symbolizer symbolizer = {};
	const struct kt_trace *trace = &capture->trace;
	const struct kt_subject *subject = &trace->end_subject;
	const struct kt_place *place;

	if (!subject->tid && !subject->comm[0]) {
		if (trace->end_reason == KT_END_RCU_STALL || trace->end_reason == KT_END_LOCKUP)
			fputs("; dmesg names the CPU or task that stalled", to);
		return;
	}
	if (trace->end_reason == KT_END_HUNG_TASK)
		fputs("; the hung task is ", to);
	else if (trace->end_reason == KT_END_OOM)
		fputs("; the victim is ", to);
	else
		fputs("; that CPU was running ", to);
	kt_describe_thread(to, capture);

	kt_symbolizer_init(&symbolizer, capture->objects.items, capture->objects.count);
	place = kt_symbolize_return(&symbolizer, subject->addr, trace->end_time);
	if (place)
		fprintf(to, ", in %s", kt_escaped(place->name, place->length).text);
}

static void kt_describe_end(FILE *to, const struct kt_capture *capture)
{
	KT_CLEANUP(kt_symbolizer_destroy) struct kt_symbolizer symbolizer = {};
	const struct kt_trace *trace = &capture->trace;
	const struct kt_place *place;

	switch (trace->end_reason) {
	case KT_END_HALT:
		fputs(", by command", to);
		return;
	case KT_END_HOOK_FAILED:
		fputs(", because the hook failed; dmesg says how, and the last second may be incomplete",
		      to);
		return;
	case KT_END_STOP_FUNCTION:
	case KT_END_CONDITION:
		kt_symbolizer_init(&symbolizer, capture->objects.items, capture->objects.count);
		place = kt_symbolize(&symbolizer, trace->end_function, trace->end_time);
		if (trace->end_reason == KT_END_CONDITION)
			fprintf(to, ", by %s in the function ", kt_end_condition(capture).text);
		else
			fputs(", by the STOP function ", to);
		fputs(place ? kt_escaped(place->name, place->length).text : "that ran", to);
		break;
	case KT_END_WARN ... KT_END_OOM:
		fprintf(to, ", by --stop-on %s", kt_event_names[trace->end_reason - KT_END_WARN]);
		break;
	default:
		fputs(trace->end_reason == KT_END_OOPS ? ", by an oops" : ", by a panic", to);
	}
	fprintf(to, " on CPU %u", trace->end_cpu);
	kt_describe_subject(to, capture);
}

void kt_describe_stop(const struct kt_notes *notes, const struct kt_capture *capture)
{
	const struct kt_trace *trace = &capture->trace;
	bool ended = !capture->origin.recording && trace->end_reason;
	struct kt_line line;

	kt_line_begin(&line);
	fputs(ended ? "Stopped: " : "Still recording at ", line.file);
	kt_describe_moment(line.file, capture, ended ? trace->end_time : capture->origin.read_time);
	if (ended)
		kt_describe_end(line.file, capture);
	else if (capture->origin.flags & KT_ORIGIN_DUMP)
		fputs(", and until the dump was taken", line.file);
	kt_line_end(&line, notes);
}

void kt_describe_times(const struct kt_notes *notes, const struct kt_capture *capture)
{
	struct kt_line line;

	if (!capture->trace.starts) {
		kt_note(notes, "Started: not since the buffers were last wiped");
		return;
	}
	kt_line_begin(&line);
	fputs("Started: ", line.file);
	kt_describe_moment(line.file, capture, capture->trace.start_time);
	kt_line_end(&line, notes);
	kt_describe_stop(notes, capture);
}

void kt_describe_counts(const struct kt_notes *notes, const struct kt_capture *capture)
{
	struct kt_cpu total = kt_capture_totals(capture);

	kt_note(notes, "Records: %llu kept, %llu overwritten, %llu dropped", total.kept,
		total.overwritten, kt_cpu_dropped(&total) + total.unfinished + total.missing);
	if (total.joined)
		kt_note(notes, "Returns: %lld of those kept, each shown on its call's row",
			total.joined);
	if (capture->trace.reader_hidden)
		kt_note(notes,
			"Left out: the calls of commands that read or waited for this trace");
}

void kt_describe_trace(const struct kt_notes *notes, const struct kt_capture *capture)
{
	kt_describe_system(notes, capture);
	kt_describe_buffers(notes, capture);
	kt_describe_filters(notes, &capture->trace.settings);
	kt_describe_list(notes, capture);
	kt_describe_list_change(notes, capture);
	kt_describe_watch(notes, capture);
	kt_describe_times(notes, capture);
	kt_describe_counts(notes, capture);
}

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
	struct kt_line line;

	kt_line_begin(&line);
	if (cpu->overwritten && capture->origin.flags & KT_ORIGIN_FOLLOWED) {
		fprintf(line.file,
			"CPU %u overwrote %llu record%s before --follow could read them; a larger 'ktracer -A' gives it more time",
			cpu->cpu, cpu->overwritten, kt_plural(cpu->overwritten));
	} else if (cpu->overwritten) {
		fprintf(line.file, "CPU %u overwrote its %llu oldest record%s", cpu->cpu,
			cpu->overwritten, kt_plural(cpu->overwritten));
		kt_describe_span(line.file, capture, cpu->cpu);
	}
	kt_line_end(&line, notes);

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

static void kt_describe_doubts(const struct kt_notes *notes, const struct kt_capture *capture)
{
	const struct kt_trace *trace = &capture->trace;

	if (trace->starts > 1)
		kt_note(notes,
			"Recording was taken up again, or its filters changed, %u time%s; calls in a pause are missing",
			trace->starts - 1, kt_plural(trace->starts - 1));
	if (trace->probe_misses)
		kt_note(notes, "The kernel's probes missed at least %llu call%s",
			trace->probe_misses, kt_plural(trace->probe_misses));
	if (trace->late_misses)
		kt_note(notes,
			"The kernel's probes missed %llu call%s in the second around the stop",
			trace->late_misses, kt_plural(trace->late_misses));
	if (trace->return_misses)
		kt_note(notes,
			"At least %llu return%s missed: too many calls were open at once, or they came in a suspend, or on a CPU that is not traced",
			trace->return_misses, trace->return_misses == 1 ? " was" : "s were");
	if (trace->untested_calls)
		kt_note(notes,
			"%llu call%s could not be tested for ret or dur, as the return could not be hooked; --when has left such calls out",
			trace->untested_calls, kt_plural(trace->untested_calls));
	if (trace->flags & KT_TRACE_LISTS_MIXED)
		kt_note(notes,
			"The list was changed within this trace; earlier records may be of other functions or conditions");
	if (trace->flags & KT_TRACE_LOST_CLOCK_STEPS)
		kt_note(notes,
			"The clock was set too often to keep every step, so WallTime is in doubt");
	if (trace->no_returns)
		kt_note(notes,
			"The returns of %u function%s could not be hooked, or tested; 'ktracedump -NF' marks which as entry-only",
			trace->no_returns, kt_plural(trace->no_returns));
	if (capture->origin.flags & KT_ORIGIN_NAMELESS)
		kt_note(notes,
			"The dump lacks some of the tables of names, types or times; what they would name shows in hex, or as -");
	if (capture->origin.flags & KT_ORIGIN_CUT)
		kt_note(notes,
			"This capture has no end: its writer was killed, or was still at work");
	if (trace->refused)
		kt_note(notes,
			"The hook refused %u listed function%s; 'ktracedump -NF' marks which",
			trace->refused, kt_plural(trace->refused));
	if (trace->unarmed_modules)
		kt_note(notes, "%u module load%s could not be followed; dmesg names which",
			trace->unarmed_modules, kt_plural(trace->unarmed_modules));
	if (trace->lost_modules)
		kt_note(notes,
			"The symbols of %u unloaded module%s were given up for room; their addresses show in hex",
			trace->lost_modules, kt_plural(trace->lost_modules));
	if (trace->lost_tasks)
		kt_note(notes,
			"The oldest names of threads were given up for room; a missing one shows as -");
	if (trace->clock_suspect)
		kt_note(notes,
			"The counter strayed from the kernel's time, so times and ZSeq are in doubt; use 'ktracer --clock kernel'");
}

void kt_describe_losses(const struct kt_notes *notes, const struct kt_capture *capture)
{
	u64 wanted = 0;

	kt_vec_for_each(cpu, &capture->cpus) {
		u64 calls = cpu->kept + cpu->unfinished + cpu->overwritten +
			    cpu->dropped[KT_DROP_FULL];

		kt_describe_cpu_losses(notes, capture, cpu);
		if ((cpu->overwritten || cpu->dropped[KT_DROP_FULL]) &&
		    !(capture->origin.flags & KT_ORIGIN_FOLLOWED))
			wanted = KT_MAX(wanted, calls);
	}
	if (wanted > KT_MAX_RECORDS)
		kt_note(notes,
			"It would take -A %llu to hold them all, and the most is %u; trace fewer functions, or use -p",
			wanted, KT_MAX_RECORDS);
	else if (wanted)
		kt_note(notes, "'ktracer -A %llu' would have held them all", wanted);
	kt_describe_doubts(notes, capture);
	if (capture->damage && (notes->out || notes->file))
		kt_note(notes,
			"This capture is truncated or damaged, and holds only %llu of the records",
			capture->nr_records);
}

void kt_describe_status_word(const struct kt_notes *notes, const struct kt_capture *capture)
{
	const struct kt_arch_info *arch = kt_arch_of(capture->system.arch);
	u64 readable = capture->system.psr_mask[capture->trace.settings.hook == KT_HOOK_KPROBE];
	struct kt_line line;
	int unread = 0;

	kt_line_begin(&line);
	for (int i = 0; i < KT_SYMSK_LENGTH; i++)
		fprintf(line.file, "%s%c %s", i ? ", " : "SyMsk: ", KT_SYMSK_LETTERS[i],
			arch->symsk[i].meaning);
	fputs("; _ off, - not read", line.file);
	kt_line_end(&line, notes);

	kt_line_begin(&line);
	fprintf(line.file, "PSR: %s, of which the hook reads the bits 0x%016llx", arch->psr_name,
		readable);
	for (const struct kt_psr_field *field = arch->psr_fields; field->name; field++) {
		if (~readable >> field->shift & (BIT(field->bits) - 1))
			fprintf(line.file, "%s %s", unread++ ? "," : "; not read:", field->name);
	}
	kt_line_end(&line, notes);
}

/* The filters that come before the conditions. The caller frees the text. */
static char *kt_name_filters(const struct kt_trace *trace)
{
	const char *processes = "";
	u64 cpus = 0;

	for (size_t i = 0; i < ARRAY_SIZE(trace->settings.cpus); i++)
		cpus |= trace->settings.cpus[i];
	if (trace->flags & KT_TRACE_WORKLOAD)
		processes =
			" in the workload's processes (without --workload-only, all are traced)";
	else if (trace->settings.nr_pids)
		processes = " in the chosen processes ('ktracer -p 0' clears them)";
	return kt_format("%s%s", processes,
			 cpus ? " on the chosen CPUs ('ktracer --cpus all' clears them)" : "");
}

char *kt_explain_empty(const struct kt_capture *capture)
{
	KT_AUTO_FREE char *filters = kt_name_filters(&capture->trace);
	struct kt_cpu total = kt_capture_totals(capture);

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
