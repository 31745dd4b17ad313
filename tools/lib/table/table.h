/* SPDX-License-Identifier: GPL-2.0-only */
/* The whole table engine: columns and their formats, filters, and output as text, CSV and JSON. */
#ifndef KT_TABLE_H
#define KT_TABLE_H

#include "table/columns.h"
#include "table/filter.h"
#include "table/render.h"

#endif
