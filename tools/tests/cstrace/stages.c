// SPDX-License-Identifier: GPL-2.0-only
/* stages SYMFS RECORDING: how fast one thread gets to each stage, in MB/s of CPU time. */
#include <err.h>
#include <stdio.h>
#include <time.h>

#include "flow/decode.h"
#include "input/split.h"

static void drop(void *context, const struct piece *piece)
{
	(void)context;
	(void)piece;
}

static void parse(void *context, const struct piece *piece)
{
	struct parser parser = { .tracer = piece->tracer };
	struct packet packet;

	(void)context;
	for (size_t at = 0; at < piece->len;)
		at += packet_parse(&parser, piece->bytes + at, piece->len - at, &packet);
}

static void finish(struct worker *worker)
{
	(void)worker;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*take)(void *context, const struct piece *piece);
		struct listener listener;
	} stages[] = {
		{ "frames", drop, {} },
		{ "packets, one by one", parse, {} },
		{ "counts", NULL, { .finish = finish } },
		{ "calls", NULL, { .wants_flow = true, .calls_only = true, .finish = finish } },
		{ "branches", NULL, { .wants_flow = true, .finish = finish } },
	};
	struct recording rec;

	if (argc != 3 || recording_open(&rec, argv[2], argv[1], NULL))
		errx(2, "usage: stages SYMFS RECORDING");
	for (size_t i = 0; i < ARRAY_SIZE(stages); i++) {
		clock_t start = clock();

		if (stages[i].take)
			split_recording(&rec, &(struct taker){ .take = stages[i].take });
		else
			decode(&rec, 1, &stages[i].listener, NULL);
		printf("%s: %.0f MB/s\n", stages[i].name,
		       (double)rec.aux_bytes / 1e6 * CLOCKS_PER_SEC / (double)(clock() - start));
	}
	recording_close(&rec);
	return 0;
}
