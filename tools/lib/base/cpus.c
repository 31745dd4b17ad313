// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "base/cpus.h"
#include "base/file.h"

#define MAX_LIST_BYTES (64 << 10)

bool kt_cpus_parse(struct kt_cpus *cpus, const char *text)
{
	char *at = (char *)text;

	*cpus = (struct kt_cpus){};
	while (isdigit((u8)*at)) {
		u64 first = strtoull(at, &at, 10), last = first;

		if (*at == '-' && isdigit((u8)at[1]))
			last = strtoull(at + 1, &at, 10);
		if (first > last || last >= KT_MAX_CPUS)
			break;
		for (; first <= last; first++)
			cpus->bits[first / 64] |= BIT(first % 64);
		if (!*at || *at == '\n')
			return true;
		if (*at++ != ',')
			break;
	}
	return false;
}

bool kt_cpus_read(struct kt_cpus *cpus, const char *path)
{
	KT_AUTO_FREE char *text = NULL;

	*cpus = (struct kt_cpus){};
	return !kt_read_text(path, MAX_LIST_BYTES, &text) && kt_cpus_parse(cpus, text);
}
