#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Judge the recordings that selftests left in a DECODE_LATER directory.
# usage: [SYMFS=DIR] decode-later.sh DIRECTORY

here=$(dirname "$(realpath "$0")")
# shellcheck source=tools/tests/selftests/tap.sh
. "$here/tap.sh"
# shellcheck source=tools/tests/selftests/lib/decode.sh
. "$here/lib/decode.sh"

cd "${1:?usage: decode-later.sh DIRECTORY}" || exit
[[ -s expected ]] || tap_fail "$1 holds recordings"
while IFS=$'\t' read -ru 3 -a fields; do
	PERF=${fields[0]}
	expect "${fields[1]} ($PERF)" "${fields[@]:2}"
done 3<expected
tap_done
