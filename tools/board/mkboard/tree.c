// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <libfdt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tree.h"

#define MAX_BLOB	(2 << 20)	/* the most that an arm64 kernel accepts */
#define MAX_DEPTH	64

void die(const char *fmt, ...)
{
	va_list args;

	fputs("mkboard: ", stderr);
	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	fputc('\n', stderr);
	exit(2);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, fmt);
	len = vasprintf(&text, fmt, args);
	va_end(args);
	if (len < 0)
		die("out of memory");
	return text;
}

bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		die("out of memory");
	return memory;
}

struct node *node_add(struct node *parent, const char *name)
{
	struct node *node = allocate(sizeof(*node));

	node->name = name;
	node->parent = parent;
	if (parent) {
		struct node **link = &parent->children;

		while (*link)
			link = &(*link)->next;
		*link = node;
	}
	return node;
}

struct node *node_child(const struct node *parent, const char *name)
{
	struct node *child = parent ? parent->children : NULL;

	while (child && strcmp(child->name, name) != 0)
		child = child->next;
	return child;
}

/* The node after @node in a walk of @root, parents first. */
struct node *tree_next(const struct node *node, const struct node *root)
{
	if (node->children)
		return node->children;
	while (node != root && !node->next)
		node = node->parent;
	return node == root ? NULL : node->next;
}

uint32_t tree_max_phandle(const struct node *root)
{
	uint32_t max = 0;

	for (const struct node *node = root; node; node = tree_next(node, root))
		if (prop_u32(node, "phandle") > max)
			max = prop_u32(node, "phandle");
	return max;
}

const struct node *tree_find(const struct node *root, const char *compatible)
{
	const struct node *node = root;

	while (node && !node_is(node, compatible))
		node = tree_next(node, root);
	return node;
}

struct node *tree_find_phandle(struct node *root, uint32_t phandle)
{
	struct node *node = phandle ? root : NULL;

	while (node && prop_u32(node, "phandle") != phandle)
		node = tree_next(node, root);
	return node;
}

/* Gives the node a phandle if it has none. */
uint32_t node_phandle(struct node *node)
{
	const struct node *root = node;

	while (root->parent)
		root = root->parent;
	if (!prop_u32(node, "phandle"))
		prop_set_u32(node, "phandle", tree_max_phandle(root) + 1);
	return prop_u32(node, "phandle");
}

/* The GIC's number for the node's first interrupt, or 0. */
unsigned int node_interrupt(const struct node *node)
{
	uint64_t cells = prop_u64(node, "interrupts", 0);
	bool private = cells >> 32;

	return prop_find(node, "interrupts") ? (uint32_t)cells + (private ? 16 : 32) : 0;
}

bool node_is(const struct node *node, const char *compatible)
{
	const struct property *prop = prop_find(node, "compatible");

	return prop && fdt_stringlist_contains(prop->value, (int)prop->len, compatible);
}

static struct property **prop_link(struct node *node, const char *name)
{
	struct property **link = &node->properties;

	while (*link && strcmp((*link)->name, name) != 0)
		link = &(*link)->next;
	return link;
}

struct property *prop_find(const struct node *node, const char *name)
{
	return node ? *prop_link((struct node *)node, name) : NULL;
}

/* The first cell, or 0. */
uint32_t prop_u32(const struct node *node, const char *name)
{
	const struct property *prop = prop_find(node, name);

	return prop && prop->len >= sizeof(fdt32_t) ? fdt32_ld(prop->value) : 0;
}

/* A pair of cells, or 0. */
uint64_t prop_u64(const struct node *node, const char *name, unsigned int index)
{
	const struct property *prop = prop_find(node, name);

	if (!prop || prop->len / sizeof(fdt64_t) <= index)
		return 0;
	return fdt64_ld((const fdt64_t *)prop->value + index);
}

/* The first string, or "". */
const char *prop_string(const struct node *node, const char *name)
{
	const struct property *prop = prop_find(node, name);

	return prop ? prop->value : "";
}

