/* SPDX-License-Identifier: GPL-2.0-only */
/* A machine of fake devices, for the real core to drive. It ends with the test. */
#ifndef _CSPERF_KUNIT_FAKE_H
#define _CSPERF_KUNIT_FAKE_H

#include <kunit/test.h>

#include "core/path.h"
#include "sink/sink.h"

#define FAKE_SINK_SIZE	SZ_16K

/* What a device is and does. The test may set the errors at any time. */
struct fake {
	struct csperf_hw hw;
	struct list_head link;
	struct csperf_node *node;
	bool present;
	int open_error, start_error, stop_error;

	bool open, as_sink;
	u32 inputs;
	unsigned int output;

	bool tracing;
	u8 id;
	void (*switching)(void);

	bool capturing;
	struct csperf_window window;
	size_t written;
	void (*stopped)(void);
	const char *leftover;	/* five bytes of CPU 0 that come in at the next start */
	/* The formatter: bytes that wait for a frame, and the ID of the last that went. */
	struct { u8 id, byte; } queue[2 * CSPERF_FRAME_SIZE];
	unsigned int queued;
};

struct fake_machine {
	struct kunit *test;
	struct device *dev;
	struct csperf_graph graph;
	struct list_head fakes;
	struct csperf_why why;
	struct world *world;
	unsigned long offline;
	/* "+name" for each open, "-name" for each close, "sync" for each call to a CPU */
	char journal[256];
};

/* As a suite's init, makes test->priv a machine with no devices. */
int fake_machine_init(struct kunit *test);

struct fake *fake_device(struct kunit *test, enum csperf_kind kind, const char *name);
struct fake *fake_static(struct kunit *test, enum csperf_kind kind, const char *name);
struct fake *fake_tracer(struct kunit *test, int cpu);
/* Gives two devices that are not present the ends of a connection. */
void fake_wire(struct kunit *test, struct fake *from, unsigned int out, struct fake *to,
	       unsigned int in);

int fake_add(struct kunit *test, struct fake *fake);
void fake_add_all(struct kunit *test);
void fake_remove(struct kunit *test, struct fake *fake);

/* A path that the test does not put is put for it. @sink may be NULL. */
struct csperf_path *fake_path(struct kunit *test, struct fake *tracer, struct fake *sink);
void fake_path_put(struct kunit *test, struct csperf_path *path);

/* Returns the journal so far, and starts a new one. */
const char *fake_journal(struct kunit *test);
void fake_expect_why(struct kunit *test, const struct csperf_why *why, const char *part);

/* Trace reaches a sink, which drops it unless it is capturing. */
void fake_receive(struct fake *sink, u8 id, const u8 *bytes, size_t size);

#endif /* _CSPERF_KUNIT_FAKE_H */
