// SPDX-License-Identifier: GPL-2.0-only
#include "trace/packet.h"

#define EXCEPTION_RESET		0x00
#define EXCEPTION_TRANS_FAIL	0x18

const struct atoms atom_patterns[] = {
	/* c0 */ { 0xf, 4 }, { 0x1f, 5 }, { 0x3f, 6 }, { 0x7f, 7 },
	/* c4 */ { 0xff, 8 }, { 0x1ff, 9 }, { 0x3ff, 10 }, { 0x7ff, 11 },
	/* c8 */ { 0xfff, 12 }, { 0x1fff, 13 }, { 0x3fff, 14 }, { 0x7fff, 15 },
	/* cc */ { 0xffff, 16 }, { 0x1ffff, 17 }, { 0x3ffff, 18 }, { 0x7ffff, 19 },
	/* d0 */ { 0xfffff, 20 }, { 0x1fffff, 21 }, { 0x3fffff, 22 }, { 0x7fffff, 23 },
	/* d4 */ { 0xffffff, 24 },
	/* d5 */ { 0x00, 5 }, { 0x0a, 5 }, { 0x15, 5 },
	/* d8 */ { 0, 2 }, { 1, 2 }, { 2, 2 }, { 3, 2 },
	/* dc */ { 0xe, 4 }, { 0x0, 4 }, { 0xa, 4 }, { 0x5, 4 },
	/* e0 */ { 0x7, 4 }, { 0xf, 5 }, { 0x1f, 6 }, { 0x3f, 7 },
	/* e4 */ { 0x7f, 8 }, { 0xff, 9 }, { 0x1ff, 10 }, { 0x3ff, 11 },
	/* e8 */ { 0x7ff, 12 }, { 0xfff, 13 }, { 0x1fff, 14 }, { 0x3fff, 15 },
	/* ec */ { 0x7fff, 16 }, { 0xffff, 17 }, { 0x1ffff, 18 }, { 0x3ffff, 19 },
	/* f0 */ { 0x7ffff, 20 }, { 0xfffff, 21 }, { 0x1fffff, 22 }, { 0x3fffff, 23 },
	/* f4 */ { 0x7fffff, 24 },
	/* f5 */ { 0x1e, 5 }, { 0, 1 }, { 1, 1 },
	/* f8 */ { 0, 3 }, { 1, 3 }, { 2, 3 }, { 3, 3 }, { 4, 3 }, { 5, 3 }, { 6, 3 }, { 7, 3 },
};

static const u8 sync_packet[SYNC_SIZE] = { [SYNC_SIZE - 1] = 0x80 };

/* How an address is sent. Each form but the first has a twin for Thumb code. */
enum address_form { FORM_MATCH, FORM_SHORT, FORM_32, FORM_64 };

/* A packet being read. Bytes past the end read as zeros, and @at tells. */
struct cursor {
	struct parser *parser;
	struct packet *packet;
	const u8 *bytes;
	size_t at, len;
	bool bad;
};

static u8 take_byte(struct cursor *c)
{
	return c->at++ < c->len ? c->bytes[c->at - 1] : 0;
}

static u64 take_bytes(struct cursor *c, unsigned int count)
{
	u64 value = 0;

	for (unsigned int i = 0; i < count; i++)
		value |= (u64)take_byte(c) << (8 * i % 64);
	return value;
}

