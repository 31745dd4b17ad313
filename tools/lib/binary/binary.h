/* SPDX-License-Identifier: GPL-2.0-only */
/* An image of a profile, with the functions, lines and code that can be found for it. */
#ifndef KT_BINARY_H
#define KT_BINARY_H

#include "capture/capture.h"
#include "binary/elf.h"
#include "code/decode.h"

#define KT_MAX_LIST_BYTES (1ULL << 30)

/* Where to look, beside the image's own path. All of it is optional. */
struct kt_search {
	KT_VEC(char *) folders;
	const char *jit_path; /* a folder, or the prefix of files */
	const char *vmlinux;
	const char *system_map;
	const struct kt_capture *gathered;
	/* For each image: its file, or its JIT compiler's list, or -1. No other is read. */
	const int *held;
	bool trusting; /* takes a file although it has changed */
	bool verbose;
};

struct kt_binary {
	struct kt_image image;
	u32 index;
	char *path;
	char *problem; /* why it has no names, with the remedy */
	struct kt_spans spans;
	u64 slide; /* the kernel's, from the addresses in its file to those of the spans */
	bool loaded;
	bool has_slot_labels;

	const struct kt_profile_tables *extract;
	Elf *file;
	Elf *debug;
	char *list;
	struct kt_lines *lines;
	KT_VEC(void *) unpacked; /* the contents of compressed sections */
};

void kt_binary_init(struct kt_binary *binary, const struct kt_capture *capture, u32 index);
void kt_binary_destroy(struct kt_binary *binary);
/* What it cannot find becomes its problem. Only a kernel's file, which the user named, fails. */
int kt_binary_load(struct kt_binary *binary, const struct kt_capture *capture,
		   const struct kt_search *search);

/* The address in the file for an offset in it. False, and the offset, if that is in no code. */
bool kt_binary_address(const struct kt_binary *binary, u64 offset, u64 *addr);
const u8 *kt_binary_code(const struct kt_binary *binary, const struct kt_span *span);

/* In lines.c. NULL if the address has no line. */
const char *kt_binary_line(struct kt_binary *binary, u64 addr, u32 *number);
void kt_lines_destroy(struct kt_lines *lines);

/* In compressed.c. Makes the file's zstd-compressed sections readable for libdw. */
void kt_binary_unpack(struct kt_binary *binary, Elf *elf);

/* In callees.c. The function that a call or jump leads to, or NULL. */
const char *kt_binary_callee(struct kt_binary *binary, u32 arch, const struct kt_instruction *insn);

/* The caller frees it. */
char *kt_demangle(const char *name);

/* Whether a user means that demangled function: its module, result, template and parameters may be left out. */
bool kt_function_is(const char *module, const char *name, const char *wanted);
/* The same for any of the names that the binary has for that function. */
bool kt_span_is(const struct kt_binary *binary, const struct kt_span *span, const char *wanted);

/* In kernel_file.c. */
int kt_binary_load_kernel(struct kt_binary *binary, const struct kt_capture *capture,
			  const struct kt_search *search);

#endif
