// SPDX-License-Identifier: GPL-2.0-only
/* Chooses the shortest packet for each thing that there is to say. */
#include "source/packet.h"

#define MAX_CYCLES	0xfff	/* the cycle counter has 12 bits */

struct packet {
	uint8_t bytes[24];
	unsigned int len;
};

static void put(struct packet *p, uint8_t byte)
{
	p->bytes[p->len++] = byte;
}

static void put_varint(struct packet *p, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		put(p, value | 0x80);
	put(p, value);
}

static void write_fifo(struct encoder *e, const uint8_t *bytes, unsigned int len)
{
	for (unsigned int i = 0; i < len; i++)
		e->fifo[(e->head + i) % FIFO_SIZE] = bytes[i];
	__atomic_store_n(&e->head, e->head + len, __ATOMIC_RELEASE);
}

/* Encodes some of the oldest atoms in one byte, and returns how many. */
static unsigned int encode_atoms(uint32_t atoms, unsigned int count, uint8_t *header)
{
	static const struct {
		uint8_t count, atoms, header;
	} patterns[] = {
		{ 5, 0x1e, 0xf5 }, { 5, 0x00, 0xd5 }, { 5, 0x0a, 0xd6 }, { 5, 0x15, 0xd7 },
		{ 4, 0x0e, 0xdc }, { 4, 0x00, 0xdd }, { 4, 0x0a, 0xde }, { 4, 0x05, 0xdf },
	};
	static const uint8_t any_atoms[] = { 0, 0xf6, 0xd8, 0xf8 };
	unsigned int taken = __builtin_ctz(~atoms);

	if (taken >= 3 && taken < count) {
		*header = 0xe0 + taken - 3;
		return taken + 1;
	}
	if (taken >= 4) {
		*header = 0xc0 + taken - 4;
		return taken;
	}
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (count >= patterns[i].count &&
		    bits(atoms, patterns[i].count - 1, 0) == patterns[i].atoms) {
			*header = patterns[i].header;
			return patterns[i].count;
		}
	}
	if (count > 3)
		count = 3;
	*header = any_atoms[count] + bits(atoms, count - 1, 0);
	return count;
}

void packet_flush_atoms(struct encoder *e)
{
	while (e->atom_count) {
		uint8_t header;
		unsigned int done = encode_atoms(e->atoms, e->atom_count, &header);

		write_fifo(e, &header, 1);
		e->atoms >>= done;
		e->atom_count -= done;
	}
}

static void emit(struct encoder *e, const struct packet *p)
{
	packet_flush_atoms(e);
	write_fifo(e, p->bytes, p->len);
}

void packet_async(struct encoder *e)
{
	emit(e, &(struct packet){ { [11] = 0x80 }, 12 });
}

/* After this a decoder remembers nothing. */
void packet_trace_info(struct encoder *e)
{
	struct packet p = { { 0x01 }, 1 };

	if (e->cycle_threshold) {
		put(&p, 0x09);
		put(&p, 0x01);
		put_varint(&p, e->cycle_threshold);
	} else {
		put(&p, 0x01);
		put(&p, 0x00);
	}
	emit(e, &p);
	e->address_count = 0;
	e->timestamp_known = false;
}

void packet_overflow(struct encoder *e)
{
	emit(e, &(struct packet){ { 0x00, 0x05 }, 2 });
}

void packet_trace_on(struct encoder *e)
{
	emit(e, &(struct packet){ { 0x04 }, 1 });
}

void packet_exception_return(struct encoder *e)
{
	emit(e, &(struct packet){ { 0x07 }, 1 });
}

static void remember(struct encoder *e, uint64_t address)
{
	e->addresses[2] = e->addresses[1];
	e->addresses[1] = e->addresses[0];
	e->addresses[0] = address;
	if (e->address_count < ADDRESS_HISTORY)
		e->address_count++;
}

