// SPDX-License-Identifier: GPL-2.0-only
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/clock.h"
#include "snapshot_saver.h"
#include "source/live.h"

/* The capture ends at the incident. So if its CPU has any record left, that one is among them. */
static bool kt_holds_incident(const struct kt_capture *capture, const struct kt_incident *incident)
{
	kt_vec_for_each(cpu, &capture->cpus) {
		if (cpu->cpu == incident->cpu)
			return cpu->kept;
	}
	return false;
}

static int kt_save_snapshot(struct kt_device *device, const struct kt_snapshot_folder *folder,
			    const struct kt_snapshot_job *job, struct kt_snapshot_result *result)
{
	KT_CLEANUP(kt_capture_destroy) struct kt_capture capture = {};
	struct kt_clock clock = { .capture = &capture };
	KT_AUTO_FREE char *path = NULL;
	int err;

	if (job->incident.number)
		err = kt_live_read_incident(device, &job->incident, &capture);
	else
		err = kt_live_read(device, &capture, true);
	if (err)
		return err;
	/* If ktracer has been killed, its session is empty by now. */
	result->overwritten = !capture.trace.starts ||
			      (job->incident.number &&
			       !kt_holds_incident(&capture, &job->incident));
	if (result->overwritten)
		return 0;
	capture.origin.session[0] = 0;
	path = kt_snapshot_path(folder, job->file_number,
				kt_clock_utc_ns(&clock, capture.trace.end_time));
	snprintf(result->text, sizeof(result->text), "%s", path);
	return kt_capture_save(&capture, path);
}

static void kt_send_result(int socket, int err, struct kt_snapshot_result *result)
{
	result->err = err;
	if (err)
		snprintf(result->text, sizeof(result->text), "%s", kt_error());
	send(socket, result, sizeof(*result), MSG_NOSIGNAL);
}

/* Runs jobs until ktracer closes its end of @socket. */
static void kt_serve(int socket, const char *session, const struct kt_snapshot_folder *folder)
{
	KT_CLEANUP(kt_device_close) struct kt_device device = { .fd = -1 };
	struct kt_snapshot_result result = {};
	struct kt_snapshot_job job;
	int err = kt_device_open(&device);

	if (!err)
		err = kt_device_attach(&device, session, 0);
	if (!err)
		err = kt_device_hide(&device, NULL);
	kt_send_result(socket, err, &result);
	while (recv(socket, &job, sizeof(job), 0) == sizeof(job)) {
		result = (struct kt_snapshot_result){};
		kt_send_result(socket, kt_save_snapshot(&device, folder, &job, &result), &result);
	}
}

int kt_snapshot_saver_start(struct kt_snapshot_saver *saver, struct kt_device *device,
			    struct kt_snapshot_folder *folder)
{
	struct kt_snapshot_result result;
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return kt_fail_errno("cannot start a process to save snapshots");
	saver->pid = fork();
	if (saver->pid < 0)
		return kt_fail_errno("cannot start a process to save snapshots");
	if (!saver->pid) {
		/* The session and the folder's lock must end with ktracer, however that ends. */
		kt_device_close(device);
		kt_snapshot_folder_close(folder);
		close(sockets[0]);
		kt_serve(sockets[1], device->session, folder);
		_exit(0);
	}
	close(sockets[1]);
	saver->socket = sockets[0];
	return kt_snapshot_saver_collect(saver, &result);
}

void kt_snapshot_saver_stop(struct kt_snapshot_saver *saver)
{
	if (saver->pid <= 0)
		return;
	close(saver->socket);
	waitpid(saver->pid, NULL, 0);
}

static int kt_fail_saver_ended(const struct kt_snapshot_saver *saver)
{
	return kt_fail(
		EIO,
		"process %d, which saves snapshots, has ended; if dmesg shows that memory ran out, give a smaller -A",
		saver->pid);
}

int kt_snapshot_saver_give(struct kt_snapshot_saver *saver, const struct kt_snapshot_job *job)
{
	if (send(saver->socket, job, sizeof(*job), MSG_NOSIGNAL) < 0)
		return kt_fail_saver_ended(saver);
	saver->busy = true;
	return 0;
}

int kt_snapshot_saver_collect(struct kt_snapshot_saver *saver, struct kt_snapshot_result *result)
{
	saver->busy = false;
	if (recv(saver->socket, result, sizeof(*result), 0) != sizeof(*result))
		return kt_fail_saver_ended(saver);
	if (result->err)
		kt_set_error("%s", result->text);
	return result->err;
}