/* Seven bits a byte, for as long as bit 7 is set. */
static u32 take_number(struct cursor *c)
{
	u32 value = 0;

	for (unsigned int shift = 0; shift < 32; shift += 7) {
		u8 byte = take_byte(c);

		value |= (u32)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	c->bad = true;
	return 0;
}

static u64 replace_low(u64 old, u64 value, unsigned int bits)
{
	return bits < 64 ? (old & ~(BIT(bits) - 1)) | value : value;
}

/* @variant is the entry of the history for a match, and else 1 for Thumb code. */
static void take_address(struct cursor *c, enum address_form form, unsigned int variant)
{
	u64 *addresses = c->parser->addresses, value;
	unsigned int bits = form == FORM_64 ? 64 : 32;

	if (form == FORM_MATCH) {
		value = addresses[variant];
		bits = 64;
	} else if (form == FORM_SHORT) {
		value = take_byte(c);
		bits = (value & 0x80 ? 17 : 9) - variant;
		if (value & 0x80)
			value = (value & 0x7f) | take_byte(c) << 7;
		value <<= 2 - variant;
	} else {
		value = take_bytes(c, bits / 8);
		value = variant ? replace_low(value, (value & 0x7f) << 1, 8) : long_address(value);
	}
	c->packet->value = replace_low(addresses[0], value, bits);
	c->packet->has_address = true;
	remember_address(addresses, c->packet->value);
}

/* Address and Q packets give their form by the same low bits of the header. */
static bool take_any_address(struct cursor *c, unsigned int code)
{
	if (code <= 0x2)
		take_address(c, FORM_MATCH, code);
	else if (code == 0x5 || code == 0x6)
		take_address(c, FORM_SHORT, code - 0x5);
	else if (code == 0xa || code == 0xb)
		take_address(c, FORM_32, code - 0xa);
	else if (code == 0xd || code == 0xe)
		take_address(c, FORM_64, code - 0xd);
	return c->packet->has_address;
}

static void take_context(struct cursor *c)
{
	struct context *context = &c->packet->context;
	u32 idr2 = c->parser->tracer->idr2;
	unsigned int vmid_size = idr2 >> 10 & 0x1f, id_size = idr2 >> 5 & 0x1f;
	u8 info = take_byte(c);

	c->packet->has_context = true;
	context->level = info & 3;
	context->is_64bit = info & 0x10;
	context->has_vmid = (info & 0x40) && vmid_size;
	context->has_id = (info & 0x80) && id_size;
	if (context->has_vmid)
		context->vmid = take_bytes(c, vmid_size);
	if (context->has_id)
		context->id = take_bytes(c, id_size);
}

static enum packet_type take_extension(struct cursor *c)
{
	u8 second = take_byte(c);

	if (second == 0x03)
		return PACKET_DISCARD;
	if (second)
		return second == 0x05 ? PACKET_OVERFLOW : PACKET_BAD;
	for (size_t i = 2; i < SYNC_SIZE; i++)
		if (take_byte(c) != sync_packet[i])
			return PACKET_BAD;
	return PACKET_SYNC;
}

static enum packet_type take_info(struct cursor *c)
{
	enum { INFO, KEY, SPEC, THRESHOLD, WINDOW, NR_SECTIONS };
	u32 present = take_number(c), sections[NR_SECTIONS] = {};

	for (unsigned int i = 0; i < NR_SECTIONS; i++)
		if (present & BIT(i))
			sections[i] = take_number(c);
	*c->parser = (struct parser){
		.tracer = c->parser->tracer,
		.threshold = sections[THRESHOLD],
	};
	c->packet->value = sections[SPEC];
	return PACKET_INFO;
}

/* The cycle count that may follow is also part of the next cycle count packet's. */
static enum packet_type take_timestamp(struct cursor *c, bool has_cycles)
{
	unsigned int bits = 0;
	u8 byte = 0x80;
	u64 value = 0;

	for (; (byte & 0x80) && bits < 56; bits += 7) {
		byte = take_byte(c);
		value |= (u64)(byte & 0x7f) << bits;
	}
	if (byte & 0x80) {
		value |= (u64)take_byte(c) << bits;
		bits = 64;
	}
	c->parser->timestamp = replace_low(c->parser->timestamp, value, bits);
	c->packet->value = c->parser->timestamp;
	if (has_cycles)
		take_number(c);
	return PACKET_TIMESTAMP;
}

static enum packet_type take_exception(struct cursor *c)
{
	u8 info = take_byte(c);
	u16 type = info >> 1 & 0x1f;

	if (tracer_is_ete(c->parser->tracer) &&
	    (type == EXCEPTION_RESET || type == EXCEPTION_TRANS_FAIL)) {
		/* One byte stands for the address, which is unknown. */
		take_byte(c);
		remember_address(c->parser->addresses, 0);
		return type == EXCEPTION_RESET ? PACKET_RESET : PACKET_TRANS_FAIL;
	}
	if (info & 0x80)
		type |= (take_byte(c) & 0x1f) << 5;
	c->packet->exception = type;
	c->packet->at_target = (info & 0x41) == 0x40;
	return PACKET_EXCEPTION;
}

static enum packet_type take_cycles(struct cursor *c, u8 header)
{
	const struct tracer *tracer = c->parser->tracer;
	bool commits = !(tracer->idr0 & IDR0_COMMOPT);
	u64 threshold = c->parser->threshold;
	u32 commit = 0;

	if (header >= 0x10) {
		commit = (header >> 2 & 3) + 1;
		c->packet->value = threshold + (header & 3);
	} else if (header <= 0x0d) {
		u8 payload = take_byte(c);

		commit = (payload >> 4) + (header & 1 ? tracer->idr8 - 15 : 1);
		c->packet->value = threshold + (payload & 0xf);
	} else {
		if (commits)
			commit = take_number(c);
		/* The other header says that the count is unknown. */
		if (header == 0x0e)
			c->packet->value = threshold + take_number(c);
	}
	c->packet->commit = commits ? commit : 0;
	return PACKET_CYCLES;
}

static enum packet_type take_resolution(struct cursor *c, u8 header)
{
	static const struct atoms added[] = { { 0, 0 }, { 1, 1 }, { 3, 2 }, { 0, 1 } };
	struct packet *packet = c->packet;

	packet->mispredict = header >= 0x2f;
	if (header == 0x2d) {
		packet->commit = take_number(c);
	} else if (header <= 0x2f) {
		packet->cancel = take_number(c);
	} else if (header <= 0x37) {
		packet->atoms = added[header & 3];
		packet->cancel = header >= 0x34;
	} else {
		packet->atoms = added[header & 1];
		packet->cancel = (header >> 1 & 3) + 2;
	}
	return PACKET_RESOLVE;
}

static enum packet_type take_q(struct cursor *c, unsigned int code)
{
	if (!(c->parser->tracer->idr0 & IDR0_Q_ELEMENTS) ||
	    (code != 0xc && code != 0xf && (code > 0xb || !take_any_address(c, code))))
		return PACKET_BAD;
	if (code != 0xf)
		take_number(c);
	return PACKET_Q;
}

static enum packet_type take_ete_only(struct cursor *c, u8 header)
{
	switch (header) {
	case 0x09:
		take_byte(c);
		take_bytes(c, 8);
		return PACKET_ASIDE;
	case 0x0a:
		return PACKET_TRANS_START;
	case 0x0b:
		return PACKET_TRANS_COMMIT;
	case 0xb0 ... 0xb2:
		take_address(c, FORM_MATCH, header & 3);
		return PACKET_SOURCE;
	case 0xb4 ... 0xb9:
		take_address(c, FORM_SHORT + (header - 0xb4) / 2, header & 1);
		return PACKET_SOURCE;
	default:
		return PACKET_BAD;
	}
}

static enum packet_type take_packet(struct cursor *c, u8 header)
{
	bool is_ete = tracer_is_ete(c->parser->tracer);

	switch (header) {
	case FIRST_ATOM_HEADER ... 0xff:
		c->packet->atoms = atoms_of(header);
		return PACKET_ATOMS;
	case 0x00:
		return take_extension(c);
	case 0x01:
		return take_info(c);
	case 0x02 ... 0x03:
		return take_timestamp(c, header & 1);
	case 0x04:
		return PACKET_TRACE_ON;
	case 0x06:
		return take_exception(c);
	case 0x07:
		return is_ete ? PACKET_BAD : PACKET_ASIDE;
	case 0x0c ... 0x1f:
		return take_cycles(c, header);
	case 0x2d ... 0x3f:
		return take_resolution(c, header);
	case HEADER_IGNORE ... 0x7f:
		return PACKET_ASIDE;
	case 0x80 ... 0x81:
		if (header & 1)
			take_context(c);
		return PACKET_CONTEXT;
	case 0x82 ... 0x83:
	case 0x85 ... 0x86:
		take_address(c, header < 0x85 ? FORM_32 : FORM_64,
			     header == 0x83 || header == 0x86);
		take_context(c);
		return PACKET_ADDRESS;
	case 0x88:
		return PACKET_MARKER;
	case 0x90 ... 0x9f:
		return take_any_address(c, header & 0xf) ? PACKET_ADDRESS : PACKET_BAD;
	case 0xa0 ... 0xaf:
		return take_q(c, header & 0xf);
	default:
		return is_ete ? take_ete_only(c, header) : PACKET_BAD;
	}
}

/* Read one packet from @len bytes, of which there is at least one. Returns its length. */
size_t packet_parse(struct parser *parser, const u8 *bytes, size_t len, struct packet *packet)
{
	struct cursor c = { parser, packet, bytes, 1, len, false };

	*packet = (struct packet){};
	packet->type = take_packet(&c, bytes[0]);
	if (c.at > len || c.bad)
		*packet = (struct packet){ .type = c.bad ? PACKET_BAD : PACKET_CUT };
	return min_u64(c.at, len);
}

/* The offset of the first A-sync packet, or @len. */
size_t find_sync(const u8 *bytes, size_t len)
{
	const u8 *found = len ? memmem(bytes, len, sync_packet, SYNC_SIZE) : NULL;

	return found ? (size_t)(found - bytes) : len;
}

/* The length of the padding, and of the times left over from earlier trace, before a sync. */
size_t preamble(const struct tracer *tracer, const u8 *bytes, size_t len)
{
	struct parser parser = { .tracer = tracer };
	struct packet packet;
	size_t at = 0;

	for (size_t size; at < len; at += size) {
		size = packet_parse(&parser, bytes + at, len - at, &packet);
		if (packet.type != PACKET_ASIDE && packet.type != PACKET_TIMESTAMP &&
		    packet.type != PACKET_MARKER)
			break;
	}
	return at;
}

bool starts_in_sync(const struct tracer *tracer, const u8 *bytes, size_t len)
{
	size_t at = preamble(tracer, bytes, len);

	return !find_sync(bytes + at, min_u64(len - at, SYNC_SIZE));
}

/* The first one after the first sync, or 0. */
u64 first_timestamp(const struct tracer *tracer, const u8 *bytes, size_t len)
{
	struct parser parser = { .tracer = tracer };
	struct packet packet = { .type = PACKET_SYNC };

	for (size_t at = find_sync(bytes, len); at < len && packet.type != PACKET_BAD;) {
		at += packet_parse(&parser, bytes + at, len - at, &packet);
		if (packet.type == PACKET_TIMESTAMP)
			return packet.value;
	}
	return 0;
}

/* The thread that @context names, or -1. A kernel at EL2 has it in the VMID. */
s32 context_tid(const struct tracer *tracer, const struct context *context)
{
	u32 configr = tracer->configr;

	if ((configr & CONFIGR_VMID) && (configr & CONFIGR_VMID_IS_PID))
		return context->has_vmid ? (s32)context->vmid : -1;
	return (configr & CONFIGR_CONTEXT_ID) && context->has_id ? (s32)context->id : -1;
}

/*
 * After an A-sync, a tracer sends Trace Info, an address and a context when it
 * finds room, and goes on sending atoms meanwhile. Returns the length of that
 * sequence, or 0 if a decoder that starts there would miss what one that came
 * from earlier trace knows: unresolved elements, or calls on the return stack.
 * @tid is set to the thread that it names.
 */
size_t sync_sequence(const struct tracer *tracer, const u8 *bytes, size_t len, s32 *tid)
{
	bool has_info = false, has_address = false, has_context = false;
	struct parser parser = { .tracer = tracer };
	struct packet packet;

	for (size_t at = SYNC_SIZE; at < len;) {
		at += packet_parse(&parser, bytes + at, len - at, &packet);
		switch (packet.type) {
		case PACKET_ATOMS:
			if (tracer->idr8 || (tracer->configr & CONFIGR_RETURN_STACK))
				return 0;
			has_address = false;
			break;
		case PACKET_INFO:
			if (has_info || packet.value)
				return 0;
			has_info = true;
			break;
		case PACKET_TRACE_ON:
			has_address = false;
			fallthrough;
		case PACKET_ADDRESS:
		case PACKET_CONTEXT:
		case PACKET_TIMESTAMP:
		case PACKET_MARKER:
		case PACKET_CYCLES:
			if (!has_info || packet.commit)
				return 0;
			break;
		case PACKET_ASIDE:
			break;
		default:
			return 0;
		}
		has_address |= packet.has_address;
		has_context |= packet.has_context;
		if (packet.has_context)
			*tid = context_tid(tracer, &packet.context);
		if (has_address && has_context)
			return at;
	}
	return 0;
}
