#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The recipes in the README and the manual work on the virtual board.
#
# test:
cd "$(dirname "$0")/../../.." || exit
# shellcheck source=tools/tests/selftests/tap.sh
. tools/tests/selftests/tap.sh

shopt -s nullglob
work=$(mktemp -d /tmp/manual.XXXXXX)
trap 'rm -rf "$work"' EXIT

# extract PAGE: write each block marked "sh" to $work/share/PAGE/LINE.sh.
extract()
{
	mkdir -p "$work/share/${1##*/}"
	awk -v to="$work/share/${1##*/}" '
		/^ *\.\. code(-block)?:: sh$/ || /^```sh$/ {
			file = sprintf("%s/%04d.sh", to, NR)
			depth = /^```/ ? -1 : match($0, /[^ ]/)
			next
		}
		/^```/ || (NF && match($0, /[^ ]/) <= depth) { file = "" }
		file { print >file }
	' "$1"
}

for page in README.md Documentation/{recording,reading-trace,sysfs-mode,trace-ids,pmu-lookup}.rst; do
	extract "$page"
done
for page in README.md recording.rst reading-trace.rst; do
	tap_check "$page has recipes" compgen -G "$work/share/$page/*.sh"
done

cp tools/tests/docs/guest-recipes.sh "$work/share/recipes.sh"
tap_relay recipe tools/board/csboard run --share "$work/share" --timeout 1800 -- ./recipes.sh
tap_done
