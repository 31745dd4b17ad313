// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <sys/signalfd.h>

#include "base/signals.h"
#include "control.h"
#include "service.h"
#include "snapshot_saver.h"
#include "snapshots.h"

#define SAVERS 3
#define DEFAULT_KEEP 10
/* We poll, because the module may note an incident in a context where it cannot wake a task. */
#define POLL_MS 10

struct kt_snapshots {
	struct kt_device *device;
	struct kt_snapshot_folder folder;
	struct kt_snapshot_saver savers[SAVERS];
	struct kt_mapping desc;
	int signal_fd;
	struct kt_incident incidents[KT_MAX_INCIDENTS];
	u64 newest; /* the highest number of an incident so far */
	u64 handled; /* incidents up to this number were given to a saver, or counted as missed */
	u64 awaited; /* the number of an incident that was not in the table at the last poll */
	u64 saved;
	u64 missed;
	bool ending; /* recording has stopped, and the remaining incidents are being saved */
};

static void kt_snapshots_destroy(struct kt_snapshots *snapshots)
{
	for (int i = SAVERS; i--;)
		kt_snapshot_saver_stop(&snapshots->savers[i]);
	kt_close_pointer(&snapshots->signal_fd);
	kt_mapping_destroy(&snapshots->desc);
	kt_snapshot_folder_close(&snapshots->folder);
}

static int kt_copy_incidents(const struct kt_device *device, struct kt_incident *to)
{
	struct kt_data_request request = {
		.data = (unsigned long)to,
		.length = KT_MAX_INCIDENTS * sizeof(*to),
		.region = KT_REGION_INCIDENTS,
	};

	return kt_device_request(device, KT_IOC_READ, &request);
}

/* The module may write an entry during a copy. So an entry counts if a second copy has it too. */
static int kt_read_incidents(struct kt_snapshots *snapshots)
{
	struct kt_incident again[KT_MAX_INCIDENTS] = {};
	int err = kt_copy_incidents(snapshots->device, snapshots->incidents);

	for (int i = 0; i < KT_MAX_INCIDENTS; i++) {
		if (snapshots->incidents[i].number != KT_NEVER)
			snapshots->newest = KT_MAX(snapshots->newest,
						   snapshots->incidents[i].number);
	}
	if (err || snapshots->newest == snapshots->handled)
		return err;
	err = kt_copy_incidents(snapshots->device, again);
	for (int i = 0; i < KT_MAX_INCIDENTS; i++) {
		if (memcmp(&again[i], &snapshots->incidents[i], sizeof(*again)) != 0)
			snapshots->incidents[i].number = KT_NEVER;
	}
	return err;
}

/* Returns the oldest incident that has not been handled, or NULL. Counts those that are gone. */
static const struct kt_incident *kt_next_incident(struct kt_snapshots *snapshots)
{
	u64 waiting = snapshots->newest - snapshots->handled;
	u64 evicted = waiting - KT_MIN(waiting, KT_MAX_INCIDENTS);

	snapshots->missed += evicted;
	snapshots->handled += evicted;
	while (snapshots->handled < snapshots->newest) {
		u64 number = snapshots->handled + 1;
		const struct kt_incident *incident =
			&snapshots->incidents[number % KT_MAX_INCIDENTS];

		if (incident->number == number)
			return incident;
		/* Its CPU may not have stored it yet, so look once more, unless there is a storm. */
		if (!evicted && snapshots->awaited != number) {
			snapshots->awaited = number;
			return NULL;
		}
		snapshots->missed++;
		snapshots->handled++;
	}
	return NULL;
}

static int kt_give_jobs(struct kt_snapshots *snapshots)
{
	int err = kt_read_incidents(snapshots);

	for (int i = 0; !err && i < SAVERS; i++) {
		const struct kt_incident *incident;

		if (snapshots->savers[i].busy)
			continue;
		incident = kt_next_incident(snapshots);
		if (!incident)
			break;
		snapshots->handled++;
		err = kt_snapshot_saver_give(&snapshots->savers[i],
					     &(struct kt_snapshot_job){
						     *incident, ++snapshots->folder.last_number });
	}
	return err;
}

