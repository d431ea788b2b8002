// SPDX-License-Identifier: GPL-2.0-only
/* Which part of an AUX buffer an ETR is given to write into. */
#include <linux/dma-mapping.h>
#include <linux/prandom.h>
#include <linux/vmalloc.h>

#include "fake.h"
#include "stream.h"

#define SIZE	SZ_256K

struct rig {
	struct csperf_aux *aux;
	struct csperf_dma dma;
	struct csperf_window window;
	u64 pos;
};

KUNIT_DEFINE_ACTION_WRAPPER(unmap_action, csperf_sink_unmap, struct csperf_dma *);

static struct rig *make_rig(struct kunit *test, size_t run, bool scatter)
{
	struct fake *etr = fake_device(test, CSPERF_ETR, "etr");
	struct rig *rig = test_memory(test, sizeof(*rig));

	etr->node->desc.scatter = scatter;
	rig->aux = &test_buffer_of_runs(test, SIZE, run)->aux;
	csperf_sink_map(etr->node->sink, &rig->dma, rig->aux);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, unmap_action, &rig->dma), 0);
	return rig;
}

static int next_window(struct rig *rig, u64 head, size_t space)
{
	rig->aux->fill = head;
	rig->aux->limit = ALIGN_DOWN(head + space - !!space, CSPERF_FRAME_SIZE);
	return csperf_dma_aux_window(&rig->dma, rig->aux, &rig->pos, &rig->window);
}

static void fragments_need_scatter_gather(struct kunit *test)
{
	struct rig *whole = make_rig(test, SIZE, true);

	KUNIT_EXPECT_TRUE(test, whole->dma.dev && !whole->dma.scattered);
	if (PAGE_SIZE > SZ_16K)
		return;
	KUNIT_EXPECT_TRUE(test, make_rig(test, PAGE_SIZE, true)->dma.scattered);
	KUNIT_EXPECT_NULL(test, make_rig(test, PAGE_SIZE, false)->dma.dev);
}

static void a_window_stays_within_its_run(struct kunit *test)
{
	struct rig *rig = make_rig(test, SIZE / 2, false);

	KUNIT_ASSERT_EQ(test, next_window(rig, 16, SIZE), 0);
	KUNIT_EXPECT_EQ(test, rig->pos, 64);
	KUNIT_EXPECT_EQ(test, rig->window.size, SIZE / 2 - 64);
}

static void a_window_is_aligned_as_the_sink_asks(struct kunit *test)
{
	struct rig *rig = make_rig(test, SIZE, false);

	rig->dma.align = SZ_4K;
	KUNIT_ASSERT_EQ(test, next_window(rig, 16, SIZE), 0);
	KUNIT_EXPECT_EQ(test, rig->pos, SZ_4K);
}

static void a_buffer_out_of_reach_is_not_mapped(struct kunit *test)
{
	struct fake_machine *machine = test->priv;

	machine->dev->bus_dma_limit = DMA_BIT_MASK(24);
	KUNIT_EXPECT_NULL(test, make_rig(test, SIZE, true)->dma.dev);
}

static void a_short_tail_is_skipped(struct kunit *test)
{
	struct rig *rig = make_rig(test, SIZE, false);

	KUNIT_ASSERT_EQ(test, next_window(rig, SIZE - SZ_4K, SIZE), 0);
	KUNIT_EXPECT_EQ(test, rig->pos, SIZE);
	KUNIT_EXPECT_EQ(test, rig->window.offset, 0);
}

static void a_busy_source_gets_all_the_free_space(struct kunit *test)
{
	struct rig *rig = make_rig(test, SIZE / 2, true), *flat = make_rig(test, SIZE / 2, false);

	KUNIT_ASSERT_EQ(test, next_window(rig, SIZE - SZ_64K, SIZE), 0);
	KUNIT_EXPECT_NULL(test, rig->window.pages);
	KUNIT_EXPECT_EQ(test, rig->window.size, SZ_64K);

	csperf_dma_aux_filled(&rig->dma, 0, SZ_16K);
	csperf_dma_aux_filled(&rig->dma, SZ_16K, CSPERF_FRAME_SIZE);
	KUNIT_ASSERT_EQ(test, next_window(rig, SIZE - SZ_64K, SZ_128K + 1), 0);
	KUNIT_EXPECT_NOT_NULL(test, rig->window.pages);
	KUNIT_EXPECT_EQ(test, rig->pos, SIZE - SZ_64K);
	KUNIT_EXPECT_EQ(test, rig->window.size, SZ_128K);

	csperf_dma_aux_filled(&flat->dma, 0, SZ_16K);
	KUNIT_ASSERT_EQ(test, next_window(flat, SIZE - SZ_64K, SIZE), 0);
	KUNIT_EXPECT_NULL(test, flat->window.pages);
}

static void too_little_room_gives_no_window(struct kunit *test)
{
	struct rig *rig = make_rig(test, SIZE, false);

	KUNIT_EXPECT_EQ(test, next_window(rig, 0, SZ_1K), -ENOSPC);
	KUNIT_EXPECT_EQ(test, next_window(rig, SIZE - SZ_4K, SZ_4K), -ENOSPC);
}

static void expect_addresses(struct kunit *test, const struct csperf_window *window)
{
	for (size_t at = 0; at < window->size; at += PAGE_SIZE) {
		size_t offset = window->offset + at;
		dma_addr_t addr = window->addr + at;

		if (window->pages)
			addr = window->pages[offset / PAGE_SIZE] + offset % PAGE_SIZE;
		KUNIT_ASSERT_EQ(test, PHYS_PFN(addr), vmalloc_to_pfn(window->data + at));
	}
}

static void a_window_holds_only_free_space(struct kunit *test)
{
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	for (size_t run = PAGE_SIZE; run <= SIZE; run *= 2) {
		struct rig *rig = make_rig(test, run, true);
		u64 head = 0;

		for (int i = 0; i < 200; i++) {
			size_t space = prandom_u32_state(&random) % SIZE;

			rig->dma.recent_fill = i % 2 ? SIZE : 0;
			head += prandom_u32_state(&random) % SZ_4K * CSPERF_FRAME_SIZE;
			if (next_window(rig, head, space)) {
				KUNIT_ASSERT_LT(test, space, SIZE / 4);
				continue;
			}
			KUNIT_ASSERT_GE(test, rig->pos, head);
			KUNIT_ASSERT_LT(test, rig->pos + rig->window.size, head + space);
			KUNIT_ASSERT_EQ(test, rig->window.offset, rig->pos % SIZE);
			KUNIT_ASSERT_TRUE(test, IS_ALIGNED(rig->pos | rig->window.size,
							   rig->window.pages ? SZ_4K : 64));
			expect_addresses(test, &rig->window);
		}
	}
}

static struct kunit_case dma_cases[] = {
	KUNIT_CASE(fragments_need_scatter_gather),
	KUNIT_CASE(a_window_stays_within_its_run),
	KUNIT_CASE(a_window_is_aligned_as_the_sink_asks),
	KUNIT_CASE(a_buffer_out_of_reach_is_not_mapped),
	KUNIT_CASE(a_short_tail_is_skipped),
	KUNIT_CASE(a_busy_source_gets_all_the_free_space),
	KUNIT_CASE(too_little_room_gives_no_window),
	KUNIT_CASE(a_window_holds_only_free_space),
	{ }
};

static struct kunit_suite dma_suite = {
	.name = "csperf-dma",
	.init = fake_machine_init,
	.test_cases = dma_cases,
};

kunit_test_suite(dma_suite);
