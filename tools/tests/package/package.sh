#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# package.sh [STAGE...]
# Build the packages from a fresh clone. Then install, use and remove them on a
# Debian system of their own, with reboots between, and last of all install from
# source there. Each stage carries on from what lies in build/soak/package.
#
# soak:
# shellcheck disable=SC2317 # step calls make_system

# shellcheck source=tools/board/lib/parts.sh
. "$(dirname "$(realpath "$0")")/../../board/lib/parts.sh"
restart_inside "$@"
# shellcheck source=tools/tests/selftests/tap.sh
. "$top/tools/tests/selftests/tap.sh"

# The first choice of each dependency in standard input, without its version.
names()
{
	tr , '\n' | awk 'NF && !/debhelper|dh-sequence/ { print $1 }'
}

# Configuring a whole system under emulation takes too long. So the base is only
# unpacked, and dpkg is told that it is there. Our packages get no such help.
unpack_base()
{
	mmdebstrap --mode=chrootless --variant=extract --architectures=arm64 \
		--skip=check/qemu,check/chrootless,essential/unlink,cleanup/apt/cache \
		--aptopt=/etc/apt/apt.conf.d/99mmdebstrap --include='?essential' \
		--include="$(printf '%s\n' "$@" | sort -u | paste -sd,)" \
		"$suite" system "$(</etc/mirror)"
	mkdir -p system/var/lib/dpkg/{info,updates}
	echo 1 >system/var/lib/dpkg/info/format
	for deb in system/var/cache/apt/archives/*.deb; do
		dpkg-deb --field "$deb" | sed '1a Status: install ok installed'
		echo
	done >system/var/lib/dpkg/status
	# shellcheck disable=SC2016 # dpkg-query expands it
	dpkg-query --admindir=system/var/lib/dpkg -Wf '${Package} ${Multi-Arch}\n' |
		awk '{ print $1 ($2 == "same" ? ":arm64" : "") ".list" }' |
		(cd system/var/lib/dpkg/info && xargs touch)
}

make_system()
{
	local modules=system/usr/lib/modules/$release wanted deb

	rm -rf system share/system.img
	mapfile -t wanted < <({
		for deb in share/*.deb; do
			dpkg-deb --field "$deb" Depends
		done
		sed -n '/^Build-Depends:/,/^[^ ]/s/^ //p' clone/debian/control
	} | names)
	unpack_base "${wanted[@]}" "linux-headers-$release" linux-perf udev mawk gcc libc6-dev
	cp system/usr/share/base-passwd/passwd.master system/etc/passwd
	cp system/usr/share/base-passwd/group.master system/etc/group
	ln -s mawk system/usr/bin/awk
	ln -s gcc system/usr/bin/cc
	ln -s which.debianutils system/usr/bin/which
	# depmod would spend minutes on thousands of unrelated modules.
	find "$modules/kernel" -type f ! -path '*/hwtracing/*' ! -name 'configfs.*' -delete
	depmod -b system/usr "$release"
	rm -rf system/var/cache/apt system/usr/share/{doc,locale} system/dev/*
	mke2fs -q -t ext2 -b 4096 -d system share/system.img 2G
	rm -rf system
}

# boot STAGE BOARD
boot()
{
	cp "$top"/tools/tests/{package/guest-package.sh,selftests/tap.sh} share
	tap_relay "$1" "$top/tools/board/csboard" run --board "$2" --drivers none \
		--share share --timeout 7200 -- ./guest-package.sh "$1"
}

build_packages()
{
	rm -rf clone share
	mkdir share
	tap_check "a fresh clone" git clone -q "file://$top" clone
	tap_check "make deb" make -C clone deb
	cp clone/build/deb/*.deb share || tap_done
	tap_check "lintian finds no error" lintian --fail-on error share/*.deb
}

mkdir -p "$top/build/soak/package"
cd "$top/build/soak/package" || exit
release=$(basename "$(realpath "$(part kernel-lts)/modules")")

(($#)) || set -- packages system install use server remove removed native
for stage; do
	case $stage in
	packages) build_packages ;;
	system)
		step "unpacking a Debian system" "$PWD/system.log" make_system
		set +e
		;;
	install) boot install clusters:1x2+acpi ;;
	server) boot server v9:2+spe+acpi ;;
	remove) boot remove plain ;;
	native) git -C clone archive HEAD >share/source.tar && boot native plain ;;
	*) boot "$stage" duo ;;
	esac
done
tap_done
