// SPDX-License-Identifier: GPL-2.0-only
/* See stream.h. */
#include <linux/vmalloc.h>

#include "aux/window.h"
#include "stream.h"

void *test_memory(struct kunit *test, size_t size)
{
	void *memory = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

KUNIT_DEFINE_ACTION_WRAPPER(vunmap_action, vunmap, void *);

static void free_action(void *page)
{
	__free_pages(page, compound_order(page));
}

static struct page *test_pages(struct kunit *test, size_t size)
{
	struct page *page = alloc_pages(GFP_KERNEL | __GFP_ZERO | __GFP_COMP, get_order(size));

	KUNIT_ASSERT_NOT_NULL(test, page);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_action, page), 0);
	return page;
}

struct test_buffer *test_buffer_of_runs(struct kunit *test, size_t size, size_t run)
{
	size_t count = 1 + (size + csperf_aux_overhang(size)) / PAGE_SIZE;
	struct test_buffer *buffer = test_memory(test, sizeof(*buffer));
	struct page **pages = test_memory(test, count * sizeof(*pages));
	void *memory = page_address(test_pages(test, size));
	struct csperf_record none;
	void *base;

	pages[0] = test_pages(test, PAGE_SIZE);
	for (size_t i = 1; i < count; i++)
		pages[i] = virt_to_page(memory + ((i - 1) * PAGE_SIZE % size ^ (size - run)));
	base = vmap(pages, count, VM_MAP, PAGE_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, base);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, vunmap_action, base), 0);

	raw_spin_lock_init(&buffer->aux.lock);
	buffer->aux.base = base + PAGE_SIZE;
	buffer->aux.size = size;
	test_pop(buffer, &none);
	return buffer;
}

struct test_buffer *test_buffer(struct kunit *test, size_t size, bool overwrite)
{
	struct test_buffer *buffer = test_buffer_of_runs(test, size, size);

	buffer->aux.overwrite = overwrite;
	return buffer;
}

bool test_pop(struct test_buffer *buffer, struct csperf_record *record)
{
	size_t space = buffer->aux.overwrite ? 0 :
		       buffer->aux.size - 1 - (buffer->head - buffer->tail);

	csperf_aux_pop(&buffer->aux, buffer->head, space, record);
	buffer->head += record->skip + record->size;
	return record->size || record->gap;
}

size_t stream_extract(const u8 *frames, size_t size, u8 id, u8 *bytes)
{
	u8 now = 0, next = 0;
	size_t count = 0;

	for (size_t at = 0; at < size; at++) {
		unsigned int place = at % CSPERF_FRAME_SIZE;
		bool flag = frames[at | (CSPERF_FRAME_SIZE - 1)] & BIT(place / 2);

		if (place % 2 == 0 && frames[at] % 2) {
			next = frames[at] / 2;
			if (!flag)
				now = next;
			continue;
		}
		if (now == id && place != CSPERF_FRAME_SIZE - 1)
			bytes[count++] = frames[at] + (place % 2 == 0 && flag);
		now = next;
	}
	return count;
}

static void expect_next(struct kunit *test, struct test_buffer *buffer, struct csperf_record want)
{
	struct csperf_record record;

	KUNIT_EXPECT_EQ(test, test_pop(buffer, &record), want.size || want.gap);
	KUNIT_EXPECT_EQ(test, record.skip, want.skip);
	KUNIT_EXPECT_EQ(test, record.size, want.size);
	KUNIT_EXPECT_EQ(test, record.gap, want.gap);
}

void expect_record(struct kunit *test, struct test_buffer *buffer, u64 size)
{
	expect_next(test, buffer, (struct csperf_record) { .size = size });
}

void expect_gap(struct kunit *test, struct test_buffer *buffer, enum csperf_gap gap)
{
	expect_next(test, buffer, (struct csperf_record) { .gap = gap });
}
