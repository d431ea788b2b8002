// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "program/code.h"
#include "program/module.h"
#include "program/names.h"
#include "program/search.h"
#include "program/source.h"
#include "program/spelling.h"

#define MAX_LINKS	16

enum question { IS_FUNCTION, IS_INLINED_NAME, IS_OBJECT, WHERE_INLINED, NR_QUESTIONS };

struct answer {
	bool known, yes;
	struct inlined_range *ranges;
	size_t nr;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;	/* covers the table */
static struct table answers;

static struct answer *answer_for(enum question question, const void *subject, const char *name)
{
	return table_obtain(&answers, hash_text(name) * NR_QUESTIONS + question,
			    (unsigned long)subject, sizeof(struct answer));
}

static bool symbol_is_called(const struct image *image, const struct symbol *symbol,
			     const char *name)
{
	size_t nr = 0;
	const struct symbol *aliases = image ? symbols_aliases(&image->symbols, symbol, &nr) : NULL;

	for (size_t i = 0; i < nr; i++)
		if (spells(name, aliases[i].name, aliases[i].version))
			return true;
	/* glibc's gettimeofday() is an indirect function whose real code is in the vDSO. */
	return spells(name, symbol->name, symbol->version) ||
	       (!strcmp(name, "gettimeofday") && !strcmp(symbol->name, "__kernel_gettimeofday"));
}

/* Whether @name means all of @function: by any of its symbols, or as it is a clone or a part. */
bool function_is_called(const struct function *function, const char *name)
{
	struct answer *answer;

	pthread_mutex_lock(&lock);
	answer = answer_for(IS_FUNCTION, function, name);
	if (!answer->known)
		answer->yes = !strcmp(function->name, name) ||
			      (function->symbol &&
			       symbol_is_called(function->image, function->symbol, name));
	answer->known = true;
	pthread_mutex_unlock(&lock);
	return answer->yes;
}

/* The name of what @function is a clone or a part of, or else its own. The caller frees it. */
char *source_name(const struct function *function)
{
	const char *own = function->symbol->name;
	char *stem = format("%.*s", (int)without_clone(own), own), *name = demangle(stem);

	free(stem);
	return name;
}

static bool scope_is_called(const struct source_scope *scope, const char *name)
{
	struct answer *answer = answer_for(IS_INLINED_NAME, scope->name, name);

	if (!answer->known)
		answer->yes = spells(name, scope->name, NULL);
	answer->known = true;
	return answer->yes;
}

static void add_range(struct answer *answer, const struct function *host, struct span span,
		      u64 entry)
{
	const struct symbols *symbols = &host->image->symbols;
	struct inlined_range range;

	if (!symbols_offset(symbols, span.start, &range.start) ||
	    !symbols_offset(symbols, entry, &range.entry))
		return;
	range.end = min_u64(range.start + (span.end - span.start), host->symbol->end);
	range.start = max_u64(range.start, host->symbol->start);
	if (range.start < range.end)
		*APPEND(answer->ranges, answer->nr) = range;
}

/* A copy inside a copy of the same function is a recursive call, and part of the outer one. */
static void add_copies(struct answer *answer, const struct function *host,
		       const struct source_scope *outer, const char *name)
{
	for (const struct source_scope *copy = outer->child; copy; copy = copy->sibling) {
		struct span first = { copy->entry, copy->entry + INSN_SIZE };

		if (!scope_is_called(copy, name)) {
			add_copies(answer, host, copy, name);
			continue;
		}
		for (size_t i = 0; i < copy->nr_spans; i++)
			add_range(answer, host, copy->spans[i], copy->entry);
		if (!scope_has(copy, copy->entry))
			add_range(answer, host, first, copy->entry);
	}
}

static void find_copies(struct answer *answer, const struct function *host, const char *name)
{
	u64 address = link_address(host->image, host->symbol->start);
	const struct source_scope *scope = unit_function_at(source_unit_at(host->image, address),
							    address);
	size_t kept = 0;

	if (scope)
		add_copies(answer, host, scope, name);
	sort(answer->ranges, answer->nr, sizeof(*answer->ranges), by_u64);
	/* The entry of one copy can be an instruction of another. */
	for (size_t i = 0; i < answer->nr; i++) {
		struct inlined_range range = answer->ranges[i];

		if (kept)
			range.start = max_u64(range.start, answer->ranges[kept - 1].end);
		if (range.start < range.end)
			answer->ranges[kept++] = range;
	}
	answer->nr = kept;
}

/* The *@nr ranges of @host that are inlined from the function @name, in order. */
const struct inlined_range *inlined_in(const struct function *host, const char *name, size_t *nr)
{
	struct answer *answer;

	pthread_mutex_lock(&lock);
	answer = answer_for(WHERE_INLINED, host, name);
	if (!answer->known && host->image && host->symbol)
		find_copies(answer, host, name);
	answer->known = true;
	pthread_mutex_unlock(&lock);
	*nr = answer->nr;
	return answer->ranges;
}

/* Whether the instruction at @offset is of the function @name, inlined or not. */
bool code_is_called(const struct image *image, u64 offset, const char *name)
{
	const struct function *host = function_of(image, symbol_or_stand_in(image, offset));
	const struct inlined_range *ranges;
	size_t nr;

	if (function_is_called(host, name))
		return true;
	ranges = inlined_in(host, name, &nr);
	nr = count_keys_up_to(ranges, nr, sizeof(*ranges), offset);
	return nr && offset < ranges[nr - 1].end;
}

static void add_entry(u64 **entries, size_t *nr, u64 offset)
{
	for (size_t i = 0; i < *nr; i++)
		if ((*entries)[i] == offset)
			return;
	*APPEND(*entries, *nr) = offset;
}

/* The *@nr offsets at which a call of @name can begin in @image, for the caller to free. */
u64 *entries_of(const struct image *image, const char *name, size_t *nr)
{
	const struct symbols *lists[] = { &image->symbols, stand_ins(image) };
	u64 *entries = NULL;

	*nr = 0;
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (size_t j = 0; j < lists[i]->nr; j++) {
			const struct function *function = function_of(image, &lists[i]->list[j]);
			const struct inlined_range *ranges = NULL;
			const char *own = function->symbol->name;
			size_t nr_ranges = 0;

			/* The cold part of a function is reached only through the rest. */
			if (!function_is_called(function, name))
				ranges = inlined_in(function, name, &nr_ranges);
			else if (!strstr(own, ".cold") || strstr(name, ".cold"))
				add_entry(&entries, nr, function->symbol->start);
			for (size_t k = 0; k < nr_ranges; k++)
				add_entry(&entries, nr, ranges[k].entry);
		}
	}
	return entries;
}

