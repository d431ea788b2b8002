// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "program/versions.h"

#define WINDING_UP	4000000000ULL	/* ns that perf may take to finish its file */

/* The file that was mapped last under a path. */
struct version {
	struct inode inode;
	u64 moment;		/* of the first record of that load */
	u64 number;		/* of its last */
	u64 written;		/* by the wall clock, if that was during the recording; else 0 */
	bool in_use;		/* a stream has gone by it, so it is too late for another */
};

/* The same path on another device is that of another container, and may well be a copy. */
static struct version *version_of(struct versions *versions, const struct image *image,
				  const struct inode *inode)
{
	return table_obtain(&versions->table, (unsigned long)image, inode->device,
			    sizeof(struct version));
}

static bool is_same_file(const struct inode *a, const struct inode *b)
{
	return a->number == b->number &&
	       (a->generation == b->generation || !a->generation || !b->generation);
}

/* @record maps @inode under the image's path. */
void versions_note(struct versions *versions, const struct image *image, const struct inode *inode,
		   const struct record *record)
{
	struct version *version = version_of(versions, image, inode);

	if (record->time && (!versions->first_time || record->time < versions->first_time))
		versions->first_time = record->time;
	versions->last_time = max_u64(versions->last_time, record->time);
	if (version->in_use || record->moment < version->moment)
		return;
	if (record->number != version->number + 1 || !is_same_file(inode, &version->inode))
		version->moment = record->moment;
	version->inode = *inode;
	version->number = record->number;
}

static u64 nanoseconds(struct statx_timestamp time)
{
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* Take the dates of the open file @recording. One that was written too fast is a copy. */
void versions_date(struct versions *versions, int recording)
{
	u64 span = versions->last_time - versions->first_time;
	struct statx st;

	if (statx(recording, "", AT_EMPTY_PATH, STATX_BTIME | STATX_MTIME, &st))
		return;
	versions->ended = nanoseconds(st.stx_mtime);
	versions->began = nanoseconds(st.stx_btime);
	versions->is_estimate = !(st.stx_mask & STATX_BTIME) ||
				versions->began + span > versions->ended;
	if (versions->is_estimate)
		versions->began = versions->ended - min_u64(span + WINDING_UP, versions->ended);
}

/* Copies are often made together, so an estimate is held only against the very file that ran. */
static u64 written_meanwhile(const struct versions *versions, char *path, const struct inode *inode)
{
	struct statx st;
	bool dated = !statx(AT_FDCWD, path, 0, STATX_MTIME | STATX_INO, &st) &&
		     (!versions->is_estimate || st.stx_ino == inode->number);
	u64 written = dated ? nanoseconds(st.stx_mtime) : 0;

	free(path);
	return written > versions->began && written < versions->ended ? written : 0;
}

/* Whether the file at the image's path has the code that a record mapped, as far as is known. */
bool versions_use(struct versions *versions, const char *symfs, const struct image *image,
		  const struct inode *inode, u64 moment, u64 time)
{
	struct version *version = version_of(versions, image, inode);
	u64 earliest = versions->began + (time ? time - versions->first_time : 0);

	if (!version->in_use && versions->began)
		version->written = written_meanwhile(versions, format("%s%s", symfs, image->path),
						     inode);
	version->in_use = true;
	return is_same_file(inode, &version->inode) &&
	       (moment >= version->moment || version->written <= earliest);
}
