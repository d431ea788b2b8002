# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Running the manual's recipes in the guest. /share is the working directory.

# shellcheck source=tools/tests/cstrace/record.sh
. ./record.sh
export HOME=/tmp

# recipe DIRECTORY NAME: its output is kept as NAME.out there, and ends with its status.
recipe()
(
	cd "$1" || exit
	bash "/share/recipes/$2" >"$2.out" 2>&1
	echo "status $?" >>"$2.out"
)
