// SPDX-License-Identifier: GPL-2.0-only
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/base.h"
#include "service.h"

#define READY "READY=1"

/* This is the protocol of sd_notify(3), whose library ktracer cannot require. */
void kt_notify_ready(void)
{
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	KT_AUTO_CLOSE int fd = -1;

	/* A script of another service inherits the variable, and must not answer for that service. */
	if (!path || strlen(path) >= sizeof(address.sun_path) || getppid() != 1)
		return;
	stpcpy(address.sun_path, path);
	if (*path == '@')
		address.sun_path[0] = 0;
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	sendto(fd, READY, strlen(READY), 0, (const struct sockaddr *)&address,
	       offsetof(struct sockaddr_un, sun_path) + strlen(path));
}
