// SPDX-License-Identifier: GPL-2.0-only
/*
 * kt_starve FIXTURE: lets each allocation of a request fail in turn, by the kernel's fault
 * injection. The tracer must have a list, and FIXTURE is the file of the loaded kt_fixture.
 * Prints how many requests failed.
 */
#include <sys/syscall.h>

#include "tracer.h"

static int fail_nth, fixture;

static void send_request(unsigned int number, u32 flags)
{
	if (ioctl(device, number, &(struct kt_request){ sizeof(struct kt_request), flags }))
		err(1, "ioctl %#x", number);
}

/* Whether the failure that inject() asked for has happened. Also cancels it. */
static bool was_injected(void)
{
	char left[16] = "";

	if (pread(fail_nth, left, sizeof(left) - 1, 0) < 0 || write(fail_nth, "0", 1) < 0)
		err(1, "fail-nth");
	return !strtol(left, NULL, 10);
}

static void inject(int nth)
{
	char text[16];

	if (write(fail_nth, text, snprintf(text, sizeof(text), "%d", nth)) < 0)
		err(1, "fail-nth");
}

static u32 count_hooks(void)
{
	FILE *file = fopen("/sys/kernel/tracing/enabled_functions", "r");
	u32 lines = 0;

	if (!file)
		err(1, "enabled_functions");
	for (int c; (c = getc(file)) != EOF;)
		lines += c == '\n';
	fclose(file);
	return lines;
}

/* Some allocations are optional, so the request may succeed, but then with all of its hooks. */
static u32 starve(const char *name, unsigned int number, void *request, void (*undo)(void))
{
	u32 failures = 0, fewest_hooks = ~0U;

	for (int nth = 1;; nth++) {
		bool injected;
		u64 before;
		int error;

		undo();
		before = read_state();
		inject(nth);
		error = ioctl(device, number, request) ? errno : 0;
		injected = was_injected();
		if (error && (error != ENOMEM || !injected))
			errx(1, "%s, allocation %d: %s", name, nth, strerror(error));
		if (error && read_state() != before)
			errx(1, "%s, allocation %d: it failed, but changed the tracer", name, nth);
		if (error)
			failures++;
		else
			fewest_hooks = KT_MIN(fewest_hooks, count_hooks());
		if (!injected && fewest_hooks < count_hooks())
			errx(1, "%s succeeded once with only %u hooks", name, fewest_hooks);
		if (!injected)
			return failures;
	}
}

static void wipe(void)
{
	send_request(KT_IOC_WIPE, KT_REQ_FORCE);
}

static void shrink(void)
{
	struct kt_configure_request request = { { sizeof(request) }, KT_SET_RECORDS, { 1 } };

	if (ioctl(device, KT_IOC_CONFIGURE, &request))
		err(1, "one record");
}

static void stop_on_nothing(void)
{
	struct kt_configure_request request = { { sizeof(request) }, KT_SET_STOP_ON };

	if (ioctl(device, KT_IOC_CONFIGURE, &request))
		err(1, "no events");
}

static void halt(void)
{
	send_request(KT_IOC_HALT, 0);
}

static void unload_fixture(void)
{
	if (syscall(SYS_delete_module, "kt_fixture", 0))
		err(1, "unloading kt_fixture");
}

/* Removing hooks must succeed even if an allocation fails, and a new trace must then start. */
static void starve_removal(void (*removal)(void))
{
	struct kt_start_request start = { { sizeof(start), KT_REQ_FORCE | KT_REQ_WIPE } };
	bool injected = true;

	for (int nth = 1; injected; nth++) {
		if (ioctl(device, KT_IOC_START, &start))
			err(1, "START after allocation %d of a removal", nth - 1);
		inject(nth);
		removal();
		injected = was_injected();
		if (syscall(SYS_finit_module, fixture, "", 0) && errno != EEXIST)
			err(1, "loading kt_fixture");
	}
	wipe();
}

/* Each try has a file of its own, and so a session that ends when the file is closed. */
static u32 starve_new_session(void)
{
	u32 failures = 0;

	for (int nth = 1;; nth++) {
		struct kt_attach_request request = { { sizeof(request), KT_REQ_PRIVATE } };
		int file = open(DEVICE, O_RDONLY), error;
		bool injected;

		inject(nth);
		error = ioctl(file, KT_IOC_ATTACH, &request) ? errno : 0;
		injected = was_injected();
		close(file);
		if (!injected && !error)
			return failures;
		if (error && error != ENOMEM)
			errx(1, "ATTACH, allocation %d: %s", nth, strerror(error));
		if (error)
			failures++;
	}
}

int main(int argc, char **argv)
{
	static struct kt_rule rule = { .module = "kt_fixture", .set = KT_FUNC_TRACE };
	struct kt_configure_request resize = { { sizeof(resize) }, KT_SET_RECORDS, { 100 } };
	struct kt_configure_request stop_on = { { sizeof(stop_on) },
						KT_SET_STOP_ON,
						.stop_on = KT_STOP_ON_ALL };
	struct kt_list_request list = { { sizeof(list) }, 0, (unsigned long)&rule, 0, 1 };
	struct kt_start_request start = { { sizeof(start) } };
	u32 failures;

	device = open(DEVICE, O_RDONLY);
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	fixture = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	if (device < 0 || fail_nth < 0 || fixture < 0)
		err(1, "open");
	shrink();
	failures = starve("START", KT_IOC_START, &start, wipe);
	starve_removal(halt);
	starve_removal(unload_fixture);
	failures += starve("SET_LIST", KT_IOC_SET_LIST, &list, wipe);
	failures += starve("CONFIGURE", KT_IOC_CONFIGURE, &resize, shrink);
	failures += starve("STOP_ON", KT_IOC_CONFIGURE, &stop_on, stop_on_nothing);
	failures += starve_new_session();
	printf("%u\n", failures);
	return 0;
}
