// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "input/verdict.h"

/* The reasons that have no figure. */
static const struct {
	u64 reason;
	const char *word, *warning;
} wordings[] = {
	{ WHY_STROBED, "strobed", "the trace is strobed: counts are those of its windows alone" },
	{ WHY_FILTERED, "filtered", "the trace is filtered: code outside the filter is not in it" },
	{ WHY_SOME_CPUS, "only some CPUs",
	  "only some CPUs were traced: what ran on others is not in the trace" },
	{ WHY_SNAPSHOT, "a snapshot",
	  "the trace is a snapshot: it goes back only as far as its buffers reached" },
	{ WHY_OUTRAN, "without its end", "what ran after the last snapshot is not in the trace" },
	{ WHY_EMPTY, "empty", "the trace is empty: no instruction was recorded" },
};

enum verdict_kind verdict_kind(const struct verdict *verdict)
{
	if (verdict->reasons & (WHY_MISFIT | WHY_PATCHED))
		return VERDICT_DOUBTFUL;
	if (verdict->reasons & ~(WHY_STROBED | WHY_SNAPSHOT))
		return VERDICT_PARTIAL;
	return verdict->reasons & WHY_STROBED ? VERDICT_SAMPLED : VERDICT_WHOLE;
}

/* Whether more is missing than the user left out on purpose. */
bool verdict_has_loss(const struct verdict *verdict)
{
	return verdict->reasons &
	       (WHY_EMPTY | WHY_UNTRACED_THREADS | WHY_GAPS | WHY_MISFIT | WHY_PATCHED);
}

const char *verdict_word(const struct verdict *verdict)
{
	static const char * const words[] = { "whole", "sampled", "partial", "doubtful" };

	return words[verdict_kind(verdict)];
}

static const char *plural(u64 number)
{
	return number == 1 ? "" : "s";
}

/* The reasons in a few words, such as "strobed, 3 gaps", for the caller to free. */
char *verdict_why(const struct verdict *verdict)
{
	char *text = NULL;
	size_t len = 0;
	FILE *out = checked(open_memstream(&text, &len));

	for (size_t i = 0; i < ARRAY_SIZE(wordings); i++)
		if (verdict->reasons & wordings[i].reason)
			fprintf(out, "%s, ", wordings[i].word);
	if (verdict->untraced_threads)
		fprintf(out, "%llu untraced thread%s, ", verdict->untraced_threads,
			plural(verdict->untraced_threads));
	if (verdict->gaps)
		fprintf(out, "%llu gap%s, ", verdict->gaps, plural(verdict->gaps));
	if (verdict->reasons & WHY_MISFIT)
		fprintf(out, "%llu instruction%s in doubt, ", verdict->doubted_instructions,
			plural(verdict->doubted_instructions));
	if (verdict->patched)
		fputs("patched code, ", out);
	fclose(out);
	if (len)
		text[len - 2] = '\0';
	return text;
}

static int by_detail(const void *left, const void *right)
{
	return strcmp(gap_detail(left), gap_detail(right));
}

static void tell_gaps(const struct verdict *verdict)
{
	struct gap *missing = table_sorted(&verdict->missing, sizeof(*missing), by_detail);

	if (verdict->lost_bytes)
		complain("warning: %.1f%% of the trace did not decode (%llu of %llu bytes)",
			 100.0 * (double)verdict->lost_bytes / (double)max_u64(verdict->bytes, 1),
			 verdict->lost_bytes, verdict->bytes);
	for (size_t i = 0; i < verdict->missing.used; i++)
		complain("warning: missing code: %s", gap_detail(&missing[i]));
	complain("warning: the trace has %llu gap%s; \"cstrace check\" gives the causes",
		 verdict->gaps, plural(verdict->gaps));
	free(missing);
}

/* Warn of each reason on standard error. */
void verdict_tell(const struct verdict *verdict)
{
	for (size_t i = 0; i < ARRAY_SIZE(wordings); i++)
		if (verdict->reasons & wordings[i].reason)
			complain("warning: %s", wordings[i].warning);
	if (verdict->untraced_threads)
		complain("warning: the trace lacks %llu forked thread%s; %s",
			 verdict->untraced_threads, plural(verdict->untraced_threads),
			 verdict->reasons & WHY_ESCAPED ? "a fork just as perf attaches is missed" :
			 "record without --per-thread and --no-inherit");
	if (verdict->gaps)
		tell_gaps(verdict);
	if (verdict->patched)
		complain("warning: the code of %s was patched, but is decoded as in its file",
			 verdict->patched);
	if (verdict->reasons & WHY_MISFIT)
		complain("warning: %llu instruction%s may be wrong: %s",
			 verdict->doubted_instructions, plural(verdict->doubted_instructions),
			 "the code that ran differs from its file, and may have been patched");
}

static void add_missing(struct verdict *verdict, const struct gap *gap)
{
	struct gap *entry = table_obtain(&verdict->missing, (unsigned long)gap->detail, 0,
					 sizeof(*gap));

	*entry = *gap;
}

void verdict_add_gap(struct verdict *verdict, const struct gap *gap)
{
	verdict->reasons |= WHY_GAPS;
	verdict->causes |= BIT(gap->cause);
	verdict->gaps++;
	if (gap->cause == GAP_IMAGE)
		add_missing(verdict, gap);
}

void verdict_add(struct verdict *sum, const struct verdict *part)
{
	const struct gap *gap;
	size_t cursor = 0;

	sum->reasons |= part->reasons;
	sum->patched = sum->patched ?: part->patched;
	sum->causes |= part->causes;
	sum->bytes += part->bytes;
	sum->lost_bytes += part->lost_bytes;
	sum->gaps += part->gaps;
	sum->untraced_threads += part->untraced_threads;
	sum->instructions += part->instructions;
	sum->doubted_instructions += part->doubted_instructions;
	while ((gap = table_next(&part->missing, &cursor)))
		add_missing(sum, gap);
}

/* Leaves it all zeros. */
void verdict_free(struct verdict *verdict)
{
	table_free(&verdict->missing);
	*verdict = (struct verdict){};
}
