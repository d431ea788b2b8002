// SPDX-License-Identifier: GPL-2.0-only
/* Each function that fails has printed the cause. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "file.h"
#include "input/ini.h"

#define MAX_SIZE	BIT(20)
#define MAX_ENTRIES	4096
#define UTF8_MARK	"\xef\xbb\xbf"

static char *trim(char *text)
{
	size_t len;

	while (isspace((u8)*text))
		text++;
	for (len = strlen(text); len && isspace((u8)text[len - 1]);)
		len--;
	if (len >= 2 && strchr("\"'", text[0]) && text[len - 1] == text[0]) {
		text++;
		len -= 2;
	}
	text[len] = '\0';
	make_printable(text);
	return text;
}

/* A comment starts a line or follows a space, outside quotes. */
static void drop_comment(char *line)
{
	bool quoted = false;

	for (char *at = line; *at; at++) {
		quoted ^= *at == '"';
		if (!quoted && (*at == ';' || *at == '#') && (at == line || isspace((u8)at[-1]))) {
			*at = '\0';
			return;
		}
	}
}

static int take_line(struct ini *ini, char *line, struct ini_entry *entry)
{
	char *end;

	drop_comment(line);
	while (isspace((u8)*line))
		line++;
	if (!*line)
		return 0;
	end = strchr(line, *line == '[' ? ']' : '=');
	if (!end || (*line != '[' && !entry->section))
		return complain("%s:%u: expected [section]%s", ini->path, entry->line,
				entry->section ? " or key=value" : "");
	*end = '\0';
	if (*line == '[') {
		entry->section = trim(line + 1);
		return 0;
	}
	if (ini->nr == MAX_ENTRIES)
		return complain("%s: more than %d entries", ini->path, MAX_ENTRIES);
	entry->key = trim(line);
	entry->value = trim(end + 1);
	ini->entries = grow(ini->entries, ini->nr, sizeof(*entry));
	ini->entries[ini->nr++] = *entry;
	return 0;
}

static int read_text(struct ini *ini)
{
	u64 size;
	int fd = file_open_regular(ini->path, &size), err = 0;

	if (fd < 0) {
		complain("%s: %s", ini->path, strerror(errno));
		return -1;
	}
	ini->text = zalloc(min_u64(size, MAX_SIZE) + 1);
	if (size > MAX_SIZE)
		err = complain("%s: larger than 1 MiB", ini->path);
	else if (!file_read(fd, ini->text, size, 0))
		err = complain("%s: cannot be read", ini->path);
	else if (strlen(ini->text) != size)
		err = complain("%s: holds zero bytes; save it as UTF-8 text", ini->path);
	close(fd);
	return err;
}

/* Call ini_free() afterwards, even on failure. */
int ini_read(struct ini *ini, const char *directory, const char *name)
{
	struct ini_entry entry = {};
	char *line;

	*ini = (struct ini){ .path = format("%s/%s", directory, name) };
	if (read_text(ini))
		return -1;
	line = ini->text;
	if (!strncmp(line, UTF8_MARK, strlen(UTF8_MARK)))
		line += strlen(UTF8_MARK);
	while (*line) {
		char *end = line + strcspn(line, "\r\n");
		char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : !!*end);

		*end = '\0';
		entry.line++;
		if (take_line(ini, line, &entry))
			return -1;
		line = next;
	}
	return 0;
}

void ini_free(struct ini *ini)
{
	free(ini->entries);
	free(ini->text);
	free(ini->path);
}

/* A key may be followed by details in brackets, such as a register's number and size. */
bool ini_is_key(const char *text, const char *key)
{
	size_t len = strlen(key);

	return !strncasecmp(text, key, len) &&
	       (!text[len] || text[len + strspn(text + len, " ")] == '(');
}

/* Walk the entries with @key, or with any if it is NULL, starting from @previous == NULL. */
const struct ini_entry *ini_next(const struct ini *ini, const char *section, const char *key,
				 const struct ini_entry *previous)
{
	for (size_t i = previous ? previous - ini->entries + 1 : 0; i < ini->nr; i++)
		if (!strcasecmp(ini->entries[i].section, section) &&
		    (!key || ini_is_key(ini->entries[i].key, key)))
			return &ini->entries[i];
	return NULL;
}

const char *ini_need(const struct ini *ini, const char *section, const char *key)
{
	const struct ini_entry *entry = ini_next(ini, section, key, NULL);

	if (entry && *entry->value)
		return entry->value;
	complain("%s: [%s] has no \"%s\"", ini->path, section, key);
	return NULL;
}

/* Decimal, or hexadecimal after 0x. With no @entry, *@number stays as it is. */
int ini_number(const struct ini *ini, const struct ini_entry *entry, u64 *number)
{
	char *end;

	if (!entry)
		return 0;
	errno = 0;
	*number = strtoull(entry->value, &end, strncasecmp(entry->value, "0x", 2) ? 10 : 16);
	if (errno || *end || !isdigit((u8)*entry->value))
		return complain("%s:%u: %s is not a 64-bit number", ini->path, entry->line,
				entry->key);
	return 0;
}

/* The next item of a list with commas, which is taken apart. NULL after the last. */
char *ini_item(char **list)
{
	char *item;

	while ((item = strsep(list, ","))) {
		item = trim(item);
		if (*item)
			break;
	}
	return item;
}
