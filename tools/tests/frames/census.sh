#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The selftests' frame reader against OpenCSD, on the trace of a real Juno: the
# directory example_captures/Juno of Arm's CoreSight Access Library.
#
# test:
set -euo pipefail

# shellcheck source=tools/tests/lib/juno-capture.sh
. "$(dirname "$0")/../lib/juno-capture.sh"
# shellcheck source=tools/tests/lib/on-board.sh
. "$(dirname "$0")/../lib/on-board.sh"

name="the bytes of each trace ID in the Juno capture"
if [[ -d $capture ]]; then
	expected=$(cd "$scratch" &&
		trc_pkt_lister -ss_dir "$capture" -o_raw_unpacked -logstdout | awk '
			match($0, /ID_DATA\[0x[0-6].\];/) {
				n[substr($0, RSTART + 8, 4)] += split(substr($0, RSTART + RLENGTH), bytes)
			}
			END { for (id in n) if (id != "0x00") print id, n[id] }' | sort)
	tap_is "$name" "$(frame-census <"$capture/cstrace.bin")" "${expected:-none}"
else
	tap_skip "$name" "set CSPERF_JUNO_CAPTURE to its directory"
fi
tap_done
