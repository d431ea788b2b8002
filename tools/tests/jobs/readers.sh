#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Exports through tools that are too large for the toolchain: the kernel's profile
# through llvm-profgen and into a build, and a call graph through Go's pprof. Also what
# else needs the kernel's trace. The arguments are csboard's.
#
# soak:
set -uo pipefail

# shellcheck source=tools/tests/jobs/lib.sh
. "$(dirname "$(realpath "$0")")/lib.sh"
restart_inside "$@"

pprof()
{
	go tool pprof "$@" 2>&1
}

set_up_jobs readers
use_compiler_tools
use_go
vmlinux=$(part kernel-debug)/kdir/vmlinux
tap_check "the guest records" boot --timeout 1800 --kernel debug "$@" -- ./guest-readers.sh

reads export --format llvm --object "$vmlinux" kernel.data -o kernel.ranges
tap_check "llvm-profgen takes the kernel's profile" llvm-profgen --binary="$vmlinux" \
	--unsymbolized-profile=kernel.ranges --use-offset=0 --format=text --output=kernel.prof
tap_like "and finds each system call" "$(grep getppid: kernel.prof | grep -v '^ ')" \
	'sys_getppid:[1-9][0-9]*:25'

# The running kernel is GCC's, and older: most of its lines are where they were.
source=$(part source-latest)/linux
kmake=(env PATH="$compiler_tools/usr/lib/llvm-19/bin:$PATH" "$(command -v make)" -s -j"$(nproc)"
	-C "$source" O="$work/kernel/out" ARCH=arm64 HOSTCC=gcc)
printf 'CONFIG_%s=y\n' AUTOFDO_CLANG MULTIUSER >kernel/wanted
tap_check "a kernel is configured for AutoFDO" \
	"${kmake[@]}" LLVM=1 KCONFIG_ALLCONFIG="$work/kernel/wanted" allnoconfig
wrap make "${kmake[@]}" CFLAGS_syscall.o=-Rpass-analysis=sample-profile arch/arm64/kernel/syscall.o
ln -s "$vmlinux" kernel/vmlinux
tap_like "the recipe's recording is strobed" "$(reads check kernel/cstrace.data | tail -n 2)" strobed
tap_check "the kernel's recipe builds an object" recipe kernel kernel-again
tap_like "into which clang has taken the counts" "$(<kernel/kernel-again.out)" \
	'syscall\.c:[0-9:]+ remark: Applied [1-9][0-9]+ samples'
rm bin/make

module=$build/modules/debug/csperf-etm4.ko
reads export --format bolt --object "$module" kernel.data -o module.pa
entry=$(reads profile --csv --object '[csperf_etm4]' kernel.data |
	awk -F, 'NR > 1 && $4 { print $1, $4; exit }')
tap_is "a module's calls go to the offsets of its functions" \
	"${entry% *} $(awk -v to="$(aarch64-linux-gnu-nm "$module" |
		sed -n "s/^0*\\([0-9a-f]\\+\\) [tT] ${entry% *}\$/\\1/p")" \
		'$1 == "B" && $3 == to "" { calls += $4 } END { print calls }' module.pa)" "${entry:-none}"
(building build_modules lts)
gives "another build of the module is refused" 2 'build ID is not that of|lie otherwise' \
	"$program" export --format llvm --object "$build/modules/lts/csperf-etm4.ko" kernel.data

tap_like "with the kernel traced, a sleep is time off the CPU" \
	"$(reads calls --symbol do_nanosleep sleep.data)" ' 9[0-9]\.[0-9]% +\[off CPU\]|100\.0% +\[off CPU\]'

reads export --format pprof calls.data -o calls.pprof
table=$(pprof -top -nodefraction=0 calls.pprof)
tap_like "pprof finds the profile's total" "$table" " of $(reads profile --csv calls.data | total) total"
tap_is "and each function's instructions, alone and with its callees" \
	"$(awk '$6 ~ /^(outer|middle|leaf)$/ { print $6, $1, $4 }' <<<"$table" | xargs)" \
	'middle 5000 9000 outer 4006 13006 leaf 4000 4000'
tap_done
