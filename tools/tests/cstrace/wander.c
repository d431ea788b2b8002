// SPDX-License-Identifier: GPL-2.0-only
/*
 * wander SEED STEPS: make up a program, a path through it and a tracer, and write
 * them into the working directory as a snapshot folder. The file "branches" gets
 * each taken branch, and standard output the number of instructions.
 *
 * The tracer does all that the architecture allows. With an even SEED it leaves
 * out what OpenCSD 1.5 gets wrong, so that the two decoders can be compared.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "trace/packet.h"

#define MAX_INSNS	0x10000
#define BASE		(0x7f00000000ULL - 2 * MAX_INSNS)	/* across a 32-bit boundary */
#define STACK_SIZE	8
#define TRACE_ID	0x12

enum kind { PLAIN, BARRIER, WAIT, COND, JUMP, CALL, JUMP_TO, CALL_TO, RETURN };
enum sync_step { IN_SYNC, OWES_INFO, OWES_ADDRESS };

static struct {
	enum kind kind;
	u32 target;
} code[MAX_INSNS];

static struct {
	bool tame, is_ete, framed, wfx, return_stack, broadcast, sources, cycles_commit;
	u32 max_depth;
} tracer;

static u64 state, instructions, history[3], owed, stack[STACK_SIZE];
static u32 nr_insns, pc, depth, nr_stacked, nr_calls, calls[64];
static struct atoms pending;
static enum sync_step sync_step;
static struct buf trace;
static FILE *branches;

static u32 below(u32 limit)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (state >> 32) * limit >> 32;
}

static bool one_in(u32 odds)
{
	return !below(odds);
}

static u64 address_of(u32 index)
{
	return BASE + 4ULL * index;
}

/* Few places, so that paths recur. */
static u32 somewhere(void)
{
	return below(40) * (nr_insns / 41);
}

static FILE *create(const char *name)
{
	FILE *file = fopen(name, "we");

	if (!file)
		err(2, "%s", name);
	return file;
}

static void write_code(void)
{
	static const struct {
		enum kind kind;
		u32 opcode, shift, bits;
	} insns[] = {
		{ COND, 0x54000001, 5, 19 }, { COND, 0x54000011, 5, 19 },
		{ COND, 0xb4000000, 5, 19 }, { COND, 0x35000000, 5, 19 },
		{ COND, 0x36000000, 5, 14 }, { COND, 0xb7000000, 5, 14 },
		{ JUMP, 0x14000000, 0, 26 }, { CALL, 0x94000000, 0, 26 },
		{ CALL, 0x94000000, 0, 26 }, { JUMP_TO, 0xd61f0020, 0, 0 },
		{ JUMP_TO, 0xd71f0822, 0, 0 }, { CALL_TO, 0xd63f0020, 0, 0 },
		{ RETURN, 0xd65f0bff, 0, 0 }, { BARRIER, 0xd5033fdf, 0, 0 },
		{ WAIT, 0xd503207f, 0, 0 }, { RETURN, 0xd65f03c0, 0, 0 },
	};
	FILE *file = create("code.bin");

	for (u32 i = 0; i < nr_insns; i++) {
		size_t pick = i < nr_insns - 1 ? below(3 * ARRAY_SIZE(insns)) :
						 ARRAY_SIZE(insns) - 1;
		u32 opcode = 0xd503201f;

		if (pick < ARRAY_SIZE(insns)) {
			u32 near = min_u64(i - min_u64(i, 20) + below(60), nr_insns - 1);

			code[i].kind = insns[pick].kind == WAIT && !tracer.wfx ? PLAIN :
									       insns[pick].kind;
			code[i].target = code[i].kind == CALL ? somewhere() : near;
			opcode = (code[i].target - i) & (BIT(insns[pick].bits) - 1);
			opcode = opcode << insns[pick].shift | insns[pick].opcode;
		}
		fwrite(&opcode, sizeof(opcode), 1, file);
	}
	fclose(file);
}

static void put(u8 byte)
{
	buf_add(&trace, &byte, 1);
}

static void put_number(u32 number)
{
	for (; number > 0x7f; number >>= 7)
		put(number | 0x80);
	put(number);
}

/* Any packet that fits the oldest atoms will do. */
static void flush_atoms(void)
{
	while (pending.count) {
		u8 header = FIRST_ATOM_HEADER + below(64);
		struct atoms atoms = atoms_of(header);

		if (atoms.count > pending.count ||
		    atoms.taken != (pending.taken & (BIT(atoms.count) - 1)))
			continue;
		put(header);
		pending.taken >>= atoms.count;
		pending.count -= atoms.count;
	}
}

static void begin(u8 header)
{
	flush_atoms();
	put(header);
}

static void add_element(void)
{
	depth = min_u64(depth + 1, tracer.max_depth);
}

static void send_atom(bool taken)
{
	pending.taken |= (u32)taken << pending.count++;
	if (pending.count == 30)
		flush_atoms();
	add_element();
}

