/* SPDX-License-Identifier: GPL-2.0-only */
/* The .ini files of a snapshot folder. Sections and keys match in either case, and may repeat. */
#ifndef CSTRACE_INI_H
#define CSTRACE_INI_H

#include "util.h"

/* Its texts are trimmed, and free of quotes and comments. */
struct ini_entry {
	const char *section, *key, *value;
	unsigned int line;
};

struct ini {
	char *path, *text;
	struct ini_entry *entries;	/* in the order of the file */
	size_t nr;
};

int ini_read(struct ini *ini, const char *directory, const char *name);
const struct ini_entry *ini_next(const struct ini *ini, const char *section, const char *key,
				 const struct ini_entry *previous);
const char *ini_need(const struct ini *ini, const char *section, const char *key);
int ini_number(const struct ini *ini, const struct ini_entry *entry, u64 *number);
bool ini_is_key(const char *text, const char *key);
char *ini_item(char **list);
void ini_free(struct ini *ini);

#endif