/* The bits in which an address differs from the one that the decoder saw last. */
static uint64_t news(const struct encoder *e, uint64_t address)
{
	return e->address_count ? address ^ e->addresses[0] : ~0ULL;
}

static void put_long_address(struct packet *p, uint64_t address, unsigned int len)
{
	put(p, bits(address, 8, 2));
	put(p, bits(address, 15, 9));
	for (unsigned int i = 2; i < len; i++)
		put(p, address >> (8 * i));
}

static void put_address(struct encoder *e, struct packet *p, uint64_t address)
{
	uint64_t changed = news(e, address);
	unsigned int match = 0;

	while (match < e->address_count && e->addresses[match] != address)
		match++;

	if (match < e->address_count) {
		put(p, 0x90 + match);
	} else if (changed >> 17) {
		put(p, changed >> 32 ? 0x9d : 0x9a);
		put_long_address(p, address, changed >> 32 ? 8 : 4);
	} else {
		put(p, 0x95);
		put(p, bits(address, 8, 2) | (changed >> 9 ? 0x80 : 0));
		if (changed >> 9)
			put(p, address >> 9);
	}
	remember(e, address);
}

static void put_context(const struct encoder *e, struct packet *p, struct trace_context context)
{
	const struct context_layout *layout = &e->layout;

	/* Always AArch64 and non-secure. */
	put(p, context.el | 0x30 | (layout->vmid_bytes ? 0x40 : 0) | (layout->id_bytes ? 0x80 : 0));
	for (unsigned int i = 0; i < layout->vmid_bytes; i++)
		put(p, layout->in_vmid ? context.id >> (8 * i) : 0);
	for (unsigned int i = 0; i < layout->id_bytes; i++)
		put(p, layout->in_id ? context.id >> (8 * i) : 0);
}

void packet_address(struct encoder *e, uint64_t address)
{
	struct packet p = { };

	put_address(e, &p, address);
	emit(e, &p);
}

void packet_address_context(struct encoder *e, uint64_t address, struct trace_context context)
{
	bool wide = news(e, address) >> 32;
	struct packet p = { { wide ? 0x85 : 0x82 }, 1 };

	put_long_address(&p, address, wide ? 8 : 4);
	put_context(e, &p, context);
	remember(e, address);
	emit(e, &p);
}

void packet_context(struct encoder *e, struct trace_context context)
{
	struct packet p = { { 0x81 }, 1 };

	put_context(e, &p, context);
	emit(e, &p);
}

void packet_exception(struct encoder *e, unsigned int type, uint64_t return_address)
{
	struct packet p = { { 0x06, type << 1 | 1 }, 2 };

	put_address(e, &p, return_address);
	emit(e, &p);
}

void packet_timestamp(struct encoder *e, uint64_t time, uint64_t cycles)
{
	uint64_t changed = e->timestamp_known ? time ^ e->timestamp : ~0ULL;
	struct packet p = { { e->cycle_threshold ? 0x03 : 0x02 }, 1 };
	unsigned int shift = 0;

	for (; shift < 56 && changed >> (shift + 7); shift += 7)
		put(&p, (time >> shift) | 0x80);
	put(&p, (time >> shift) & (shift < 56 ? 0x7f : 0xff));
	if (e->cycle_threshold)
		put_varint(&p, cycles < MAX_CYCLES ? cycles : MAX_CYCLES);
	e->timestamp = time;
	e->timestamp_known = true;
	emit(e, &p);
}

/* @cycles has reached the threshold. */
void packet_cycle_count(struct encoder *e, uint64_t cycles)
{
	uint64_t excess = cycles - e->cycle_threshold;
	struct packet p = { };

	if (cycles > MAX_CYCLES) {
		put(&p, 0x0f);
	} else if (excess < 4) {
		put(&p, 0x10 + excess);
	} else if (excess < 16) {
		put(&p, 0x0c);
		put(&p, excess);
	} else {
		put(&p, 0x0e);
		put_varint(&p, excess);
	}
	emit(e, &p);
}