bool prop_mentions(const struct node *node, const char *name, const char *text)
{
	const struct property *prop = prop_find(node, name);

	return prop && memmem(prop->value, prop->len, text, strlen(text));
}

/* A value is always followed by a NUL, so that it is safe to read as a string. */
void prop_append(struct node *node, const char *name, const void *value, size_t len)
{
	struct property **link = prop_link(node, name);
	struct property *prop = *link ? *link : allocate(sizeof(*prop));
	char *joined = allocate(prop->len + len + 1);

	if (prop->len)
		memcpy(joined, prop->value, prop->len);
	memcpy(joined + prop->len, value, len);
	prop->name = name;
	prop->value = joined;
	prop->len += len;
	*link = prop;
}

void prop_remove(struct node *node, const char *name)
{
	struct property **link = prop_link(node, name);

	if (*link)
		*link = (*link)->next;
}

void prop_set(struct node *node, const char *name, const void *value, size_t len)
{
	prop_remove(node, name);
	prop_append(node, name, value, len);
}

void prop_set_flag(struct node *node, const char *name)
{
	prop_set(node, name, "", 0);
}

void prop_set_string(struct node *node, const char *name, const char *value)
{
	prop_set(node, name, value, strlen(value) + 1);
}

void prop_set_u32(struct node *node, const char *name, uint32_t value)
{
	fdt32_t cell = cpu_to_fdt32(value);

	prop_set(node, name, &cell, sizeof(cell));
}

void prop_set_u64(struct node *node, const char *name, uint64_t value)
{
	fdt64_t cells = cpu_to_fdt64(value);

	prop_set(node, name, &cells, sizeof(cells));
}

static struct node *unflatten(const void *fdt, int offset, struct node *parent, int depth)
{
	struct node *node = node_add(parent, format("%s", fdt_get_name(fdt, offset, NULL)));
	int at;

	if (depth > MAX_DEPTH)
		die("%s is nested more than %d deep", node->name, MAX_DEPTH);
	fdt_for_each_property_offset(at, fdt, offset) {
		const char *name;
		int len;
		const void *value = fdt_getprop_by_offset(fdt, at, &name, &len);

		prop_set(node, format("%s", name), value, len);
	}
	fdt_for_each_subnode(at, fdt, offset)
		unflatten(fdt, at, node, depth + 1);
	return node;
}

struct node *tree_load(const char *path)
{
	FILE *file = fopen(path, "r");
	void *fdt = allocate(MAX_BLOB);
	struct node *root;
	size_t size;
	int err;

	if (!file)
		die("%s: %s", path, strerror(errno));
	size = fread(fdt, 1, MAX_BLOB, file);
	fclose(file);
	err = fdt_check_full(fdt, size);
	if (err || !fdt_get_name(fdt, 0, NULL))
		die("%s is not a device tree blob (%s)", path, fdt_strerror(err));
	root = unflatten(fdt, 0, NULL, 0);
	free(fdt);
	return root;
}

static bool flatten(void *fdt, const struct node *node)
{
	if (fdt_begin_node(fdt, node->name))
		return false;
	for (const struct property *prop = node->properties; prop; prop = prop->next)
		if (fdt_property(fdt, prop->name, prop->value, (int)prop->len))
			return false;
	for (const struct node *child = node->children; child; child = child->next)
		if (!flatten(fdt, child))
			return false;
	return !fdt_end_node(fdt);
}

void tree_save(const struct node *root, const char *path)
{
	void *fdt = allocate(MAX_BLOB);
	FILE *file;

	if (fdt_create(fdt, MAX_BLOB) || fdt_finish_reservemap(fdt) || !flatten(fdt, root) ||
	    fdt_finish(fdt))
		die("the device tree is larger than %d bytes", MAX_BLOB);
	file = fopen(path, "w");
	if (!file || fwrite(fdt, fdt_totalsize(fdt), 1, file) != 1 || fclose(file))
		die("%s: %s", path, strerror(errno));
	free(fdt);
}
