// SPDX-License-Identifier: GPL-2.0-only
/*
 * naps USEC: sleeps for a millisecond and works for USEC in turn, and prints the share of the time
 * in which the scheduler says that it was running or runnable.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NAPS 3000

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	const double work = argc > 1 ? strtod(argv[1], NULL) / 1e6 : 0;
	const double start = seconds();
	double running, waiting;
	char line[128], *rest;
	FILE *statistics;

	for (int i = 0; i < NAPS; i++) {
		for (double end = seconds() + work; seconds() < end;)
			continue;
		usleep(1000);
	}
	statistics = fopen("/proc/self/schedstat", "r");
	if (!statistics)
		return 1;
	rest = fgets(line, sizeof(line), statistics);
	fclose(statistics);
	if (!rest)
		return 1;
	running = strtod(line, &rest) / 1e9;
	waiting = strtod(rest, NULL) / 1e9;
	printf("awake %f\n", (running + waiting) / (seconds() - start));
	return 0;
}
