// SPDX-License-Identifier: GPL-2.0-only
/* cstrace export: the sum of some recordings, for another tool. */
#include <stdlib.h>

#include "program/source.h"
#include "report/export/export.h"

/* The ends of the array that the linker has made. */
extern const struct export_format * const __start_formats[], * const __stop_formats[];

struct export {
	const struct export_format *format;
	struct options *options;
	struct decoder **recs;
	size_t nr_recs;
	struct object *objects;
	size_t nr_objects;
	struct images named;	/* the file of --object */
	struct calltree tree;
};

static const struct export_format *find_format(const char *name)
{
	struct buf names = {};

	for (const struct export_format * const *each = __start_formats; each < __stop_formats;
	     each++) {
		if (name && !strcmp((*each)->name, name)) {
			free(names.data);
			return *each;
		}
		buf_add(&names, " ", 1);
		buf_add(&names, (*each)->name, strlen((*each)->name));
	}
	buf_add(&names, "", 1);
	complain("export needs --format, with one of:%s", names.data);
	free(names.data);
	return NULL;
}

static struct object *new_object(struct export *export)
{
	export->objects = grow(export->objects, export->nr_objects, sizeof(*export->objects));
	return &export->objects[export->nr_objects++];
}

static struct object *object_for(struct export *export, const struct image *image)
{
	struct object *object;

	for (size_t i = 0; i < export->nr_objects; i++)
		if (object_is_image(&export->objects[i], image))
			return &export->objects[i];
	object = new_object(export);
	*object = (struct object){ .path = image->name, .image = image };
	return object;
}

static int by_path(const void *left, const void *right)
{
	return strcmp(((const struct object *)left)->path, ((const struct object *)right)->path);
}

static int count_all_with_lines(struct export *export)
{
	for (size_t i = 0; i < export->nr_recs; i++) {
		struct decoder *rec = export->recs[i];
		struct table by_image = {};
		const struct image *image;
		size_t cursor = 0;

		edges_count(&by_image, rec);
		while ((image = table_next(&decoder_images(rec)->table, &cursor)))
			if (source_nr_units(image))
				object_add(object_for(export, image),
					   &(struct placement){ .image = image }, &by_image,
					   export->options->selection.symbol);
		edges_free_all(&by_image);
	}
	sort(export->objects, export->nr_objects, sizeof(*export->objects), by_path);
	return export->nr_objects ? 0 :
	       complain("none of the code that ran has line tables; build it with -g");
}

static int vet_object(const struct export *export, const struct object *object)
{
	if (!object->recorded)
		return complain("%s: no recording has a file of its name or build ID",
				object->path);
	if (export->format->needs_lines && object->is_module)
		return complain("%s: the line tables of a module cannot be read", object->path);
	if (export->format->needs_lines && !source_nr_units(object->image))
		return complain("%s: has no line tables; build it with -g", object->path);
	return 0;
}

/* Every refusal comes before the decoding, which can take long. */
static int count_object(struct export *export)
{
	struct placements *placements = zalloc(export->nr_recs * sizeof(*placements));
	const struct selection *selection = &export->options->selection;
	struct object *object = new_object(export);
	int err = object_open(object, &export->named, selection->object);

	for (size_t i = 0; i < export->nr_recs && !err; i++)
		err = object_place(object, export->recs[i], &placements[i]);
	err = err ?: vet_object(export, object);
	for (size_t i = 0; i < export->nr_recs; i++) {
		struct table by_image = {};

		if (!err && placements[i].nr)
			edges_count(&by_image, export->recs[i]);
		for (size_t j = 0; j < placements[i].nr; j++)
			object_add(object, &placements[i].list[j], &by_image, selection->symbol);
		edges_free_all(&by_image);
		free(placements[i].list);
	}
	free(placements);
	if (!err && !object->edges.ranges.used)
		complain("warning: none of the selected trace is in %s", object->path);
	return err;
}

static int count(struct export *export)
{
	if (export->format->write_object)
		return export->options->selection.object ? count_object(export) :
							   count_all_with_lines(export);
	for (size_t i = 0; i < export->nr_recs; i++)
		calltree_add_recording(&export->tree, export->recs[i]);
	if (!export->tree.nr && export->options->selection.object)
		return complain("%s: none of the selected trace was decoded in it",
				export->options->selection.object);
	return 0;
}

static int write_out(const struct export *export)
{
	struct options *options = export->options;

	if (output_open(options))
		return EXIT_UNREADABLE;
	if (export->format->write_stacks)
		export->format->write_stacks(options->out, &export->tree);
	for (size_t i = 0; i < export->nr_objects; i++)
		export->format->write_object(options->out, &export->objects[i]);
	return output_close(options, EXIT_WHOLE);
}

static int run_export(struct options *options)
{
	struct export export = { .format = find_format(options->format), .options = options };
	int status = EXIT_UNREADABLE;

	if (!export.format)
		return status;
	if (export.format->write_object && !export.format->needs_lines &&
	    !options->selection.object) {
		complain("--format %s needs --object FILE", options->format);
		return status;
	}
	images_init(&export.named, options->symfs, options->buildid_dir);
	export.recs = (struct decoder **)zalloc(options->nr_files * sizeof(*export.recs));
	for (; export.nr_recs < options->nr_files; export.nr_recs++) {
		export.recs[export.nr_recs] = report_open(options->files[export.nr_recs], options);
		if (!export.recs[export.nr_recs])
			break;
	}
	if (export.nr_recs == options->nr_files && !count(&export))
		status = write_out(&export);

	for (size_t i = 0; i < export.nr_objects; i++)
		object_close(&export.objects[i]);
	free(export.objects);
	calltree_free(&export.tree);
	report_close(export.recs, export.nr_recs);
	images_free(&export.named);
	free((void *)export.recs);
	return status;
}

DEFINE_COMMAND(export) = {
	.name = "export",
	.rank = 70,
	.operands = "--format NAME [FILE...]",
	.summary = "profiles for compilers, coverage and call graphs",
	.details = "Add up recordings, and write them for another tool. The formats are:\n"
		   "  llvm    for llvm-profgen --use-offset=0 --unsymbolized-profile\n"
		   "  bolt    for perf2bolt --pa\n"
		   "  lcov    lines, functions and branches, for genhtml\n"
		   "  folded  instructions at each call stack, for flamegraph.pl\n"
		   "  pprof   the same, for pprof\n"
		   "llvm and bolt need --object: a program, a library, vmlinux or a module.\n",
	.options = SELECTING_OPTIONS " format",
	.run = run_export,
};
