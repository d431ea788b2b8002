// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file.h"

#define SPOOL_CHUNK	0x10000

/* The name comes from a recording: never open a device or a pipe. Fails with errno set. */
int file_open_regular(const char *path, u64 *size)
{
	struct stat st;

	if (stat(path, &st))
		return -1;
	*size = st.st_size;
	errno = S_ISDIR(st.st_mode) ? EISDIR : EINVAL;
	return S_ISREG(st.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

bool file_read(int fd, void *to, size_t len, u64 offset)
{
	while (len) {
		ssize_t got = pread(fd, to, len, (off_t)offset);

		if (got <= 0)
			return false;
		to = (u8 *)to + got;
		offset += got;
		len -= got;
	}
	return true;
}

bool file_write(int fd, const void *from, size_t len)
{
	for (ssize_t put; len; from = (const u8 *)from + put, len -= put) {
		put = write(fd, from, len);
		if (put < 0)
			return false;
	}
	return true;
}

/* A file without a name. On failure the cause has been printed. */
int file_temporary(void)
{
	const char *directory = getenv("TMPDIR");
	char *path = format("%s/cstrace.XXXXXX", directory && *directory ? directory : "/tmp");
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		complain("temporary file %s: %s; set TMPDIR", path, strerror(errno));
	else
		unlink(path);
	free(path);
	return fd;
}

/* Add @len bytes, and then all that comes from @fd, to the temporary file @copy. */
int file_spool(int copy, const void *start, size_t len, int fd, const char *name)
{
	bool written = file_write(copy, start, len);
	u8 chunk[SPOOL_CHUNK];
	ssize_t got = 0;

	while (written && (got = read(fd, chunk, sizeof(chunk))) > 0)
		written = file_write(copy, chunk, got);
	if (!written)
		return complain("temporary copy of %s: %s; set TMPDIR", name, strerror(errno));
	return got < 0 ? complain("%s: %s", name, strerror(errno)) : 0;
}
