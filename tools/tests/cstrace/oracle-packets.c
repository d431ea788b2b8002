// SPDX-License-Identifier: GPL-2.0-only
/* Each of OpenCSD's packets is put in our terms, and has to equal ours and start where it does. */
#include <err.h>
#include <stdlib.h>

#include "oracle.h"

#define HEADER_MARKER	0x88

struct comparison {
	const char *name;
	struct parser parser;
	const u8 *bytes;
	size_t at, len;
	u64 packets;
	bool has_info;
};

/* OpenCSD's C interface gives no packets for ETE by name, but takes version 5 of ETM for it. */
dcd_tree_handle_t oracle_create(const struct tracer *tracer, int flags, u8 *id)
{
	const ocsd_etmv4_cfg config = {
		.reg_idr0 = tracer->idr0,
		.reg_idr1 = tracer_is_ete(tracer) ? 0x4100f530 : tracer->idr1,
		.reg_idr2 = tracer->idr2,
		.reg_idr8 = tracer->idr8,
		.reg_configr = tracer->configr,
		.reg_traceidr = 1,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	dcd_tree_handle_t tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);

	if (ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, flags, &config, id))
		errx(2, "OpenCSD refuses the tracer");
	return tree;
}

static enum packet_type type_of(const ocsd_etmv4_i_pkt *p)
{
	switch ((int)p->type) {
	case ETM4_PKT_I_ASYNC:
		return PACKET_SYNC;
	case ETM4_PKT_I_TRACE_INFO:
		return PACKET_INFO;
	case ETM4_PKT_I_TRACE_ON:
		return PACKET_TRACE_ON;
	case ETM4_PKT_I_ATOM_F6 ... ETM4_PKT_I_ATOM_F3:
		return PACKET_ATOMS;
	case ETM4_PKT_I_ADDR_CTXT_L_32IS0 ... ETM4_PKT_I_ADDR_CTXT_L_64IS1:
	case ETM4_PKT_I_ADDR_MATCH ... ETM4_PKT_I_ADDR_L_64IS1:
		return PACKET_ADDRESS;
	case ETM4_PKT_I_CTXT:
		return PACKET_CONTEXT;
	case ETE_PKT_I_SRC_ADDR_MATCH ... ETE_PKT_I_SRC_ADDR_L_64IS1:
		return PACKET_SOURCE;
	case ETM4_PKT_I_Q:
		return PACKET_Q;
	case ETM4_PKT_I_EXCEPT:
		return PACKET_EXCEPTION;
	case ETE_PKT_I_PE_RESET:
		return PACKET_RESET;
	case ETM4_PKT_I_TIMESTAMP:
		return PACKET_TIMESTAMP;
	case ETE_PKT_I_TS_MARKER:
		return PACKET_MARKER;
	case ETM4_PKT_I_CCNT_F2 ... ETM4_PKT_I_CCNT_F3:
		return PACKET_CYCLES;
	case ETM4_PKT_I_COMMIT ... ETM4_PKT_I_CANCEL_F3:
		return PACKET_RESOLVE;
	case ETM4_PKT_I_DISCARD:
		return PACKET_DISCARD;
	case ETM4_PKT_I_OVERFLOW:
		return PACKET_OVERFLOW;
	case ETE_PKT_I_TRANS_ST:
		return PACKET_TRANS_START;
	case ETE_PKT_I_TRANS_COMMIT:
		return PACKET_TRANS_COMMIT;
	case ETE_PKT_I_TRANS_FAIL:
		return PACKET_TRANS_FAIL;
	case ETM4_PKT_I_EXCEPT_RTN:
	case ETM4_PKT_I_IGNORE:
	case ETM4_PKT_I_EVENT:
	case ETE_PKT_I_ITE:
		return PACKET_ASIDE;
	case ETM4_PKT_I_INCOMPLETE_EOT:
		return PACKET_CUT;
	default:
		return PACKET_BAD;
	}
}

static bool same_atoms(const struct packet *ours, const ocsd_etmv4_i_pkt *p)
{
	return ours->atoms.count == p->atom.num &&
	       (!p->atom.num || ours->atoms.taken == p->atom.En_bits);
}

static bool same_context(const struct packet *ours, const etmv4_context_t *theirs)
{
	const struct context *c = &ours->context;

	if (ours->has_context != theirs->updated)
		return false;
	return !ours->has_context ||
	       (c->level == theirs->EL && c->is_64bit == theirs->SF &&
		c->has_id == theirs->updated_c && (!c->has_id || c->id == theirs->ctxtID) &&
		c->has_vmid == theirs->updated_v && (!c->has_vmid || c->vmid == theirs->VMID));
}

/* OpenCSD clears the top half of an address until it has seen a 64-bit context. */
static bool same_address(struct comparison *c, const struct packet *ours, const ocsd_etmv4_i_pkt *p)
{
	if (p->v_addr.pkt_bits == 32 && p->v_addr.size == VA_32BIT) {
		c->parser.addresses[0] = (u32)ours->value;
		return (u32)ours->value == p->v_addr.val;
	}
	return ours->value == p->v_addr.val;
}

