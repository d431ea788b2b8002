/* SPDX-License-Identifier: GPL-2.0-only */
/* A device tree in memory, where it is easy to edit. Nothing is ever freed. */
#ifndef MKBOARD_TREE_H
#define MKBOARD_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct property {
	struct property *next;
	const char *name;
	void *value;
	size_t len;
};

struct node {
	struct node *parent, *children, *next;
	const char *name;
	struct property *properties;
};

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define PRINTF_LIKE	__attribute__((__format__(__printf__, 1, 2)))

PRINTF_LIKE _Noreturn void die(const char *fmt, ...);
PRINTF_LIKE char *format(const char *fmt, ...);
bool starts_with(const char *text, const char *prefix);

struct node *tree_load(const char *path);
void tree_save(const struct node *root, const char *path);
struct node *tree_next(const struct node *node, const struct node *root);
uint32_t tree_max_phandle(const struct node *root);
const struct node *tree_find(const struct node *root, const char *compatible);
struct node *tree_find_phandle(struct node *root, uint32_t phandle);

struct node *node_add(struct node *parent, const char *name);
struct node *node_child(const struct node *parent, const char *name);
uint32_t node_phandle(struct node *node);
unsigned int node_interrupt(const struct node *node);
bool node_is(const struct node *node, const char *compatible);

struct property *prop_find(const struct node *node, const char *name);
uint32_t prop_u32(const struct node *node, const char *name);
uint64_t prop_u64(const struct node *node, const char *name, unsigned int index);
const char *prop_string(const struct node *node, const char *name);
bool prop_mentions(const struct node *node, const char *name, const char *text);
void prop_set(struct node *node, const char *name, const void *value, size_t len);
void prop_set_flag(struct node *node, const char *name);
void prop_set_string(struct node *node, const char *name, const char *value);
void prop_set_u32(struct node *node, const char *name, uint32_t value);
void prop_set_u64(struct node *node, const char *name, uint64_t value);
void prop_append(struct node *node, const char *name, const void *value, size_t len);
void prop_remove(struct node *node, const char *name);

#endif
