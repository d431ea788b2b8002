// SPDX-License-Identifier: GPL-2.0-only
/*
 * The decoder knows the loops' code and no other. Elsewhere it reports the
 * address that it cannot read, and waits for the next one.
 */
#include <opencsd/c_api/opencsd_c_api.h>

#include "decode.h"
#include "stress.h"

#define ID_LIMIT	0x70

/* A decoder remembers a context ID even over a reset, so such trace has a tree of its own. */
static struct tree {
	dcd_tree_handle_t handle;
	bool has_decoder[ID_LIMIT];
} trees[2], *tree;

static struct findings *found;

static void found_range(uint64_t start, uint64_t end)
{
	unsigned int loop = (start - LOOPS_BASE) / LOOP_SIZE;

	if (loop / LOOPS_PER_OWNER != found->owner) {
		found->foreign++;
	} else if (end % LOOP_SIZE == LOOP_TURN_END) {
		found->turns[loop % LOOPS_PER_OWNER]++;
		story_add_turns(&found->story, loop % LOOPS_PER_OWNER, 1);
	} else if (end % LOOP_SIZE == 0) {
		story_add_return(&found->story);
	}
}

static ocsd_datapath_resp_t found_element(const void *context, const ocsd_trc_index_t index,
					  const uint8_t id, const ocsd_generic_trace_elem *element)
{
	(void)context, (void)index, (void)id;

	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		found_range(element->st_addr, element->en_addr);
		break;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		found->kernel += element->st_addr >> 63;
		break;
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		found->context_ids += element->context.ctxt_id_valid || element->context.vmid_valid;
		break;
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		if (element->trace_on_reason == TRACE_ON_OVERFLOW) {
			found->overflows++;
			story_add_gap(&found->story);
		}
		break;
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		found->bad_packets += element->unsync_eot_info == UNSYNC_BAD_PACKET;
		break;
	default:
		break;
	}
	return OCSD_RESP_CONT;
}

static void must_decode(ocsd_err_t error, const char *what)
{
	if (error != OCSD_OK)
		errx(1, "OpenCSD cannot %s: error %d", what, error);
}

static void create_tree(void)
{
	tree->handle = ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
					    OCSD_DFRMTR_FRAME_MEM_ALIGN |
					    OCSD_DFRMTR_RESET_ON_4X_FSYNC);
	if (!tree->handle)
		errx(1, "OpenCSD cannot create a tree");
	must_decode(ocsd_dt_set_gen_elem_outfn(tree->handle, found_element, NULL),
		    "take a callback");
	must_decode(ocsd_dt_add_buffer_mem_acc(tree->handle, LOOPS_BASE, OCSD_MEM_SPACE_ANY,
					       (const uint8_t *)LOOPS_BASE, LOOPS_SIZE),
		    "take the loops' code");
}

/* With no option on, every ETMv4 of a Cortex-A sends the same packets. These are an A57's. */
static void create_decoder(unsigned int id)
{
	ocsd_etmv4_cfg config = {
		.reg_idr0 = 0x28000ea1,
		.reg_idr1 = 0x4100f400,
		.reg_idr2 = 0x488,
		.reg_configr = 1,
		.reg_traceidr = id,
		.arch_ver = ARCH_V8,
		.core_prof = profile_CortexA,
	};
	unsigned char given;

	must_decode(ocsd_dt_create_decoder(tree->handle, OCSD_BUILTIN_DCD_ETMV4I,
					   OCSD_CREATE_FLG_FULL_DECODER, &config, &given),
		    "create a decoder");
	tree->has_decoder[id] = true;
}

static bool process(ocsd_datapath_op_t operation, const uint8_t *data, size_t size)
{
	uint32_t used = 0;

	return ocsd_dt_process_data(tree->handle, operation, 0, size, data, &used) < OCSD_RESP_WAIT;
}

void decode(const uint8_t *frames, size_t size, struct findings *findings)
{
	unsigned int id = 0;

	if (!size)
		return;
	tree = &trees[findings->wants_context];
	if (!tree->handle)
		create_tree();
	for (size_t at = 0; at < size; at += CS_FRAME_SIZE)
		id = cs_frame_count(frames + at, id, findings->bytes);
	for (id = 1; id < ID_LIMIT; id++)
		if (findings->bytes[id] && !tree->has_decoder[id])
			create_decoder(id);

	found = findings;
	if (!process(OCSD_OP_RESET, NULL, 0) || !process(OCSD_OP_DATA, frames, size) ||
	    !process(OCSD_OP_EOT, NULL, 0))
		findings->bad_packets++;
}
