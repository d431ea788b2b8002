#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Our three readers of formatter frames against OpenCSD: cstrace's, the selftests'
# and the kernel's splitter. They get seeded random frames and, if it is at hand,
# the trace of a real Juno. Documentation/testing.rst says where that comes from.
#
# test:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/../cstrace/lib.sh"
# shellcheck source=tools/tests/cstrace/forge.sh
. "$tests/forge.sh"
capture=$(realpath -m "${CSPERF_JUNO_CAPTURE:-$top/../shared/data/juno-capture}")
if [[ -z ${CSPERF_INSIDE-} && -d $capture ]]; then
	export CSPERF_JUNO_CAPTURE=$capture CSPERF_BIND=${CSPERF_BIND:+$CSPERF_BIND$'\n'}$capture
fi
restart_inside "$@"

# Seven sources and the null ID, in long runs and in short ones. Any byte may be late.
random_frames()
{
	gawk 'function below(limit) { state = state * 48271 % 2147483647; return state % limit }
	BEGIN {
		split("0 1 17 18 19 32 85 111", ids)
		for (state = 1; frame < 3000; frame++) {
			odds = frame % 100 < 50 ? 3 : 60
			for (i = 0; i < 15; i++) {
				if (i % 2)
					byte = below(255)
				else if ((frame || i) && below(odds))
					byte = 2 * below(128)
				else
					byte = 2 * ids[1 + below(8)] + 1
				printf "%02x", byte
			}
			# An ID in the last place has no byte to be late for.
			printf "%02x", below(byte % 2 ? 128 : 256) * !!frame
		}
	}'
}

# sources FILE: each trace ID that OpenCSD finds, its number of bytes, and the bytes.
sources()
{
	cp "$1" folder.data/trace.bin
	trc_pkt_lister -ss_dir folder.data -o_raw_unpacked -logstdout | awk '
		match($0, /ID_DATA\[0x[0-6].\];/) {
			id = substr($0, RSTART + 8, 4)
			n = split(substr($0, RSTART + RLENGTH), bytes)
			for (i = 1; i <= n; i++)
				stream[id] = stream[id] bytes[i]
		}
		END { for (id in stream) if (id != "0x00") print id, length(stream[id]) / 2, stream[id] }' |
		sort
}

# check_readers NAME FILE
check_readers()
{
	sources "$2" >expected
	tap_is "$1: OpenCSD finds seven sources" "$(wc -l <expected)" 7
	tap_check "$1: cstrace finds the same bytes" cmp expected <("${program%/*}/deframe" <"$2")
	tap_is "$1: the selftests count as many" "$("$census" <"$2")" "$(cut -d ' ' -f 1,2 expected)"
	ASAN_OPTIONS=detect_leaks=0 ./resplit <"$2" >split.bin
	tap_check "$1: each source has them after the splitter" cmp expected <(sources split.bin)
	tap_diag "$1: $(wc -c <"$2") bytes become $(wc -c <split.bin)"
}

set_up frames
helpers deframe
census=$build/host/selftests/frame-census
(building build_host tools/tests/selftests "$census") || exit
mkdir linux
touch linux/{bitops,csperf,string,unaligned}.h
gcc -O2 -Wall -Werror -fsanitize=address,undefined -fno-sanitize-recover -o resplit \
	-I. -I"$top/drivers/coresight" -include "$top/tools/tests/frames/shim.h" \
	"$top/tools/tests/frames/resplit.c" "$top/drivers/coresight/sink/frames.c" || exit
assemble idle nop
format=coresight folder idle
sed -i '1a type=Cortex-A53' folder.data/core.ini

bytes "$(random_frames)" >random.bin
check_readers random random.bin
[[ -z ${CSPERF_JUNO_CAPTURE-} ]] || check_readers Juno "$CSPERF_JUNO_CAPTURE/cstrace.bin"
tap_done
