// SPDX-License-Identifier: GPL-2.0-only
#include "base/args.h"
#include "base/text.h"
#include "ktraceprof/collect/ptracer.h"
#include "ktraceprof/pmu/collect.h"
#include "ktraceprof/pmu/ops.h"
#include "ktraceprof/pmu/report.h"

static const struct kt_option option_table[] = {
	KT_HEADING_ROW("pmu_trace"),
	{ "metrics", 'm', "EVENT,...", "the events to count", KT_RUN_OPTION },
};

static int kt_parse_period(void *priv, const char *text)
{
	struct kt_pmu_options *options = priv;
	KT_AUTO_FREE char *copy = kt_format("%s", text);
	char *rest = copy, *rate = strsep(&rest, ","), *variation = strsep(&rest, ",");
	double jitter = options->jitter;

	options->event = rest && *rest ? text + (rest - copy) : NULL;
	options->only_marks = !*text || (rest && !strcasecmp(rest, "NO_EVENT"));
	if ((*rate && kt_parse_count(rate, "-s", 1ULL << 62, &options->count)) ||
	    (variation && *variation && kt_parse_percent(variation, "-s", &jitter)))
		return kt_fail(
			EINVAL,
			"-s takes RATE,VARIATION%%,EVENT, such as 1000000,5%%,cycles, or '' for no periodic samples, not '%s'",
			text);
	options->jitter = (u32)jitter;
	return 0;
}

static int kt_pmu_parse_option(void *priv, struct kt_options *options, int id, const char *value)
{
	struct kt_pmu_options *pmu = priv;

	pmu->metrics = value;
	return 0;
}

static int kt_pmu_configure(const void *priv, struct kt_options *options)
{
	options->run.marks = true;
	return 0;
}

const struct kt_measurement_ops kt_pmu_trace_ops = {
	.name = "pmu_trace",
	.id = KT_MEASURE_PMU_TRACE,
	.flags = KT_ACCEPTS_SAMPLING | KT_ACCEPTS_EMPTY_SAMPLING | KT_EXPLAINS_EMPTY_RUN,
	.examples =
		"  ktraceprof pmu_trace -- ./marked       counters between the marks of pmu.h\n",
	.options = option_table,
	.nr_options = ARRAY_SIZE(option_table),
	.defaults = &(const struct kt_pmu_options){ .jitter = 5 },
	.options_size = sizeof(struct kt_pmu_options),
	.parse_option = kt_pmu_parse_option,
	.parse_sampling = kt_parse_period,
	.configure = kt_pmu_configure,
	.start = kt_pmu_trace_start,
	.drain = kt_ptracer_drain,
	.destroy = kt_ptracer_destroy,
	.print = kt_print_pmu_trace,
	.loss_note =
		"records of marks, periods or switches were lost where the lists say LOST; pass marks less often, or raise 'ulimit -l'",
};
