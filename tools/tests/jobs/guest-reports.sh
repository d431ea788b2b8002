# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the guest and for the host, which are to agree.

# folder_reports CSTRACE FOLDER: several reports on a recording of programs/server.c.
folder_reports()
{
	"$1" check "$2"
	"$1" profile "$2"
	"$1" calls --symbol request "$2"
	"$1" last "$2"
	"$1" export --format folded "$2"
	"$1" export --format llvm --object server "$2"
	"$1" timeline --format perfetto "$2" | cksum
}
