# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The parts of the cache beside the toolchain root: kernels, sources, perf and
# the guest. A part's directory is named after its recipe and inputs and never
# changes once complete, so checkouts of different ages can share one cache.
# Recipes run inside the toolchain.

# shellcheck source=tools/board/lib/root.sh
. "${BASH_SOURCE[0]%/*}/root.sh"

config=$top/tools/board/config

# provide NAME MEGABYTES INPUT RECIPE [ARGUMENT...]: print a part's directory,
# once RECIPE has filled it.
provide()
{
	local name=$1 size=$2 input=$3 dir

	shift 3
	dir=$cache/$name-$({ declare -f "$1"; echo "$input"; } | digest)
	[[ -e $dir/.complete ]] || locked "$cache/locks/$name" make_part "$@"
	echo "$dir"
}

make_part()
{
	[[ ! -e $dir/.complete ]] || return 0
	need_space "$size" "$name"
	umask 022
	mkdir -p "$dir"
	cd "$dir" || exit
	step "setting up $name" "$cache/logs/$name.log" "$@"
	touch .complete
}

suite_of()
{
	if [[ $1 != latest ]]; then
		echo "$suite"
	else
		echo "$suite-backports"
	fi
}

# unpack PACKAGE...: fetch packages and unpack them here, without installing.
unpack()
{
	local deb

	rm -f ./*.deb
	if ! apt-get download "$@"; then
		# Point releases leave the archive. The next run resolves them anew.
		locked "$cache/locks/root" apt-get update
		die "could not fetch $*; the package lists are now fresh, so try again"
	fi
	for deb in *.deb; do
		dpkg-deb -x "$deb" .
		rm "$deb"
	done
}

# dependency PACKAGE PREFIX: what follows PREFIX in the name of a dependency.
dependency()
{
	apt-cache show "$1" | sed -n "s/^Depends:.* $2\([0-9][^ ,]*\).*/\1/p" | sed -n 1p
}

# Leaves Image, kdir, dtbs and modules, whichever way Debian splits them up.
fetch_kernel()
{
	local -A flavours=([rt]=rt-arm64 [16k]=arm64-16k)
	local release prefix packages

	rm -rf ./*
	release=$(dependency "linux-image-${flavours[$1]-arm64}:arm64/$(suite_of "$1")" linux-image-)
	packages=("linux-headers-$release:arm64")
	for prefix in linux-headers- linux-kbuild-; do
		packages+=("$prefix$(dependency "${packages[0]}" $prefix)")
	done
	if [[ $1 != latest ]]; then
		packages+=("linux-image-$release:arm64")
	else
		packages+=(linux-{base,binary,modules}-"$release:arm64")
	fi
	unpack "${packages[@]}"
	sed -i "s|/usr/src/|$PWD&|" "usr/src/linux-headers-$release/Makefile"
	ln -s "usr/src/linux-headers-$release" kdir
	ln -s "usr/lib/modules/$release" modules
	ln -s "$(find usr/lib -path '*/arm/juno.dtb' -printf '%h/..')" dtbs
	ln -s "$(find . -type f -name 'vmlinuz*')" Image
	depmod -b usr "$release"
}

fetch_source()
{
	rm -rf ./*
	unpack "linux-source-$(dependency "linux-source/$(suite_of "$1")" linux-source-)"
	mkdir linux
	tar -C linux --strip-components=1 -I 'xz -T0' -xf usr/src/linux-source-*.tar.xz
	rm -r usr
}

fetch_perf()
{
	local arch

	for arch in "$(dpkg --print-architecture)" arm64; do
		mkdir -p "$arch"
		(cd "$arch" && unpack "linux-perf:$arch/$(suite_of "$1")")
	done
	ln -sfn "$(dpkg --print-architecture)" host
}

# No binary package has the plugin interface.
fetch_qemu_header()
{
	apt-get source --download-only --only-source "qemu/$suite-backports"
	tar -I 'xz -T0' -xf qemu_*.orig.tar.* --wildcards --transform='s|.*/||' \
		'*/include/plugins/qemu-plugin.h'
	rm qemu_*
}

