#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# How much of a long run decodes, with our drivers and the in-tree ones.
#
# bench:
set -euo pipefail

# shellcheck source=tools/tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

measure own '' calls loop three copied
measure mainline '--drivers mainline' calls loop three

heading "Long runs"
decoded_row "6 million calls, 512 KiB buffer" calls
decoded_row "100 million turns, default buffer" loop
decoded_row "three busy CPUs on two sinks" three
copied_row
tap_done
