// SPDX-License-Identifier: GPL-2.0-only
#include "base/args.h"
#include "command/command.h"
#include "report/summary.h"

#define DEFAULTS_VARIABLE "KTRACEDUMP_OPTS"

enum {
	OPT_SAVE = KT_FIRST_LONG_ONLY,
	OPT_FORMAT,
	OPT_PSR_FIELDS,
	OPT_TREE,
	OPT_SUMMARY,
	OPT_FOLLOW,
	OPT_VERSION
};

static const struct option options[] = {
	{ "live", no_argument, NULL, 'D' },
	{ "dump", no_argument, NULL, 'm' },
	{ "input", required_argument, NULL, 'i' },
	{ "save", required_argument, NULL, OPT_SAVE },
	{ "show", required_argument, NULL, 'J' },
	{ "hide", required_argument, NULL, 'j' },
	{ "show-args", no_argument, NULL, 'a' },
	{ "show-globals", no_argument, NULL, 'g' },
	{ "show-all", no_argument, NULL, 'A' },
	{ "psr-fields", no_argument, NULL, OPT_PSR_FIELDS },
	{ "filter", required_argument, NULL, 'f' },
	{ "sort", required_argument, NULL, 'S' },
	{ "tree", no_argument, NULL, OPT_TREE },
	{ "summary", optional_argument, NULL, OPT_SUMMARY },
	{ "follow", no_argument, NULL, OPT_FOLLOW },
	{ "no-header", no_argument, NULL, 'H' },
	{ "no-records", no_argument, NULL, 'N' },
	{ "functions", no_argument, NULL, 'F' },
	{ "output", required_argument, NULL, 'o' },
	{ "format", required_argument, NULL, OPT_FORMAT },
	{ "help", no_argument, NULL, '?' },
	{ "version", no_argument, NULL, OPT_VERSION },
	{},
};

bool kt_is_report_option(const char *word)
{
	for (const struct option *option = options; option->name; option++) {
		if (!strncmp(word, "--", 2) && !strcmp(word + 2, option->name))
			return true;
	}
	return false;
}

static int kt_set_path(char **path, const char *value)
{
	free(*path);
	*path = value ? kt_format("%s", value) : NULL;
	return value && !*value ?
		       kt_fail(EINVAL, "a file name is empty; give one, or - for a pipe") :
		       0;
}

static int kt_show_columns(struct kt_report *report, int first, int count)
{
	for (int i = first; i < first + count; i++) {
		report->table.slots[i].shown = true;
		report->table.slots[i].chosen = true;
	}
	return 0;
}

/* A format for the number is void with it. */
static int kt_spell_out_psr(struct kt_report *report)
{
	report->table.slots[KT_COL_PSR] = (struct kt_slot){
		.column = &kt_psr_fields_column,
		.width = kt_psr_fields_column.width,
		.shown = true,
		.chosen = true,
	};
	return 0;
}

static int kt_set_style(struct kt_report *report, const char *name)
{
	static const char *const formats[] = { "text", "csv", "json", "chrome", "folded", NULL };
	int format = kt_parse_choice(name, "--format", formats);

	if (format < 0)
		return format;
	report->table.style = KT_MIN(format, KT_STYLE_JSON);
	report->format = format > KT_STYLE_JSON ? KT_SHAPE_CHROME + format - KT_STYLE_JSON - 1 : 0;
	return 0;
}

static int kt_set_text(char **text, const char *value)
{
	free(*text);
	*text = kt_format("%s", value);
	return 0;
}

/* The tree's columns take time and memory, so they come only with --tree. */
static int kt_show_all(struct kt_report *report)
{
	report->all_columns = true;
	return kt_show_columns(report, 0, KT_COL_DEPTH) ?: kt_show_columns(report, KT_COL_ARGS, 1);
}

static int kt_report_option(struct kt_report *report, int option, const char *value)
{
	switch (option) {
	case 'D':
	case 'm':
	case 'i':
		report->from_dump = option == 'm';
		return kt_set_path(&report->input, value);
	case 'o':
		return kt_set_path(&report->output, value);
	case OPT_SAVE:
		return kt_set_path(&report->save, value);
	case 'J':
		return kt_table_show(&report->table, value);
	case 'j':
		return kt_table_hide(&report->table, value);
	case 'a':
		return kt_show_columns(report, KT_COL_ARG, KT_MAX_ARGS);
	case 'g':
		return kt_show_columns(report, KT_COL_GLOBAL, KT_MAX_GLOBALS);
	case 'A':
		return kt_show_all(report);
	case OPT_PSR_FIELDS:
		return kt_spell_out_psr(report);
	case 'f':
		return kt_table_add_filter(&report->table, value);
	case 'S':
		return kt_set_text(&report->sort_name, value);
	case OPT_SUMMARY:
		return kt_set_text(&report->grouping, value ?: "Function");
	case OPT_FORMAT:
		return kt_set_style(report, value);
	case KT_OPERAND:
		if (report->operand)
			return kt_fail(EINVAL, "'%s' and '%s' are no options; see --help",
				       report->operand, value);
		return kt_set_path(&report->operand, value);
	default:
		report->tree |= option == OPT_TREE;
		report->follow |= option == OPT_FOLLOW;
		report->bare |= option == 'H';
		report->no_records |= option == 'N';
		report->functions |= option == 'F';
		report->help |= option == '?';
		report->version |= option == OPT_VERSION;
		return 0;
	}
}

int kt_report_parse(struct kt_report *report, int argc, char *const argv[])
{
	const char *input = NULL;
	int option;

	optind = 0;
	while ((option = kt_next_option(argc, argv, options)) > 0) {
		int err;

		/* An -i among the default options is still replaced: they are parsed apart. */
		if (option == 'i' && input && strcmp(input, optarg) != 0)
			return kt_fail(EINVAL,
				       "-i is given twice, with '%s' and '%s'; name one capture",
				       input, optarg);
		if (option == 'i')
			input = optarg;
		err = kt_report_option(report, option, optarg);
		if (err)
			return err;
	}
	return option;
}

int kt_report_parse_text(struct kt_report *report, const char *text, const char *origin)
{
	KT_CLEANUP(kt_words_destroy) struct kt_words words = {};
	int err = kt_words_split(&words, text, origin);

	if (err)
		return err;
	err = kt_report_parse(report, (int)words.list.count, words.list.items);
	return err ? kt_fail(-err, "in %s: %s", origin, kt_error()) : 0;
}

int kt_report_init(struct kt_report *report)
{
	*report = (struct kt_report){};
	kt_table_init(&report->table, kt_record_columns, KT_COLUMNS);
	return kt_report_parse_text(report, getenv(DEFAULTS_VARIABLE) ?: "", DEFAULTS_VARIABLE);
}

void kt_report_destroy(struct kt_report *report)
{
	kt_table_destroy(&report->table);
	if (report->summary)
		kt_summary_destroy(report->summary);
	free(report->summary);
	free(report->sort_name);
	free(report->grouping);
	free(report->operand);
	free(report->input);
	free(report->output);
	free(report->save);
}
