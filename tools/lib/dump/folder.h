/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing the dump in a folder such as /var/crash. */
#ifndef KT_FOLDER_H
#define KT_FOLDER_H

/*
 * Searches @folder and its direct subfolders. If there are several dumps, picks the newest and
 * warns. The caller frees @path.
 */
int kt_folder_find_dump(const char *folder, char **path);

#endif
