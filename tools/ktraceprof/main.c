// SPDX-License-Identifier: GPL-2.0-only
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "binary/jit_files.h"
#include "groups.h"
#include "report.h"
#include "trapper.h"

#define DEFAULT_GATHERED "ktrace.msi"

static const struct {
	int (*print)(struct kt_profile_report *report);
	int (*fold)(struct kt_profile_report *report);
} printers[KT_REPORT] = {
	[KT_TPROF] = { kt_print_tprof, kt_print_folded_leaves },
	[KT_TRAPS] = { kt_print_traps, kt_print_folded_leaves },
	[KT_CSTACK] = { kt_print_cstack, kt_print_folded_paths },
	[KT_PMU_TRACE] = { kt_print_pmu_trace },
	[KT_ITRACE] = { kt_print_itrace, kt_print_folded_calls },
};

/* Its records are of that measurement. A trace of "ktracer --traps" will do for traps. */
static int kt_measurement_of(const struct kt_capture *capture)
{
	u32 measurement = capture->profile.run.measurement;

	if (measurement && measurement - KT_MEASURE_TPROF < KT_REPORT)
		return (int)measurement - KT_MEASURE_TPROF;
	if (!measurement && capture->trace.trap_kinds)
		return KT_TRAPS;
	if (measurement)
		return kt_fail(
			EINVAL,
			"%s is of a measurement that this program does not know; use a newer one",
			capture->name);
	return kt_fail(
		EINVAL,
		"%s holds calls, and no profile; read it with 'ktracedump -i', or add -showx",
		capture->name);
}

static int kt_load_gathered(struct kt_capture *gathered, const struct kt_options *options,
			    const struct kt_capture *capture)
{
	int err = kt_capture_load(gathered, options->gathered);

	if (!err && (gathered->trace.start_time != capture->trace.start_time ||
		     gathered->profile.images.count != capture->profile.images.count))
		return kt_fail(
			EINVAL,
			"%s was not gathered for %s; make it with 'ktraceprof genmsi -i' on that capture",
			gathered->name, capture->name);
	return err;
}

/* It is a capture too, without records. */
static int kt_gather(struct kt_profile_report *report)
{
	const char *path = report->options->output ?: DEFAULT_GATHERED;
	const struct kt_capture *whole = report->capture;
	struct kt_capture gathered = { .system = whole->system,
				       .trace = whole->trace,
				       .profile.run = whole->profile.run };
	struct kt_profile_tables *to = &gathered.profile;
	int err;

	to->run.flags |= KT_PROFILE_GATHERED;
	to->run.remarks = 0;
	kt_vec_for_each(image, &whole->profile.images) {
		struct kt_image copy = *image;

		copy.path = kt_pool_add_text(to, kt_pooled(&whole->profile, image->path));
		copy.flags &= ~KT_IMAGE_EXTRACTED;
		kt_vec_push(&to->images, copy);
	}
	err = kt_extract(&report->tally, to) ?: kt_capture_save(&gathered, path);
	kt_vec_for_each(binary, &report->tally.binaries) {
		if (binary->problem)
			kt_warn("%s %s", kt_phrase(binary->path, -1).text, binary->problem);
	}
	if (!err)
		kt_info("gathered %zu function%s into %s; use it with -lmrg", to->routines.count,
			kt_plural(to->routines.count), path);
	kt_profile_destroy(to);
	return err;
}

static void kt_profile_report_destroy(struct kt_profile_report *report)
{
	kt_output_destroy(&report->out);
	kt_tally_destroy(&report->tally);
}

static int kt_reduce(const struct kt_options *options, const struct kt_capture *capture)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture gathered = {};
	struct kt_tally_options counting = options->tally;
	struct kt_search search = options->search;
	KT_CLEANUP(kt_profile_report_destroy)
	struct kt_profile_report report = { options, capture };
	int measurement = kt_measurement_of(capture);
	int err = measurement < 0 ? measurement : kt_options_suit(options, measurement);

	if (!err && capture->profile.run.flags & KT_PROFILE_GATHERED)
		return kt_fail(
			EINVAL,
			"%s holds only what genmsi has gathered; give it to -lmrg, and the capture to -i",
			capture->name);
	if (!err && options->gathered) {
		err = kt_load_gathered(&gathered, options, capture);
		search.gathered = &gathered;
	}
	counting.plain_threads = options->style != KT_STYLE_TEXT;
	counting.by_function = measurement == KT_TPROF;
	kt_vec_for_each(grouping, &options->groupings)
		counting.by_function &= !strchr(grouping->levels, KT_BY_OFFSET);
	err = err ?: kt_tally_create(&report.tally, capture, &search, &counting);
	if (err || options->verb == KT_GENMSI)
		return err ?: kt_gather(&report);
	err = kt_report_open(&report.out, options);
	err = err   ?:
		      (options->folded ? printers[measurement].fold :
					 printers[measurement].print)(&report);
	return err ?: kt_output_commit(&report.out);
}

