#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Recording on a kernel without PID_IN_CONTEXTIDR, such as arm64's defconfig.
# Every kernel of Debian's has that option, so it is hidden from the modules'
# build. The kernel still sets the register, so a PID that leaks will show.
#
# soak:
set -euo pipefail

# shellcheck source=tools/tests/lib/on-board.sh
. "$(dirname "$0")/../lib/on-board.sh"

objects=$build/objects/no-context-ids
mkdir -p "$objects"
[[ -e $objects/hide.h ]] || echo '#undef CONFIG_PID_IN_CONTEXTIDR' >"$objects/hide.h"
module=drivers/coresight/coresight-etm-perf.ko
step "building the core" "$objects/log" kbuild lts "$objects" KCFLAGS="-include $objects/hide.h" $module

aarch64-linux-gnu-strip -g -o "$scratch/core.ko" "$objects/$module"
# shellcheck disable=SC2016 # a script for the guest
tap_relay guest "$top/tools/board/csboard" run --drivers none --share "$scratch" -- bash -ec '
	insmod core.ko
	modprobe -a csperf-{etm4,link,tmc}
	DECODE_LATER=/share PERF=perf-lts /usr/libexec/csperf/selftests/run.sh context:absent'
tap_relay decoded "$top/tools/tests/selftests/decode-later.sh" "$scratch"
tap_done