/* @headers are those for a match, and for 17, 32 and 64 bits. The first two may be 0. */
static void send_address_as(const u8 headers[4], u64 address)
{
	u64 changed = (address ^ history[0]) | (one_in(20) ? BIT(below(64)) : 0);
	unsigned int match = 0;

	/* OpenCSD keeps the top half of an address only once it has had a context. */
	if (tracer.tame && sync_step != IN_SYNC)
		changed = ~0ULL;
	while (match < 3 && history[match] != address)
		match++;
	if (headers[0] && match < 3) {
		begin(headers[0] + match);
	} else if (headers[1] && !(changed >> 17)) {
		begin(headers[1]);
		put((address >> 2 & 0x7f) | (changed >> 9 ? 0x80 : 0));
		if (changed >> 9)
			put(address >> 9);
	} else {
		begin(headers[changed >> 32 ? 3 : 2]);
		put(address >> 2 & 0x7f);
		put(address >> 9 & 0x7f);
		for (unsigned int shift = 16; shift < (changed >> 32 ? 64 : 32); shift += 8)
			put(address >> shift);
	}
	remember_address(history, address);
}

static void send_address(u64 address)
{
	send_address_as((u8[]){ 0x90, 0x95, 0x9a, 0x9d }, address);
}

static void send_address_and_context(void)
{
	static const u8 context[] = { 0xb0, 42, 0, 0, 0 };

	send_address_as((u8[]){ 0, 0, 0x82, 0x85 }, address_of(pc));
	buf_add(&trace, context, sizeof(context));
	owed = 0;
}

static void pay_address(void)
{
	if (owed)
		send_address(owed);
	owed = 0;
}

static void send_sync(void)
{
	for (int i = 0; i < SYNC_SIZE - 1; i++)
		begin(0);
	put(0x80);
}

static void send_info(void)
{
	begin(0x01);
	put(0x0d);
	put(1);
	put_number(depth);
	put_number(16);
	memset(history, 0, sizeof(history));
	nr_stacked = 0;
}

/* Atoms may come between the packets of a sync sequence. */
static void synchronise(bool unaided)
{
	if (sync_step == IN_SYNC && one_in(300) && !(unaided && tracer.tame)) {
		send_sync();
		sync_step = OWES_INFO;
	}
	if (sync_step == OWES_INFO && !one_in(3) && !(unaided && tracer.tame)) {
		send_info();
		sync_step = OWES_ADDRESS;
	}
	if (sync_step == OWES_ADDRESS && !one_in(3)) {
		send_address_and_context();
		sync_step = IN_SYNC;
	}
}

static void commit(u32 count)
{
	bool with_cycles = tracer.cycles_commit && count && count <= 4;

	begin(with_cycles ? 0x10 | (count - 1) << 2 : 0x2d);
	if (!with_cycles)
		put_number(count);
	depth -= count;
}

/* Go some way down a wrong path, and take it back. */
static void speculate(void)
{
	u32 count = 1 + below(min_u64(tracer.max_depth, 5));

	if (depth && one_in(4))
		commit(1 + below(depth));
	if (!one_in(8))
		return;
	for (u32 i = 0; i < count; i++)
		send_atom(one_in(2));
	if (one_in(2))
		send_address(address_of(somewhere()));
	begin(0x2e);
	put_number(count);
	depth -= count;
}

static void send_asides(void)
{
	if (one_in(50)) {
		begin(0x02);
		put_number(below(1 << 20));
	}
	if (one_in(50) && !tracer.cycles_commit)
		begin(0x10 + below(4));
	if (one_in(200))
		begin(0x70 + below(16));
}

static void take_exception(void)
{
	bool at_target = owed && one_in(2) && !(tracer.tame && tracer.return_stack);

	for (; !at_target && code[pc].kind == PLAIN && !one_in(3); pc++)
		instructions++;
	if (!at_target)
		pay_address();
	begin(0x06);
	put(14 << 1 | (at_target ? 0x40 : 0x01));
	send_address(address_of(pc));
	add_element();
	if (one_in(2)) {
		pc = somewhere();
		owed = address_of(pc);
		pay_address();
	} else {
		begin(0x04);
		send_address_and_context();
		nr_stacked = 0;
	}
}

/* Returns whether the decoder has to find the target on its return stack. */
static bool take_branch(void)
{
	enum kind kind = code[pc].kind;
	u32 from = pc;
	bool unaided;

	pc = kind < JUMP_TO ? code[pc].target : somewhere();
	if (kind == RETURN && nr_calls && !one_in(10))
		pc = calls[--nr_calls];
	fprintf(branches, "%#llx %#llx\n", address_of(from), address_of(pc));
	unaided = kind >= JUMP_TO && nr_stacked && stack[nr_stacked - 1] == address_of(pc) &&
		  !tracer.broadcast && !(tracer.tame && kind == CALL_TO);
	nr_stacked -= unaided;
	if (!unaided && (kind >= JUMP_TO || tracer.broadcast))
		owed = address_of(pc);
	if (kind != CALL && kind != CALL_TO)
		return unaided;
	if (nr_calls < ARRAY_SIZE(calls))
		calls[nr_calls++] = from + 1;
	if (nr_stacked == STACK_SIZE)
		memmove(stack, stack + 1, --nr_stacked * sizeof(*stack));
	if (tracer.return_stack && sync_step != OWES_ADDRESS)
		stack[nr_stacked++] = address_of(from + 1);
	return unaided;
}