# Packages are only unpacked, so do the little of their set-up that matters.
make_guest()
{
	local packages

	rm -rf ./*
	packages=$(words "$config/guest.packages" | paste -sd,)
	mmdebstrap --verbose --mode=chrootless --variant=extract --architectures=arm64 \
		--skip=check/qemu,check/chrootless --aptopt=/etc/apt/apt.conf.d/99mmdebstrap \
		--include="$packages" "$suite" root "$(</etc/mirror)"
	rm -rf root/usr/share/{doc,info,locale,man} root/dev/* root/var/cache/apt
	cp root/usr/share/base-passwd/passwd.master root/etc/passwd
	cp root/usr/share/base-passwd/group.master root/etc/group
	ln -s gawk root/usr/bin/awk
	ln -s busybox root/usr/bin/which
	# The board picks a perf when it boots.
	rm -r root/usr/bin/perf root/usr/lib/perf-core
	mkdir -p root/opt/perf
	cp -a "$1/arm64" root/opt/perf/lts
	cp -a "$2/arm64" root/opt/perf/latest
	mke2fs -q -t ext2 -b 4096 -d root root.img 1G
}

# Built by kunit.py, so that KUnit and the board share one kernel. What an
# interrupted build has left is kept: kbuild carries on from there.
build_debug_kernel()
{
	local here=$PWD

	(cd "$1" && nice tools/testing/kunit/kunit.py build --arch=arm64 \
		--cross_compile=aarch64-linux-gnu- --build_dir="$here/kdir" \
		--kunitconfig="$config/debug.config" --jobs="$(nproc)") &
	report_objects $!
	make -C kdir ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- \
		INSTALL_MOD_PATH="$here/usr" modules_install
	ln -sfn usr/lib/modules/* modules
	ln -sf kdir/arch/arm64/boot/Image Image
}

# The same without the checkers, and with pages of 64 KiB, which Debian does not build.
build_64k_kernel()
{
	mkdir -p config
	sed '/^# Line tables/,/^$/d; /^# Checkers/,/^$/d; s/"-debug"/"-64k"/' \
		"$config/debug.config" >config/debug.config
	printf 'CONFIG_%s=y\n' ARM64_64K_PAGES DEBUG_FS KALLSYMS_ALL KUNIT >>config/debug.config
	config=$PWD/config build_debug_kernel "$1"
}

# kunit.py builds in silence. Speak for process $1, and return its status.
report_objects()
{
	while sleep 5 && kill -0 "$1" 2>/dev/null; do
		echo "$(find kdir -name '*.o' 2>/dev/null | wc -l) objects compiled"
	done
	wait "$1"
}

# part NAME: print the directory of a part, making it first if need be.
part()
{
	local a b

	case $1 in
	kernel-lts | kernel-latest | kernel-rt | kernel-16k)
		provide "$1" 500 "" fetch_kernel "${1#*-}"
		;;
	source-lts | source-latest) provide "$1" 2200 "" fetch_source "${1#*-}" ;;
	perf-lts | perf-latest) provide "$1" 100 "" fetch_perf "${1#*-}" ;;
	qemu-include) provide "$1" 200 "$(dpkg-query -W qemu-system-arm)" fetch_qemu_header ;;
	kernel-debug | kernel-64k)
		a=$(part source-lts)
		provide "$1" 1500 "${a##*/} $(words "$config/debug.config")" \
			"build_${1#*-}_kernel" "$a/linux"
		;;
	guest)
		a=$(part perf-lts)
		b=$(part perf-latest)
		provide "$1" 1000 "${a##*/} ${b##*/} $(words "$config/guest.packages")" \
			make_guest "$a" "$b"
		;;
	esac
}
