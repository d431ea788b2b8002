// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples with call stacks as "perf script" prints them, from which llvm-profgen makes
 * a context-sensitive profile. A sample is a count, a stack, and branches from the
 * newest back. The tool undoes the branches one by one, and counts the code between.
 *
 * Each sample here has two branches, around one range. So that no call is counted twice,
 * the older is a real one only if it is the call, and the newer only if it is a return.
 * The others are made up, and lead to no function's start, which is all that is counted.
 */
#include <stdlib.h>

#include "report/export/export.h"

#define EXTERNAL	0	/* an address outside the object */

/* A stack of calls within the object. The root is a NULL pointer. */
struct context {
	const struct context *parent;
	u64 call;
	u64 number;
};

struct sample {
	u64 start, end, source;	/* @source is where the older branch came from */
	const struct context *context;
	u64 count;
};

struct writer {
	const struct object *object;
	struct table contexts, samples;
	u64 anywhere;		/* in the middle of some function */
};

static enum branch_kind kind_at(const struct object *object, u64 address)
{
	const u8 *code = object_code(object, address, INSN_SIZE);

	return code ? code_kind(load32(code)) : BRANCH_NONE;
}

static bool moves_stack(const struct object *object, u64 address)
{
	return kind_at(object, address) >= BRANCH_CALL;
}

/* The tool drops a sample whose stack ends in a prologue or an epilogue, as it guesses them. */
static u64 find_middle(const struct object *object)
{
	const struct symbols *symbols = &object->image->symbols;
	GElf_Shdr text = {};

	section_named(object->image->elf, ".text", &text);
	for (size_t i = 0; i < symbols->nr; i++) {
		const struct symbol *symbol = &symbols->list[i];
		u64 address = link_address(object->image, symbol->start + 2 * INSN_SIZE);

		if (symbol->sized && symbol->end - symbol->start > 4 * INSN_SIZE &&
		    address - text.sh_addr < text.sh_size && !moves_stack(object, address) &&
		    !moves_stack(object, address + INSN_SIZE))
			return address;
	}
	return text.sh_addr;
}

/* A recursive call gets the context that its site had the first time. */
static const struct context *context_for(struct writer *writer, const struct context *parent,
					 const struct site *site)
{
	u64 call = object_address(writer->object, site->image, site->offset);
	struct context *context;

	if (site->kind == SITE_JUMP)
		return parent;
	if (site->kind == SITE_EXCEPTION || call == OUTSIDE ||
	    kind_at(writer->object, call) != BRANCH_CALL)
		return NULL;
	for (const struct context *each = parent; each; each = each->parent)
		if (each->call == call)
			return each;
	context = table_obtain(&writer->contexts, call, (unsigned long)parent, sizeof(*context));
	if (!context->number)
		*context = (struct context){ parent, call, writer->contexts.used };
	return context;
}

/* The source of the branch to @run, which starts at @start. */
static u64 source_of(const struct writer *writer, const struct site_run *run, u64 start)
{
	const struct symbol *symbol = symbol_or_stand_in(run->image, run->offset);
	const struct site *site = run->site;
	u64 source = start;

	if (symbol->start == run->offset) {
		source = site && site->kind != SITE_EXCEPTION ?
			 object_address(writer->object, site->image, site->offset) : OUTSIDE;
		return source == OUTSIDE ? EXTERNAL : source;
	}
	while (moves_stack(writer->object, source) && start - source < run->offset - symbol->start)
		source -= INSN_SIZE;
	return source;
}

static void add_sample(struct writer *writer, const struct context *context,
		       const struct site_run *run)
{
	u64 start = object_address(writer->object, run->image, run->offset);
	struct sample wanted = { .start = start, .end = start + (run->length - 1) * INSN_SIZE };
	struct sample *sample;

	/* The tool has no functions for a PLT. */
	if (start == OUTSIDE || strstr(symbol_or_stand_in(run->image, run->offset)->name, "@plt"))
		return;
	/* A return to another object cannot be written. */
	if (!context && kind_at(writer->object, wanted.end) == BRANCH_RETURN) {
		if (wanted.end == start)
			return;
		wanted.end -= INSN_SIZE;
	}
	wanted.source = source_of(writer, run, start);
	wanted.context = context;
	sample = table_obtain(&writer->samples, start ^ wanted.source << 32,
			      (wanted.end - start) << 32 | (context ? context->number : 0),
			      sizeof(*sample));
	wanted.count = sample->count + run->count;
	*sample = wanted;
}

static int by_context(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;

	return compare(a->context ? a->context->number : 0, b->context ? b->context->number : 0) ?:
	       compare(a->start, b->start) ?: compare(a->end, b->end) ?:
	       compare(a->source, b->source);
}

/* The stack is the one after the newer branch. Its first line is replaced by that's target. */
static void write_sample(FILE *out, const struct writer *writer, const struct sample *sample)
{
	enum branch_kind last = kind_at(writer->object, sample->end);
	const struct context *context = sample->context;
	u64 target = writer->anywhere;

	fprintf(out, "%llu\n\t%llx\n", sample->count, writer->anywhere);
	if (last == BRANCH_CALL)
		fprintf(out, "\t%llx\n", sample->end + INSN_SIZE);
	if (last == BRANCH_RETURN && context) {
		target = context->call + INSN_SIZE;
		context = context->parent;
	}
	for (; context; context = context->parent)
		fprintf(out, "\t%llx\n", context->call + INSN_SIZE);
	fprintf(out, " 0x%llx/0x%llx/P/-/-/0  0x%llx/0x%llx/P/-/-/0\n", sample->end, target,
		sample->source, sample->start);
}

static void write_llvm_stacks(FILE *out, const struct sites *sites, const struct object *object)
{
	const struct context **contexts =
		(const struct context **)zalloc((sites->nr + 1) * sizeof(*contexts));
	struct writer writer = { .object = object, .anywhere = find_middle(object) };
	struct site_run *runs = sites_sorted_runs(sites);
	struct sample *samples;

	for (size_t i = 0; i < sites->nr; i++)
		contexts[i + 1] = context_for(&writer,
					      contexts[site_number(sites->numbered[i]->parent)],
					      sites->numbered[i]);
	for (size_t i = 0; i < sites->runs.used; i++)
		add_sample(&writer, contexts[site_number(runs[i].site)], &runs[i]);
	samples = table_sorted(&writer.samples, sizeof(*samples), by_context);
	for (size_t i = 0; i < writer.samples.used; i++)
		write_sample(out, &writer, &samples[i]);
	free(samples);
	free(runs);
	free((void *)contexts);
	table_free(&writer.samples);
	table_free(&writer.contexts);
}

DEFINE_FORMAT(llvm_stacks) = {
	.name = "llvm-stacks",
	.needs_object = true,
	.write_sites = write_llvm_stacks,
};
