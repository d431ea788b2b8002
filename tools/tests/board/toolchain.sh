#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The toolchain runs commands faithfully, names what a host lacks, and recovers.
#
# test:
# shellcheck disable=SC2016 # scripts for other shells
set -u
cd "$(dirname "$0")/../../.." || exit
. tools/tests/selftests/tap.sh
. tools/board/lib/root.sh

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

outcome()
{
	local output

	output=$("$@" 2>&1)
	echo "$?: $output"
}

"$toolchain" path root >/dev/null || exit

tap_is "run keeps arguments, input, directory and status" \
	"$(cd "$tmp" && outcome "$toolchain" run sh -c 'echo "$1|$(cat)|$PWD"; exit 7' - "a 'b" <<<in)" \
	"7: a 'b|in|$tmp"
tap_like "run is in the pinned release" "$("$toolchain" run cat /etc/os-release)" "$suite"
tap_like "an unknown path is named" "$(outcome "$toolchain" path kdir-old)" "^2: .*'kdir-old'"

tap_like "a missing privilege is named" \
	"$(outcome as_root setpriv --bounding-set -sys_admin --inh-caps -sys_admin \
		"$toolchain" run true)" \
	"^1: toolchain: no privilege to make a mount namespace .*CAP_SYS_ADMIN"

mkdir "$tmp/small" "$tmp/bin"
ln -s /usr/bin/* "$tmp/bin"
tap_like "missing disk space is named" \
	"$(CSPERF_CACHE=$tmp/small outcome as_root sh -c \
		'mount -t tmpfs -o size=5m none "$CSPERF_CACHE" && "$0" run true' "$toolchain")" \
	"^1: toolchain: the toolchain needs [0-9]+ MB of disk space, but $tmp/small has 5 MB"

rm "$tmp/bin/mmdebstrap"
tap_like "a missing package is named" \
	"$(CSPERF_CACHE=$tmp/cache PATH=$tmp/bin outcome unshare --map-user=1000 "$toolchain" run true)" \
	"^1: toolchain: missing packages: run 'sudo apt-get install mmdebstrap"

# Ask for a part whose recipe counts its runs and then does as $1 says.
ask()
{
	CSPERF_CACHE=$tmp/cache ending=$1 setsid -w bash -euo pipefail -c '
		. tools/board/lib/parts.sh
		recipe() { echo run >>../runs; $ending; echo whole >file; }
		dir=$(provide sample 1 "" recipe)
		cat "$dir/file"' toolchain
}

tap_like "a set-up that fails says why" "$(outcome ask 'ls /absent')" \
	"^1: .*/absent.*failed: setting up sample \(log: "
(ask 'kill -KILL 0') &>/dev/null
ask 'sleep 1' &>"$tmp/first" &
ask 'sleep 1' &>"$tmp/second"
wait
tap_is "after a killed set-up, two users at once both get the part" \
	"$(tail -qn 1 "$tmp/first" "$tmp/second" | xargs)" "whole whole"
tap_is "only one of them made it" "$(wc -l <"$tmp/cache/runs")" 3
tap_done
