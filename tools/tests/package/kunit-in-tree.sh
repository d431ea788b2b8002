#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# kunit-in-tree.sh lts|latest: the kernel's usual KUnit command runs every suite.
#
# soak: {lts,latest}

# shellcheck source=tools/board/lib/root.sh
. "$(dirname "$(realpath "$0")")/../../board/lib/root.sh"
restart_inside "$@"
# shellcheck source=tools/tests/selftests/tap.sh
. "$top/tools/tests/selftests/tap.sh"

source=$("$toolchain" path "source-${1:?}") || exit
# In the cache, so that the copy of the source can be hard links.
work=$(mktemp -d "$cache/in-tree.XXXXXX") || exit
trap 'rm -rf "$work"' EXIT
cp -al "$source" "$work/linux" && cd "$work/linux" || exit

tap_check "the drivers are added" "$top/tools/package/add-to-kernel" .
suites=$(cat drivers/hwtracing/coresight-etm-perf/kunit/*.c |
	sed -n '/^static struct kunit_suite/,/^}/ s/.*\.name = "\(.*\)".*/\1/p' | sort)
tap_check "kunit.py run passes" nice tools/testing/kunit/kunit.py run --arch=arm64 \
	--cross_compile=aarch64-linux-gnu- --kunitconfig=drivers/hwtracing/coresight-etm-perf/kunit
tap_is "it has run every suite" \
	"$(tr -d '\r' <.kunit/test.log | sed -n 's/^ok [0-9]* \(csperf-[^ ]*\)$/\1/p' | sort)" \
	"${suites:?}"
tap_is "and skipped no case" "$(grep '# SKIP' .kunit/test.log)" ''
tap_is "the kernel has reported no bug" "$(kernel_bug .kunit/test.log)" ''
tap_done
