/* SPDX-License-Identifier: GPL-2.0-only */
/* The prototypes of a kernel's functions, from its BTF and the table of system calls. */
#ifndef KT_BTF_H
#define KT_BTF_H

#include "base/map.h"
#include "capture/capture.h"

#define KT_BTF_FOLDER "/sys/kernel/btf/"

/* All zero at first. An object's BTF is read when it is first asked for. */
struct kt_btf {
	/*
	 * If set, this replaces the running kernel's folder. It is asked only for loaded modules.
	 * A NULL object stands for vmlinux. It returns a file that the caller closes, or -1.
	 */
	int (*open)(void *source, const struct kt_object *object);
	void *source;

	KT_VEC(struct kt_btf_object *) objects;
	struct btf *base;
	bool base_tried;
	struct kt_map enumerations;
	struct kt_map typed; /* the functions that kt_btf_type_records() has met */
};

/* For whoever asks for types: warns if only this build keeps them from being read. */
#ifdef KT_WITH_LIBBPF
#define kt_btf_excuse() ((void)0)
#else
void kt_btf_excuse(void);
#endif

void kt_btf_destroy(struct kt_btf *btf);

/* In one of vmlinux's structures, once its BTF has been read. Negative if unknown. */
long kt_btf_offset(const struct kt_btf *btf, const char *structure, const char *member);
/*
 * Fills in what is known of the function, by the conventions of the capture's architecture.
 * Returns false if that is nothing; the prototype's flags then say why. The enumerators that the
 * prototype needs are appended to the capture's, once for each kt_btf.
 */
bool kt_btf_prototype(struct kt_btf *btf, struct kt_capture *capture,
		      const struct kt_object *object, const struct kt_symbol *symbol,
		      struct kt_prototype *prototype);
/* Appends the prototypes of the functions in its records, for kt_types_sort(). */
int kt_btf_type_records(struct kt_btf *btf, struct kt_capture *capture);

#endif
