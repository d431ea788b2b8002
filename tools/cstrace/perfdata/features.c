// SPDX-License-Identifier: GPL-2.0-only
/* What perf's feature sections tell of the machine and of the command line. */
#include <stdlib.h>

#include "perfdata/perffile.h"

#define MAX_SECTION	BIT(20)

/* The start of a section, with a zero after it. The caller frees the data. */
static struct buf read_section(const struct perf_file *file, unsigned int feature)
{
	struct extent section = file->features[feature];
	const struct buf *kept = &file->kept[feature];
	size_t len = kept->len ?: min_u64(section.size, MAX_SECTION);
	struct buf buf = { .data = zalloc(len + 1), .len = len };

	if (kept->len)
		memcpy(buf.data, kept->data, len);
	else if (!perf_file_read(file, buf.data, len, section.offset))
		buf.len = 0;
	return buf;
}

/* The string at *@at, which is a 32-bit length and then the text, or NULL. */
static const char *next_string(const struct buf *section, size_t *at)
{
	size_t start = *at + sizeof(u32);

	if (start > section->len)
		return NULL;
	*at = start + load32(section->data + *at);
	return (const char *)section->data + start;
}

/* That of the kernel, for the caller to free, or NULL. */
char *perf_file_release(const struct perf_file *file)
{
	struct buf section = read_section(file, FEATURE_OSRELEASE);
	size_t at = 0;
	const char *text = next_string(&section, &at);
	char *release = text ? format("%s", text) : NULL;

	free(section.data);
	return release;
}

/* 0 if the file does not tell. */
u32 perf_file_online_cpus(const struct perf_file *file)
{
	struct buf section = read_section(file, FEATURE_NRCPUS);
	u32 online = section.len >= 2 * sizeof(u32) ? load32(section.data + sizeof(u32)) : 0;

	free(section.data);
	return online;
}

/* A tracepoint's filter is an expression, and starts with none of these. */
static bool is_address_filter(const char *text)
{
	static const char * const actions[] = { "filter ", "start ", "stop ", "tracestop " };

	text += strspn(text, " ");
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (!strncmp(text, actions[i], strlen(actions[i])))
			return true;
	return false;
}

/* An address filter is set by an ioctl, so only perf's command line has it. */
bool perf_file_has_filter(const struct perf_file *file)
{
	struct buf section = read_section(file, FEATURE_CMDLINE);
	const char *word, *previous = "";
	size_t at = sizeof(u32);
	bool found = false;

	while (!found && (word = next_string(&section, &at)) && strcmp(word, "--") != 0) {
		if (!strncmp(word, "--filter=", strlen("--filter=")))
			found = is_address_filter(word + strlen("--filter="));
		else
			found = !strcmp(previous, "--filter") && is_address_filter(word);
		previous = word;
	}
	free(section.data);
	return found;
}