/* Old captures are removed only after a new one is complete. */
static int kt_collect(struct kt_snapshots *snapshots, struct kt_snapshot_saver *saver)
{
	struct kt_snapshot_result result;
	int err = kt_snapshot_saver_collect(saver, &result);

	if (err)
		return err;
	if (result.overwritten) {
		if (!snapshots->missed++)
			kt_warn("an incident was overwritten before it could be saved; a larger -A gives more time");
		return 0;
	}
	snapshots->saved++;
	err = kt_snapshot_folder_prune(&snapshots->folder);
	if (snapshots->missed)
		kt_info("saved %s; %llu incident%s so far came too fast to be saved", result.text,
			snapshots->missed, kt_plural(snapshots->missed));
	else
		kt_info("saved %s", result.text);
	return err;
}

/* Waits for a result, a signal or the next poll. */
static int kt_wait_for_events(struct kt_snapshots *snapshots)
{
	const volatile struct kt_desc *desc = snapshots->desc.data;
	struct pollfd files[SAVERS + 1];

	for (int i = 0; i < SAVERS; i++)
		files[i] = (struct pollfd){ snapshots->savers[i].results, POLLIN };
	files[SAVERS] = (struct pollfd){ snapshots->ending ? -1 : snapshots->signal_fd, POLLIN };
	poll(files, ARRAY_SIZE(files), POLL_MS);
	for (int i = 0; i < SAVERS; i++) {
		int err = files[i].revents ? kt_collect(snapshots, &snapshots->savers[i]) : 0;

		if (err)
			return err;
	}
	if (snapshots->ending || (!files[SAVERS].revents && desc->status.state == KT_STATE_ON))
		return 0;
	snapshots->ending = true;
	return kt_device_order(snapshots->device, KT_IOC_HALT, 0);
}

static bool kt_has_work(const struct kt_snapshots *snapshots)
{
	for (int i = 0; i < SAVERS; i++) {
		if (snapshots->savers[i].busy)
			return true;
	}
	return snapshots->handled < snapshots->newest;
}

/* A freeze, as at an oops, ends the recorder. Its trace would end with the session, so save it. */
static int kt_save_if_frozen(struct kt_snapshots *snapshots)
{
	const struct kt_snapshot_job job = { .file_number = snapshots->folder.last_number + 1 };
	const volatile struct kt_desc *desc = snapshots->desc.data;
	int err;

	if (!desc->status.unread)
		return 0;
	kt_info("the trace has frozen, so this is the last capture");
	err = kt_snapshot_saver_give(snapshots->savers, &job);
	if (err)
		return err;
	return kt_collect(snapshots, snapshots->savers);
}

/* The savers inherit the blocked signals, so that they finish their jobs after a Ctrl-C. */
static int kt_snapshots_start(struct kt_snapshots *snapshots, const struct kt_command_line *line)
{
	const sigset_t signals = kt_ending_signals();
	struct kt_device *device = snapshots->device;
	int err = kt_snapshot_folder_open(&snapshots->folder, line->save_dir,
					  line->keep ?: DEFAULT_KEEP);
	sigset_t old;

	kt_progress_mute();
	sigprocmask(SIG_BLOCK, &signals, &old);
	for (int i = 0; !err && i < SAVERS; i++)
		err = kt_snapshot_saver_start(&snapshots->savers[i], device, &snapshots->folder);
	/* Ctrl-C must be able to cancel a slow install. */
	sigprocmask(SIG_SETMASK, &old, NULL);
	if (!err)
		err = kt_start_window(device);
	if (err)
		return err;
	sigprocmask(SIG_BLOCK, &signals, NULL);
	snapshots->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (snapshots->signal_fd < 0)
		return kt_fail_errno("cannot wait for signals");
	return kt_device_map(device, KT_REGION_DESC, sizeof(struct kt_desc), &snapshots->desc);
}

int kt_take_snapshots(const struct kt_command_line *line, struct kt_device *device)
{
	KT_CLEANUP(kt_snapshots_destroy)
	struct kt_snapshots snapshots = { .device = device, .folder.fd = -1, .signal_fd = -1 };
	int err = kt_snapshots_start(&snapshots, line);

	if (err)
		return err;
	kt_notify_ready();
	kt_info("recording; each incident is saved in %s", line->save_dir);
	while (!err && (!snapshots.ending || kt_has_work(&snapshots))) {
		err = kt_wait_for_events(&snapshots);
		if (!err)
			err = kt_give_jobs(&snapshots);
	}
	if (err)
		return err;
	kt_info("%llu incident%s: %llu saved, %llu too fast to be saved", snapshots.newest,
		kt_plural(snapshots.newest), snapshots.saved, snapshots.missed);
	return kt_save_if_frozen(&snapshots);
}
