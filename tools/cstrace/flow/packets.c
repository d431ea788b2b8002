// SPDX-License-Identifier: GPL-2.0-only
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdlib.h>

#include "flow/packets.h"

#define EXCEPTION_CALL		2
#define EXCEPTION_AT_TARGET	2	/* the address is also that of the last branch */
#define MAX_PARSERS		16
#define MAX_FEED		0x40000000

struct parser {
	struct tracer tracer;
	dcd_tree_handle_t tree;
	struct parser *next;
};

/* OpenCSD keeps its trees, and their last error, in globals. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static void take_context(struct follower *f, const etmv4_context_t *context)
{
	u32 configr = f->piece->tracer->configr;
	s32 tid = -1;

	if (!context->updated)
		return;
	if ((configr & CONFIGR_VMID) && (configr & CONFIGR_VMID_IS_PID)) {
		if (context->updated_v)
			tid = (s32)context->VMID;
	} else if ((configr & CONFIGR_CONTEXT_ID) && context->updated_c) {
		tid = (s32)context->ctxtID;
	}
	follow_context(f, context->SF, tid);
}

static void take_address(struct packet_reader *reader, u64 address)
{
	struct follower *f = reader->follower;

	if (!reader->in_exception || reader->exception_at_target)
		follow_address(f, address);
	if (reader->in_exception)
		follow_exception(f, reader->exception_is_call, address);
	reader->in_exception = false;
}

static void give_up(struct follower *f, enum gap_cause cause, const char *detail)
{
	follow_gap(f, (struct gap){ cause, detail });
	f->broken = true;
}

/* Packets that say nothing of the program's path. Returns whether @packet is one. */
static bool take_aside(struct follower *f, const ocsd_etmv4_i_pkt *packet, bool counts)
{
	switch (packet->type) {
	case ETM4_PKT_I_TIMESTAMP:
		/* Its cycle count is part of the next cycle count packet's. */
		if (counts)
			follow_tell(f, &(struct event){
				.type = EVENT_TIME,
				.value = packet->ts.timestamp,
			});
		return true;
	case ETM4_PKT_I_CCNT_F1:
	case ETM4_PKT_I_CCNT_F2:
	case ETM4_PKT_I_CCNT_F3:
		if (counts)
			f->cycles += packet->cycle_count;
		return true;
	case ETM4_PKT_I_ASYNC:
	case ETM4_PKT_I_EXCEPT_RTN:
	case ETM4_PKT_I_EVENT:
	case ETM4_PKT_I_IGNORE:
		return true;
	default:
		return false;
	}
}

static void take_rare(struct packet_reader *reader, const ocsd_etmv4_i_pkt *packet)
{
	struct follower *f = reader->follower;

	switch (packet->type) {
	case ETM4_PKT_I_TRACE_INFO:
		reader->has_info = true;
		follow_sync(f);
		break;
	case ETM4_PKT_I_TRACE_ON:
		follow_trace_on(f);
		break;
	case ETM4_PKT_I_CTXT:
		take_context(f, &packet->context);
		break;
	case ETM4_PKT_I_EXCEPT:
		reader->in_exception = true;
		reader->exception_is_call = packet->exception_info.exceptionType == EXCEPTION_CALL;
		reader->exception_at_target =
			packet->exception_info.addr_interp == EXCEPTION_AT_TARGET;
		break;
	case ETM4_PKT_I_OVERFLOW:
		give_up(f, GAP_OVERFLOW, NULL);
		break;
	case ETM4_PKT_I_INCOMPLETE_EOT:
		give_up(f, GAP_DECODE, "the trace ends inside a packet");
		break;
	case ETM4_PKT_I_COMMIT:
		/* It confirms what has been followed already. */
		if (!f->piece->tracer->idr8)
			give_up(f, GAP_DECODE, NULL);
		break;
	case ETM4_PKT_I_DISCARD:
		/* From a tracer that speculates, it takes back what has been counted. */
		if (f->piece->tracer->idr8)
			give_up(f, GAP_UNSUPPORTED, NULL);
		break;
	default:
		if (take_aside(f, packet, !reader->looking_ahead))
			break;
		give_up(f, f->piece->tracer->idr8 ? GAP_UNSUPPORTED : GAP_DECODE, NULL);
	}
}

static void take_packet(struct packet_reader *reader, const ocsd_etmv4_i_pkt *packet)
{
	struct follower *f = reader->follower;

	switch (packet->type) {
	case ETM4_PKT_I_ATOM_F1:
	case ETM4_PKT_I_ATOM_F2:
	case ETM4_PKT_I_ATOM_F3:
	case ETM4_PKT_I_ATOM_F4:
	case ETM4_PKT_I_ATOM_F5:
	case ETM4_PKT_I_ATOM_F6:
		if (reader->in_exception || !reader->has_info)
			give_up(f, GAP_DECODE, NULL);
		else
			follow_atoms(f, packet->atom.En_bits, packet->atom.num);
		break;
	case ETM4_PKT_I_ADDR_CTXT_L_32IS0:
	case ETM4_PKT_I_ADDR_CTXT_L_32IS1:
	case ETM4_PKT_I_ADDR_CTXT_L_64IS0:
	case ETM4_PKT_I_ADDR_CTXT_L_64IS1:
		take_context(f, &packet->context);
		take_address(reader, packet->v_addr.val);
		break;
	case ETM4_PKT_I_ADDR_MATCH:
	case ETM4_PKT_I_ADDR_S_IS0:
	case ETM4_PKT_I_ADDR_S_IS1:
	case ETM4_PKT_I_ADDR_L_32IS0:
	case ETM4_PKT_I_ADDR_L_32IS1:
	case ETM4_PKT_I_ADDR_L_64IS0:
	case ETM4_PKT_I_ADDR_L_64IS1:
		take_address(reader, packet->v_addr.val);
		break;
	default:
		take_rare(reader, packet);
	}
}

