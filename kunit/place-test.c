// SPDX-License-Identifier: GPL-2.0-only
/* Which part of an AUX buffer an ETR is given to write into, and how soon it is looked at. */
#include <linux/dma-mapping.h>
#include <linux/prandom.h>
#include <linux/vmalloc.h>

#include "fake.h"
#include "stream.h"

#define SIZE	SZ_2M

struct rig {
	struct csperf_sink *sink;
	struct csperf_sink_window *window;
	struct csperf_source source;
	struct csperf_dma dma;
};

KUNIT_DEFINE_ACTION_WRAPPER(unmap_action, csperf_dma_unmap, struct csperf_dma *);

static struct rig *make_rig(struct kunit *test, size_t run, bool scatter)
{
	struct fake *etr = fake_device(test, CSPERF_ETR, "etr");
	struct rig *rig = test_memory(test, sizeof(*rig));
	struct csperf_request *request = &rig->source.request;

	etr->node->desc.scatter = scatter;
	rig->sink = etr->node->sink;
	rig->sink->recent_fill = SIZE;
	rig->sink->window = rig->sink->windows;
	rig->window = rig->sink->window;
	rig->window->staging.size = SZ_1M;
	rig->window->nr_owners = 1;
	rig->window->owner_of[0] = 1;
	rig->window->sources = 1;
	hlist_add_head(&rig->source.link, &rig->sink->joined);

	request->aux = &test_buffer_of_runs(test, SIZE, run)->aux;
	csperf_dma_map(&rig->dma, etr->hw.dev, request->aux, &rig->sink->maps);
	request->dma = rig->dma.dev ? &rig->dma : NULL;
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, unmap_action, &rig->dma), 0);
	return rig;
}

/* Returns whether the window is direct. */
static bool place(struct rig *rig, u64 head, size_t space)
{
	struct csperf_aux *aux = rig->source.request.aux;

	aux->fill = head;
	aux->published = head;
	aux->limit = ALIGN_DOWN(head + space - !!space, CSPERF_FRAME_SIZE);
	csperf_window_place(rig->sink, true);
	csperf_window_pace(rig->sink);
	return rig->window->direct;
}

static void fragments_need_scatter_gather(struct kunit *test)
{
	struct rig *rig = make_rig(test, PAGE_SIZE, true);

	KUNIT_EXPECT_TRUE(test, place(rig, 0, SIZE) && rig->window->hw.pages);
	KUNIT_EXPECT_FALSE(test, place(make_rig(test, PAGE_SIZE, false), 0, SIZE));
}

static void a_window_is_aligned_and_stays_within_its_run(struct kunit *test)
{
	struct rig *rig = make_rig(test, SIZE / 2, false);

	KUNIT_ASSERT_TRUE(test, place(rig, 16, SIZE));
	KUNIT_EXPECT_EQ(test, rig->window->pos, 64);
	KUNIT_EXPECT_EQ(test, rig->window->hw.size, SIZE / 2 - 64);

	rig->sink->node->desc.align = SZ_4K;
	KUNIT_ASSERT_TRUE(test, place(rig, 16, SIZE));
	KUNIT_EXPECT_EQ(test, rig->window->pos, SZ_4K);
}

static void a_buffer_out_of_reach_is_not_mapped(struct kunit *test)
{
	struct fake_machine *machine = test->priv;

	machine->dev->bus_dma_limit = DMA_BIT_MASK(24);
	KUNIT_EXPECT_NULL(test, make_rig(test, SIZE, true)->dma.dev);
}

static void only_a_busy_source_scatters_over_the_end_of_a_run(struct kunit *test)
{
	struct rig *rig = make_rig(test, SIZE / 2, true);

	KUNIT_ASSERT_TRUE(test, place(rig, SIZE - SZ_64K, SIZE));
	KUNIT_EXPECT_NOT_NULL(test, rig->window->hw.pages);
	KUNIT_EXPECT_EQ(test, rig->window->pos, SIZE - SZ_64K);
	rig->sink->recent_fill = SZ_1K;
	KUNIT_EXPECT_FALSE(test, place(rig, SIZE - SZ_64K, SIZE));
}

static void a_snapshots_window_stops_short_of_the_last_frame(struct kunit *test)
{
	struct rig *rig = make_rig(test, SIZE, true);

	rig->source.request.aux->overwrite = true;
	KUNIT_ASSERT_TRUE(test, place(rig, 3 * SIZE + SZ_1M, 0));
	KUNIT_EXPECT_EQ(test, rig->window->hw.size, SZ_1M - 64);
	KUNIT_EXPECT_FALSE(test, place(rig, SIZE - SZ_64K, 0));
}

static void expect_addresses(struct kunit *test, struct rig *rig)
{
	const struct csperf_window *hw = &rig->window->hw;

	for (size_t at = 0; at < hw->size; at += PAGE_SIZE) {
		dma_addr_t addr = hw->pages ? csperf_window_addr(hw, at) : hw->addr + at;
		void *data = csperf_aux_at(rig->source.request.aux, rig->window->pos + at);

		KUNIT_ASSERT_EQ(test, PHYS_PFN(addr), vmalloc_to_pfn(data));
	}
}

/* Each source is taken to make a byte a nanosecond, and the timer to be late. */
static void a_window_is_free_space_and_cannot_fill_unseen(struct kunit *test)
{
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	for (size_t run = SZ_64K; run <= SIZE; run *= 4) {
		struct rig *rig = make_rig(test, run, true);
		struct csperf_sink_window *window = rig->window;
		u64 head = 0;

		for (int i = 0; i < 100; i++) {
			size_t space = prandom_u32_state(&random) % SIZE;
			bool direct;
			u64 unseen;

			window->sources = 1 + i % 4;
			head += prandom_u32_state(&random) % SZ_16K * CSPERF_FRAME_SIZE;
			direct = place(rig, head, space);
			unseen = rig->sink->next_look - window->opened + CSPERF_LOOK_MIN_NS;
			KUNIT_ASSERT_LE(test, window->sources * unseen, window->hw.size);
			if (!direct) {
				KUNIT_ASSERT_LT(test, space, window->sources * SZ_256K + SZ_8K);
				continue;
			}
			KUNIT_ASSERT_GE(test, window->pos, head);
			KUNIT_ASSERT_LT(test, window->pos + window->hw.size, head + space);
			KUNIT_ASSERT_TRUE(test, IS_ALIGNED(window->pos | window->hw.size,
							   window->hw.pages ? SZ_4K : 64));
			expect_addresses(test, rig);
		}
	}
}

static struct kunit_case place_cases[] = {
	KUNIT_CASE(fragments_need_scatter_gather),
	KUNIT_CASE(a_window_is_aligned_and_stays_within_its_run),
	KUNIT_CASE(a_buffer_out_of_reach_is_not_mapped),
	KUNIT_CASE(only_a_busy_source_scatters_over_the_end_of_a_run),
	KUNIT_CASE(a_snapshots_window_stops_short_of_the_last_frame),
	KUNIT_CASE(a_window_is_free_space_and_cannot_fill_unseen),
	{ }
};

static struct kunit_suite place_suite = {
	.name = "csperf-place",
	.init = fake_machine_init,
	.test_cases = place_cases,
};

kunit_test_suite(place_suite);
