// SPDX-License-Identifier: GPL-2.0-only
/* cstrace annotate: a function's source lines and instructions, with their exact counts. */
#include <stdlib.h>

#include "file.h"
#include "report/annotate/listing.h"
#include "report/disassemble.h"
#include "report/json.h"
#include "report/pager.h"

#define MAX_TARGETS	8
#define HOT_SHARE	0.5	/* of the count of the function's busiest instruction */
#define WARM_SHARE	0.05
#define TEXT_WIDTH	34

#define HOT		"31"
#define WARM		"32"
#define FAINT		"2"
#define BOLD		"1"
#define REMARK		"36"

struct source_file {
	char **lines;
	size_t nr;
};

struct annotation {
	struct pager pager;
	const char *symbol;
	bool has_cycles;
	struct table files;
	u64 most;		/* in the listing in hand */
};

/* NULL if the file is not at hand. */
static const char *text_of_line(struct annotation *annotation, const struct source_frame *source)
{
	size_t known = annotation->files.used, room = 0;
	struct source_file *file = table_obtain(&annotation->files, hash_text(source->file), 0,
						sizeof(*file));
	bool is_new = annotation->files.used != known;
	int fd = is_new ? file_open_regular(source->file, &(u64){ 0 }) : -1;
	FILE *in = fd < 0 ? NULL : checked(fdopen(fd, "r"));
	char *line = NULL;

	while (in && getline(&line, &room, in) >= 0) {
		char *text = line + strspn(line, " \t");

		if (!file->nr && !strncmp(text, "\xef\xbb\xbf", 3))
			text += 3;
		text[strcspn(text, "\r\n")] = 0;
		for (char *tab = text; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		make_printable(text);
		file->lines = (char **)grow((void *)file->lines, file->nr, sizeof(text));
		file->lines[file->nr++] = format("%s", text);
	}
	free(line);
	if (in)
		fclose(in);
	return source->line - 1 < file->nr ? file->lines[source->line - 1] : NULL;
}

static void forget_files(struct table *files)
{
	struct source_file *file;
	size_t cursor = 0;

	while ((file = table_next(files, &cursor))) {
		while (file->nr)
			free(file->lines[--file->nr]);
		free((void *)file->lines);
	}
	table_free(files);
}

static void print_count(const struct annotation *annotation, u64 count, const double *cycles)
{
	const struct pager *pager = &annotation->pager;
	double share = (double)count / (double)max_u64(annotation->most, 1);

	pager_colour(pager, share >= HOT_SHARE ? HOT : share >= WARM_SHARE ? WARM :
		     count ? "" : FAINT);
	fprintf(pager->out, "%12llu", count);
	if (annotation->has_cycles && cycles)
		fprintf(pager->out, " %12.0f", *cycles);
	else if (annotation->has_cycles)
		fprintf(pager->out, " %12s", "");
	pager_colour(pager, "");
}

static void print_line(struct annotation *annotation, const struct insn *insn)
{
	const struct pager *pager = &annotation->pager;
	const char *text = text_of_line(annotation, insn->source);

	print_count(annotation, insn->line_count, NULL);
	pager_colour(pager, BOLD);
	fprintf(pager->out, "  %s:%u%s%s", basename(insn->source->file), insn->source->line,
		text ? "  " : "", text ?: "");
	pager_colour(pager, "");
	fputc('\n', pager->out);
}

static void begin_remark(const struct annotation *annotation)
{
	fprintf(annotation->pager.out, "%*s", annotation->has_cycles ? 37 : 24, "");
	pager_colour(&annotation->pager, REMARK);
}

static void end_remark(const struct annotation *annotation)
{
	pager_colour(&annotation->pager, "");
	fputc('\n', annotation->pager.out);
}

/* It is the caller's to free. */
static char *target_name(const struct tally_jump *jump)
{
	if (!jump->target)
		return format("[unknown]");
	return jump->to ? format("%s+%#llx", jump->target->name, jump->to) :
			  format("%s", jump->target->name);
}

static void print_targets(const struct annotation *annotation, const struct insn *insn)
{
	FILE *out = annotation->pager.out;
	u64 left = insn->taken;

	for (size_t i = 0; i < min_u64(insn->nr_jumps, MAX_TARGETS); i++) {
		char *name = target_name(&insn->jumps[i]);

		begin_remark(annotation);
		fprintf(out, "  %llu to %s", insn->jumps[i].count, name);
		end_remark(annotation);
		left -= insn->jumps[i].count;
		free(name);
	}
	if (!left)
		return;
	begin_remark(annotation);
	fprintf(out, "  %llu to %zu other places", left, insn->nr_jumps - MAX_TARGETS);
	end_remark(annotation);
}

/* Where a direct call or jump leads, if that is a call or another function; else NULL. */
static char *callee_name(const struct listing *listing, const struct insn *insn)
{
	const struct image *image = listing->function->image;
	struct tally_jump jump = insn->nr_jumps ? *insn->jumps : (struct tally_jump){};

	if (insn->indirect || insn->kind > BRANCH_CALL)
		return NULL;
	if (!insn->nr_jumps) {
		u64 offset = code_target(image, insn->offset);
		const struct symbol *symbol = symbol_or_stand_in(image, offset);

		if (insn->kind < BRANCH_COND || !symbol)
			return NULL;
		jump.target = function_of(image, symbol);
		jump.to = offset - symbol->start;
	}
	return insn->kind == BRANCH_CALL || jump.target != listing->function ? target_name(&jump) :
									       NULL;
}

static void print_insn(const struct annotation *annotation, const struct listing *listing,
		       const struct insn *insn)
{
	const struct image *image = listing->function->image;
	u64 address = link_address(image, insn->offset);
	char *text = disassemble(image, insn->offset, address);
	char *callee = callee_name(listing, insn);
	const struct pager *pager = &annotation->pager;
	bool forks = insn->kind == BRANCH_COND && insn->count;

	if (insn->loop_entries) {
		begin_remark(annotation);
		fprintf(pager->out, "loop: entered %llu time%s, %.1f trips on average",
			insn->loop_entries, insn->loop_entries == 1 ? "" : "s",
			(double)insn->loop_trips / (double)insn->loop_entries);
		end_remark(annotation);
	}
	print_count(annotation, insn->count, &insn->cycles);
	pager_colour(pager, insn->count ? "" : FAINT);
	fprintf(pager->out, "  %8llx: %-*s", address, callee || forks ? TEXT_WIDTH : 0, text);
	pager_colour(pager, REMARK);
	if (callee)
		fprintf(pager->out, " %s", callee);
	if (forks)
		fprintf(pager->out, " taken %llu, not taken %llu", insn->taken,
			insn->count - insn->taken);
	end_remark(annotation);
	if (insn->indirect)
		print_targets(annotation, insn);
	free(callee);
	free(text);
}

static void print_listing(struct annotation *annotation, const struct listing *listing)
{
	const struct pager *pager = &annotation->pager;
	const struct source_frame *shown = NULL;

	annotation->most = 0;
	for (size_t i = 0; i < listing->nr; i++)
		annotation->most = max_u64(annotation->most, listing->insns[i].count);
	pager_colour(pager, BOLD);
	if (!function_is_called(listing->function, annotation->symbol))
		fprintf(pager->out, "%s, inlined into ", annotation->symbol);
	fprintf(pager->out, "%s in %s: %llu instructions", listing->function->name,
		listing->function->object, listing->instructions);
	if (annotation->has_cycles)
		fprintf(pager->out, ", %.0f cycles", listing->cycles);
	pager_colour(pager, "");
	fprintf(pager->out, "\n%12s%s\n", "count", annotation->has_cycles ? "       cycles" : "");
	for (size_t i = 0; i < listing->nr; i++) {
		const struct insn *insn = &listing->insns[i];

		if (!insn->selected)
			continue;
		if (insn->source->file && insn->source->line &&
		    (!shown || shown->file != insn->source->file ||
		     shown->line != insn->source->line)) {
			print_line(annotation, insn);
			shown = insn->source;
		}
		print_insn(annotation, listing, insn);
	}
}

static void json_insn(struct json *json, const struct listing *listing, const struct insn *insn,
		      bool has_cycles)
{
	u64 address = link_address(listing->function->image, insn->offset);
	char *text = disassemble(listing->function->image, insn->offset, address);
	char *hex = format("%#llx", address);

	json_object(json, NULL);
	json_text(json, "address", hex);
	json_text(json, "text", text);
	json_number(json, "count", insn->count);
	if (has_cycles)
		json_number(json, "cycles", (u64)(insn->cycles + 0.5));
	if (insn->source->file) {
		json_text(json, "file", insn->source->file);
		json_number(json, "line", insn->source->line);
		json_number(json, "line_count", insn->line_count);
	}
	if (insn->kind == BRANCH_COND) {
		json_number(json, "taken", insn->taken);
		json_number(json, "not_taken", insn->count - insn->taken);
	}
	if (insn->loop_entries) {
		json_number(json, "loop_entries", insn->loop_entries);
		json_number(json, "loop_trips", insn->loop_trips);
	}
	if (insn->indirect) {
		json_array(json, "targets");
		for (size_t i = 0; i < insn->nr_jumps; i++) {
			char *name = target_name(&insn->jumps[i]);

			json_object(json, NULL);
			json_text(json, "target", name);
			json_number(json, "count", insn->jumps[i].count);
			json_close(json);
			free(name);
		}
		json_close(json);
	}
	json_close(json);
	free(text);
	free(hex);
}

static void print_json(FILE *out, struct decoder *decoder, const struct listing *listings,
		       size_t nr)
{
	struct json json;

	json_begin(&json, out, "annotate");
	json_verdict(&json, "verdict", decoder_verdict(decoder));
	json_array(&json, "functions");
	for (const struct listing *listing = listings; listing < listings + nr; listing++) {
		json_object(&json, NULL);
		json_text(&json, "function", listing->function->name);
		json_text(&json, "object", listing->function->object);
		json_number(&json, "instructions", listing->instructions);
		json_array(&json, "code");
		for (size_t i = 0; i < listing->nr; i++)
			if (listing->insns[i].selected)
				json_insn(&json, listing, &listing->insns[i],
					  decoder_has_cycles(decoder));
		json_close(&json);
		json_close(&json);
	}
	json_close(&json);
	json_close(&json);
}

static void print_text(const struct options *options, struct decoder *decoder,
		       const struct listing *listings, size_t nr)
{
	struct annotation annotation = {
		.pager = pager_open(options),
		.symbol = options->selection.symbol,
		.has_cycles = decoder_has_cycles(decoder),
	};

	for (size_t i = 0; i < nr; i++) {
		if (i)
			fputc('\n', annotation.pager.out);
		print_listing(&annotation, &listings[i]);
	}
	pager_close(&annotation.pager);
	forget_files(&annotation.files);
}

static int by_instructions(const void *left, const void *right)
{
	const struct listing *a = left, *b = right;

	return compare(b->instructions, a->instructions) ?:
	       strcmp(a->function->name, b->function->name) ?:
	       strcmp(a->function->object, b->function->object);
}

static int run_annotate(struct decoder *decoder, const struct options *options)
{
	const struct tally_function *function;
	struct listing *listings;
	struct table tally = {};
	size_t cursor = 0, nr = 0;

	tally_recording(&tally, decoder, &options->selection);
	listings = zalloc(tally.used * sizeof(*listings));
	while ((function = table_next(&tally, &cursor))) {
		listing_make(&listings[nr], function, &options->selection);
		if (listings[nr].instructions)
			nr++;
		else
			listing_free(&listings[nr]);
	}
	sort(listings, nr, sizeof(*listings), by_instructions);
	if (nr && options->json)
		print_json(options->out, decoder, listings, nr);
	else if (nr)
		print_text(options, decoder, listings, nr);
	for (size_t i = 0; i < nr; i++)
		listing_free(&listings[i]);
	free(listings);
	tally_free(&tally);
	return nr ? EXIT_SUCCESS : report_nothing(decoder, options) ?: EXIT_FAILURE;
}

static int vet(const struct options *options)
{
	const char *when = options->colour ?: "auto";

	if (strcmp(when, "auto") != 0 && strcmp(when, "always") != 0 && strcmp(when, "never") != 0)
		return complain("--color takes auto, always or never");
	return options->selection.symbol ? 0 : complain("annotate needs --symbol NAME");
}

DEFINE_COMMAND(annotate) = {
	.name = "annotate",
	.rank = 63,
	.operands = "--symbol NAME [FILE]",
	.summary = "a function's lines and instructions, with their exact counts",
	.details = "Print the function's instructions under their source lines, each with its\n"
		   "count, and its cycles if they were recorded. Branches have their two ways or\n"
		   "their targets, and loops their trips. Exits 1 if the function did not run.\n",
	.options = SELECTING_OPTIONS " json color no-pager",
	.vet = vet,
	.read = run_annotate,
};
