// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>

#include "base/signals.h"
#include "base/text.h"
#include "ktraceprof/collect/run_state.h"

void kt_note_exit(struct kt_run *run, pid_t pid, int status)
{
	if (pid != run->child)
		return;
	run->status = kt_shell_status(status);
	run->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	run->child = 0;
}

void kt_remark(struct kt_run *run, const char *format, ...)
{
	struct kt_profile_tables *profile = &run->capture->profile;
	KT_AUTO_FREE char *all = NULL;
	struct kt_text line;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line.text, sizeof(line.text), format, arguments);
	va_end(arguments);
	all = kt_format("%s%s\n", kt_pooled(profile, profile->run.remarks) ?: "", line.text);
	profile->run.remarks = kt_pool_add_text(profile, all) ?: profile->run.remarks;
}