static bool same_fields(struct comparison *c, const struct packet *ours, const ocsd_etmv4_i_pkt *p)
{
	switch (ours->type) {
	case PACKET_INFO:
		return ours->value == p->curr_spec_depth;
	case PACKET_ATOMS:
		return same_atoms(ours, p);
	case PACKET_ADDRESS:
		return same_address(c, ours, p) && same_context(ours, &p->context);
	case PACKET_CONTEXT:
		return same_context(ours, &p->context);
	case PACKET_SOURCE:
		return same_address(c, ours, p);
	case PACKET_Q:
		return ours->has_address == p->Q_pkt.addr_present &&
		       (!ours->has_address || same_address(c, ours, p));
	case PACKET_EXCEPTION:
		return ours->exception == p->exception_info.exceptionType &&
		       ours->at_target == (p->exception_info.addr_interp == 2);
	case PACKET_TIMESTAMP:
		return !c->has_info || ours->value == p->ts.timestamp;
	case PACKET_CYCLES:
		/*
		 * It keeps the threshold of an earlier Trace Info if a later one has none,
		 * and reads three bytes of a count, which no counter outgrows.
		 */
		return c->parser.threshold != p->cc_threshold ||
		       ours->value >= c->parser.threshold + BIT(21) ||
		       (u32)ours->value == p->cycle_count;
	case PACKET_RESOLVE:
		if (p->type == ETM4_PKT_I_COMMIT)
			return ours->commit == p->commit_elements;
		return ours->cancel == p->cancel_elements && same_atoms(ours, p) &&
		       ours->mispredict == (p->type != ETM4_PKT_I_CANCEL_F1);
	default:
		return true;
	}
}

/* We take Ignore and markers from any tracer, and no number of more than five bytes. */
static bool differs_by_design(const struct packet *ours, enum packet_type theirs, const u8 *bytes,
			      size_t len)
{
	size_t run = 0;

	if (theirs == PACKET_BAD)
		return bytes[0] == HEADER_IGNORE || bytes[0] == HEADER_MARKER ||
		       ours->type == PACKET_CUT;
	for (size_t i = 1; i < len && run < 5; i++)
		run = bytes[i] & 0x80 ? run + 1 : 0;
	return ours->type == PACKET_BAD && run >= 5;
}

static ocsd_datapath_resp_t on_packet(const void *context, const ocsd_datapath_op_t op,
				      const ocsd_trc_index_t index, const void *packet)
{
	struct comparison *c = (struct comparison *)context;
	struct packet ours;
	size_t len;

	if (op != OCSD_OP_DATA)
		return OCSD_RESP_CONT;
	if (index != c->at)
		errx(1, "%s: OpenCSD has a packet at %u, and we at %zu", c->name, index, c->at);
	len = packet_parse(&c->parser, c->bytes + index, c->len - index, &ours);
	c->at += len;
	c->has_info |= ours.type == PACKET_INFO;
	if (ours.type != type_of(packet) &&
	    differs_by_design(&ours, type_of(packet), c->bytes + index, len))
		ours.type = PACKET_BAD;
	else if (ours.type != type_of(packet) || !same_fields(c, &ours, packet))
		errx(1, "%s: the packet at %u with the header %#x differs", c->name, index,
		     c->bytes[index]);
	c->packets++;
	if (ours.type != PACKET_BAD)
		return OCSD_RESP_CONT;
	c->at = c->len;
	return OCSD_RESP_FATAL_INVALID_DATA;
}

/* Compare from the first sync up to the first bad packet. Returns the number of packets. */
u64 compare_packets(const struct tracer *tracer, const u8 *bytes, size_t len, const char *name)
{
	size_t skip = find_sync(bytes, len);
	struct comparison c = { name, { .tracer = tracer }, bytes + skip, .len = len - skip };
	struct packet rest = { .type = PACKET_CUT };
	dcd_tree_handle_t tree;
	u32 taken;
	u8 id;

	if (!c.len)
		return 0;
	tree = oracle_create(tracer, OCSD_CREATE_FLG_PACKET_PROC, &id);
	ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_SINK, (void *)on_packet, &c);
	ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, c.len, c.bytes, &taken);
	ocsd_destroy_dcd_tree(tree);
	if (c.at < c.len)
		packet_parse(&c.parser, c.bytes + c.at, c.len - c.at, &rest);
	if (rest.type != PACKET_CUT && rest.type != PACKET_BAD)
		errx(1, "%s: OpenCSD has no packet at %zu", name, c.at);
	return c.packets;
}

/* Bytes of no meaning after a sync. Most reserved headers are left out, so that streams last. */
u64 compare_random_packets(unsigned int streams)
{
	u64 packets = 0;

	for (unsigned int seed = 1; seed <= streams; seed++) {
		u8 bytes[256] = { [SYNC_SIZE - 1] = 0x80, 0x01, 0x08, 0x20 };
		bool is_ete = seed & 1;
		struct tracer tracer = {
			.configr = 0x8d1,
			.idr0 = 0x08818ea1 | (seed & 2 ? IDR0_COMMOPT : 0),
			.idr1 = is_ete ? 0x4100fff0 : 0x4100f460,
			.idr2 = seed & 4 ? 0x1088 : 0x488,
			.idr8 = 32,
			.devarch = is_ete ? 0x5a13 : 0,
		};
		char *name = format("seed %u", seed);

		srandom(seed);
		for (size_t i = SYNC_SIZE + 3; i < sizeof(bytes); i++) {
			bytes[i] = random();
			if (bytes[i] >= 0x40 && bytes[i] < 0x70 && random() % 16)
				bytes[i] &= 0x0f;
			/* OpenCSD 1.5 does not know the fifth section of Trace Info. */
			if (bytes[i - 1] == 0x01)
				bytes[i] &= ~0x10;
			/* ETE has no long numbers of exceptions. */
			if (bytes[i - 1] == 0x06 && is_ete)
				bytes[i] &= ~0x80;
		}
		packets += compare_packets(&tracer, bytes, sizeof(bytes), name);
		free(name);
	}
	return packets;
}
