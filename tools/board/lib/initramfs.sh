# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# One boot's initramfs: its settings, its modules and the checkout's tools.
# Being a copy, it keeps a running guest safe from later builds.
# shellcheck disable=SC2154 # csboard sets the options

# Of the kernel's own modules the guest gets these, and what they need.
boot_modules=(virtio_blk ext4 9pnet_virtio 9p)
mainline_drivers=(coresight coresight-{funnel,replicator,tmc,etm4x,tpiu,trbe,catu} arm_{spe,dsu}_pmu)
spare_modules=(loop)
own_drivers=(coresight-etm-perf csperf-{link,tmc,etm4,trbe,catu,sysfs,syscfg,spe} arm_dsu_pmu)

# Quote words for a POSIX shell.
quote()
{
	local word

	for word; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
}

# The files of the kernel's modules of the given names, in the order to load them.
module_files()
{
	modprobe -C /dev/null -d "$kernel_dir/usr" -S "$release" --show-depends -qa "$@" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' || true
}

# Decompressing is far quicker here than in the guest.
add_modules()
{
	local dir=$1/add/usr/lib/modules/$release file name

	mkdir -p "$dir/"{kernel,updates}
	for file in $(module_files "${boot_modules[@]}" "${mainline_drivers[@]}" "${spare_modules[@]}"); do
		name=${file##*/}
		xz -dcf "$file" >"$dir/kernel/${name%.xz}"
	done
	for file in $(module_files "${boot_modules[@]}"); do
		name=${file##*/}
		mv "$dir/kernel/${name%.xz}" "$1"
		echo "${name%.xz}"
	done >"$1/boot-modules"
	for file in "${modules_dir:-$build/modules/$kernel}/"*.ko; do
		[[ ! -e $file ]] || aarch64-linux-gnu-strip -g -o "$dir/updates/${file##*/}" "$file"
	done
	cp "$kernel_dir/modules/modules."{order,builtin,builtin.modinfo} "$dir"
	depmod -b "$1/add/usr" "$release"
}

# perf takes a name such as perf-lts for a subcommand, so links will not do.
add_perf()
{
	local name

	for name in lts latest; do
		cat >"$1/usr/bin/perf-$name" <<-EOF
			#!/bin/sh
			PERF_EXEC_PATH=/opt/perf/$name/usr/lib/perf-core exec /opt/perf/$name/usr/bin/perf "\$@"
		EOF
		chmod +x "$1/usr/bin/perf-$name"
	done
	ln -s "/opt/perf/$perf/usr/bin/perf" "$1/usr/bin"
	ln -s "/opt/perf/$perf/usr/lib/perf-core" "$1/usr/lib"
}

# settings TREE: not every kernel has every driver, so name those that TREE has.
settings()
{
	local wanted=() modules=() name

	[[ $drivers != own ]] || wanted=("${own_drivers[@]}")
	[[ $drivers != mainline ]] || wanted=("${mainline_drivers[@]}")
	for name in "${wanted[@]}"; do
		! grep -q "/$name\.ko:" "$1/add/usr/lib/modules/$release/modules.dep" || modules+=("$name")
	done
	echo "mode=$mode share=${share:+yes} online='${online[*]}' drivers='${modules[*]}'"
	echo "coverage=${CSBOARD_COVERAGE:+yes}"
	echo "set -- $(quote "${command[@]}")"
}

# make_initramfs FILE
make_initramfs()
{
	local tree=$1.d release

	release=$(basename "$(readlink "$kernel_dir/modules")")
	mkdir -p "$tree/add/etc"
	cp -a "$build/guest/usr" "$tree/add"
	cp "$guest_dir/root/usr/bin/busybox" "$top/tools/board/guest/init" "$tree"
	cp "$top/tools/board/guest/main" "$tree/add/etc/csboard-main"
	add_modules "$tree"
	settings "$tree" >"$tree/add/etc/csboard-settings"
	add_perf "$tree/add"
	pack "$tree" "$1"
}
