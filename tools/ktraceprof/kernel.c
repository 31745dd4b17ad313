// SPDX-License-Identifier: GPL-2.0-only
/* The machine and the kernel's symbols, where the module is not there to keep them. */
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel.h"
#include "source/kallsyms.h"

#define POLL_NS (NSEC_PER_SEC / 5)
#define MAX_MODULES_BYTES (1 << 20)
#define PROGRAMS "bpf"

void kt_kernel_describe(struct kt_run *run)
{
	struct kt_capture *capture = run->capture;
	struct kt_system *system = &capture->system;
	const struct kt_clock_pair pair = {
		.ticks = run->start_ns,
		.boot_ns = run->start_ns + capture->profile.run.slept,
		.utc_ns = kt_clock_ns(CLOCK_REALTIME),
	};
	struct utsname names;

	uname(&names);
	snprintf(system->release, sizeof(system->release), "%s", names.release);
	snprintf(system->host, sizeof(system->host), "%s", names.nodename);
	system->arch = kt_own_arch();
	system->nr_cpus = get_nprocs_conf();
	system->page_size = getpagesize();
	capture->trace.clock_hz = NSEC_PER_SEC;
	capture->trace.start_time = run->start_ns;
	capture->trace.starts = 1;
	kt_vec_push(&capture->pairs, pair);
}

/* Of each line, the name, the state and the address: its count of users changes all the time. */
static u64 kt_hash_modules(void)
{
	KT_AUTO_FREE char *text = NULL;
	char *rest = kt_read_text("/proc/modules", MAX_MODULES_BYTES, &text) ? NULL : text;
	u64 hash = 1;

	for (const char *line; rest && (line = kt_next_line(&rest));) {
		const char *address = strstr(line, " 0x") ?: line;

		hash = hash * 31 + kt_hash(line, strcspn(line, " ")) +
		       kt_hash(address, strlen(address)) + !strstr(line, " Live ");
	}
	return hash;
}

static bool kt_same_symbols(const struct kt_object *a, const struct kt_object *b)
{
	return a->size == b->size && !strcmp(a->name, b->name) &&
	       !memcmp(a->symbols, b->symbols, a->size - sizeof(*a));
}

static bool kt_overlap(const struct kt_object *a, const struct kt_object *b)
{
	for (u32 i = 0; i < a->nr_symbols; i++) {
		const struct kt_symbol *own = &a->symbols[i];
		const struct kt_symbol *other = kt_symbol_below(b, own->addr + own->size - 1);

		if (other && own->flags & other->flags & KT_SYM_TEXT &&
		    other->addr + other->size > own->addr)
			return true;
	}
	return false;
}

/*
 * A change happened at some time since the last look, so old and new both hold
 * for that while. Where one module has taken another's place, neither does.
 */
static void kt_kernel_merge(struct kt_run *run, struct kt_listed_objects *fresh, u64 now)
{
	struct kt_capture *capture = run->capture;

	kt_vec_for_each(known, &capture->objects) {
		bool stays = (*known)->unload_time != KT_NEVER || !strcmp((*known)->name, PROGRAMS);

		for (size_t i = 0; !stays && i < fresh->all.count; i++) {
			stays = kt_same_symbols(*known, fresh->all.items[i]);
			if (stays)
				fresh->all.items[i]->name[0] = 0;
		}
		if (!stays)
			(*known)->unload_time = now;
	}
	kt_vec_for_each(object, &fresh->all) {
		(*object)->load_time = run->modules_time;
		kt_vec_for_each(known, &capture->objects) {
			if ((*known)->unload_time != now || !(*object)->name[0] ||
			    !strcmp((*known)->name, (*object)->name) ||
			    !kt_overlap(*known, *object))
				continue;
			(*known)->unload_time = run->modules_time;
			(*object)->load_time = now;
		}
		if ((*object)->name[0] &&
		    (!run->modules_time || strcmp((*object)->name, PROGRAMS) != 0))
			kt_vec_push(&capture->objects, kt_copy(*object, (*object)->size));
	}
	capture->system.text_base = kt_object_address(fresh->all.items[0], "_stext");
}

void kt_kernel_poll(struct kt_run *run, bool at_once)
{
	KT_CLEANUP(kt_listed_objects_destroy) struct kt_listed_objects fresh = {};
	u64 now = kt_clock_ns(CLOCK_MONOTONIC), hash;

	if (run->capture->profile.run.flags & KT_PROFILE_USER_ONLY ||
	    !(kt_takes_ticks(run) || run->options->kernel_stack) ||
	    (!at_once && now - run->modules_time < POLL_NS))
		return;
	hash = kt_hash_modules();
	if (hash != run->modules_hash && !kt_kallsyms_read(&fresh, true))
		kt_kernel_merge(run, &fresh, now);
	run->modules_hash = hash;
	run->modules_time = now;
}

/* BPF programs and trampolines are announced. Without a name, this one has left. */
void kt_kernel_note_program(struct kt_run *run, u64 time, u64 addr, u32 size, const char *name)
{
	const struct kt_object model = { .name = PROGRAMS,
					 .load_time = time,
					 .unload_time = name ? KT_NEVER : time };
	struct kt_object_builder builder = {};

	kt_object_add(&builder,
		      (struct kt_symbol){ .addr = addr, .size = size, .flags = KT_SYM_TEXT },
		      name ?: "");
	kt_vec_push(&run->programs, kt_object_finish(&builder, &model));
}

static int kt_program_compare(const void *left, const void *right)
{
	const struct kt_object *a = *(struct kt_object *const *)left,
			       *b = *(struct kt_object *const *)right;

	return KT_COMPARE(a->symbols->addr, b->symbols->addr) ?:
		       KT_COMPARE(a->load_time, b->load_time);
}

/* Each lasts until the next news of its address, which another CPU's ring may have brought. */
void kt_kernel_add_programs(struct kt_run *run)
{
	struct kt_object **all = run->programs.items;

	kt_vec_sort(&run->programs, kt_program_compare);
	for (size_t i = 0; i < run->programs.count; i++) {
		if (i + 1 < run->programs.count &&
		    all[i + 1]->symbols->addr == all[i]->symbols->addr)
			all[i]->unload_time = KT_MIN(all[i]->unload_time, all[i + 1]->load_time);
		if (all[i]->unload_time > all[i]->load_time)
			kt_vec_push(&run->capture->objects, kt_copy(all[i], all[i]->size));
	}
}
