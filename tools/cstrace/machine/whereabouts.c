// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "machine/whereabouts.h"
#include "program/lines.h"
#include "program/spelling.h"

#define LIBRARY_DIRS	"/usr/local/lib:/usr/lib/aarch64-linux-gnu:/usr/lib64:/usr/lib"

/* Takes @path. */
static void add_file(struct images *images, const char ***paths, size_t *nr, char *path)
{
	size_t known = images->table.used;
	const struct image *image = path ? images_get(images, path, NULL) : NULL;

	if (image && images->table.used > known) {
		*paths = (const char **)grow((void *)*paths, *nr, sizeof(**paths));
		(*paths)[(*nr)++] = image->path;
	}
	free(path);
}

/* The real path of a library that is not loaded yet, to be freed, or NULL. */
static char *library_path(const char *object)
{
	char *directories = format("%s:" LIBRARY_DIRS, getenv("LD_LIBRARY_PATH") ?: "");
	char *found = realpath(object, NULL), *rest = directories, *directory;

	while (!found && !strchr(object, '/') && (directory = strtok_r(NULL, ":", &rest))) {
		char *path = format("%s/%s", directory, object);

		found = realpath(path, NULL);
		free(path);
	}
	free(directories);
	return found;
}

/* The files with code that @processes have or will load, in that order. The caller frees it. */
static const char **list_files(struct images *images, const struct ids *processes,
			       const struct options *options, size_t *nr)
{
	const char **paths = NULL;
	struct code_map map = {};
	FILE *lines;

	for (size_t i = 0; i < processes->nr; i++) {
		lines = proc_open_maps(processes->list[i]);
		while (lines && proc_next_map(lines, &map))
			add_file(images, &paths, nr, format("%s", map.path));
		if (lines)
			fclose(lines);
	}
	if (options->command && processes->nr) {
		char *ldd = format("ldd \"$(readlink /proc/%d/exe)\" 2>&1", *processes->list);

		lines = popen(ldd, "re"); /* NOLINT(cert-env33-c): the words are ours */
		while (lines && fgets(map.line, sizeof(map.line), lines)) {
			char *arrow = strstr(map.line, "=> /"), *address = strrchr(map.line, '(');

			if (!arrow || !address || address < arrow)
				continue;
			address[-1] = '\0';
			add_file(images, &paths, nr, realpath(arrow + strlen("=> "), NULL));
		}
		if (lines)
			pclose(lines);
		free(ldd);
	}
	if (options->selection.object)
		add_file(images, &paths, nr, library_path(options->selection.object));
	return paths;
}

static void close_files(struct images *images, const char **paths)
{
	free((void *)paths);
	names_forget();
	lines_forget();
	functions_forget();
	images_free(images);
}

static void search_kernel(struct whereabouts *where, const char *symbol)
{
	FILE *kallsyms = fopen("/proc/kallsyms", "re");
	char line[1024];

	while (kallsyms && fgets(line, sizeof(line), kallsyms)) {
		char *rest;
		u64 address = strtoull(line, &rest, 16);
		const char *type = strtok_r(rest, " ", &rest);
		const char *name = strtok_r(NULL, "\t\n", &rest);

		if (name && strchr("tTwW", *type) && !strncmp(name, symbol, strlen(symbol)) &&
		    !strstr(name, ".cold") && spells(symbol, name, NULL))
			*APPEND(where->entries, where->nr) = address;
	}
	if (kallsyms)
		fclose(kallsyms);
}

/* For a function that was not found. Returns whether it has said that the kernel has it. */
bool whereabouts_hint_at_kernel(const char *symbol, const struct options *options)
{
	struct whereabouts where = {};

	if (!options->kernel)
		search_kernel(&where, symbol);
	if (where.nr)
		complain("the kernel has a function %s; add --kernel", symbol);
	free(where.entries);
	return where.nr;
}

/* Look in the options' object or, without one, everywhere. Prints the cause of a failure. */
int whereabouts_find(struct whereabouts *where, const struct ids *processes, const char *symbol,
		     const struct options *options)
{
	const char *object = options->selection.object, **paths;
	struct images images;
	size_t nr = 0;

	images_init(&images, NULL, NULL);
	paths = list_files(&images, processes, options, &nr);
	for (size_t i = 0; i < nr && !where->nr; i++) {
		struct image *image = images_get(&images, paths[i], NULL);

		if (image_load(&images, image) && (!object || image_is_called(image, object)))
			where->entries = entries_of(image, symbol, &where->nr);
		if (where->nr)
			where->path = format("%s", paths[i]);
	}
	if (!where->nr && options->kernel)
		search_kernel(where, symbol);
	if (!where->nr && !names_vet(&images, symbol, object))
		complain("%s has no code of its own at which to stop", symbol);
	else if (!where->nr && !whereabouts_hint_at_kernel(symbol, options) && !object)
		complain("if it is in a library that is loaded later, name that with --object");
	close_files(&images, paths);
	sort(where->entries, where->nr, sizeof(u64), by_u64);
	return where->nr ? 0 : -1;
}

/* Say now, and not after days, if running processes lack the selected function. */
void whereabouts_vet(const struct ids *processes, const struct options *options)
{
	const struct selection *selection = &options->selection;
	struct images images;
	const char **paths;
	size_t nr = 0;

	images_init(&images, NULL, NULL);
	paths = list_files(&images, processes, options, &nr);
	if (names_vet(&images, selection->symbol, selection->object) &&
	    !whereabouts_hint_at_kernel(selection->symbol, options))
		complain("warning: only code that is loaded later can have it");
	close_files(&images, paths);
}
