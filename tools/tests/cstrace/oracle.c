// SPDX-License-Identifier: GPL-2.0-only
/*
 * oracle SYMFS RECORDING...: compare our decoder with OpenCSD, piece by piece.
 * oracle STREAMS: compare the two parsers on that many random streams.
 *
 * A range is code that ran in a line, up to a taken branch. OpenCSD is lent the
 * bytes of our ranges and no others, so it stops where we went another way.
 * Ranges are compared up to a piece's first gap, but for overflows. The counts
 * that we make with no listener must also equal those made with one.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "flow/decode.h"
#include "oracle.h"

#define LENDING_REACH	256	/* ranges that OpenCSD may read before it reports one */

struct range {
	u64 start, end;
	const u8 *bytes;
	bool taken;
};

struct ranges {
	struct range *list;
	size_t nr;
};

struct run {
	const char *name;
	struct ranges lent, ours, theirs;
	size_t next_lent;
	struct spot start;	/* of the range that is open */
	u64 instructions;	/* before it */
	bool stopped;
	u64 packets, nr_ranges, checksum;
};

static void append(struct ranges *ranges, struct range range)
{
	ranges->list = grow(ranges->list, ranges->nr, sizeof(range));
	ranges->list[ranges->nr++] = range;
}

static void join(struct ranges *ranges, struct range range)
{
	struct range *last = ranges->nr ? &ranges->list[ranges->nr - 1] : NULL;

	if (last && !last->taken && last->end == range.start) {
		last->end = range.end;
		last->taken = range.taken;
	} else {
		append(ranges, range);
	}
}

static u32 lend(const void *context, const ocsd_vaddr_t address, const ocsd_mem_space_acc_t space,
		const u32 wanted, u8 *to)
{
	struct run *run = (struct run *)context;
	size_t end = min_u64(run->next_lent + LENDING_REACH, run->lent.nr);

	(void)space;
	for (size_t i = run->next_lent; i < end; i++) {
		const struct range *range = &run->lent.list[i];

		if (address >= range->start && address < range->end) {
			u32 len = min_u64(wanted, range->end - address);

			memcpy(to, range->bytes + (address - range->start), len);
			return len;
		}
	}
	return 0;
}

static ocsd_datapath_resp_t on_element(const void *context, const ocsd_trc_index_t index,
				       const u8 id, const ocsd_generic_trace_elem *element)
{
	struct run *run = (struct run *)context;

	(void)index;
	(void)id;
	if (element->elem_type != OCSD_GEN_TRC_ELEM_INSTR_RANGE)
		return OCSD_RESP_CONT;
	join(&run->theirs, (struct range){
		.start = element->st_addr,
		.end = element->en_addr,
		.taken = element->last_instr_exec &&
			 (element->last_i_type == OCSD_INSTR_BR ||
			  element->last_i_type == OCSD_INSTR_BR_INDIRECT),
	});
	while (run->next_lent < run->lent.nr &&
	       run->lent.list[run->next_lent].end > element->st_addr &&
	       run->lent.list[run->next_lent].end <= element->en_addr) {
		if (run->lent.list[run->next_lent++].end == element->en_addr)
			break;
	}
	return OCSD_RESP_CONT;
}

static void run_opencsd(struct run *run, const struct piece *piece)
{
	/*
	 * Until its parser has seen a 64-bit context, it clears the top half of a 32-bit
	 * address. So it gets one, and then an overflow, which makes the rest forget it.
	 */
	static const u8 primer[] = { [SYNC_SIZE - 1] = 0x80, 0x01, 0x00, 0x81, 0x10, 0x00, 0x05 };
	size_t len = piece->len + piece->lookahead, skip = find_sync(piece->bytes, len);
	dcd_tree_handle_t tree;
	u32 taken;
	u8 id;

	tree = oracle_create(piece->tracer, OCSD_CREATE_FLG_FULL_DECODER, &id);
	ocsd_dt_set_gen_elem_outfn(tree, on_element, run);
	ocsd_dt_add_callback_mem_acc(tree, 0, ~0ULL, OCSD_MEM_SPACE_ANY, lend, run);
	ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, sizeof(primer), primer, &taken);
	if (skip < len)
		ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, len - skip, piece->bytes + skip,
				     &taken);
	ocsd_destroy_dcd_tree(tree);
}

