#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every sysfs file has an entry in Documentation/ABI, and every entry a file.
#
# test:
cd "$(dirname "$0")/../../.." || exit
# shellcheck source=tools/tests/selftests/tap.sh
. tools/tests/selftests/tap.sh

# The What: lines as regular expressions, one for each choice in a {list}.
entries()
{
	find Documentation/ABI -type f -exec sed -n 's/^What:[[:space:]]*//p' {} + | awk '
		function expand(path,    head, tail, choices, n, i) {
			if (!match(path, /\{[^}]*\}/)) {
				print path
				return
			}
			head = substr(path, 1, RSTART - 1)
			tail = substr(path, RSTART + RLENGTH)
			n = split(substr(path, RSTART + 1, RLENGTH - 2), choices, ",")
			for (i = 1; i <= n; i++)
				expand(head choices[i] tail)
		}
		{ expand($0) }' |
		sed 's/<N>/[0-9]+/g; s|<[^>]*>|[^/]+|g'
}

list_sysfs()
{
	tools/board/csboard run --board "$1" --share tools/tests/docs -- ./list-sysfs.sh
}

# Between them these boards have every kind of device.
files=$(list_sysfs clusters:1x1+etf+tpiu && list_sysfs clusters:1x1+etb+ete)
tap_is "sysfs is listed" $? 0
patterns=$(entries)

tap_is "every file has an entry" "$(grep -Evx -e "$patterns" <<<"$files")" ""
tap_is "every entry has a file" "$(while read -r pattern; do
	grep -Eqx "$pattern" <<<"$files" || echo "no $pattern"
done <<<"$patterns")" ""
tap_done
