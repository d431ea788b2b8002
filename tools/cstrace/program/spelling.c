// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdlib.h>

#include "program/functions.h"
#include "program/spelling.h"

#define MAX_TYPO_LENGTH	128

static bool is_word(char c)
{
	return isalnum((u8)c) || c == '_' || (u8)c >= 0x80;
}

static size_t starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? 0 : strlen(prefix);
}

/* The length of the first @len bytes of @name without one suffix of a clone, if they have one. */
static size_t without_suffix(const char *name, size_t len)
{
	static const char * const numbered[] = {
		".constprop.", ".isra.", ".part.", ".cold.", ".lto_priv.", ".localalias.",
		".llvm.", ".__uniq.", ".specialized.", ".__part.",
	};
	static const char * const plain[] = { ".cold", ".localalias", ".abi0", ".abiinternal" };
	size_t stem = len;

	while (stem && isdigit((u8)name[stem - 1]))
		stem--;
	for (size_t i = 0; stem < len && i < ARRAY_SIZE(numbered); i++)
		if (stem > strlen(numbered[i]) &&
		    starts_with(name + stem - strlen(numbered[i]), numbered[i]))
			return stem - strlen(numbered[i]);
	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		if (len > strlen(plain[i]) && starts_with(name + len - strlen(plain[i]), plain[i]))
			return len - strlen(plain[i]);
	return len;
}

/* The length of a name without what a compiler adds to that of a copy or a part of a function. */
size_t without_clone(const char *linkage_name)
{
	size_t len = strlen(linkage_name), shorter;

	while ((shorter = without_suffix(linkage_name, len)) < len)
		len = shorter;
	return len;
}

/*
 * Drop what makes no difference: blanks, "void" for no parameters, "const" within brackets,
 * namespaces that the source does not show, and the star of a Go method. To be freed.
 */
static char *simplify(const char *name)
{
	static const char * const swaps[][2] = {
		{ "(anonymous namespace)::", "" }, { "__cxx11::", "" }, { "__1::", "" },
		{ "(void)", "()" }, { "std::string", "std::basic_string" },
		{ "unsigned int", "unsigned" },
	};
	char *simple = zalloc(2 * strlen(name) + 1), *to = simple;
	bool in_receiver = false;
	int depth = 0;

	for (const char *at = name; *at;) {
		bool starts_word = at == name || !is_word(at[-1]) || !is_word(*at);
		size_t len = 0;

		for (size_t i = 0; i < ARRAY_SIZE(swaps) && starts_word && !len; i++) {
			len = starts_with(at, swaps[i][0]);
			if (len && is_word(at[len - 1]) && is_word(at[len]))
				len = 0;
			if (len)
				to = stpcpy(to, swaps[i][1]);
		}
		if (!len && depth > 0 && starts_word && starts_with(at, "const") && !is_word(at[5]))
			len = strlen("const");
		if (!len && starts_with(at, "(*") && (at == name || at[-1] == '.')) {
			in_receiver = true;
			len = 2;
		}
		if (!len && (isspace((u8)*at) || (in_receiver && starts_with(at, ")."))))
			len = 1;
		if (!len) {
			depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
			*to++ = *at++;
		}
		at += len;
	}
	return simple;
}

/* The length of the template's arguments, ABI tag or Go type arguments at @text, or 0. */
static size_t optional_part(const char *text)
{
	char open = *text, close = open == '<' ? '>' : ']';
	int depth = 0;

	if ((open != '<' && open != '[') || starts_with(text, "[]") || starts_with(text, "[clone"))
		return 0;
	for (const char *at = text; *at; at++) {
		depth += (*at == open) - (*at == close);
		if (!depth)
			return at + 1 - text;
	}
	return 0;
}

/* Whether @typed is @name with any of its optional parts left out. Both are simplified. */
static bool abridges(const char *typed, const char *name)
{
	for (const char *start = name;;) {
		size_t skip = name > start ? optional_part(name) : 0;

		if (skip && *typed != *name)
			name += skip;
		else if (!*typed)
			return !*name || (name > start && !strcmp(name - 1, ")const"));
		else if (*typed++ != *name++)
			return false;
	}
}

/* A name that has a class or a package may lack the namespaces or the path in front of that. */
static bool abridges_end(const char *typed, const char *name)
{
	bool has_class = memmem(typed, strcspn(typed, "(<"), "::", 2);
	bool has_package = strchr(typed, '.');

	if (starts_with(typed, "::"))
		return abridges(typed + 2, name);
	for (const char *at = name; *at && *at != '('; at += optional_part(at) ?: 1)
		if ((at == name || (has_package && at[-1] == '/') ||
		     (has_class && at - name > 2 && starts_with(at - 2, "::"))) &&
		    abridges(typed, at))
			return true;
	return false;
}

