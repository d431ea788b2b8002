#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# cstrace: record in one boot, with our drivers and then mainline's, and decode on the host.
#
# test:
set -uo pipefail

# shellcheck source=tools/tests/cstrace/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
restart_inside "$@"

set_up suite
aarch64-linux-gnu-gcc -O0 -o subject "$tests/subject.c"
for library in a b; do
	aarch64-linux-gnu-gcc -shared -Wl,-soname,$library.so -o $library.so \
		"$top/tools/tests/selftests/workload/libspin.S"
done
# shellcheck source=tools/tests/cstrace/names-build.sh
. "$tests/names-build.sh"
tap_check "the programs with names build" build_names
tap_check "the guest records" \
	boot --timeout 1800 --fault overflow:etm3:while=overflow -- ./guest-record.sh

mapfile -t recordings < <(printf '%s\n' ./*.data | grep -v not-trace)
oracle "OpenCSD agrees on every recording" "${recordings[@]}"

# shellcheck source=tools/tests/cstrace/exact.sh
. "$tests/exact.sh"
# shellcheck source=tools/tests/cstrace/output.sh
. "$tests/output.sh"
# shellcheck source=tools/tests/cstrace/bad-input.sh
. "$tests/bad-input.sh"
# shellcheck source=tools/tests/cstrace/names.sh
. "$tests/names.sh"
# shellcheck source=tools/tests/cstrace/lines.sh
. "$tests/lines.sh"
# shellcheck source=tools/tests/cstrace/machine.sh
. "$tests/machine.sh"
tap_done
