/* SPDX-License-Identifier: GPL-2.0-only */
/* What --json writes: one object, whose schema is in the manual. */
#ifndef CSTRACE_JSON_H
#define CSTRACE_JSON_H

#include <stdio.h>

#include "decoder.h"

#define JSON_MAX_DEPTH	256

struct json {
	FILE *out;
	size_t depth;
	bool has_members;	/* the innermost array or object */
	char closers[JSON_MAX_DEPTH];
};

/* A @key is NULL within an array. A @text may have any bytes, or be NULL. */
void json_begin(struct json *json, FILE *out, const char *command);
void json_object(struct json *json, const char *key);
void json_array(struct json *json, const char *key);
void json_close(struct json *json);
void json_text(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, u64 number);
void json_signed(struct json *json, const char *key, s64 number);
void json_flag(struct json *json, const char *key, bool flag);
void json_verdict(struct json *json, const char *key, const struct verdict *verdict);

#endif
