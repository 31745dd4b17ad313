/* SPDX-License-Identifier: GPL-2.0-only */
/* Running as a service of systemd. */
#ifndef KT_SERVICE_H
#define KT_SERVICE_H

/* Tells systemd that the trace has started, if this process is a unit of Type=notify. */
void kt_notify_ready(void);

#endif
