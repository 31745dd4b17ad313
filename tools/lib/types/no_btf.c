// SPDX-License-Identifier: GPL-2.0-only
/* In a build without libbpf, only system calls have types. */
#include <unistd.h>

#include "types/btf_lookup.h"

#ifndef KT_WITH_LIBBPF
void kt_btf_excuse(void)
{
	if (!access(KT_BTF_FOLDER, F_OK))
		kt_warn("this build has no libbpf, so values have no types; install libbpf-dev, and build again");
}

void kt_btf_destroy(struct kt_btf *btf)
{
	kt_map_destroy(&btf->typed);
}

long kt_btf_offset(const struct kt_btf *btf, const char *structure, const char *member)
{
	return -1;
}

void kt_btf_describe(struct kt_btf *btf, struct kt_capture *capture, const struct kt_object *object,
		     const struct kt_symbol *symbol, struct kt_prototype *prototype)
{
	prototype->flags |= KT_PROTOTYPE_NO_BTF;
}
#endif
