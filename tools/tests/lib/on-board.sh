# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For suites that record on the virtual board and decode on the host, which is
# many times faster. Sourcing this restarts the suite inside the toolchain.

# shellcheck source=tools/board/lib/build.sh
. "${BASH_SOURCE[0]%/*}/../../board/lib/build.sh"
# shellcheck source=tools/tests/selftests/tap.sh
. "$top/tools/tests/selftests/tap.sh"
restart_inside "$@"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

build_decoders()
{
	build_host tools/cstrace
	build_host tools/tests/selftests "$build/host/selftests/frame-census"
}

building build_decoders
for name in perf-lts perf-latest; do
	ln -s "$(part $name)/host/usr/bin/perf" "$scratch/$name"
done
export PATH=$scratch:$build/host/cstrace:$build/host/selftests:$PATH SYMFS=$build/symfs

# in_guest 'CSBOARD_OPTION...' SCRIPT ARG...: SCRIPT leaves its recordings in
# $recordings, which at first holds only the files in $for_guest.
recordings=$scratch/recordings
for_guest=()
in_guest()
{
	local options

	read -ra options <<<"${1//$'\n'/ }"
	rm -rf "$recordings"
	mkdir "$recordings"
	((${#for_guest[@]} == 0)) || cp "${for_guest[@]}" "$recordings"
	"$top/tools/board/csboard" run --timeout 1800 --share "$recordings" \
		"${options[@]}" -- \
		env DECODE_LATER=/share PERF=perf-lts "/usr/libexec/csperf/$2" "${@:3}"
}

# For whoever has to find out why a test failed.
keep_recordings()
{
	local kept

	mkdir -p "$build/failed"
	kept=$(mktemp -d "$build/failed/XXXXXX")
	mv "$recordings"/* "$kept" 2>/dev/null || true
	tap_diag "the recordings are in $kept"
}
