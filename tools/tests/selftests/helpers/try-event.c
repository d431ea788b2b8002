// SPDX-License-Identifier: GPL-2.0-only
/*
 * Set up a cs_etm event and print "ok", or the call that failed and its errno.
 * perf hides both behind its own advice.
 *
 * usage: try-event [-c CPU] [-s SINK] [-b CONFIG_BIT] [-f FILTER] [FIELD=VALUE]...
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cs_event.h"

static void attempt(int ret, const char *call)
{
	if (!ret)
		return;
	printf("%s %s\n", call, strerrorname_np(-ret));
	exit(1);
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr;
	const char *filter = NULL;
	struct cs_event event;
	int option, cpu = -1;

	must(cs_attr_init(&attr), "the cs_etm PMU");
	while ((option = getopt(argc, argv, "b:c:f:s:")) != -1) {
		if (option == 'b')
			attr.config |= 1ULL << (strtoul(optarg, NULL, 0) % 64);
		else if (option == 'c')
			cpu = (int)strtol(optarg, NULL, 0);
		else if (option == 'f')
			filter = optarg;
		else if (option == 's')
			must(cs_attr_set_sink(&attr, optarg), optarg);
		else
			return 2;
	}
	for (; optind < argc; optind++) {
		char *value = argv[optind];
		const char *field = strsep(&value, "=");

		must(cs_attr_set(&attr, field, value ? strtoull(value, NULL, 0) : 1), field);
	}

	attempt(cs_event_open(&event, &attr, 0, cpu), "open");
	if (filter)
		attempt(cs_event_filter(&event, filter), "filter");
	attempt(cs_event_map(&event, 4, 16, false), "mmap");
	cs_event_close(&event);
	puts("ok");
	return 0;
}
