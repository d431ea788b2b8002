#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A distribution's kernel may have any newer interface under an old version number. The
# latest kernel that calls itself 6.12 stands for one. The objects use each interface.
#
# test:
set -euo pipefail

# shellcheck source=tools/board/lib/build.sh
. "$(dirname "$(realpath "$0")")/../../board/lib/build.sh"
restart_inside "$@"
# shellcheck source=tools/tests/selftests/tap.sh
. "$top/tools/tests/selftests/tap.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The compiler finds this header before the real one.
version=$(part kernel-latest)/kdir/include/generated/uapi/linux/version.h
mkdir "$work/linux"
sed -E 's/(VERSION_MAJOR) .*/\1 6/; s/(VERSION_PATCHLEVEL) .*/\1 12/; s/(VERSION_CODE) .*/\1 0x60c00/' \
	"$version" >"$work/linux/version.h"

tap_check "the drivers compile" kbuild latest "$work/objects" -s KCFLAGS=-Werror \
	CC="aarch64-linux-gnu-gcc -I$work" drivers/coresight/{etm4/control,trbe/driver}.o
tap_check "with the old version number" grep -q "$work/linux/version.h" \
	"$work/objects/drivers/coresight/etm4/.control.o.cmd"
tap_done
