// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine/ring.h"

static void *map(int fd, size_t size, size_t offset)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Both sizes are powers of two, but @aux_bytes may be 0. Returns an errno. */
int ring_open(struct event_ring *ring, struct perf_event_attr *attr, pid_t pid, int cpu,
	      size_t pages, size_t aux_bytes)
{
	size_t size = (1 + pages) * sysconf(_SC_PAGESIZE);
	int err;

	*ring = (struct event_ring){
		.fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC),
	};
	if (ring->fd < 0)
		return errno;
	ring->page = map(ring->fd, size, 0);
	if (ring->page && aux_bytes) {
		ring->page->aux_offset = size;
		ring->page->aux_size = aux_bytes;
		ring->aux = map(ring->fd, aux_bytes, size);
	}
	if (ring->page && (ring->aux || !aux_bytes))
		return 0;
	err = errno;
	ring_close(ring);
	return err;
}

/* Add the @len bytes from @position on of a circular @area to @to. */
static void add_circular(struct buf *to, const u8 *area, u64 size, u64 position, u64 len)
{
	u64 at = position % size, first = min_u64(len, size - at);

	buf_add(to, area + at, first);
	buf_add(to, area, len - first);
}

/* Take the next record out, with its header, in place of what @record held. */
bool ring_next(struct event_ring *ring, struct buf *record)
{
	struct perf_event_mmap_page *page = ring->page;
	const u8 *area = (u8 *)page + page->data_offset;
	struct perf_event_header header;
	u64 tail = page->data_tail;

	if (tail == __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE))
		return false;
	memcpy(&header, area + tail % page->data_size, sizeof(header));
	record->len = 0;
	add_circular(record, area, page->data_size, tail, header.size);
	__atomic_store_n(&page->data_tail, tail + header.size, __ATOMIC_RELEASE);
	return true;
}

/* Move the bytes of an AUX record to the end of @trace. */
void ring_take_trace(struct event_ring *ring, const struct buf *record, struct buf *trace)
{
	struct aux_record aux = aux_record_of(record);

	add_circular(trace, ring->aux, ring->page->aux_size, aux.offset, aux.size);
	__atomic_store_n(&ring->page->aux_tail, aux.offset + aux.size, __ATOMIC_RELEASE);
}

void ring_close(struct event_ring *ring)
{
	if (ring->aux)
		munmap(ring->aux, ring->page->aux_size);
	if (ring->page)
		munmap(ring->page, ring->page->data_offset + ring->page->data_size);
	close(ring->fd);
}
