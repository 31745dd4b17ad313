/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding a JIT compiler's files under the path of -jdir, which is a folder or a prefix. */
#ifndef KT_JIT_FILES_H
#define KT_JIT_FILES_H

#include "base/base.h"

/* Whether the path is a folder, or the start of some file's name. */
bool kt_jit_path_exists(const char *path);
/* Returns the file that best describes process @pid, or NULL. The caller frees the name. */
char *kt_jit_find_file(const char *path, u32 pid);

#endif
