// SPDX-License-Identifier: GPL-2.0-only
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "report/export/cases.h"

#define CASE	"^[ \t]*(case[ \t(].*|default[ \t]*):"
/* What may part a label from the next code, though it has none itself. */
#define END	"^[ \t]*#|[}]|\\bbreak\\b"

static void read_lines(struct cases *cases, FILE *file)
{
	regex_t label, end;
	char *text = NULL;
	size_t room = 0;

	regcomp(&label, CASE, REG_EXTENDED | REG_NOSUB);
	regcomp(&end, END, REG_EXTENDED | REG_NOSUB);
	while (getline(&text, &room, file) > 0) {
		cases->lines = grow(cases->lines, cases->nr, sizeof(*cases->lines));
		if (!regexec(&end, text, 0, NULL, 0))
			cases->lines[cases->nr++] = LINE_END;
		else if (!regexec(&label, text, 0, NULL, 0))
			cases->lines[cases->nr++] = LINE_CASE;
		else
			cases->lines[cases->nr++] = LINE_OTHER;
	}
	regfree(&end);
	regfree(&label);
	free(text);
}

static void load(struct cases *cases, const char *path)
{
	struct stat st;
	FILE *file;

	cases_free(cases);
	*cases = (struct cases){ .path = path };
	file = !stat(path, &st) && S_ISREG(st.st_mode) ? fopen(path, "re") : NULL;
	if (!file)
		return;
	read_lines(cases, file);
	fclose(file);
}

/*
 * The first of the labels that lead to @line, or 0. The last line with code before
 * it is @after. @cases starts zeroed, and keeps the last file that was asked about.
 */
unsigned int cases_label(struct cases *cases, const char *path, unsigned int after,
			 unsigned int line)
{
	unsigned int label = 0;

	if (!cases->path || strcmp(cases->path, path) != 0)
		load(cases, path);
	if (!cases->lines || line > cases->nr)
		return 0;
	for (line--; line > after && cases->lines[line - 1] != LINE_END; line--)
		if (cases->lines[line - 1] == LINE_CASE)
			label = line;
	return label;
}

void cases_free(struct cases *cases)
{
	free(cases->lines);
}
