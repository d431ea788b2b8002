#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Run each PAGE/LINE.sh in the working directory, a page's recipes in order, in
# one directory and with the variables of the last. Decode every recording made.

# shellcheck source=tools/tests/selftests/tap.sh
. /usr/libexec/csperf/selftests/tap.sh

shopt -s nullglob
# shellcheck disable=SC2016 # for another shell
run='VARS=$PWD/.vars; . "$VARS"; . "$0"; export -p | sed -n "/^declare -x [a-z]/p" >"$VARS"'

for page in "$PWD"/*/; do
	cd "$(mktemp -d)" || exit
	touch .vars
	for recipe in "$page"*.sh; do
		name=$(basename "$page"):$((10#$(basename "$recipe" .sh)))
		touch /tmp/before
		# Not into a pipe, which perf would take for the place to record to.
		if bash -aec "$run" "$recipe" >/tmp/output 2>&1; then
			tap_pass "$name runs"
		else
			tap_fail "$name runs" "$(cat "$recipe"; tail /tmp/output)"
		fi
		for data in *.data; do
			[[ $data -nt /tmp/before ]] || continue
			tap_like "$name: $data decodes" "$(cstrace profile --csv "$data" 2>&1)" \
				',[1-9][0-9]*,[0-9]+'
		done
	done
done
tap_done
