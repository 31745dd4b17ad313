// SPDX-License-Identifier: GPL-2.0-only
#include "dump/xlat.h"

#ifdef KT_WITH_LIBKDUMPFILE
#include <libkdumpfile/addrxlat.h>
#include <libkdumpfile/kdumpfile.h>

static addrxlat_status kt_xlat_get_page(const addrxlat_cb_t *hook, addrxlat_buffer_t *buffer)
{
	const struct kt_memory *memory = hook->priv;
	u64 page = buffer->addr.addr & -memory->page_size;
	int err = kt_parts_load(&memory->parts, page, memory->page_size);

	if (err == -ENODATA)
		return addrxlat_ctx_err(memory->xlat_context, ADDRXLAT_ERR_NODATA,
					"no page at %#llx", page);
	if (err)
		return addrxlat_ctx_err(memory->xlat_context, ADDRXLAT_ERR_NODATA, "%s",
					kt_error());
	return hook->next->get_page(hook->next, buffer);
}

/*
 * Allow only physical addresses. An ELF dump can also be read by virtual address, but
 * kt_xlat_get_page() could not check such a read.
 */
static unsigned long kt_xlat_read_caps(const addrxlat_cb_t *hook)
{
	return ADDRXLAT_CAPS(ADDRXLAT_MACHPHYSADDR);
}

/*
 * Forward these callbacks explicitly. The library's defaults would call the next callback with our
 * hook as its argument, instead of the next hook.
 */
#define FORWARD(callback)                                                                      \
	static addrxlat_status kt_xlat_##callback(const addrxlat_cb_t *hook, const char *name, \
						  addrxlat_addr_t *value)                      \
	{                                                                                      \
		return hook->next->callback(hook->next, name, value);                          \
	}

FORWARD(reg_value)
FORWARD(sym_value)
FORWARD(sym_sizeof)
FORWARD(num_value)

static addrxlat_status kt_xlat_sym_offsetof(const addrxlat_cb_t *hook, const char *type,
					    const char *member, addrxlat_addr_t *value)
{
	return hook->next->sym_offsetof(hook->next, type, member, value);
}

int kt_xlat_hook(struct kt_memory *memory)
{
	addrxlat_cb_t *hook;

	if (kdump_get_addrxlat(memory->dump, &memory->xlat_context, NULL))
		return kt_fail(EIO, "libkdumpfile cannot start (%s)", kdump_get_err(memory->dump));
	hook = kt_check_alloc(addrxlat_ctx_add_cb(memory->xlat_context));
	hook->priv = memory;
	hook->get_page = kt_xlat_get_page;
	hook->read_caps = kt_xlat_read_caps;
	hook->reg_value = kt_xlat_reg_value;
	hook->sym_value = kt_xlat_sym_value;
	hook->sym_sizeof = kt_xlat_sym_sizeof;
	hook->sym_offsetof = kt_xlat_sym_offsetof;
	hook->num_value = kt_xlat_num_value;
	memory->xlat_hook = hook;
	return 0;
}

bool kt_xlat_start(struct kt_memory *memory)
{
	/* If sysname is not set, the library reads it from the dump, bypassing the hook. */
	return !kdump_set_string_attr(memory->dump, "linux.uts.sysname", "Linux") &&
	       !kdump_set_string_attr(memory->dump, KDUMP_ATTR_OSTYPE, "linux") &&
	       !kdump_get_addrxlat(memory->dump, NULL, &memory->xlat_system);
}

void kt_xlat_destroy(struct kt_memory *memory)
{
	if (memory->xlat_system)
		addrxlat_sys_decref(memory->xlat_system);
	if (memory->xlat_hook)
		addrxlat_ctx_del_cb(memory->xlat_context, memory->xlat_hook);
	if (memory->xlat_context)
		addrxlat_ctx_decref(memory->xlat_context);
}

const char *kt_xlat_to_physical(const struct kt_memory *memory, u64 *addr)
{
	addrxlat_fulladdr_t place = { *addr, ADDRXLAT_KVADDR };

	if (addrxlat_fulladdr_conv(&place, ADDRXLAT_MACHPHYSADDR, memory->xlat_context,
				   memory->xlat_system))
		return addrxlat_ctx_get_err(memory->xlat_context) ?: "no such address";
	*addr = place.addr;
	return NULL;
}
#endif
