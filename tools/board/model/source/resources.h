/* SPDX-License-Identifier: GPL-2.0-only */
/* A tracer's counters, the selectors that watch them, and the events made of those. */
#ifndef CSMODEL_RESOURCES_H
#define CSMODEL_RESOURCES_H

#include "util.h"

#define MAX_COUNTERS	4
#define ETM_SELECTORS	16

/* An event is a selector's number, or a pair's with EVENT_PAIR. The first two are fixed. */
#define EVENT_FALSE	0
#define EVENT_TRUE	1
#define EVENT_PAIR	BIT(7)

struct counter {
	uint16_t value, reload;
	uint8_t count_event, reload_event;
	bool self_reload;
};

struct selector {
	unsigned int counters;	/* it fires while one of these is at zero */
	bool invert, invert_pair;
};

struct resources {
	unsigned int counter_count;	/* 0: no event depends on them */
	struct counter counters[MAX_COUNTERS];
	struct selector selectors[ETM_SELECTORS];
	uint8_t view_event, timestamp_event;

	bool viewing;
	bool timestamp_requested;	/* since it was last cleared */
};

/* Lets @cycles pass. Returns how many more can before any event may change. */
uint64_t resources_advance(struct resources *r, uint64_t cycles);

#endif
