# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the tests of the four jobs share on the host.

# shellcheck source=tools/tests/cstrace/lib.sh
. "${BASH_SOURCE[0]%/*}/../cstrace/lib.sh"

jobs=$top/tools/tests/jobs

# set_up_jobs NAME: as set_up, with each named recipe of the manual as recipes/NAME.
# On the host, a recipe's cstrace finds the guest's files.
set_up_jobs()
{
	set_up "$1"
	cp "$jobs"/guest-*.sh .
	ln -s .. symfs/share
	mkdir bin recipes
	printf '#!/bin/sh\nexec %q "$@" --symfs %q\n' "$program" "$work/symfs" >bin/cstrace
	chmod +x bin/cstrace
	PATH=$work/bin:$PATH
	awk '/^[^ ]/ { file = "" } file { print >file } $1 == ":name:" { file = "recipes/" $2 }' \
		"$top/Documentation/jobs.rst"
}

# recipe DIRECTORY NAME: run a recipe on the host. Its output is kept as NAME.out there.
recipe()
(
	cd "$1" || exit
	bash -e "$work/recipes/$2" >"$2.out" 2>&1 || {
		tail -n 20 "$2.out"
		exit 1
	}
)

# reads COMMAND [ARGUMENT...]: cstrace with the guest's files, and without its warnings.
reads()
{
	"$program" "$1" --symfs symfs "${@:2}" 2>/dev/null
}

# Both print "TID PHASE NANOSECONDS NAME".
perfetto_events()
{
	protoc -I "$jobs" --decode=Trace trace.proto <"$1" | awk -f "$jobs/perfetto.awk"
}

json_events()
{
	jq -r '.traceEvents[] | select(.ph != "M") | "\(.tid) \(.ph) \(.ts * 1000 | round) \(.name)"' "$@"
}

# total: the sum of the instructions in a profile's CSV.
total()
{
	awk -F, 'NR > 1 { sum += $(NF - 1) } END { printf "%d\n", sum }'
}

# wrap NAME COMMAND...: put a program on the PATH that runs the command.
wrap()
{
	printf '#!/bin/bash\nexec %s "$@"\n' "$(printf '%q ' "${@:2}")" >"$work/bin/$1"
	chmod +x "$work/bin/$1"
}

fetch_compiler_tools()
{
	rm -rf ./*
	unpack llvm-19 bolt-19 lld-19
	apt-get source --download-only --only-source "lua5.4/$suite"
	mkdir lua
	tar -C lua -xf lua5.4_*.orig.tar.* --wildcards --transform='s|.*/||' '*/src/*.[ch]'
	rm lua5.4_* lua/luac.c
}

# Put LLVM's tools on the PATH, with a clang that builds for the board. They are too
# large for the toolchain. Sets $compiler_tools.
use_compiler_tools()
{
	local tool

	compiler_tools=$(provide compiler-tools 600 '' fetch_compiler_tools) || exit
	for tool in llvm-profgen llvm-profdata llvm-bolt perf2bolt; do
		ln -s "$compiler_tools/usr/lib/llvm-19/bin/$tool" bin
	done
	wrap clang "$(command -v clang)" --target=aarch64-linux-gnu
}

fetch_go()
{
	rm -rf ./*
	unpack golang-1.24-go golang-1.24-src
}

# Put a Go that builds for the board on the PATH.
use_go()
{
	local go

	go=$(provide go 400 '' fetch_go) || exit
	wrap go env GOARCH=arm64 GOCACHE="$cache/go-build" GOTOOLCHAIN=local GOPROXY=off \
		GOFLAGS=-buildvcs=false "$go/usr/lib/go-1.24/bin/go"
}
