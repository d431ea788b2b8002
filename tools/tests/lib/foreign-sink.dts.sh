#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Print the source of a device tree whose tracer has no sink that our drivers can use.
set -euo pipefail

# shellcheck source=tools/tests/lib/dts.sh
. "$(dirname "$0")/dts.sh"

begin_tree 1
device tracer etm4x '' 0:t:s 'cpu = <&cpu0>;'
device port tpiu 0:s:t ''
echo '};'
