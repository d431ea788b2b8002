# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The machine: its device tree and QEMU's command line.
# shellcheck disable=SC2154 # csboard sets the options, and mkboard the plan

# QEMU's option values take a comma doubled.
escape()
{
	echo "${1//,/,,}"
}

mkboard()
{
	"$build/host/mkboard/mkboard" ${dtbs:+-d "$dtbs"} -m "$memory" "$@"
}

# Sets cpus, machine, cpu, ram_mib, append and, with ACPI, firmware.
plan_board()
{
	local plan="cpus=2 machine=virt cpu=cortex-a57 ram_mib=$memory append="

	[[ $board == plain ]] || plan=$(mkboard plan "$board") || exit 2
	eval "$plan"
	# A Cortex-A57 has no 16 KiB pages.
	[[ $kernel != 16k || $cpu != cortex-a57 ]] || cpu=cortex-a55
}

kernel_arguments()
{
	echo console=ttyAMA0 loglevel=5 oops=panic panic=-1 "$append" ${online:+maxcpus=1}
	# A busy host can stall a virtual CPU for long. That is not the kernel's bug.
	echo rcupdate.rcu_cpu_stall_timeout=300 watchdog_thresh=60
	# Nothing here needs these, and they take a good part of a boot.
	echo cryptomgr.notests lsm=capability audit=0
	((resets == 0)) || echo "CSBOARD_BOOT=$boots"
	echo "${kernel_args[*]}"
}

# add_virtio DEVICE: behind a PCIe port, where it keeps its state over a system
# suspend. The 9p driver could not set it up again.
add_virtio()
{
	local port=$((++ports))

	qemu+=(-device "pcie-root-port,id=port$port,chassis=$port"
		-device "$1,bus=port$port,x-pcie-pm-no-soft-reset=on")
}

# add_directory TAG DIRECTORY
add_directory()
{
	qemu+=(-fsdev "local,id=$1,path=$(escape "$2"),security_model=none,multidevs=remap")
	add_virtio "virtio-9p-pci,fsdev=$1,mount_tag=$1"
}

# The model reads the board's tree, but the kernel gets ACPI tables made from it.
add_firmware()
{
	mkboard asl "$board" "$run/board.dtb" >"$run/dsdt.asl" || exit 2
	iasl -vi "$run/dsdt.asl" &>"$run/iasl.log" || die "iasl: $(<"$run/iasl.log")"
	mkboard firmware "$board" "$run/"{board.dtb,dsdt.aml,firmware,boot.dtb} || exit 2
	qemu+=(-dtb "$run/boot.dtb"
		-device "loader,file=$(escape "$run/firmware"),addr=$firmware,force-raw=on")
}

# make_memory VARIABLE: a file of the RAM's size. It has no name, so it cannot be leaked.
make_memory()
{
	local dir=/dev/shm file fd

	(($(free_space $dir) > 2 * ram_mib)) || dir=$run
	file=$(mktemp -p "$dir")
	exec {fd}<>"$file"
	rm "$file"
	printf -v "$1" /proc/self/fd/%d "$fd"
	truncate -s "${ram_mib}M" "${!1}"
}

# The model and QEMU map one file as RAM. In another the model keeps what a warm
# reset leaves of it.
add_model()
{
	local plugin fault

	[[ -v ram ]] || make_memory ram
	((resets == 0)) || [[ -v dram ]] || make_memory dram
	((boots == 0)) || cp --sparse=always "$dram" "$ram"

	"${qemu[@]}" -machine "dumpdtb=$(escape "$run/qemu.dtb")" 2>"$run/qemu.log" ||
		die "QEMU cannot make this board: $(<"$run/qemu.log")"
	mkboard merge "$board" "$run/qemu.dtb" "$run/board.dtb" || exit 2

	plugin=$(escape "$build/host/model/libcsmodel.so"),ram=$ram
	plugin+=,dtb=$(escape "$run/board.dtb"),report=$(escape "$run/rules")
	plugin+=${stats:+,stats=$(escape "$stats")}${share:+,share=$(escape "$share")}
	plugin+=,modules=$(escape "$run/guest/modules")
	[[ $mode == shell ]] || plugin+=,idle=fast
	((boots == resets)) || plugin+=,dram=$dram
	for fault in "${faults[@]}"; do
		plugin+=,fault=$(escape "$fault")
	done
	qemu+=(-object "memory-backend-file,id=ram,size=${ram_mib}M,mem-path=$ram,share=on"
		-machine memory-backend=ram -plugin "$plugin")
	if [[ $firmware ]]; then
		add_firmware
	else
		qemu+=(-dtb "$run/board.dtb")
	fi
}

# Sets the array qemu.
make_qemu_command()
{
	local ports=0 console

	qemu=(qemu-system-aarch64 -nodefaults -display none -no-reboot -accel "tcg,thread=multi"
		-machine "$machine" -cpu "$cpu" -smp "$cpus" -m "$ram_mib")
	[[ $board == plain ]] || add_model

	qemu+=(-kernel "$kernel_dir/Image" -initrd "$run/initramfs"
		-append "$(kernel_arguments | paste -sd' ')"
		-drive "if=none,id=root,format=raw,snapshot=on,file=$(escape "$guest_dir/root.img")")
	add_virtio virtio-blk-pci,drive=root,num-queues=1
	add_directory csboard "$run/guest"
	[[ -z $share ]] || add_directory share "$share"

	console=null
	[[ $mode == run ]] || console=stdio,signal=off
	qemu+=(-chardev "$console,id=console,logfile=$(escape "$run/console.log")"
		-serial chardev:console)
}
