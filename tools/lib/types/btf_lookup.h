/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps from a symbol to its prototype in BTF. Only this folder uses them. */
#ifndef KT_BTF_LOOKUP_H
#define KT_BTF_LOOKUP_H

#include "types/btf.h"

struct kt_btf_function {
	const struct btf *btf;
	u32 type; /* the id of a BTF_KIND_FUNC_PROTO */
	const char *name;
};

/* In btf.c or no_btf.c. Adds what BTF knows to a prototype that knows nothing yet. */
void kt_btf_describe(struct kt_btf *btf, struct kt_capture *capture, const struct kt_object *object,
		     const struct kt_symbol *symbol, struct kt_prototype *prototype);

/* In btf_types.c. These convert the function's result and arguments, or only its result. */
void kt_btf_convert(struct kt_btf *btf, struct kt_capture *capture,
		    const struct kt_btf_function *function, struct kt_prototype *prototype);
void kt_btf_convert_result(struct kt_btf *btf, struct kt_capture *capture,
			   const struct kt_btf_function *function, struct kt_type *result);

#endif
