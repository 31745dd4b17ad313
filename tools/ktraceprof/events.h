/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing and opening an event of perf_event_open(). */
#ifndef KT_EVENTS_H
#define KT_EVENTS_H

#include <linux/perf_event.h>

#include "base/cpus.h"
#include "run.h"

/* An event that ran for less than its enabled time, by more than this, has missed something. */
#define KT_TIME_SLACK_NS 2000

struct kt_cpus kt_online_cpus(void);
struct kt_cpus kt_possible_cpus(void);
bool kt_has_perf_events(void);
/* What makes the ticks, if the sampler takes any. It also describes that in the profile. */
int kt_event_choose(const struct kt_run *run, struct perf_event_attr *attr);
/* Whether this user may count in the kernel too. */
bool kt_may_see_kernel(void);
/* An event that counts nothing, and can share a ring with the chosen one. */
struct perf_event_attr kt_event_dummy(void);
/* A descriptor, or the kernel's errno with a message. */
int kt_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu);
/* The same for a thread on any CPU, in the group of that leader, or of none. */
int kt_event_join(struct perf_event_attr *attr, pid_t tid, int leader);
/* On every CPU, as some machines have two kinds. */
bool kt_event_works(struct perf_event_attr attr);

/* The type and number of an event, from a name that was typed for that option. */
int kt_event_parse(const char *name, const char *what, struct perf_event_attr *attr);
const char *kt_event_name(const struct perf_event_attr *attr);

/* Copies a ring's oldest record, of up to 64 KiB. False if there is none. */
bool kt_perf_peek(const struct perf_event_mmap_page *ring, void *to);

static inline void kt_perf_pass(struct perf_event_mmap_page *ring, const void *record)
{
	__atomic_store_n(&ring->data_tail,
			 ring->data_tail + ((const struct perf_event_header *)record)->size,
			 __ATOMIC_RELEASE);
}

/* Has this thread go ahead of those that it measures, as far as it may. */
void kt_set_urgent(bool urgent);

#endif
