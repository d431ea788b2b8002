#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# perf's own CoreSight and SPE tests, unmodified, as the kernel's packages ship them.
# Arguments choose among them, as in: latest/coresight/callchain.sh
#
# soak:
set -euo pipefail
shopt -s inherit_errexit

here=$(dirname "$(realpath "$0")")
# shellcheck source=tools/board/lib/build.sh
. "$here/../../board/lib/build.sh"
# shellcheck source=tools/tests/selftests/tap.sh
. "$top/tools/tests/selftests/tap.sh"
restart_inside "$@"

all_tests=(
	lts/test_arm_coresight.sh
	lts/coresight/{asm_pure_loop,memcpy_thread_16k_10,unroll_loop_thread_10}.sh
	lts/coresight/thread_loop_check_tid_{2,10}.sh
	latest/coresight/{test_arm_coresight,test_arm_coresight_disasm,raw_dump_stress}.sh
	latest/coresight/{callchain,concurrent_threads,context_switch_thread,deterministic}.sh
	{lts,latest}/test_arm_spe{,_fork}.sh
)

# shellcheck disable=SC2317 # provide() calls it
build_perf()
{
	mkdir -p objects bin
	PKG_CONFIG_LIBDIR=/usr/lib/aarch64-linux-gnu/pkgconfig:/usr/share/pkgconfig \
		nice make -C "$1/tools/perf" O="$PWD/objects" -j"$(nproc)" ARCH=arm64 \
		CROSS_COMPILE=aarch64-linux-gnu- CORESIGHT=1 DEBUG=1 WERROR=0 \
		NO_{LIBTRACEEVENT,LIBPYTHON,LIBBPF,JEVENTS,SLANG,LIBLLVM,SHELLCHECK,RUST}=1 \
		NO_{DEMANGLE,LIBCRYPTO,LIBNUMA,LZMA}=1 perf
	mv objects/perf bin
	rm -r objects
}

# Some tests trace perf itself and look for its functions and source lines,
# which the packaged perf has lost to inlining and stripping.
needs_symbols()
{
	[[ $1 =~ callchain|concurrent_threads|context_switch_thread|deterministic ]]
}

# A test that skips exits with 2, so only a real pass counts.
run_test()
{
	local version=${1%%/*} options=() source perf

	rm -f "$share/perf"
	if needs_symbols "$1"; then
		source=$(part source-latest)
		perf=$(provide perf-symbols 1000 "$source" build_perf "$source/linux")
		cp "$perf/bin/perf" "$share"
	fi
	# This one asks for no context IDs, so perf finds the kernel only at EL2.
	[[ $1 != */callchain.sh ]] || options+=(--board duo+vhe)
	# This one decodes three system-wide recordings in full, twice each, under emulation.
	[[ $1 != lts/test_arm_coresight.sh ]] || options+=(--board clusters:2x1)
	[[ $1 != */test_arm_spe*.sh ]] || options+=(--board v9:4+spe)
	tap_check "$1" "$top/tools/board/csboard" run --kernel "$version" --perf "$version" \
		--memory 2048 --timeout 7200 --share "$share" "${options[@]}" -- ./perf-test.sh \
		"/opt/perf/$version/usr/lib/perf-core/tests/shell/${1#*/}"
}

share=$(mktemp -d)
trap 'rm -rf "$share"' EXIT
cp "$top/tools/tests/perf/perf-test.sh" "$share"

(($#)) || set -- "${all_tests[@]}"
for name; do
	start=$SECONDS
	run_test "$name"
	tap_diag "took $((SECONDS - start)) s"
done
tap_done
