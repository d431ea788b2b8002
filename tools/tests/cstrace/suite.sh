#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# cstrace: record in one boot, with our drivers and then mainline's, and decode on the host.
#
# test:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
# shellcheck source=tools/tests/lib/juno-capture.sh
. "$(dirname "$0")/../lib/juno-capture.sh"
restart_inside "$@"

check_frame_reader()
{
	local name="the frame reader gives OpenCSD's bytes for a real Juno's capture"
	local deframe=${program%/*}/deframe

	if [[ ! -e $capture/cstrace.bin ]]; then
		tap_skip "$name" "there is no $capture; set CSPERF_JUNO_CAPTURE"
		return
	fi
	make -s -C "$top/tools/cstrace" O="${program%/*}" "$deframe"
	tap_is "$name" "$("$deframe" "$capture/cstrace.bin" 2>&1 | xargs)" \
		'0x10 54790 0x11 1386 0x12 1946 0x13 2041 0x14 210 0x15 210 0x20 25'
}

set_up suite
check_frame_reader
aarch64-linux-gnu-gcc -O0 -o subject "$tests/subject.c"
for library in a b; do
	aarch64-linux-gnu-gcc -shared -Wl,-soname,$library.so -o $library.so \
		"$top/tools/tests/selftests/workload/libspin.S"
done
tap_check "the guest records" \
	boot --timeout 1800 --fault overflow:etm3:while=overflow -- ./guest-record.sh

# shellcheck source=tools/tests/cstrace/exact.sh
. "$tests/exact.sh"
# shellcheck source=tools/tests/cstrace/output.sh
. "$tests/output.sh"
# shellcheck source=tools/tests/cstrace/bad-input.sh
. "$tests/bad-input.sh"
# shellcheck source=tools/tests/cstrace/machine.sh
. "$tests/machine.sh"
tap_check "1,000 seeded mutations of recordings are clean under ASan and UBSan" \
	fuzz -seed=1 -runs=1000
tap_done
