// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "report/json.h"

/* It changes only if a member goes, or changes its meaning. */
#define SCHEMA_VERSION	1

static void put_text(FILE *out, const char *text)
{
	char *printable = format("%s", text);

	make_printable(printable);
	fputc('"', out);
	for (const char *at = printable; *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', out);
		fputc(*at, out);
	}
	fputc('"', out);
	free(printable);
}

static void put_key(struct json *json, const char *key)
{
	if (json->has_members)
		fputc(',', json->out);
	json->has_members = true;
	/* Each member of the whole has a line, and so has each row of its tables. */
	if (json->depth == 1 || (json->depth == 2 && !key))
		fputc('\n', json->out);
	if (key)
		fprintf(json->out, "\"%s\":", key);
}

static void open_with(struct json *json, const char *key, const char *brackets)
{
	put_key(json, key);
	fputc(brackets[0], json->out);
	json->closers[json->depth++] = brackets[1];
	json->has_members = false;
}

void json_object(struct json *json, const char *key)
{
	open_with(json, key, "{}");
}

void json_array(struct json *json, const char *key)
{
	open_with(json, key, "[]");
}

/* Close the innermost array or object, and at last the whole. */
void json_close(struct json *json)
{
	fputc(json->closers[--json->depth], json->out);
	json->has_members = true;
	if (!json->depth)
		fputc('\n', json->out);
}

void json_begin(struct json *json, FILE *out, const char *command)
{
	*json = (struct json){ .out = out };
	json_object(json, NULL);
	json_number(json, "schema", SCHEMA_VERSION);
	json_text(json, "command", command);
}

void json_text(struct json *json, const char *key, const char *text)
{
	put_key(json, key);
	if (text)
		put_text(json->out, text);
	else
		fputs("null", json->out);
}

void json_number(struct json *json, const char *key, u64 number)
{
	put_key(json, key);
	fprintf(json->out, "%llu", number);
}

void json_signed(struct json *json, const char *key, s64 number)
{
	put_key(json, key);
	fprintf(json->out, "%lld", number);
}

void json_flag(struct json *json, const char *key, bool flag)
{
	put_key(json, key);
	fputs(flag ? "true" : "false", json->out);
}

void json_verdict(struct json *json, const char *key, const struct verdict *verdict)
{
	char *why = verdict_why(verdict);

	json_object(json, key);
	json_text(json, "kind", verdict_word(verdict));
	json_text(json, "why", why);
	json_number(json, "gaps", verdict->gaps);
	json_number(json, "bytes", verdict->bytes);
	json_number(json, "instructions", verdict->instructions);
	json_close(json);
	free(why);
}
