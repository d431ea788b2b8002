# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the scripts that test the virtual board. They run in the toolchain.

# shellcheck source=tools/board/lib/build.sh
. "${BASH_SOURCE[0]%/*}/../../board/lib/build.sh"
restart_inside "$@"
# shellcheck source=tools/tests/selftests/tap.sh
. "$top/tools/tests/selftests/tap.sh"

part qemu-include >/dev/null
building build_model || exit
dtbs=$(part kernel-latest)/dtbs
host_perf=$("$top/tools/board/toolchain" path perf-lts)
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
cp "$top"/tools/tests/board/*.sh "$tmp"
cd "$tmp" || exit

mkboard()
{
	"$build/host/mkboard/mkboard" -d "$dtbs" "$@"
}

# guest OPTION... -- COMMAND...: with the working directory shared.
guest()
{
	"$top/tools/board/csboard" run --timeout 900 --share . "$@"
}

# branches FILE PLACE...: how often stock perf sees a branch leave each PLACE.
branches()
{
	local place list

	list=$("$host_perf" script -i "$1" --symfs "$build/symfs" --itrace=b -F ip,sym,symoff 2>&1)
	for place in "${@:2}"; do
		grep -c " $place\$" <<<"$list"
	done | xargs
}