/* "libz", "libz.so" and "libz.so.1" all stand for libz.so.1.3. */
static bool is_library_name(const char *typed, const char *name)
{
	size_t len = strlen(typed);

	if (!name || strncmp(name, typed, len) != 0)
		return false;
	return !name[len] || !strncmp(name + len, ".so", 3) ||
	       (name[len] == '.' && strstr(typed, ".so"));
}

/* Whether the symbolic link @path, in the tree at @root, leads to the last name of @image. */
static bool links_to(const struct image *image, const char *root, char *path)
{
	char target[PATH_MAX];
	bool found = false;

	for (int i = 0; i < MAX_LINKS; i++) {
		ssize_t len = readlink(path, target, sizeof(target) - 1);
		char *next;

		if (len <= 0)
			break;
		target[len] = '\0';
		next = *target == '/' ? format("%s%s", root, target) :
		       format("%.*s%s", (int)(basename(path) - path), path, target);
		free(path);
		path = next;
		found = !strcmp(basename(path), basename(image->path));
	}
	free(path);
	return found;
}

static struct build_id id_of_file(const char *path)
{
	const struct build_id any = {};
	const char *why;
	Elf *elf = search_open(NULL, path, &any, &why);
	struct build_id id = build_id_of(elf);

	elf_end(elf);
	return id;
}

static bool is_image_name(const struct image *image, const char *object)
{
	struct build_id ours = image->id.len ? image->id : build_id_of(image->elf);
	const char *symfs = image->images->symfs, *name = basename(object);
	struct build_id theirs = id_of_file(object);

	if (!strcmp(object, image->path) || !strcmp(object, image->name))
		return true;
	if (ours.len && theirs.len && !memcmp(ours.bytes, theirs.bytes, ours.len))
		return true;
	/* A path to a file tells it from others with its last name. */
	if (name != object && !theirs.len) {
		char *within = format("%s/%s", symfs, object);

		theirs = id_of_file(within);
		free(within);
	}
	if (name != object && ours.len && theirs.len)
		return !memcmp(ours.bytes, theirs.bytes, ours.len);
	return is_library_name(name, basename(image->path)) ||
	       is_library_name(name, soname_of(image->elf)) ||
	       links_to(image, "", format("%s", object)) ||
	       links_to(image, symfs, format("%s/%s", symfs, object)) ||
	       links_to(image, symfs, format("%s%.*s%s", symfs,
					     (int)(basename(image->path) - image->path),
					     image->path, name));
}

bool image_is_called(const struct image *image, const char *object)
{
	struct answer *answer;

	pthread_mutex_lock(&lock);
	answer = answer_for(IS_OBJECT, image, object);
	if (!answer->known)
		answer->yes = is_image_name(image, object);
	answer->known = true;
	pthread_mutex_unlock(&lock);
	return answer->yes;
}

