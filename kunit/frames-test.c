// SPDX-License-Identifier: GPL-2.0-only
/* Taking formatter frames apart by trace ID, and packing each source's bytes anew. */
#include <linux/prandom.h>

#include "sink/frames.h"
#include "stream.h"

#define SOURCES		3
#define STREAM_SIZE	SZ_4K

/* Sources 1 to SOURCES, each with a buffer. */
struct rig {
	struct csperf_splitter splitter;
	struct csperf_framer framers[SOURCES + 1];
	u8 frames[STREAM_SIZE], want[2 * STREAM_SIZE], got[2 * STREAM_SIZE];
};

static struct rig *make_rig(struct kunit *test, size_t size)
{
	struct rig *rig = test_memory(test, sizeof(*rig));

	for (u8 id = 1; id <= SOURCES; id++) {
		struct test_buffer *buffer = test_buffer(test, PAGE_ALIGN(size), false);

		csperf_framer_init(&rig->framers[id], &buffer->aux, id);
		rig->splitter.to[id] = &rig->framers[id];
	}
	return rig;
}

static void expect_bytes(struct kunit *test, struct rig *rig, u8 id, const void *want, size_t size)
{
	struct csperf_aux *aux = rig->framers[id].aux;

	csperf_framer_finish(&rig->framers[id]);
	KUNIT_ASSERT_EQ(test, stream_extract(aux->base, aux->fill, id, rig->got), size);
	KUNIT_EXPECT_MEMEQ(test, rig->got, want, size);
	/* Each frame names its source, and no other source has a byte in it. */
	for (size_t at = 0; at < aux->fill; at += CSPERF_FRAME_SIZE)
		KUNIT_EXPECT_EQ(test, ((u8 *)aux->base)[at], 2 * id + 1);
	for (u8 other = 1; other <= SOURCES + 1; other++)
		KUNIT_EXPECT_EQ(test, stream_extract(aux->base, aux->fill, other, rig->got),
				other == id ? size : 0);
}

static void a_frame_worked_out_by_hand(struct kunit *test)
{
	static const u8 frame[] = {
		0x03, 0xa1, 0xa2, 0xa4,	/* ID 1; the even byte's low bit is in the last byte */
		0x05, 0xa5, 0xb0, 0xb1,	/* ID 2, from the byte after next */
		0x01, 0xee, 0x03, 0xa6,	/* padding, and then ID 1 at once */
		0x09, 0xdd, 0x07, 0x06,	/* ID 4, which is nobody's; ID 3 for the next frame */
	};
	struct rig *rig = make_rig(test, SZ_1K);

	csperf_split(&rig->splitter, frame, sizeof(frame));
	expect_bytes(test, rig, 1, "\xa1\xa3\xa4\xa5\xa6", 5);
	expect_bytes(test, rig, 2, "\xb0\xb1", 2);
	expect_bytes(test, rig, 3, "", 0);
	KUNIT_EXPECT_EQ(test, rig->splitter.id, 3);
}

static void every_length_is_padded(struct kunit *test)
{
	for (unsigned int size = 1; size <= 50; size++) {
		struct rig *rig = make_rig(test, SZ_1K);

		for (unsigned int i = 0; i < size; i++)
			rig->want[i] = 0xff - 2 * i;
		csperf_framer_put(&rig->framers[1], rig->want, size);
		expect_bytes(test, rig, 1, rig->want, size);
	}
}

/* Any bytes are valid frames. One even byte in @rarity is made an ID. */
static void randomise(u8 *frames, struct rnd_state *random, unsigned int rarity)
{
	prandom_bytes_state(random, frames, STREAM_SIZE);
	for (size_t at = 0; at < STREAM_SIZE; at += 2) {
		if (prandom_u32_state(random) % rarity)
			frames[at] &= ~1;
		else
			frames[at] = 2 * (frames[at] % (SOURCES + 2)) + 1;
	}
}

static void random_streams_come_through(struct kunit *test)
{
	struct rnd_state random;

	for (unsigned int seed = 1; seed <= 40; seed++) {
		struct rig *rig = make_rig(test, 2 * STREAM_SIZE);
		size_t cut;

		prandom_seed_state(&random, seed);
		randomise(rig->frames, &random, 1 << seed % 8);
		cut = ALIGN_DOWN(prandom_u32_state(&random) % STREAM_SIZE, CSPERF_FRAME_SIZE);
		csperf_split(&rig->splitter, rig->frames, cut);
		csperf_split(&rig->splitter, rig->frames + cut, STREAM_SIZE - cut);
		for (u8 id = 1; id <= SOURCES; id++)
			expect_bytes(test, rig, id, rig->want,
				     stream_extract(rig->frames, STREAM_SIZE, id, rig->want));
	}
}

static void a_full_buffer_keeps_the_oldest_and_harms_no_other(struct kunit *test)
{
	struct rig *rig = make_rig(test, 2 * STREAM_SIZE);
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	randomise(rig->frames, &random, 8);
	rig->framers[1].aux->limit = 2 * CSPERF_FRAME_SIZE;
	csperf_split(&rig->splitter, rig->frames, STREAM_SIZE);

	stream_extract(rig->frames, STREAM_SIZE, 1, rig->want);
	expect_bytes(test, rig, 1, rig->want, 2 * 14);
	expect_bytes(test, rig, 2, rig->want,
		     stream_extract(rig->frames, STREAM_SIZE, 2, rig->want));
	KUNIT_EXPECT_TRUE(test, rig->framers[1].full && !rig->framers[2].full);
}

static void an_announcement_names_what_follows(struct kunit *test)
{
	u8 frames[2 * CSPERF_FRAME_SIZE] = {}, bytes[sizeof(frames)];

	csperf_frame_announce(frames, 0x6f);
	KUNIT_EXPECT_EQ(test, stream_extract(frames, sizeof(frames), 0x6f, bytes), 15);
}

static struct kunit_case frames_cases[] = {
	KUNIT_CASE(a_frame_worked_out_by_hand),
	KUNIT_CASE(every_length_is_padded),
	KUNIT_CASE(random_streams_come_through),
	KUNIT_CASE(a_full_buffer_keeps_the_oldest_and_harms_no_other),
	KUNIT_CASE(an_announcement_names_what_follows),
	{ }
};

static struct kunit_suite frames_suite = {
	.name = "csperf-frames",
	.test_cases = frames_cases,
};

kunit_test_suite(frames_suite);