static ocsd_datapath_resp_t on_packet(const void *context, const ocsd_datapath_op_t op,
				      const ocsd_trc_index_t index, const void *packet)
{
	struct packet_reader *reader = (struct packet_reader *)context;
	const struct follower *f = reader->follower;

	if (op != OCSD_OP_DATA)
		return OCSD_RESP_CONT;
	take_packet(reader, packet);
	if (!f->broken && !(reader->looking_ahead && !f->branch))
		return OCSD_RESP_CONT;
	reader->stopped_at = reader->base + index;
	return OCSD_RESP_FATAL_INVALID_DATA;
}

static dcd_tree_handle_t create_tree(struct packet_reader *reader, const struct tracer *tracer)
{
	const ocsd_etmv4_cfg config = {
		.reg_idr0 = tracer->idr0,
		.reg_idr1 = tracer->idr1,
		.reg_idr2 = tracer->idr2,
		.reg_idr8 = tracer->idr8,
		.reg_configr = tracer->configr,
		.reg_traceidr = 1,
		.arch_ver = ARCH_V8,
		.core_prof = profile_CortexA,
	};
	static bool silenced;
	dcd_tree_handle_t tree;
	unsigned char id;

	pthread_mutex_lock(&library_lock);
	if (!silenced)
		ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0);
	silenced = true;
	tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	if (tree && (ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I,
					    OCSD_CREATE_FLG_PACKET_PROC, &config, &id) ||
		     ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_SINK,
						    (void *)on_packet, reader))) {
		ocsd_destroy_dcd_tree(tree);
		tree = NULL;
	}
	pthread_mutex_unlock(&library_lock);
	return tree;
}

static dcd_tree_handle_t tree_for(struct packet_reader *reader, const struct tracer *tracer)
{
	struct parser *parser;

	for (parser = reader->parsers; parser; parser = parser->next)
		if (!memcmp(&parser->tracer, tracer, sizeof(*tracer)))
			return parser->tree;
	if (reader->nr_parsers == MAX_PARSERS)
		packets_free(reader);
	parser = zalloc(sizeof(*parser));
	*parser = (struct parser){ *tracer, create_tree(reader, tracer), reader->parsers };
	reader->parsers = parser;
	reader->nr_parsers++;
	return parser->tree;
}

void packets_free(struct packet_reader *reader)
{
	pthread_mutex_lock(&library_lock);
	while (reader->parsers) {
		struct parser *parser = reader->parsers;

		reader->parsers = parser->next;
		if (parser->tree)
			ocsd_destroy_dcd_tree(parser->tree);
		free(parser);
	}
	reader->nr_parsers = 0;
	pthread_mutex_unlock(&library_lock);
}

static bool feed(struct packet_reader *reader, dcd_tree_handle_t tree, size_t from, size_t to)
{
	const u8 *bytes = reader->follower->piece->bytes;

	for (; from < to; from += MAX_FEED) {
		u32 taken;

		reader->base = from;
		if (!OCSD_DATA_RESP_IS_CONT(ocsd_dt_process_data(tree, OCSD_OP_DATA, 0,
								 min_u64(to - from, MAX_FEED),
								 bytes + from, &taken)))
			return false;
	}
	return true;
}

/* Decode from the sync at @start. Returns where to look for the next one. */
static size_t decode_from(struct packet_reader *reader, dcd_tree_handle_t tree, size_t start)
{
	struct follower *f = reader->follower;
	const struct piece *piece = f->piece;

	ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
	follow_restart(f);
	reader->has_info = false;
	reader->in_exception = false;
	reader->looking_ahead = false;
	reader->stopped_at = start;

	if (!feed(reader, tree, start, piece->len)) {
		if (!f->broken)
			give_up(f, GAP_DECODE, NULL);
		return max_u64(reader->stopped_at, start) + 1;
	}
	if (!piece->lookahead) {
		ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	} else if (f->branch) {
		reader->looking_ahead = true;
		feed(reader, tree, piece->len, piece->len + piece->lookahead);
	}
	return piece->len;
}

void packets_decode(struct packet_reader *reader, const struct piece *piece)
{
	dcd_tree_handle_t tree = tree_for(reader, piece->tracer);
	struct follower *f = reader->follower;
	size_t at = find_sync(piece->bytes, piece->len);

	if (!tree) {
		follow_gap(f, (struct gap){ GAP_UNSUPPORTED, "OpenCSD refuses this tracer" });
		return;
	}
	if (at && piece->gap.cause)
		follow_gap(f, piece->gap);
	while (at < piece->len) {
		at = min_u64(decode_from(reader, tree, at), piece->len);
		at += find_sync(piece->bytes + at, piece->len - at);
	}
}
