// SPDX-License-Identifier: GPL-2.0-only
/* cstrace export: the sum of some recordings, for another tool. */
#include <stdlib.h>
#include <sys/resource.h>

#include "report/export/export.h"
#include "report/export/fitness.h"

/* The ends of the array that the linker has made. */
extern const struct export_format * const __start_formats[], * const __stop_formats[];

struct export {
	const struct export_format *format;
	struct options *options;
	struct decoder **open;	/* the recordings that the sums point into */
	size_t nr_open;
	struct table builds;
	struct images named;	/* the file of --object */

	/* The sums. */
	struct object *objects;
	size_t nr_objects;
	struct calltree tree;
	struct sites sites;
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

/* The object of --object, if the format is about objects. */
static struct object *named_object(const struct export *export)
{
	return export->options->selection.object ? export->objects : NULL;
}

static void place_all_with_lines(struct export *export, struct decoder *decoder)
{
	const struct image *image;
	size_t cursor = 0;

	while ((image = table_next(&decoder_images(decoder)->table, &cursor))) {
		size_t i = 0;

		if (!source_nr_units(image))
			continue;
		while (i < export->nr_objects && !object_is_image(&export->objects[i], image))
			i++;
		if (i == export->nr_objects)
			*APPEND(export->objects, export->nr_objects) = (struct object){
				.path = image->name,
				.options = export->options,
				.image = image,
			};
		object_place_at(&export->objects[i], image);
	}
}

/* A pipe tells of its files only as it is read, so what is checked before is checked again. */
static int add_recording(struct export *export, struct decoder *decoder, size_t index)
{
	const struct export_format *format = export->format;
	const struct options *options = export->options;
	struct object *object = named_object(export);
	struct table by_image = {};
	int err = 0;

	if (object && object_vet_build(object, decoder))
		return -1;
	if (format->write_stacks)
		calltree_add_recording(&export->tree, decoder);
	else if (format->write_sites)
		sites_add_recording(&export->sites, decoder);
	else
		edges_count(&by_image, decoder);

	if (object && options->command)
		err = object_open_late(object, &export->named, decoder);
	if (object)
		err = err ?: object_place(object, decoder);
	else if (!options->force && options->nr_files > 1)
		err = vet_builds(&export->builds, decoder, options, index, format->needs_lines);
	if (!object && format->needs_lines)
		place_all_with_lines(export, decoder);
	if (!err && format->needs_all_trace && !options->force)
		err = vet_coverage(decoder);
	for (size_t i = 0; format->write_object && i < export->nr_objects; i++)
		object_add(&export->objects[i], &by_image);
	edges_free_all(&by_image);
	return err;
}

static bool is_needed(const struct export *export, struct decoder *decoder)
{
	for (size_t i = 0; export->objects && i < export->nr_objects; i++)
		if (export->objects[i].image &&
		    export->objects[i].image->images == decoder_images(decoder))
			return true;
	return !export->format->write_object;
}

/* A fleet's recordings are many, so each is closed as soon as it can be. */
static int add_recordings(struct export *export)
{
	const struct options *options = export->options;
	struct rlimit files;
	int err = 0;

	if (options->nr_files > 1 && !getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	for (size_t i = 0; i < options->nr_files && !err; i++) {
		struct decoder *decoder = report_open(options->files[i], options);

		if (!decoder)
			return -1;
		err = add_recording(export, decoder, i);
		if (i + 1 == options->nr_files || is_needed(export, decoder))
			*APPEND(export->open, export->nr_open) = decoder;
		else
			report_close(&decoder, 1);
	}
	return err;
}

static void warn_of_split_units(const struct object *object)
{
	size_t lacking = 0;

	for (size_t i = 0; i < source_nr_units(object->image); i++)
		lacking += source_unit(object->image, i)->lacks_dwo;
	if (lacking)
		complain("warning: %s: the .dwo file of %zu unit%s is missing; %s", object->path,
			 lacking, lacking == 1 ? "" : "s", "only line tables and symbols are used");
}

static int vet_object(const struct export *export, const struct object *object)
{
	if (!object->recorded || !object->image)
		return complain("%s: no recording has a file of its name or build ID",
				object->path);
	if (is_module(object) && (export->format->needs_lines || export->format->write_sites))
		return complain("%s: the line tables of a module cannot be read", object->path);
	if (!export->format->needs_lines)
		return 0;
	if (!source_nr_units(object->image))
		return complain("%s: has no line tables; build it with -g, or give --debug-file",
				object->path);
	warn_of_split_units(object);
	return 0;
}

/* Where nothing is selected, the last recording tells whether a name is wrong. */
static int vet_sums(const struct export *export)
{
	const struct selection *selection = &export->options->selection;
	struct images *images = decoder_images(export->open[export->nr_open - 1]);
	const struct object *named = named_object(export);
	bool ran = export->tree.nr || export->sites.runs.used;

	if (named && !named->image && names_vet(images, NULL, named->path))
		return -1;
	if (export->format->needs_lines && !export->nr_objects)
		return complain("none of the code that ran has line tables; %s",
				"build it with -g, or give --debug-file");
	for (size_t i = 0; export->objects && i < export->nr_objects; i++) {
		if (vet_object(export, &export->objects[i]))
			return -1;
		ran |= export->objects[i].edges.ranges.used > 0;
	}
	if (ran)
		return 0;
	if (names_vet(images, selection->symbol, named ? NULL : selection->object))
		return -1;
	if (!named && selection->object)
		return complain("%s: none of the selected trace was decoded in it",
				selection->object);
	complain("warning: none of the selected trace is in %s",
		 named ? named->path : "the export");
	return 0;
}

static int by_path(const void *left, const void *right)
{
	return strcmp(((const struct object *)left)->path, ((const struct object *)right)->path);
}

/* What is made from lines is made first, so that an empty result leaves an old output alone. */
static int write_objects(const struct export *export, char **text, size_t *len)
{
	FILE *out = checked(open_memstream(text, len));

	sort(export->objects, export->nr_objects, sizeof(*export->objects), by_path);
	for (size_t i = 0; i < export->nr_objects; i++)
		export->format->write_object(out, &export->objects[i]);
	fclose(out);
	return *len || !export->format->needs_lines ? 0 :
	       complain("there is nothing to write: no selected function has source lines");
}

static int write_out(const struct export *export)
{
	const struct export_format *format = export->format;
	struct options *options = export->options;
	int status = EXIT_UNREADABLE;
	char *text = NULL;
	size_t len = 0;

	if ((!format->write_object || !write_objects(export, &text, &len)) &&
	    !output_open(options)) {
		if (format->write_stacks)
			format->write_stacks(options->out, &export->tree);
		else if (format->write_sites)
			format->write_sites(options->out, &export->sites, export->objects);
		else if (text)
			fwrite(text, 1, len, options->out);
		status = output_close(options, EXIT_WHOLE);
	}
	free(text);
	return status;
}

static int vet(const struct options *options)
{
	const struct export_format *format = find_format(options->format);

	if (!format)
		return -1;
	if (format->needs_object && !options->selection.object)
		return complain("--format %s needs --object FILE", options->format);
	if (options->by && !format->weighs)
		return complain("--format %s only counts instructions", options->format);
	if (options->gcov_version && strcmp(format->name, "gcc") != 0)
		return complain("--gcov-version is for --format gcc");
	return 0;
}

static int run_export(struct options *options)
{
	const struct export_format *format = find_format(options->format);
	struct export export = { .format = format, .options = options };
	int status = EXIT_UNREADABLE, err = 0;

	images_init(&export.named, options->symfs, options->buildid_dir);
	if (options->selection.object && (format->needs_object || format->needs_lines))
		*APPEND(export.objects, export.nr_objects) =
			(struct object){ .path = options->selection.object, .options = options };
	if (export.objects && !options->command)
		err = object_open(export.objects, &export.named, options);
	if (!err && !add_recordings(&export) && !vet_sums(&export))
		status = write_out(&export);

	for (size_t i = 0; i < export.nr_objects; i++)
		object_close(&export.objects[i]);
	free(export.objects);
	calltree_free(&export.tree);
	sites_free(&export.sites);
	table_free(&export.builds);
	report_close(export.open, export.nr_open);
	images_free(&export.named);
	free((void *)export.open);
	return status;
}

DEFINE_COMMAND(export) = {
	.name = "export",
	.rank = 70,
	.operands = "--format NAME [FILE...]",
	.summary = "profiles for compilers, coverage and call graphs",
	.details = "Add up recordings, and write them for another tool. The formats are:\n"
		   "  llvm         for llvm-profgen --use-offset=0 --unsymbolized-profile\n"
		   "  llvm-stacks  with calling contexts, for llvm-profgen --perfscript\n"
		   "  gcc          for gcc -fauto-profile\n"
		   "  bolt         for perf2bolt --pa\n"
		   "  lcov         lines, functions and branches, for genhtml\n"
		   "  folded       instructions at each call stack, for flamegraph.pl\n"
		   "  pprof        the same by line, for pprof and go build -pgo\n"
		   "The first four need --object: a program, a library, vmlinux or a module.\n",
	.options = SELECTING_OPTIONS " format by force gcov-version",
	.vet = vet,
	.run = run_export,
};
