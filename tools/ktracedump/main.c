// SPDX-License-Identifier: GPL-2.0-only
#include "command/command.h"
#include "dump/dump.h"
#include "report/columns.h"

static const char usage[] =
	"Usage: ktracedump [OPTION]...\n"
	"       ktracedump -m [OPTION]... [DUMP]\n"
	"Report the calls that ktracer recorded.\n"
	"\n"
	"  ktracedump > ktrc.out                  each CPU's records, oldest first\n"
	"  ktracedump -S AbsTime -J Caller -a     one timeline, with callers and arguments\n"
	"  ktracedump -f 'SyMsk::_$'              calls made with interrupts off\n"
	"  ktracedump --tree                      who called whom, thread by thread\n"
	"  ktracedump --summary=Caller            calls and times, grouped\n"
	"  ktracedump --save trace.ktr            a capture, to read later with -i\n"
	"\n"
	"Source\n"
	"  -D, --live             the running kernel (the default)\n"
	"  -i, --input FILE       a capture; - is standard input\n"
	"  -m, --dump             a crash dump, or its folder; by default this one\n"
	"      --follow           the running kernel, until recording stops or Ctrl-C\n"
	"Rows\n"
	"      --tree             a call tree for each thread, and for interrupts\n"
	"      --summary[=COL,..] a row for each group of calls; by default, each Function\n"
	"  -f, --filter COL:FLAGS:REGEX\n"
	"                         keep rows that match; flags v, i, w, x as in grep\n"
	"  -S, --sort COL         one list for all CPUs, in this column's order\n"
	"  -N, --no-records       no records\n"
	"  -F, --functions        the function list\n"
	"  -H, --no-header        no header, legend or heading\n"
	"Columns, by name in any case or by number\n"
	"  -J, --show COL[%FMT]   show one, perhaps with a printf format\n"
	"  -j, --hide COL         hide one; -j0 hides all\n"
	"  -a, --show-args        show the arguments\n"
	"  -g, --show-globals     show the globals\n"
	"  -A, --show-all         show all\n"
	"      --psr-fields       show PSR with each field by name\n"
	"Output\n"
	"  -o, --output FILE      write the report here\n"
	"      --format FORMAT    text, csv, or json with one object a line;\n"
	"                         chrome for Perfetto, or folded for flame graphs\n"
	"      --save FILE        write all records as a capture; a report too only with -o\n"
	"  -?, --help, --version\n"
	"\n"
	"KTRACEDUMP_OPTS holds default options. See ktracedump(8).\n"
	"\n"
	"The columns; * is shown by default:\n";

static int kt_print_usage(void)
{
	fputs(usage, stdout);
	for (int i = 0; i < KT_COLUMNS; i++) {
		const struct kt_column *column = &kt_record_columns[i];

		printf("  %2d%c %-9s %s\n", i + 1, column->shown ? '*' : ' ', column->name,
		       column->meaning);
	}
	return 0;
}

static int kt_report_dump(struct kt_report *report)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	int err = kt_dump_read(&capture, report->input);

	if (!err)
		err = kt_report_check_not_dump(report, capture.name);
	if (!err)
		err = kt_report_capture(report, &capture);
	if (!err)
		err = kt_dump_check_complete(&capture);
	return err;
}

static int kt_dump(struct kt_report *report)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	KT_CLEANUP(kt_device_close) struct kt_device device = { .fd = -1 };

	kt_report_protect_output(report);
	if (report->from_dump)
		return kt_report_dump(report);
	if (report->input)
		return kt_capture_load(&capture, report->input) ?:
								  kt_report_capture(report, &capture);
	return (report->follow ? kt_report_check_files(report) : 0) ?:
		       kt_device_open(&device)			    ?:
								      kt_report_live(report, &device);
}

int main(int argc, char *argv[])
{
	KT_CLEANUP(kt_report_destroy) struct kt_report report = {};
	int err;

	kt_hold_standard_descriptors();
	err = kt_report_init(&report);
	if (!err)
		err = kt_report_parse(&report, argc, argv);
	if (!err && report.help)
		err = kt_print_usage();
	else if (!err && report.version)
		puts("ktracedump " KT_VERSION);
	else if (!err)
		err = kt_report_check(&report) ?: kt_dump(&report);
	return kt_exit_status(err);
}