/* Run up to a branch or, for a source address, up to one that is taken. */
static bool step(void)
{
	bool by_source = tracer.sources && one_in(4), taken;

	do {
		for (; code[pc].kind == PLAIN; pc++)
			instructions++;
		instructions++;
		taken = code[pc].kind != COND || one_in(2);
		pc += !taken;
	} while (by_source && !taken);

	if (by_source) {
		send_address_as((u8[]){ 0xb0, 0xb4, 0xb6, 0xb8 }, address_of(pc));
		add_element();
	} else if (tracer.max_depth && one_in(10)) {
		send_atom(!taken);
		begin(0x30);
	} else {
		send_atom(taken);
	}
	if (taken && code[pc].kind >= COND)
		return take_branch();
	pc += taken;
	return false;
}

static void wander(u32 steps)
{
	bool unaided = false;

	send_sync();
	send_info();
	begin(0x04);
	send_address_and_context();
	for (; steps || unaided; steps -= !!steps) {
		if (one_in(40)) {
			take_exception();
			unaided = false;
		}
		synchronise(unaided);
		pay_address();
		send_asides();
		if (tracer.max_depth)
			speculate();
		unaided = step();
	}
	pay_address();
	if (depth)
		commit(depth);
	flush_atoms();
}

static void write_frames(FILE *file)
{
	for (size_t at = 0; at < trace.len;) {
		u8 frame[16] = {};

		for (size_t i = 0; i < 15; i++) {
			if (i % 2) {
				frame[i] = at < trace.len ? trace.data[at++] : HEADER_IGNORE;
			} else if (!at || at == trace.len || one_in(50)) {
				frame[i] = TRACE_ID << 1 | 1;
				frame[15] |= (at && i < 14 && one_in(2)) << i / 2;
			} else {
				frame[i] = trace.data[at] & 0xfe;
				frame[15] |= (trace.data[at++] & 1) << i / 2;
			}
		}
		fwrite(frame, sizeof(frame), 1, file);
	}
}

static void write_text(const char *name, char *text)
{
	FILE *file = create(name);

	fputs(text, file);
	fclose(file);
	free(text);
}

static void write_folder(void)
{
	FILE *file = create("trace.bin");

	if (tracer.framed)
		write_frames(file);
	else
		fwrite(trace.data, 1, trace.len, file);
	fclose(file);
	write_text("snapshot.ini", format("[device_list]\n0=core.ini\n1=source.ini\n"
					  "[trace]\nmetadata=trace.ini\n"));
	write_text("trace.ini", format("[trace_buffers]\nbuffers=b\n[b]\nname=sink\n"
				       "file=trace.bin\nformat=%s\n[source_buffers]\nsource=sink\n"
				       "[core_trace_sources]\ncore=source\n",
				       tracer.framed ? "coresight" : "source_data"));
	write_text("core.ini", format("[device]\nname=core\nclass=core\n"
				      "[dump]\nfile=code.bin\naddress=%#llx\n", BASE));
	write_text("source.ini", format("[device]\nname=source\ntype=%s\n[regs]\nTRCCONFIGR=%#llx\n"
					"TRCTRACEIDR=%#x\nTRCIDR0=%#llx\nTRCIDR1=%#x\n"
					"TRCIDR2=%#llx\nTRCIDR8=%u\n",
					tracer.is_ete ? "ETE" : "ETM4",
					0x851 | (tracer.return_stack ? CONFIGR_RETURN_STACK : 0),
					TRACE_ID,
					0x8000ea1 | (tracer.cycles_commit ? 0 : IDR0_COMMOPT),
					tracer.is_ete ? 0x4100fff0 : 0x4100f430,
					0x488 | (tracer.wfx ? IDR2_WFX_IS_BRANCH : 0),
					tracer.max_depth));
}

int main(int argc, char **argv)
{
	u32 steps;

	if (argc != 3)
		errx(2, "usage: wander SEED STEPS");
	state = strtoull(argv[1], NULL, 0);
	steps = strtoul(argv[2], NULL, 0);
	tracer.tame = !(state % 2);
	state *= 0x9e3779b97f4a7c15ULL;
	tracer.is_ete = one_in(2);
	tracer.framed = one_in(2);
	tracer.wfx = one_in(2);
	tracer.broadcast = one_in(6);
	tracer.max_depth = one_in(3) ? 1 + below(40) : 0;
	tracer.sources = tracer.is_ete && one_in(2);
	tracer.return_stack = one_in(2) && !(tracer.tame && (tracer.max_depth || tracer.sources));
	tracer.cycles_commit = tracer.max_depth && !tracer.tame && one_in(2);

	nr_insns = min_u64(2ULL * steps + 64, MAX_INSNS);
	branches = create("branches");
	write_code();
	wander(steps);
	write_folder();
	fclose(branches);
	printf("%llu\n", instructions);
	return 0;
}
