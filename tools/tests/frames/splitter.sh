#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The kernel's frame splitter, on the trace of a real Juno: OpenCSD must find the
# same bytes for each source before and after it.
#
# test:
set -euo pipefail

# shellcheck source=tools/tests/lib/juno-capture.sh
. "$(dirname "$0")/../lib/juno-capture.sh"
# shellcheck source=tools/tests/lib/on-board.sh
. "$(dirname "$0")/../lib/on-board.sh"

# sources DIRECTORY: each trace ID of a capture, its number of bytes, and the bytes.
sources()
{
	trc_pkt_lister -ss_dir "$1" -o_raw_unpacked -logstdout | awk '
		match($0, /ID_DATA\[0x[0-6].\];/) {
			id = substr($0, RSTART + 8, 4)
			n = split(substr($0, RSTART + RLENGTH), bytes)
			for (i = 1; i <= n; i++)
				stream[id] = stream[id] bytes[i]
		}
		END { for (id in stream) if (id != "0x00") print id, length(stream[id]) / 2, stream[id] }' |
		sort
}

if [[ ! -d $capture ]]; then
	tap_skip "the splitter on the Juno capture" "set CSPERF_JUNO_CAPTURE to its directory"
	tap_done
fi

cd "$scratch"
mkdir linux split
touch linux/{bitops,csperf,string,unaligned}.h
gcc -O2 -Wall -Werror -fsanitize=address,undefined -fno-sanitize-recover -o resplit \
	-I. -I"$top/drivers/coresight" -include "$top/tools/tests/frames/shim.h" \
	"$top/tools/tests/frames/resplit.c" "$top/drivers/coresight/sink/frames.c"
cp "$capture"/*.ini split
ASAN_OPTIONS=detect_leaks=0 ./resplit <"$capture/cstrace.bin" >split/cstrace.bin

sources "$capture" >before
sources split >after
tap_diag "$(cut -d' ' -f1,2 before)"
tap_cmp "the capture has several sources" "$(wc -l <before)" -gt 1
tap_check "each has the same bytes after the splitter" cmp before after
tap_is "and frames of its own" "$(od -An -v -w16 -tx1 split/cstrace.bin | cut -c2,3 | sort -u | wc -l)" \
	"$(wc -l <before)"
tap_done