static bool spells_demangled(const char *typed, const char *linkage_name)
{
	static char *(* const forms[])(const char *) = {
		demangle_bare, demangle_without_type, demangle
	};
	char *simple = simplify(typed);
	bool found = false;

	for (size_t i = 0; i < (strchr(simple, '(') ? ARRAY_SIZE(forms) : 1) && !found; i++) {
		char *form = forms[i](linkage_name), *name = simplify(form);

		found = abridges_end(simple, name);
		free(name);
		free(form);
	}
	free(simple);
	return found;
}

/* Whether @typed is a way to write @linkage_name, which has the symbol @version or NULL. */
bool spells(const char *typed, const char *linkage_name, const char *version)
{
	const char *at = version ? strchr(typed, '@') : NULL;
	char *name = format("%.*s", (int)(at ? (size_t)(at - typed) : strlen(typed)), typed);
	char *stem = format("%.*s", (int)without_clone(linkage_name), linkage_name);
	bool found = !strcmp(name, linkage_name) || !strcmp(name, stem) ||
		     spells_demangled(name, stem) ||
		     (strstr(name, "[clone") && spells_demangled(name, linkage_name));

	free(stem);
	free(name);
	return found && (!at || !strcmp(at + strspn(at, "@"), version));
}

/* How many letters must be added, dropped, changed or swapped. Their case does not count. */
static size_t typos(const char *a, size_t len_a, const char *b, size_t len_b, size_t most)
{
	size_t rows[3][MAX_TYPO_LENGTH + 1];

	if (len_b > MAX_TYPO_LENGTH || len_a > len_b + most || len_b > len_a + most)
		return most + 1;
	for (size_t i = 0; i <= len_a; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		for (size_t j = 0; j <= len_b; j++) {
			row[j] = i + j;
			if (!i || !j)
				continue;
			row[j] = min_u64(min_u64(row[j - 1], above[j]) + 1, above[j - 1] +
					 (tolower((u8)a[i - 1]) != tolower((u8)b[j - 1])));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = min_u64(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[len_a % 3][len_b];
}

/* The last word of a name, without its parameters. */
static const char *last_word(const char *name, size_t *len)
{
	const char *word = name, *at;

	*len = 0;
	for (at = name; *at && !(*at == '(' && at > name && !strchr(".: ", at[-1]));) {
		if (is_word(*at) && (at == name || !is_word(at[-1]))) {
			word = at;
			for (*len = 0; is_word(word[*len]);)
				++*len;
		}
		at += (at > name ? optional_part(at) : 0) ?: 1;
	}
	return word;
}

/* Misspelt names come first, then those with the same last word, then those that hold it. */
static size_t distance(const char *typed, const char *name)
{
	size_t len, their_len, most = min_u64(1 + strlen(typed) / 5, 3);
	size_t found = typos(typed, strlen(typed), name, strlen(name), most);
	const char *word = last_word(typed, &len), *their_word = last_word(name, &their_len);

	if (found <= most)
		return 2 * found;
	most = min_u64(len / 4, 2);
	found = typos(word, len, their_word, their_len, most);
	if (len > 2 && found <= most)
		return 2 * found + 1;
	return strlen(typed) > 2 && strcasestr(name, typed) ? 8 + strlen(name) : ~0UL;
}

void near_names_try(struct near_names *near, const char *name)
{
	size_t away = distance(near->typed, name), at = 0;

	if (away == ~0UL)
		return;
	for (; at < near->nr; at++) {
		int order = compare(away, near->best[at].distance) ?:
			    strcmp(name, near->best[at].name);

		if (!order)
			return;
		if (order < 0)
			break;
	}
	if (at == NR_NEAR)
		return;
	if (near->nr == NR_NEAR)
		free(near->best[--near->nr].name);
	memmove(&near->best[at + 1], &near->best[at], (near->nr++ - at) * sizeof(*near->best));
	near->best[at].name = format("%s", name);
	near->best[at].distance = away;
}

/* The end of a message, which may be empty, for the caller to free. */
char *near_names_finish(struct near_names *near)
{
	char *text = format("%s", near->nr ? "; did you mean one of these?" : "");

	for (size_t i = 0; i < near->nr; i++) {
		char *longer = format("%s\n  %s", text, near->best[i].name);

		free(near->best[i].name);
		free(text);
		text = longer;
	}
	near->nr = 0;
	return text;
}
