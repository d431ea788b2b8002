#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Goroutines, and the panics of Go and Rust. The arguments are csboard's.
#
# soak: --board v9:4
set -uo pipefail

# shellcheck source=tools/tests/jobs/lib.sh
. "$(dirname "$(realpath "$0")")/../jobs/lib.sh"
restart_inside "$@"

from=$top/tools/tests/stacks/programs

# shellcheck disable=SC2317 # provide calls it
fetch_rust()
{
	rm -rf ./*
	unpack rustc libstd-rust-1.85 libstd-rust-dev:arm64
}

# shellcheck disable=SC2317 # tap_check calls it
build_programs()
{
	local rustc=(env "LD_LIBRARY_PATH=$(echo "$rust"/usr/lib/*-linux-gnu | tr ' ' :)" "$rust/usr/bin/rustc" -g -O
		--sysroot "$rust/usr" --target aarch64-unknown-linux-gnu -C linker=aarch64-linux-gnu-gcc)

	go build -o service "$from/service.go" &&
		"${rustc[@]}" -o unwinds "$from/panics.rs" &&
		"${rustc[@]}" -C panic=abort -o aborts "$from/panics.rs"
}

# blames NAME CAUSE FILE TAG: the first line of last ends with the line that has this comment.
blames()
{
	tap_like "last: $1" "$(reads last "$1.data" | head -n 1)" \
		"ended process [0-9]+ by $2 at [^ ]*/$3:$(grep -n "// $4\$" "$from/$3" | cut -d: -f1)\$"
}

set_up_jobs runtimes
use_go
rust=$(provide rust 500 '' fetch_rust) || exit
cp "$from/../guest-runtimes.sh" .
tap_check "the programs build" build_programs
tap_check "the guest records" boot --timeout 900 "$@" -- ./guest-runtimes.sh

tap_is "calls: each goroutine's is whole, and the one that slept is the slowest" \
	"$(reads calls --json --symbol main.handle service.data | jq -r '.calls, .recursive, .left_out,
		(.slowest[0] | .away["[suspended]"] >= 49e6, .tree.callees[0].function)' | xargs)" \
	'20 0 0 true time.Sleep'
tap_is "a stack that grows stays one" \
	"$(reads export --format folded service.data | grep 'main\.descend' | grep -vc ';main\.handle;main\.descend')" 0
tap_like "last: Go ends well" "$(reads last service.data | head -n 1)" 'by a plain exit$'
blames go-nil 'a Go panic after a data fault in main.fail' service.go NIL
blames go-panic 'a Go panic in main.fail' service.go PANIC
blames rust-unwind 'a Rust panic in panics::fail' panics.rs PANIC
blames rust-abort 'a Rust panic in panics::fail' panics.rs PANIC
tap_like "last: a panic that was caught is no crash" "$(reads last rust-caught.data | head -n 1)" 'by a plain exit$'
tap_done
