// SPDX-License-Identifier: GPL-2.0-only
/*
 * An even byte of a frame holds an ID or the top seven bits of a data byte, an
 * odd byte always holds data, and the last byte holds a flag for each even one.
 */
#include "sink/formatter.h"

#define FLAGS		(FORMATTER_FRAME - 1)
#define ID_PADDING	0
#define ID_UNKNOWN	0xff
#define ID_PERIOD	8

void formatter_init(struct formatter *f, void (*emit)(void *, const uint8_t *), void *context)
{
	*f = (struct formatter){ .emit = emit, .context = context, .id = ID_UNKNOWN };
}

static void append(struct formatter *f, uint8_t byte)
{
	f->frame[f->used++] = byte;
	if (f->used < FLAGS)
		return;
	f->emit(f->context, f->frame);
	f->frame[FLAGS] = 0;
	f->used = 0;
	f->frames_since_id++;
}

static void put_data(struct formatter *f, uint8_t byte)
{
	if (f->used % 2 == 0) {
		f->frame[FLAGS] |= (byte & 1) << (f->used / 2);
		byte &= ~1;
	}
	append(f, byte);
}

static void put_id(struct formatter *f, uint8_t id)
{
	uint8_t byte = id << 1 | 1;

	/*
	 * An ID cannot stand in an odd byte. It changes places with the data
	 * byte before it, and its flag says that it applies one byte late.
	 */
	if (f->used % 2) {
		unsigned int even = f->used - 1;
		uint8_t data = f->frame[even] | ((f->frame[FLAGS] >> (even / 2)) & 1);

		f->frame[even] = byte;
		f->frame[FLAGS] |= BIT(even / 2);
		byte = data;
	}
	f->id = id;
	f->frames_since_id = 0;
	append(f, byte);
}

void formatter_put(struct formatter *f, uint8_t id, const uint8_t *data, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		/* Naming the ID again lets a reader start in a buffer that has wrapped. */
		if (id != f->id || (!f->used && f->frames_since_id >= ID_PERIOD))
			put_id(f, id);
		put_data(f, data[i]);
	}
}

/* Completes the frame, if one has been begun. */
void formatter_pad(struct formatter *f)
{
	if (f->used)
		put_id(f, ID_PADDING);
	while (f->used)
		put_data(f, 0);
}
