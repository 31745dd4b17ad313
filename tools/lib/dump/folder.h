/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing the dump in a folder such as /var/crash. */
#ifndef KT_FOLDER_H
#define KT_FOLDER_H

/*
 * Looks in the folder and one level down. Of several dumps it takes the newest, and says so.
 * The caller frees the path.
 */
int kt_folder_find_dump(const char *folder, char **path);

#endif
