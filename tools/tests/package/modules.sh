#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# DKMS installs every module that is not just for tests.
#
# test:
set -euo pipefail

# shellcheck source=tools/board/lib/build.sh
. "$(dirname "$(realpath "$0")")/../../board/lib/build.sh"
restart_inside "$@"
# shellcheck source=tools/tests/selftests/tap.sh
. "$top/tools/tests/selftests/tap.sh"

# shellcheck disable=SC2034 # for the file
kernel_source_dir=
# shellcheck source=/dev/null
. "$top/debian/coresight-etm-perf-dkms.dkms"

listed()
{
	local i

	for i in "${!BUILT_MODULE_NAME[@]}"; do
		echo "${BUILT_MODULE_LOCATION[i]}/${BUILT_MODULE_NAME[i]}.o"
	done
}

building build_modules lts
cd "$build/objects/lts"
tap_is "DKMS lists all modules but those for tests" "$(listed | sort)" \
	"$(grep -oP '/\Kdrivers/.*(?<!-test\.o)$' modules.order | sort)"
tap_done