static int kt_show(const struct kt_options *options, const struct kt_capture *capture)
{
	int err = options->raw ? kt_print_raw(options, capture) : kt_reduce(options, capture);

	return err ?: kt_capture_check_complete(capture);
}

/* The last capture gives way only to a whole new one. */
static int kt_keep(const struct kt_capture *capture, const char *name)
{
	KT_AUTO_FREE char *path = realpath(name, NULL), *fresh = NULL, *old = NULL;
	struct stat status;
	int err;

	if (!path || stat(path, &status) || !S_ISREG(status.st_mode))
		return kt_capture_save(capture, name);
	fresh = kt_format("%s.%d", path, getpid());
	old = kt_format("%s.old", path);
	err = kt_capture_save(capture, fresh);
	if (!err && (rename(path, old) || rename(fresh, path)))
		return kt_fail_errno("the capture is in %s, as %s cannot become %s", fresh, path,
				     old);
	return err;
}

/* What would fail after a long run fails before it. */
static int kt_check_ahead(const struct kt_options *options)
{
	const char *const inputs[] = { options->search.vmlinux, options->search.system_map };
	u32 kinds[KT_MAX_TRAP_COLUMNS];

	if (options->gathered)
		return kt_fail(
			EINVAL,
			"-lmrg is for a capture that is there already; use it with 'ktraceprof report'");
	if (options->traps_reported &&
	    kt_parse_kinds(options->traps_reported, kt_own_arch(), kinds) < 0)
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		if (inputs[i] && access(inputs[i], R_OK))
			return kt_fail_errno("cannot open %s", inputs[i]);
	}
	/* The file is no longer empty once the command has written to it. */
	if (kt_reports_to_standard_error(options))
		kt_protect_standard_error();
	return kt_check_file(options->save) ?: kt_check_file(options->output);
}

static int kt_check_folders(const struct kt_search *search)
{
	kt_vec_for_each(folder, &search->folders) {
		if (access(*folder, X_OK))
			return kt_fail_errno("cannot search %s, of -sympath", *folder);
	}
	return 0;
}

/* Before a run, the compiler may not have written its files yet. */
static int kt_check_jit_path(const struct kt_options *options)
{
	const char *path = options->search.jit_path;
	KT_AUTO_FREE char *folder = NULL;

	if (!path)
		return 0;
	folder = kt_format("%.*s.", (int)(basename(path) - path), path);
	if (access(folder, X_OK))
		return kt_fail_errno("cannot search %s, of -jdir", path);
	if (options->verb >= KT_REPORT && !kt_jit_path_exists(path))
		return kt_fail(
			ENOENT,
			"no folder is named %s, and no file's name begins so; give -jdir the folder or the prefix of the JIT compiler's files",
			path);
	return 0;
}

static int kt_obey(const struct kt_options *options)
{
	const char *kept = options->verb < KT_REPORT ? options->save : options->input;
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	int status = kt_check_folders(&options->search);

	if (!status)
		status = kt_check_jit_path(options);
	if (status || options->list_traps)
		return status ?: kt_list_traps(options);
	if (options->output && strcmp(options->output, "-") != 0 &&
	    strcmp(options->output, "/dev/null") != 0 &&
	    (kt_same_name(kept, options->output) ||
	     (options->gathered && kt_same_name(options->gathered, options->output))))
		return kt_fail(EINVAL, "that would replace %s; give -o another name",
			       options->output);
	if (options->verb >= KT_REPORT)
		return kt_capture_load(&capture, options->input) ?: kt_show(options, &capture);
	status = kt_check_ahead(options) ?: options->verb == KT_ITRACE ? kt_take_cover(options) : 0;
	status = status ?: kt_collect(options, &capture);
	return status < 0			? status :
	       kt_keep(&capture, options->save) ?:
	       kt_show(options, &capture)	?:
						  status;
}

int main(int argc, char *argv[])
{
	KT_CLEANUP(kt_options_destroy) struct kt_options options = {};
	int err;

	kt_hold_standard_descriptors();
	err = kt_options_parse(&options, argc, argv);
	if (!err && options.help)
		fputs(kt_usage, stdout);
	else if (!err && options.version)
		puts("ktraceprof " KT_VERSION);
	else if (!err)
		err = kt_obey(&options);
	return kt_exit_status(err);
}
