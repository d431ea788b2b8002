// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "opencsd.h"
#include "units.h"

static dcd_tree_handle_t create_tree(int flags, uint8_t id)
{
	dcd_tree_handle_t tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
						      OCSD_DFRMTR_FRAME_MEM_ALIGN);
	ocsd_etmv4_cfg config = {
		.reg_idr0 = rd(etm0, TRCIDR(0)),
		.reg_idr1 = rd(etm0, TRCIDR(1)),
		.reg_idr2 = rd(etm0, TRCIDR(2)),
		.reg_configr = rd(etm0, TRCCONFIGR),
		.reg_traceidr = id,
		.arch_ver = ARCH_V8,
		.core_prof = profile_CortexA,
	};

	EXPECT(ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, flags, &config, &id), OCSD_OK);
	return tree;
}

static dcd_tree_handle_t create_ete_tree(void)
{
	dcd_tree_handle_t tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	ocsd_ete_cfg config = {
		.reg_idr0 = rd(etm0, TRCIDR(0)),
		.reg_idr1 = rd(etm0, TRCIDR(1)),
		.reg_idr2 = rd(etm0, TRCIDR(2)),
		.reg_devarch = rd(etm0, CS_DEVARCH),
		.reg_configr = rd(etm0, TRCCONFIGR),
		.reg_traceidr = FIRST_ID,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	uint8_t id;

	EXPECT(ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETE, OCSD_CREATE_FLG_FULL_DECODER,
				      &config, &id), OCSD_OK);
	return tree;
}

static void run_tree(dcd_tree_handle_t tree, const void *frames, size_t len)
{
	uint32_t used = 0;

	EXPECT(ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, len, frames, &used), OCSD_RESP_CONT);
	EXPECT(used, len);
	ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	ocsd_destroy_dcd_tree(tree);
}

static void collect(const void *context, ocsd_datapath_op_t op, ocsd_trc_index_t index,
		    const void *packet, uint32_t size, const uint8_t *data)
{
	struct stream *stream = (struct stream *)context;

	if (op != OCSD_OP_DATA || stream->len + size > MAX_STREAM)
		return;
	memcpy(stream->bytes + stream->len, data, size);
	stream->len += size;
}

const struct stream *deframe(const void *frames, size_t len, uint8_t id)
{
	dcd_tree_handle_t tree = create_tree(OCSD_CREATE_FLG_PACKET_PROC, id);
	static struct stream stream;

	stream.len = 0;
	ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_MON, collect, &stream);
	run_tree(tree, frames, len);
	return &stream;
}

void decode(const struct image *images, size_t count, FnTraceElemIn element)
{
	dcd_tree_handle_t tree = etm_is_ete(etm0) ? create_ete_tree() :
				 create_tree(OCSD_CREATE_FLG_FULL_DECODER, FIRST_ID);

	for (size_t i = 0; i < count; i++)
		ocsd_dt_add_buffer_mem_acc(tree, images[i].address, OCSD_MEM_SPACE_ANY,
					   (const uint8_t *)images[i].code, images[i].size);
	ocsd_dt_set_gen_elem_outfn(tree, element, NULL);
	EXPECT(rd(etr, TMC_STS) & STS_FULL, 0);
	run_tree(tree, ram(BUFFER), etm_is_ete(etm0) ? mrs(TRBE_SYSREG(TRBPTR)) - MAPPED :
		 rd_pair(etr, TMC_RWP, TMC_RWPHI) - BUFFER);
}
