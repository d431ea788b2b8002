// SPDX-License-Identifier: GPL-2.0-only
/* libdebuginfod brings curl and a TLS library with it, so it is loaded only when it is wanted. */
#include <dlfcn.h>
#include <stdlib.h>

#include "program/debuginfod.h"

#define LIBRARY	"libdebuginfod.so.1"

typedef int finder(void *client, const u8 *id, int len, char **path);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;	/* covers all of these */
static bool tried;
static void *client;
static finder *finders[2];	/* by enum served */
static const char *untold;	/* the name of what is being fetched */

/* Not called for a file that is in the client's cache. */
static int on_progress(void *unused, long done, long total)
{
	if (untold && done)
		complain("fetching %s from DEBUGINFOD_URLS", untold);
	if (done)
		untold = NULL;
	return 0;
}

static void start_client(void)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY);
	void (*watch)(void *client, typeof(on_progress) *report);
	void *(*begin)(void);

	if (!library) {
		complain("warning: DEBUGINFOD_URLS is set, but " LIBRARY " is not installed");
		return;
	}
	begin = dlsym(library, "debuginfod_begin");
	watch = dlsym(library, "debuginfod_set_progressfn");
	finders[SERVED_CODE] = dlsym(library, "debuginfod_find_executable");
	finders[SERVED_DEBUG] = dlsym(library, "debuginfod_find_debuginfo");
	client = begin();
	if (client && !getenv("DEBUGINFOD_PROGRESS"))
		watch(client, on_progress);
}

/* An open file, or a negative number. @name is the image's, for a message. */
int debuginfod_fetch(const struct build_id *id, enum served what, const char *name)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	char *subject;
	int fd = -1;

	if (!urls || !urls[strspn(urls, " ")] || !id->len)
		return -1;
	subject = format("%s%s", what == SERVED_DEBUG ? "the debug file of " : "", name);
	pthread_mutex_lock(&lock);
	if (!tried)
		start_client();
	tried = true;
	untold = subject;
	if (client)
		fd = finders[what](client, id->bytes, id->len, NULL);
	pthread_mutex_unlock(&lock);
	free(subject);
	return fd;
}
