// SPDX-License-Identifier: GPL-2.0-only
/*
 * deframe FILE: compare our frame reader with OpenCSD's on a capture of Juno's
 * tracers. Prints the bytes of each ID, and fails if one byte differs.
 */
#include <err.h>
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdio.h>

#include "trace/frames.h"

static u8 capture[1 << 20];
static struct buf expected[NR_TRACE_IDS];
static struct deframer deframer = { .id = ID_NONE };

/* OpenCSD shows a monitor every byte of a stream, in packets or out of sync. */
static void monitor(const void *stream, const ocsd_datapath_op_t op, const ocsd_trc_index_t index,
		    const void *packet, const u32 size, const u8 *bytes)
{
	(void)index;
	(void)packet;
	if (op == OCSD_OP_DATA)
		buf_add((struct buf *)stream, bytes, size);
}

static void run_opencsd(size_t len)
{
	ocsd_etmv4_cfg config = {
		.reg_idr0 = 0x28000ea1,
		.reg_idr1 = 0x4100f400,
		.reg_idr2 = 0x488,
		.reg_configr = 0xc1,
		.arch_ver = ARCH_V8,
		.core_prof = profile_CortexA,
	};
	dcd_tree_handle_t tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
						      OCSD_DFRMTR_FRAME_MEM_ALIGN);
	u32 taken;
	u8 id;

	for (config.reg_traceidr = 1; id_is_source(config.reg_traceidr); config.reg_traceidr++)
		if (ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I,
					   OCSD_CREATE_FLG_PACKET_PROC, &config, &id) ||
		    ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_MON,
						   (void *)monitor, &expected[id]))
			errx(2, "cannot set up OpenCSD");
	if (ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, len, capture, &taken) || taken != len)
		errx(2, "OpenCSD refuses the capture");
	ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	ocsd_destroy_dcd_tree(tree);
}

int main(int argc, char **argv)
{
	FILE *file = argc == 2 ? fopen(argv[1], "re") : NULL;
	size_t len;

	if (!file)
		errx(2, "usage: deframe FILE");
	len = fread(capture, 1, sizeof(capture), file);
	fclose(file);
	run_opencsd(len);
	if (deframe(&deframer, capture, len) != len)
		errx(1, "stopped before the end");

	for (unsigned int id = 1; id_is_source(id); id++) {
		const struct buf *ours = &deframer.streams[id], *theirs = &expected[id];

		if (ours->len != theirs->len ||
		    (ours->len && memcmp(ours->data, theirs->data, ours->len) != 0))
			errx(1, "ID %#x differs: %zu bytes, OpenCSD has %zu", id, ours->len,
			     theirs->len);
		if (ours->len)
			printf("%#x %zu\n", id, ours->len);
	}
	return 0;
}
