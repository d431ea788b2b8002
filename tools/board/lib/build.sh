# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Build the checkout for the virtual board, into build/. Runs in the toolchain.

# shellcheck source=tools/board/lib/parts.sh
. "${BASH_SOURCE[0]%/*}/parts.sh"

build=$top/build
module_sources=(Kbuild drivers include kunit)

# Those of the given paths that the checkout has.
present()
{
	local path

	for path; do
		[[ ! -e $top/$path ]] || echo "$top/$path"
	done
}

# refresh NAME 'SOURCE...' COMMAND...: run COMMAND, unless it has succeeded
# with these arguments and sources. Asking make would add seconds to each boot.
refresh()
{
	local name=$1 stamp=$build/stamps/$1 sources state

	read -ra sources <<<"$2"
	shift 2
	mapfile -t sources < <(present "${sources[@]}" tools/board/lib/build.sh)
	state=$({ echo "$*"; find "${sources[@]}" ! -type d -printf '%p %s %C@\n'; } | digest)
	[[ -e $stamp && $(<"$stamp") == "$state" ]] && return
	rm -f "$stamp"
	step "building $name" "$build/logs/$name.log" "$@"
	mkdir -p "${stamp%/*}"
	echo "$state" >"$stamp"
}

# kbuild KERNEL DIRECTORY [ARGUMENT...]: run kbuild on the checkout's modules.
# Linux 6.12 leaves objects beside their sources, so DIRECTORY gets a tree of
# links to them.
kbuild()
{
	local kernel dir=$2 sources options=()

	kernel=$(part "kernel-$1")
	[[ $1 != debug ]] || options=(GCOV_PROFILE=y)
	shift 2
	mkdir -p "$dir"
	find "$dir" -type l -delete
	mapfile -t sources < <(present "${module_sources[@]}")
	cp -rsf "${sources[@]}" "$dir"
	make -C "$kernel/kdir" M="$dir" -j"$(nproc)" ARCH=arm64 \
		CROSS_COMPILE=aarch64-linux-gnu- CONFIG_DEBUG_INFO_BTF_MODULES= \
		CONFIG_PMU_LOOKUP_TEST=m CONFIG_CSPERF_KUNIT_TEST=m "${options[@]}" "$@"
}

make_modules()
{
	local objects=$build/objects/$1 out=$build/modules/$1 object

	rm -rf "$out"
	mkdir -p "$out"
	[[ -e $top/Kbuild ]] || return 0
	kbuild "$1" "$objects" modules || exit
	cd "$objects" || exit
	while read -r object; do
		cp "${object%.o}.ko" "$out"
	done <modules.order
}

# Leaves build/modules/KERNEL/*.ko.
build_modules()
{
	local kernel

	kernel=$(part "kernel-$1")
	refresh "modules-$1" "${module_sources[*]}" make_modules "$1" "$kernel"
}

# build_host DIRECTORY [VARIABLE=VALUE...]: leaves build/host/<last component>.
build_host()
{
	local out=$build/host/${1##*/}

	mkdir -p "$out"
	refresh "host-${1##*/}" "$1 include ${also-}" \
		make -C "$top/$1" -j"$(nproc)" O="$out" "${@:2}"
}

build_model()
{
	local include also=tools/board/model

	include=$(part qemu-include)
	build_host tools/board/mkboard
	build_host tools/board/model QEMU_INCLUDE="$include"
}

make_guest_tools()
{
	local dir out

	rm -rf "$build/guest"
	for dir in "${@:2}"; do
		[[ -e $top/$dir/Makefile ]] || continue
		out=$build/arm64/${dir##*/}
		mkdir -p "$out"
		PKG_CONFIG_LIBDIR=/usr/lib/aarch64-linux-gnu/pkgconfig:/usr/share/pkgconfig \
			make -C "$top/$dir" -j"$(nproc)" O="$out" CC=aarch64-linux-gnu-gcc \
			PREFIX=/usr DESTDIR="$build/guest" install || exit
	done
	mkdir -p "$build/guest/usr/"{bin,libexec/csperf}
	link_symfs "$1/root"
}

# build/symfs shows the guest's files at their own paths, for decoders.
link_symfs()
{
	local symfs=$build/symfs

	mkdir -p "$symfs/usr/"{bin,libexec}
	ln -sfn usr/bin "$symfs/bin"
	ln -sfn usr/lib "$symfs/lib"
	ln -sf "$1/opt" "$symfs"
	ln -sf "$1/usr/"{lib,sbin} "$symfs/usr"
	ln -sf "$build/guest/usr/libexec/csperf" "$symfs/usr/libexec"
	find "$1/usr/bin" "$build/guest/usr/bin" -mindepth 1 -exec ln -sft "$symfs/usr/bin" {} +
}

# Leaves the arm64 tools installed under build/guest.
build_guest_tools()
{
	local guest dirs=(tools/cstrace tools/tests/selftests tools/tests/bench)

	guest=$(part guest)
	refresh guest-tools "${dirs[*]} include" make_guest_tools "$guest" "${dirs[@]}"
}

# pack DIRECTORY FILE: turn DIRECTORY into an initramfs.
pack()
{
	chmod -R a+rX "$1"
	(cd "$1" && find . | cpio --quiet -o -H newc -R 0:0) >"$2"
	rm -r "$1"
}

# building COMMAND...: run COMMAND while nothing else changes build/.
building()
{
	locked "$build/lock" "$@"
}
