// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "capture/arch.h"
#include "report/describe.h"
#include "report/times.h"
#include "report/triggers.h"

const char *kt_hook_name(u32 hook)
{
	switch (hook) {
	case KT_HOOK_FTRACE:
		return "ftrace";
	case KT_HOOK_KPROBE:
		return "kprobe";
	default:
		return "auto";
	}
}

void kt_describe_kernel(const struct kt_notes *notes, const struct kt_capture *capture)
{
	const struct kt_system *system = &capture->system;

	kt_note(notes, "Kernel: %s, %s, %u CPU%s%s%s", KT_ESCAPED(system->release),
		kt_arch_of(system->arch)->name, system->nr_cpus, kt_plural(system->nr_cpus),
		system->host[0] ? ", on " : "", KT_ESCAPED(system->host));
}

void kt_describe_sessions(const struct kt_notes *notes, const struct kt_capture *capture)
{
	if (capture->origin.session[0])
		kt_note(notes, "Session: %s", KT_ESCAPED(capture->origin.session));
	if (capture->other_sessions)
		kt_note(notes, "Other sessions with records: %s; --session chooses one",
			capture->other_sessions);
}

void kt_describe_system(const struct kt_notes *notes, const struct kt_capture *capture)
{
	const struct kt_trace *trace = &capture->trace;

	kt_describe_kernel(notes, capture);
	kt_describe_sessions(notes, capture);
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
	const struct kt_geometry *geometry = &capture->trace.geometry;
	u64 each = kt_geometry_block_bytes(geometry), total = 0;
	u32 size = geometry->call_size;

	/* The rings of release 0.1 had no blocks, and only the long form of a call. */
	if (!size) {
		size = sizeof(struct kt_call_record) +
		       (settings->args + settings->nr_globals) * sizeof(u64);
		each = (u64)capture->trace.capacity * size;
	}
	kt_vec_for_each(cpu, &capture->cpus) {
		if (cpu->capacity)
			total += each;
	}
	if (capture->trace.capacity)
		kt_note(notes,
			"Buffers: %u records per CPU, %u bytes each with %u argument%s, %s in all",
			capture->trace.capacity, size, settings->args, kt_plural(settings->args),
			kt_bytes(total).text);
	else
		kt_note(notes, "Buffers: none");
	for (u32 i = 0; i < settings->nr_globals; i++)
		kt_note(notes, "Global %u: %s, %u byte%s", i, KT_ESCAPED(settings->globals[i].name),
			settings->globals[i].size, kt_plural(settings->globals[i].size));
}

static bool kt_has_cpu(const struct kt_settings *settings, u32 cpu)
{
	return cpu < KT_MAX_CPUS && settings->cpus[cpu / 64] & BIT(cpu % 64);
}

void kt_describe_filters(const struct kt_notes *notes, const struct kt_settings *settings)
{
	const char *separator = "Filter: CPUs ";
	struct kt_note_builder line;

	kt_note_begin(&line);
	for (u32 i = 0; i < settings->nr_pids; i++) {
		fputs(i ? ", " : "Filter: PID ", line.file);
		if (settings->pids[i])
			fprintf(line.file, "%u", settings->pids[i]);
		else
			fputs("of another namespace", line.file);
	}
	if (settings->nr_pids && settings->children)
		fputs(" and descendants", line.file);
	kt_note_end(&line, notes);

	kt_note_begin(&line);
	for (u32 cpu = 0; cpu < KT_MAX_CPUS; cpu++) {
		if (!kt_has_cpu(settings, cpu))
			continue;
		if (!kt_has_cpu(settings, cpu - 1))
			fprintf(line.file, "%s%u", separator, cpu);
		else if (!kt_has_cpu(settings, cpu + 1))
			fprintf(line.file, "-%u", cpu);
		separator = ",";
	}
	kt_note_end(&line, notes);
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
	return !capture->functions.count && !capture->trace.nr_events;
}

static size_t kt_count_functions(const struct kt_capture *capture, u32 flag)
{
	size_t count = 0;

	kt_vec_for_each(function, &capture->functions) {
		if (function->flags & flag)
			count++;
	}
	return count;
}

void kt_describe_list(const struct kt_notes *notes, const struct kt_capture *capture)
{
	const char *separator = "Pending modules: ", *last = "";
	struct kt_note_builder line;

	kt_note(notes, "List: %zu function%s, %zu of them STOP", capture->functions.count,
		kt_plural(capture->functions.count), kt_count_functions(capture, KT_FUNC_STOP));
	kt_note_begin(&line);
	kt_vec_for_each(rule, &capture->rules) {
		if (!(rule->set & KT_FUNC_CHOICES) ||
		    kt_capture_has_module(capture, rule->module) ||
		    (*last && !strncmp(rule->module, last, KT_NAME_LEN)))
			continue;
		fprintf(line.file, "%s%s", separator,
			rule->module[0] ? KT_ESCAPED(rule->module) : "any that is loaded later");
		separator = ", ";
		last = rule->module;
	}
	kt_note_end(&line, notes);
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

static void kt_describe_return_hooks(const struct kt_notes *notes, const struct kt_capture *capture)
{
	u32 wrapped = 0, by_kernel = 0, entry_only = 0;

	kt_vec_for_each(function, &capture->functions) {
		if (function->flags & KT_FUNC_WRAPPED)
			wrapped++;
		else if (function->flags & KT_FUNC_NO_RETURN)
			entry_only++;
		else if (function->flags & KT_FUNC_RETURN)
			by_kernel++;
	}
	if (wrapped)
		kt_note(notes,
			"Return hooks: %u function%s wrapped, %u by the kernel's mechanism, %u entry-only",
			wrapped, kt_plural(wrapped), by_kernel, entry_only);
}

void kt_describe_counts(const struct kt_notes *notes, const struct kt_capture *capture)
{
	struct kt_cpu total = kt_capture_totals(capture);

	kt_note(notes, "Records: %llu kept, %llu overwritten, %llu dropped", total.kept,
		total.overwritten, kt_cpu_dropped(&total) + total.unfinished + total.missing);
	if (total.joined)
		kt_note(notes, "Returns: %llu of those kept, each shown on its call's row",
			total.joined);
	kt_describe_return_hooks(notes, capture);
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

void kt_describe_status_word(const struct kt_notes *notes, const struct kt_capture *capture)
{
	const struct kt_arch_info *arch = kt_arch_of(capture->system.arch);
	int hook = capture->trace.settings.hook == KT_HOOK_KPROBE ? 1 : 0;
	u64 readable = capture->system.psr_mask[hook];
	struct kt_note_builder line;
	int unread = 0;

	kt_note_begin(&line);
	for (int i = 0; i < KT_SYMSK_LENGTH; i++)
		fprintf(line.file, "%s%c %s", i ? ", " : "SyMsk: ", KT_SYMSK_LETTERS[i],
			arch->symsk[i].meaning);
	fputs("; _ off, - not read", line.file);
	kt_note_end(&line, notes);

	kt_note_begin(&line);
	fprintf(line.file, "PSR: %s, of which the hook reads the bits 0x%016llx", arch->psr_name,
		readable);
	for (const struct kt_psr_field *field = arch->psr_fields; field->name; field++) {
		if (~readable >> field->shift & (BIT(field->bits) - 1))
			fprintf(line.file, "%s %s", unread++ ? "," : "; not read:", field->name);
	}
	kt_note_end(&line, notes);
}
