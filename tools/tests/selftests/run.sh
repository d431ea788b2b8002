#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Run selftests, as root, and print one TAP stream.
# usage: run.sh [VARIABLE=VALUE | TEST | TEST:CASE,CASE...]...

here=$(dirname "$(realpath "$0")")
# shellcheck source=tools/tests/selftests/tap.sh
. "$here/tap.sh"

(($#)) || set -- exact hw-id features filters kernel snapshot drain switches sharing pools \
	errors context bystander modules
for word; do
	if [[ $word == *=* ]]; then
		export "${word?}"
		continue
	fi
	IFS=:, read -ra names <<<"$word"
	start=$SECONDS
	tap_relay "${names[0]}" "$here/${names[0]}.sh" "${names[@]:1}"
	tap_diag "$word took $((SECONDS - start)) s"
done
tap_done
