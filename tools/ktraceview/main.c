// SPDX-License-Identifier: GPL-2.0-only
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <unistd.h>

#include "base/args.h"
#include "dump/dump.h"
#include "source/live.h"
#include "view.h"

/* Work goes on this long before a key is looked for, and before the screen is drawn. */
#define SLICE_MS 10
#define REDRAW_MS 100
#define ESCAPE_MS 25

static const char usage[] =
	"Usage: ktraceview [[-i] FILE]\n"
	"       ktraceview -m [DUMP]\n"
	"Browse a capture, or else the running kernel's trace.\n"
	"\n"
	"  ktraceview                             what the running kernel has recorded\n"
	"  ktraceview trace.ktr                   a capture that ktracedump has saved\n"
	"  ktraceview -m /var/crash               the last calls before a crash\n"
	"\n"
	"  -i, --input FILE       a capture; - is standard input\n"
	"  -m, --dump             a crash dump, or its folder; by default this one\n"
	"  -?, --help, --version\n"
	"\n"
	"See ktraceview(8). The keys:\n"
	"\n";

static bool on_screen;

static u64 kt_now_ms(void)
{
	return kt_clock_ns(CLOCK_MONOTONIC) / 1000000;
}

static int kt_read_trace(const struct kt_view *view, struct kt_capture *capture)
{
	KT_CLEANUP(kt_device_close) struct kt_device device = { .fd = -1 };

	if (view->from_dump)
		return kt_dump_read(capture, view->input);
	if (view->input)
		return kt_capture_load(capture, view->input) ?: kt_capture_need_calls(capture);
	return kt_device_open(&device) ?: kt_live_read(&device, capture, true);
}

/* The filters and the grouping stay. */
static int kt_view_open(struct kt_view *view, struct kt_capture *capture)
{
	KT_AUTO_FREE char *grouping = kt_format("%s", view->model.grouping ?: "");
	char *filters[KT_FILTERS];
	int err;

	memcpy(filters, view->model.filters, sizeof(filters));
	memset(view->model.filters, 0, sizeof(filters));
	kt_model_destroy(&view->model);
	err = kt_model_init(&view->model, capture) ?: kt_model_group(&view->model, grouping);
	for (int id = 0; id < KT_FILTERS; id++) {
		if (!err && filters[id])
			err = kt_model_filter(&view->model, id, filters[id]);
		free(filters[id]);
	}
	for (int tab = 0; tab < KT_TABS; tab++)
		view->positions[tab] = (struct kt_position){ KT_NOWHERE, KT_NOWHERE };
	view->wanted = KT_NO_RECORD;
	view->untouched = true;
	free(view->losses);
	view->losses = kt_info_text(&view->model.capture, true);
	return err;
}

/* If that fails, the old trace stays. */
static int kt_view_reload(struct kt_view *view)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};

	view->reload = false;
	clearok(stdscr, true);
	if (!kt_read_trace(view, &capture))
		return kt_view_open(view, &capture);
	snprintf(view->message, sizeof(view->message), "%s", kt_error());
	return 0;
}

static bool kt_view_is_busy(const struct kt_view *view)
{
	return view->search.direction || !kt_model_is_ready(&view->model, view->tab);
}

static int kt_view_work(struct kt_view *view)
{
	u64 end = kt_now_ms() + SLICE_MS;
	int err = 0;

	while (!err && kt_view_is_busy(view) && kt_now_ms() < end)
		err = view->search.direction ? kt_search_work(view) :
					       kt_model_work(&view->model, view->tab);
	/* Too many groups are no reason to leave. */
	if (err && view->model.summary.groups.count == KT_MAX_GROUPS) {
		snprintf(view->message, sizeof(view->message), "%s", kt_error());
		return kt_model_group(&view->model, "");
	}
	return err;
}

static int kt_view_run(struct kt_view *view)
{
	u64 next_draw = 0;
	int err = 0;

	while (!err && !view->quit) {
		bool busy;
		int key;

		err = kt_view_work(view);
		busy = kt_view_is_busy(view);
		if (!err && (!busy || kt_now_ms() >= next_draw)) {
			err = kt_draw(view);
			next_draw = kt_now_ms() + REDRAW_MS;
		}
		timeout(busy ? 0 : -1);
		errno = 0;
		key = err ? ERR : getch();
		if (key != ERR) {
			err = kt_take_key(view, key) ?: view->reload ? kt_view_reload(view) : 0;
			next_draw = 0;
		} else if (!busy && errno != EINTR) {
			break;
		}
	}
	return err;
}

/* An exit() for want of memory or space has printed its message on the screen of curses. */
static void kt_leave_screen_at_exit(void)
{
	if (!on_screen)
		return;
	endwin();
	kt_exit_status(-ENOMEM);
}

static int kt_view_on_terminal(struct kt_view *view)
{
	/* Standard input may have brought the capture. */
	KT_AUTO_FCLOSE FILE *keys = fopen("/dev/tty", "re");
	SCREEN *screen = keys ? newterm(NULL, stdout, keys) : NULL;
	int err;

	if (!screen)
		return kt_fail(EINVAL,
			       "cannot use this terminal; set TERM to its type, such as xterm");
	kt_progress_mute();
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_MS);
	kt_draw_init();
	atexit(kt_leave_screen_at_exit);
	on_screen = true;
	err = kt_view_run(view);
	on_screen = false;
	endwin();
	delscreen(screen);
	return err;
}

static int kt_browse(const char *input, bool from_dump)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	static struct kt_view view;
	int err;

	if (!isatty(STDOUT_FILENO))
		return kt_fail(EINVAL, "standard output is no terminal; ktracedump prints reports");
	view = (struct kt_view){ .input = input		    ?:
						  from_dump ? "." :
							      NULL,
				 .from_dump = from_dump,
				 .details = true };
	err = kt_read_trace(&view, &capture) ?: kt_view_open(&view, &capture);
	err = err ?: kt_view_on_terminal(&view);
	err = err ?: kt_capture_check_complete(&view.model.capture);
	return err ?: from_dump ? kt_dump_check_complete(&view.model.capture) : 0;
}

/*
 * We take only the terminal's encoding from the user's locale. Its rules of case
 * do not suit the kernel's names: in Turkish, "i" and "I" are different letters.
 */
static void kt_choose_locale(void)
{
	bool utf8;

	setlocale(LC_CTYPE, "");
	utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	setlocale(LC_CTYPE, "C");
	if (utf8)
		setlocale(LC_CTYPE, "C.UTF-8");
}

int main(int argc, char *argv[])
{
	static const struct option options[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "dump", no_argument, NULL, 'm' },
		{ "help", no_argument, NULL, '?' },
		{ "version", no_argument, NULL, KT_FIRST_LONG_ONLY },
		{},
	};
	const char *input = NULL;
	bool from_dump = false;
	int option;

	kt_hold_standard_descriptors();
	kt_choose_locale();
	while ((option = kt_next_option(argc, argv, options)) > 0) {
		from_dump |= option == 'm';
		if (option == 'm')
			continue;
		if (option == '?')
			printf("%s%s", usage, kt_help_text);
		else if (option == KT_FIRST_LONG_ONLY)
			puts("ktraceview " KT_VERSION);
		if (option != 'i' && option != KT_OPERAND)
			return kt_exit_status(0);
		if (input)
			return kt_exit_status(
				kt_fail(EINVAL, "'%s' is a second capture; name one", optarg));
		input = optarg;
	}
	return kt_exit_status(option ?: kt_browse(input, from_dump));
}