static void compare_piece(struct run *run, const struct piece *piece)
{
	char *name = format("%s: piece %llu", run->name, piece->number);

	run->packets += compare_packets(piece->tracer, piece->bytes, piece->len, name);
	run_opencsd(run, piece);
	/* The range before a gap may be left unfinished. */
	if (run->stopped && run->ours.nr)
		run->ours.nr--;
	for (size_t i = 0; i < run->ours.nr; i++) {
		const struct range *ours = &run->ours.list[i];
		struct range theirs = i < run->theirs.nr ? run->theirs.list[i] : (struct range){};

		if (ours->start != theirs.start || ours->end != theirs.end ||
		    ours->taken != theirs.taken)
			errx(1, "%s: range %zu is %#llx-%#llx, and OpenCSD's is %#llx-%#llx",
			     name, i, ours->start, ours->end, theirs.start, theirs.end);
	}
	if (!run->stopped && run->theirs.nr != run->ours.nr)
		errx(1, "%s: %zu ranges, and OpenCSD has %zu", name, run->ours.nr, run->theirs.nr);
	run->nr_ranges += run->ours.nr;
	free(name);
}

static void close_range(struct run *run, const struct follower *f, bool taken)
{
	u64 size = INSN_SIZE * (f->instructions - run->instructions);
	struct range range = { run->start.address, run->start.address + size, NULL, taken };

	run->instructions = f->instructions;
	/* We cannot lend a range that runs on from one image into the next. */
	run->stopped = run->stopped || (size && size > run->start.image->size - run->start.offset);
	if (!size || run->stopped)
		return;
	range.bytes = run->start.image->bytes + run->start.offset;
	append(&run->lent, range);
	join(&run->ours, range);
	run->start.address += size;
	run->start.offset += size;
}

static void on_event(struct worker *worker, const struct follower *f, const struct event *event)
{
	struct run *run = worker->shared;

	if (f->piece->type != PIECE_TRACE)
		return;
	/* An indirect branch is told when its target comes, which may be after a timestamp. */
	if (event->type == EVENT_TIME || event->type == EVENT_EXEC ||
	    (event->type == EVENT_BRANCH && event->kind == BRANCH_NONE))
		return;
	close_range(run, f, event->type == EVENT_BRANCH || f->branch);
	if (event->type == EVENT_BRANCH || event->type == EVENT_RESUME)
		run->start = event->to;
	if (event->type == EVENT_GAP && event->gap.cause != GAP_OVERFLOW &&
	    (f->instructions || event->gap.cause >= GAP_DECODE))
		run->stopped = true;
	if (event->type != EVENT_END)
		return;
	compare_piece(run, f->piece);
	run->lent.nr = 0;
	run->ours.nr = 0;
	run->theirs.nr = 0;
	run->next_lent = 0;
	run->instructions = 0;
	run->stopped = false;
}

static void add_block(void *context, const struct block *block)
{
	u64 *checksum = context;

	*checksum += ((block->offset << 8 | block->nr_insns) * 0x9e3779b97f4a7c15ULL | 1) *
		     (block->runs + 1000003 * block->taken + 1000000007 * block->calls);
}

static void finish(struct worker *worker)
{
	code_for_each(&worker->follower.code, add_block, &((struct run *)worker->shared)->checksum);
}

static u64 checksum(struct recording *rec, unsigned int jobs, bool calls_only)
{
	struct listener listener = {
		.wants_flow = calls_only,
		.calls_only = calls_only,
		.finish = finish,
	};
	struct run run = {};

	decode(rec, jobs, &listener, &run);
	return run.checksum;
}

int main(int argc, char **argv)
{
	static const struct listener listener = {
		.wants_flow = true,
		.event = on_event,
		.finish = finish,
	};
	static struct run run;

	ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0);
	if (argc < 2)
		errx(2, "usage: oracle SYMFS RECORDING... | oracle STREAMS");
	if (argc == 2)
		run.packets = compare_random_packets(strtoul(argv[1], NULL, 0));
	for (int i = 2; i < argc; i++) {
		struct recording rec;

		run.name = argv[i];
		run.checksum = 0;
		if (recording_open(&rec, run.name, argv[1], NULL))
			return 2;
		decode(&rec, 1, &listener, &run);
		if (checksum(&rec, 2, false) != run.checksum ||
		    checksum(&rec, 1, true) != run.checksum)
			errx(1, "%s: the counts depend on who listens", run.name);
		recording_close(&rec);
	}
	printf("%llu packets and %llu ranges agree\n", run.packets, run.nr_ranges);
	return 0;
}
