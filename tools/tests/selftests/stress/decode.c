// SPDX-License-Identifier: GPL-2.0-only
/*
 * The decoder knows the loops' code and no other. Elsewhere it reports the
 * address that it cannot read, and waits for the next one.
 */
#include <opencsd/c_api/opencsd_c_api.h>

#include "decode.h"
#include "stress.h"

#define ID_LIMIT	0x70
#define RAW_ID		1

#define DEVARCH_VERSION(devarch)	((devarch) >> 12 & 0xf)
#define ETE_VERSION			5

/* A decoder remembers a context ID even over a reset, so such trace has a tree of its own. */
static struct tree {
	dcd_tree_handle_t handle;
	bool has_decoder[ID_LIMIT];
} trees[2][2], *tree;

static ocsd_ete_cfg tracer = {
	.reg_configr = 1, .arch_ver = ARCH_AA64, .core_prof = profile_CortexA,
};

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

static void create_tree(bool raw)
{
	ocsd_dcd_tree_src_t source = raw ? OCSD_TRC_SRC_SINGLE : OCSD_TRC_SRC_FRAME_FORMATTED;

	tree->handle = ocsd_create_dcd_tree(source, OCSD_DFRMTR_FRAME_MEM_ALIGN |
					    OCSD_DFRMTR_RESET_ON_4X_FSYNC);
	if (!tree->handle)
		errx(1, "OpenCSD cannot create a tree");
	must_decode(ocsd_dt_set_gen_elem_outfn(tree->handle, found_element, NULL),
		    "take a callback");
	must_decode(ocsd_dt_add_buffer_mem_acc(tree->handle, LOOPS_BASE, OCSD_MEM_SPACE_ANY,
					       (const uint8_t *)LOOPS_BASE, LOOPS_SIZE),
		    "take the loops' code");
}

static uint32_t tracer_register(const char *dir, const char *name)
{
	uint32_t value;

	must(cs_pmu_number(dir, name, &value), name);
	return value;
}

/*
 * With no option on, a machine's tracers all send the same packets, so CPU 0's
 * stands for them. It is asked until it has answered, as a test may take it away.
 */
void decode_prepare(void)
{
	uint32_t idr1;

	if (tracer.reg_idr1 || cs_pmu_number("cpu0/trcidr", "trcidr1", &idr1))
		return;
	tracer.reg_idr0 = tracer_register("cpu0/trcidr", "trcidr0");
	tracer.reg_idr1 = idr1;
	tracer.reg_idr2 = tracer_register("cpu0/trcidr", "trcidr2");
	tracer.reg_devarch = tracer_register("cpu0/mgmt", "trcdevarch");
}

static void create_decoder(unsigned int id)
{
	bool is_ete = DEVARCH_VERSION(tracer.reg_devarch) == ETE_VERSION;
	ocsd_ete_cfg ete = tracer;
	ocsd_etmv4_cfg etm = {
		.reg_idr0 = tracer.reg_idr0,
		.reg_idr1 = tracer.reg_idr1,
		.reg_idr2 = tracer.reg_idr2,
		.reg_configr = tracer.reg_configr,
		.reg_traceidr = id,
		.arch_ver = ARCH_V8,
		.core_prof = profile_CortexA,
	};
	unsigned char given;

	ete.reg_traceidr = id;
	must_decode(ocsd_dt_create_decoder(tree->handle,
					   is_ete ? OCSD_BUILTIN_DCD_ETE : OCSD_BUILTIN_DCD_ETMV4I,
					   OCSD_CREATE_FLG_FULL_DECODER,
					   is_ete ? (void *)&ete : (void *)&etm, &given),
		    "create a decoder");
	tree->has_decoder[id] = true;
}

static bool process(ocsd_datapath_op_t operation, const uint8_t *data, size_t size)
{
	uint32_t used = 0;

	return ocsd_dt_process_data(tree->handle, operation, 0, size, data, &used) < OCSD_RESP_WAIT;
}

void decode(const uint8_t *trace, size_t size, struct findings *findings)
{
	unsigned int id = 0;

	if (!size)
		return;
	tree = &trees[findings->wants_context][findings->raw];
	if (!tree->handle)
		create_tree(findings->raw);
	for (size_t at = 0; at < size && !findings->raw; at += CS_FRAME_SIZE)
		id = cs_frame_count(trace + at, id, findings->bytes);
	for (id = 1; id < ID_LIMIT; id++)
		if ((findings->raw ? id == RAW_ID : findings->bytes[id]) && !tree->has_decoder[id])
			create_decoder(id);

	found = findings;
	if (!process(OCSD_OP_RESET, NULL, 0) || !process(OCSD_OP_DATA, trace, size) ||
	    !process(OCSD_OP_EOT, NULL, 0))
		findings->bad_packets++;
}
