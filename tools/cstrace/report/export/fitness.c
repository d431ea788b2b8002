// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "report/export/fitness.h"

struct build {
	struct build_id id;
	size_t recording;	/* the first that has it, from 1 */
};

/*
 * The trace of code that is not at hand hides no line of the code that is, as the
 * return from it has an address. Code that was replaced or never seen mapped may be ours.
 */
static bool lacks_only_other_code(const struct verdict *verdict)
{
	const struct gap *gap;
	size_t cursor = 0;

	if ((verdict->reasons & ~WHY_SNAPSHOT) != WHY_GAPS || verdict->causes != BIT(GAP_IMAGE))
		return false;
	while ((gap = table_next(&verdict->missing, &cursor)))
		if (!gap->detail || (*gap->detail != '/' && !strstr(gap->detail, "[vdso]") &&
				     !strstr(gap->detail, "[kernel]")))
			return false;
	return true;
}

/* After decoding: refuse a recording from which lines that ran would seem never to have. */
int vet_coverage(const struct decoder *decoder)
{
	const struct verdict *verdict = decoder_verdict(decoder);
	char *why;

	if (verdict_kind(verdict) == VERDICT_WHOLE || lacks_only_other_code(verdict))
		return 0;
	why = verdict_why(verdict);
	complain("%s: the trace is %s (%s), so lines that ran could be listed as never run; %s",
		 decoder_name(decoder), verdict_word(verdict), why, "--force writes them so");
	free(why);
	return -1;
}

/* After decoding: refuse code that ran under the same path as another build did before. */
int vet_builds(struct table *builds, struct decoder *decoder, const struct options *options,
	       size_t index, bool only_with_lines)
{
	const char *object = options->selection.object;
	const struct image *image;
	size_t cursor = 0;

	while ((image = table_next(&decoder_images(decoder)->table, &cursor))) {
		struct build_id id = image->id.len ? image->id : build_id_of(image->elf);
		struct build *build;

		if (!image->tried || *image->path != '/' || !id.len ||
		    (object && !image_is_called(image, object)) ||
		    (only_with_lines && image->elf && !source_nr_units(image)))
			continue;
		build = table_obtain(builds, hash_text(image->path), 0, sizeof(*build));
		if (!build->recording)
			*build = (struct build){ id, index + 1 };
		if (build->recording <= index &&
		    memcmp(build->id.bytes, id.bytes, BUILD_ID_MAX) != 0)
			return complain("%s has another build of %s than %s; %s",
					decoder_name(decoder), image->name,
					options->files[build->recording - 1],
					"select an --object, or add them up with --force");
	}
	return 0;
}
