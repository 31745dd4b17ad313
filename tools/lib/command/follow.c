// SPDX-License-Identifier: GPL-2.0-only
/* --follow: printing and saving records as they come. */
#include "capture/stream.h"
#include "command/command.h"
#include "report/printer.h"
#include "source/follow.h"
#include "source/live.h"

struct kt_following {
	struct kt_follower follower;
	struct kt_streamer streamer;
	struct kt_printer printer;
	bool saves;
	bool prints;
};

static volatile sig_atomic_t interrupted;

static void kt_note_interrupt(int number)
{
	interrupted = 1;
}

/* A second signal ends the program at once, should the output be stuck. */
static void kt_catch_signals(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };
	const struct sigaction action = { .sa_handler = kt_note_interrupt,
					  .sa_flags = SA_RESTART | SA_RESETHAND };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct sigaction old;

		sigaction(signals[i], NULL, &old);
		if (signals[i] != SIGHUP || old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

static void kt_following_destroy(struct kt_following *following)
{
	kt_printer_destroy(&following->printer);
	kt_streamer_destroy(&following->streamer);
	kt_follower_destroy(&following->follower);
}

static void kt_print_opening(struct kt_printer *printer)
{
	const struct kt_notes comments = kt_lines(printer, "C ");
	const struct kt_capture *capture = printer->capture;

	if (printer->table->style == KT_STYLE_CSV)
		kt_print_heading(printer, printer->table);
	if (!printer->decorated)
		return;
	kt_describe_system(&comments, capture);
	kt_describe_filters(&comments, &capture->trace.settings);
	kt_describe_list(&comments, capture);
	kt_describe_watch(&comments, capture);
	kt_describe_status_word(&comments, capture);
}

static int kt_following_open(struct kt_following *following, struct kt_report *report)
{
	int err = following->saves ? kt_writer_open(&following->streamer.writer, report->save) : 0;

	if (!err && following->prints)
		err = kt_printer_init(&following->printer, report, &following->follower.capture);
	if (!err && following->prints)
		kt_print_opening(&following->printer);
	return err;
}

/* A capture keeps its returns apart, as their calls may be in an earlier round. */
static int kt_following_pass_on(struct kt_following *following)
{
	struct kt_follower *follower = &following->follower;
	const struct kt_capture *capture = &follower->capture;
	int err = 0;

	if (following->saves)
		err = kt_streamer_put(&following->streamer, capture, follower->tables_changed);
	if (err || !following->prints)
		return err;
	if (capture->nr_records || capture->gaps.count)
		err = kt_follower_pair(follower) ?: kt_print_timeline(&following->printer);
	return err ?: kt_output_commit(&following->printer.out);
}

static int kt_following_close(struct kt_following *following)
{
	const struct kt_capture *capture = &following->follower.capture;
	struct kt_printer *printer = &following->printer;
	struct kt_notes notes = {};
	u64 kept = kt_capture_totals(capture).kept;
	int err = following->saves ? kt_streamer_end(&following->streamer, capture) : 0;

	if (printer->decorated) {
		notes = kt_lines(printer, "C ");
		kt_describe_times(&notes, capture);
		kt_describe_counts(&notes, capture);
	}
	kt_describe_losses(&notes, capture);
	if (following->follower.wiped)
		kt_warn("another command wiped the buffers, and with them the last records");
	if (!err && following->saves)
		kt_info("saved %llu record%s", kept, kt_plural(kept));
	return err ?: following->prints ? kt_output_commit(&printer->out) : 0;
}

int kt_report_follow(struct kt_report *report, struct kt_device *device)
{
	KT_CLEANUP(kt_following_destroy)
	struct kt_following following = {
		.saves = report->save,
		.prints = !report->save || report->output,
	};
	int err, more = 1;

	kt_progress_mute();
	kt_catch_signals();
	err = kt_follower_init(&following.follower, device, &interrupted) ?:
		      kt_following_open(&following, report);
	while (!err && more) {
		bool last = interrupted;

		more = kt_follower_read(&following.follower);
		err = more < 0 ? more : kt_following_pass_on(&following);
		more = more && !last;
		if (!err && more)
			kt_follower_rest(&following.follower);
	}
	err = err ?: kt_following_close(&following);
	if (!err && kt_report_takes_all(report) && !following.follower.wiped)
		kt_live_mark_read(device, &following.follower.capture);
	return err;
}
