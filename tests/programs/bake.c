// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program to profile: "bake VERB...". Its functions take page faults, so that
 * "-event page-faults -c 1" gives known counts, or spin for a time.
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "faults.h"

#ifndef KNEAD
#define KNEAD knead
#endif

FAULTS(KNEAD, 300)
FAULTS(rise, 100)
/* shop::glaze(int, char) */
FAULTS(_ZN4shop5glazeEic, 50)

static __attribute__((noinline)) void spin(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;) {
		for (volatile int i = 0; i < 200000; i++)
			continue;
	}
}

static __attribute__((noinline)) void *baker(void *unused)
{
	rise();
	sleep(1);
	return NULL;
}

/* Unloads the library again, so that the next one is loaded at the same address. */
static void call_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		errx(1, "%s", dlerror());
	(*(void (**)(void))dlsym(library, "entry"))();
	dlclose(library);
}

static void dispatch(const char *verb)
{
	pthread_t thread;

	if (!strcmp(verb, "faults")) {
		KNEAD();
		rise();
		_ZN4shop5glazeEic();
	} else if (!strcmp(verb, "spin")) {
		spin();
	} else if (!strcmp(verb, "thread") && !pthread_create(&thread, NULL, baker, NULL)) {
		pthread_join(thread, NULL);
	} else if (!strcmp(verb, "fork") && !fork()) {
		rise();
		_exit(0);
	} else if (!strcmp(verb, "rename")) {
		prctl(PR_SET_NAME, "=\033[31m,\"a\n");
	} else if (!strcmp(verb, "wait")) {
		if (write(STDOUT_FILENO, "\n", 1) < 0 || read(STDIN_FILENO, &thread, 1) < 0)
			err(1, "wait");
	} else if (strstr(verb, ".so")) {
		call_library(verb);
	}
	wait(NULL);
}

int main(int argc, char *argv[])
{
	for (int i = 1; i < argc; i++)
		dispatch(argv[i]);
	return 0;
}
