#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The manual's recipes for Go and Rust, Go's names and lines, clang's contexts, and BOLT
# on a library. The tools are too large for the toolchain. The arguments are csboard's.
#
# soak:
set -uo pipefail

# shellcheck source=tools/tests/jobs/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
restart_inside "$@"

# shellcheck disable=SC2317 # provide() calls it
fetch_rust()
{
	rm -rf ./*
	unpack rustc libstd-rust-1.85 libstd-rust-dev libstd-rust-dev:arm64
}

# shellcheck disable=SC2317 # tap_check calls it
build_programs()
{
	local cc=aarch64-linux-gnu-gcc from=$jobs/programs

	mkdir golang rust contexts library
	cp "$from/shapes.go" golang
	cp "$from/shapes.rs" rust
	cp "$from/callers.c" contexts
	(cd golang && go mod init shapes && go build &&
		go build -buildmode=pie -ldflags='-s -w' -o stripped) &&
		recipe rust rust-first &&
		clang -O2 -g -fdebug-info-for-profiling -o contexts/lua contexts/callers.c &&
		$cc -O2 -shared -fPIC -Wl,-q,-soname,libcallers.so -Dmain=start \
			-o library/libcallers.so "$from/callers.c" &&
		$cc -xc - -xnone library/libcallers.so -Wl,-rpath,/share/library -o library/user \
			<<<'int start(int, char **); int main(void) { return start(1, 0); }'
}

# own NAME: the instructions of the Go program's own functions.
own()
{
	reads profile --csv "$1" | grep -E '^(symbol,|main\.)' | total
}

set_up_jobs compilers
use_compiler_tools
use_go
rust=$(provide rust 500 '' fetch_rust) || exit
wrap rustc env LD_LIBRARY_PATH="$(echo "$rust"/usr/lib{,/*-linux-gnu} | tr ' ' :)" \
	"$rust/usr/bin/rustc" --sysroot "$rust/usr" --target aarch64-unknown-linux-gnu \
	-Clinker=aarch64-linux-gnu-gcc
tap_check "the programs build" build_programs
tap_check "the guest records" boot --timeout 900 "$@" -- ./guest-compilers.sh

for name in golang/cstrace stripped; do
	tap_is "Go: $name has its functions, by any of their names" \
		"$(for symbol in main.mix 'main.(*circle).area' main.circle.area; do
			reads profile --csv --symbol "$symbol" $name.data | tail -n 1 | sed 's/.*,//'
		done | xargs)" '50000 1000 1000'
	reads export --format pprof $name.data -o go.pprof
	tap_like "Go: and its lines and inlined calls" \
		"$(go tool pprof -top -lines -focus main.small go.pprof 2>&1)" \
		"main.small [^ ]*shapes.go:$(grep -n '^func small' golang/shapes.go | cut -d: -f 1) \\(inline\\)"
done
tap_check "Go: its coverage is exported" reads export --format lcov golang/cstrace.data -o go.info
tap_like "Go: it has the calls" "$(<go.info)" $'\nFNDA:50000,main.mix\n'
tap_check "Go: and genhtml takes it" genhtml -q --branch-coverage -o html go.info

tap_like "Go: without a profile the hot call is not inlined" \
	"$(cd golang && go build -gcflags=-m=2 -o /dev/null 2>&1)" 'cannot inline mix'
tap_check "Go: the recipe runs" recipe golang go-again
report=$(cd golang && go build -pgo=shapes.pprof -gcflags=-m -o /dev/null 2>&1)
tap_like "Go: the hot call is inlined" "$report" 'inlining call to mix'
tap_like "Go: the hot interface call is devirtualized" "$report" \
	'PGO devirtualizing interface call s.area to square.area'

tap_check "Rust: the recipe runs" recipe rust rust-again
tap_like "Rust: rustc takes the counts" \
	"$(cd rust && RUSTC_BOOTSTRAP=1 rustc -O -g -Zdebug-info-for-profiling \
		-Zprofile-sample-use=shapes.prof --emit=llvm-ir -o - shapes.rs | grep function_entry_count)" \
	'i64 500[01]}'

tap_check "the guest runs the new builds" \
	boot --timeout 900 "$@" -- ./guest-compilers.sh golang/shapes.pgo rust/shapes.fdo
tap_is "they give the same answers" "$(cat shapes.pgo.err shapes.fdo.out)" \
	"$(grep -hx '[0-9]*' {golang,rust}/go-record.out)"
before=$(own golang/cstrace.data) after=$(own shapes.pgo.data)
tap_diag "Go: $before instructions in its own functions, and $after with the profile"
tap_cmp "Go: it runs fewer instructions" "$after" -lt "$before"

ln -s ../contexts.data contexts/perf.data
tap_check "contexts: the recipe runs" recipe contexts build-contexts
llvm-profgen --binary=contexts/lua --perfscript=contexts/lua.stacks --format=text \
	--gen-cs-nested-profile=0 --csspgo-preinliner=0 --output=contexts.txt 2>/dev/null
tap_is "contexts: a function with two callers has two, with their exact counts" \
	"$(sed -n 's/^\[main:.* @ \([a-z]*\):[0-9]* @ shared\]:[0-9]*:/\1 /p' contexts.txt | xargs)" \
	'often 7000 seldom 300'

reads export --format bolt --object libcallers.so library.data -o library.pa
tap_like "BOLT takes a library's profile" \
	"$(perf2bolt library/libcallers.so --pa -p library.pa -o library.fdata 2>&1; cat library.fdata)" \
	'unknown regions: 0 .* 1 often 0 0 7000'
tap_done
