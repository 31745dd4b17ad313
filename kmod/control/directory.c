// SPDX-License-Identifier: GPL-2.0-only
#include "base/lock.h"
#include "control/directory.h"
#include "source/stop_events.h"

#define DEFAULT_INDEX 0

struct kt_directory_entry {
	struct kt_session *session;
	struct pid *owner; /* of a private session */
	u32 users;
};

/* kt_lock protects all of this. The two arrays have the same indexes. */
static struct {
	struct kt_directory_entry entries[KT_MAX_SESSIONS];
	struct kt_session_info published[KT_MAX_SESSIONS];
	u32 last_private;
} directory;

/* Returns the index of @session, which may be NULL to find an unused entry; or else -1. */
static int kt_index_of(const struct kt_session *session)
{
	for (int i = 0; i < KT_MAX_SESSIONS; i++) {
		if (directory.entries[i].session == session)
			return i;
	}
	return -1;
}

static int kt_index_of_name(const char *name)
{
	for (int i = 0; i < KT_MAX_SESSIONS; i++) {
		if (directory.entries[i].session && !strcmp(directory.published[i].name, name))
			return i;
	}
	return -1;
}

/* Returns the new entry's index, or a negative error code. */
static int kt_directory_add(const char *name)
{
	int index = kt_index_of(NULL);
	struct kt_session_info *info;
	struct kt_session *session;

	if (index < 0)
		return -EUSERS;
	session = kt_session_create(directory.entries[DEFAULT_INDEX].session);
	if (IS_ERR(session))
		return PTR_ERR(session);
	kt_desc_publish_region(session->recorder.desc, KT_REGION_SESSIONS, directory.published,
			       sizeof(directory.published));
	directory.entries[index].session = session;
	info = &directory.published[index];
	strscpy(info->name, name, sizeof(info->name));
	/* A crash dump has this entry as soon as it has the descriptor's address. */
	barrier();
	info->desc = (unsigned long)session->recorder.desc;
	return index;
}

static void kt_directory_remove(int index)
{
	struct kt_directory_entry *entry = &directory.entries[index];

	WRITE_ONCE(directory.published[index].desc, 0);
	kt_session_destroy(entry->session);
	put_pid(entry->owner);
	*entry = (struct kt_directory_entry){};
	directory.published[index] = (struct kt_session_info){};
}

static int kt_directory_add_private(char name[KT_SESSION_NAME_LEN])
{
	int index;

	snprintf(name, KT_SESSION_NAME_LEN, "%c%u", KT_PRIVATE_PREFIX, ++directory.last_private);
	index = kt_directory_add(name);
	if (index < 0)
		return index;
	directory.entries[index].owner = get_pid(task_tgid(current));
	strscpy(directory.published[index].owner_comm, current->comm,
		sizeof(directory.published[index].owner_comm));
	return index;
}

static int kt_directory_find_or_add(const struct kt_attach_request *request)
{
	int index;

	if (request->name[KT_SESSION_NAME_LEN - 1])
		return -EINVAL;
	index = kt_index_of_name(request->name);
	if (index >= 0)
		return index;
	if (!(request->head.flags & KT_REQ_CREATE))
		return -ENOENT;
	if (!kt_session_name_is_valid(request->name))
		return -EINVAL;
	return kt_directory_add(request->name);
}

struct kt_session *kt_directory_get(struct kt_attach_request *request)
{
	int index;

	lockdep_assert_held(&kt_lock);
	if (request->head.flags & KT_REQ_PRIVATE)
		index = kt_directory_add_private(request->name);
	else
		index = kt_directory_find_or_add(request);
	if (index < 0)
		return ERR_PTR(index);
	directory.entries[index].users++;
	return directory.entries[index].session;
}

void kt_directory_put(struct kt_session *session)
{
	int index = kt_index_of(session);

	lockdep_assert_held(&kt_lock);
	if (!--directory.entries[index].users && index != DEFAULT_INDEX &&
	    kt_session_is_free(session))
		kt_directory_remove(index);
}

void kt_directory_update(void)
{
	lockdep_assert_held(&kt_lock);
	for (int i = 0; i < KT_MAX_SESSIONS; i++) {
		const struct kt_directory_entry *entry = &directory.entries[i];
		struct kt_session_info *info = &directory.published[i];

		if (!entry->session)
			continue;
		info->state = kt_state(&entry->session->recorder);
		info->nr_functions = entry->session->selection.active.nr_functions;
		info->owner = pid_vnr(entry->owner);
		kt_rings_describe(&entry->session->recorder.rings, info);
	}
}

struct kt_session *kt_directory_init(void)
{
	int index;

	kt_mutex_lock(&kt_lock);
	index = kt_directory_add(KT_DEFAULT_SESSION);
	mutex_unlock(&kt_lock);
	return index < 0 ? ERR_PTR(index) : directory.entries[index].session;
}

void kt_directory_free_all(void)
{
	kt_mutex_lock(&kt_lock);
	for (int i = 0; i < KT_MAX_SESSIONS; i++) {
		struct kt_session *session = directory.entries[i].session;

		if (!session)
			continue;
		if (READ_ONCE(session->recorder.unread))
			pr_warn("unloading drops a frozen trace that nobody has read, in the session %s\n",
				directory.published[i].name);
		kt_session_free(session, KT_REQ_FORCE);
	}
	kt_stop_events_disarm(KT_FATAL_EVENTS);
	kt_calls_exit();
	mutex_unlock(&kt_lock);
}

void kt_directory_exit(void)
{
	kt_mutex_lock(&kt_lock);
	for (int i = 0; i < KT_MAX_SESSIONS; i++) {
		if (directory.entries[i].session)
			kt_directory_remove(i);
	}
	mutex_unlock(&kt_lock);
}