/* @ours is the kernel's name or a module's, in brackets. */
static bool is_kernel_name(const char *ours, const char *object)
{
	char *name = module_name(object);
	bool same = !strcmp(ours, object) || !strcmp(ours, name) ||
		    (!strcmp(ours, "[kernel]") && (!strncmp(basename(object), "vmlinux", 7) ||
						   !strcmp(object, "[kernel.kallsyms]")));

	free(name);
	return same;
}

/* By its path, its last name, its soname, a symbolic link to it, or a file of its build. */
bool object_is_called(const struct function *function, const char *object)
{
	if (*function->object == '[')
		return is_kernel_name(function->object, object);
	return function->image && image_is_called(function->image, object);
}

struct vetting {
	const char *object;
	struct near_names symbols, objects;
	bool has_object;
	const char *missing;	/* a selected image whose file is not at hand */
};

static void offer(struct vetting *vetting, const char *linkage_name)
{
	char *stem = format("%.*s", (int)without_clone(linkage_name), linkage_name);
	char *name = demangle_without_type(stem);

	if (!strstr(name, "@plt"))
		near_names_try(&vetting->symbols, name);
	free(name);
	free(stem);
}

static bool has_function(struct vetting *vetting, const struct image *image,
			 const struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->nr; i++) {
		const struct function *function = function_of(image, &symbols->list[i]);

		if (vetting->object && !object_is_called(function, vetting->object)) {
			if (*function->object == '[')
				near_names_try(&vetting->objects, function->object);
			continue;
		}
		vetting->has_object = true;
		if (!vetting->symbols.typed || function_is_called(function, vetting->symbols.typed))
			return true;
		if (!function->symbol->stands_in)
			offer(vetting, function->symbol->name);
	}
	return false;
}

static bool has_inlined(struct vetting *vetting, const struct image *image)
{
	struct table seen = {};
	bool found = false;

	for (size_t i = 0; i < source_nr_units(image) && !found; i++) {
		const struct source_unit *unit = source_unit(image, i);

		for (size_t j = 0; j < unit->nr_scopes && !found; j++) {
			const char *name = unit->scopes[j]->name;

			if (!unit->scopes[j]->parent || table_find(&seen, (unsigned long)name, 0))
				continue;
			table_obtain(&seen, (unsigned long)name, 0, 1);
			found = spells(vetting->symbols.typed, name, NULL);
			offer(vetting, name);
		}
	}
	table_free(&seen);
	return found;
}

static bool has_code(struct vetting *vetting, struct images *images, struct image *image)
{
	bool loaded = image_load(images, image);
	bool selected = !vetting->object || image_is_called(image, vetting->object);

	if (*image->path == '/')
		near_names_try(&vetting->objects, soname_of(image->elf) ?: basename(image->name));
	vetting->has_object |= selected;
	if (selected && !vetting->symbols.typed)
		return true;
	if (selected && !loaded && *image->path == '/' && !image_is_anonymous(image))
		vetting->missing = image->name;
	if (has_function(vetting, image, &image->symbols) ||
	    (loaded && has_function(vetting, image, stand_ins(image))))
		return true;
	if (!selected)
		return false;
	for (size_t i = 0; i < image->symbols.nr_aliases; i++)
		offer(vetting, image->symbols.aliases[i].name);
	return has_inlined(vetting, image);
}

/*
 * For a selection that came out empty: 0 if there is such code, which then did not run.
 * If not, say so and offer names that are near. @symbol or @object may be NULL.
 */
int names_vet(struct images *images, const char *symbol, const char *object)
{
	struct vetting vetting = {
		.object = object,
		.symbols.typed = symbol,
		.objects.typed = object ? basename(object) : "",
	};
	bool found = !symbol && !object;
	char *symbols, *objects;
	struct image *image;
	size_t cursor = 0;

	while (!found && (image = table_next(&images->table, &cursor)))
		found = has_code(&vetting, images, image);
	symbols = near_names_finish(&vetting.symbols);
	objects = near_names_finish(&vetting.objects);
	if (!found && object && !vetting.has_object)
		complain("no program, library or module is called %s%s", object, objects);
	else if (!found && vetting.missing)
		complain("no function is called %s, unless in a missing file such as %s%s", symbol,
			 vetting.missing, symbols);
	else if (!found)
		complain("no function%s%s is called %s%s", object ? " of " : "", object ?: "",
			 symbol, symbols);
	free(objects);
	free(symbols);
	return found ? 0 : -1;
}

void names_forget(void)
{
	struct answer *answer;
	size_t cursor = 0;

	while ((answer = table_next(&answers, &cursor)))
		free(answer->ranges);
	table_free(&answers);
}
