# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# csboard's command line.
# shellcheck disable=SC2034 # csboard reads the options

board=duo kernel=lts perf=lts drivers=own modules_dir='' share='' stats='' timeout='' memory=''
resets=0 online=() faults=() kernel_args=() command=()

usage()
{
	cat <<-EOF
		usage: csboard run [OPTION...] -- COMMAND [ARG...]
		       csboard shell [OPTION...]

		Boot an Arm guest with CoreSight and run COMMAND, or a shell, in it as root.
		Whatever is missing or stale is set up and built first.

		  --board BOARD      duo (default), clusters:NxM, mixed, v9:N, juno, juno-r1,
		                     juno-r2 or FILE.dtb; plain has no CoreSight
		  --kernel KERNEL    lts (default), latest, debug, or the flavours rt
		                     (PREEMPT_RT), 16k and 64k (KiB in a page) of lts
		  --perf PERF        lts (default) or latest; perf-lts and perf-latest are there too
		  --drivers DRIVERS  those loaded at boot: own (default), mainline or none
		  --modules DIR      take our modules from DIR, and build none
		  --online CPU,...   boot CPU 0 alone, then bring up just these
		  --share DIR        mount DIR read-write at /share, the working directory
		  --stats FILE       write the model's counters to FILE at exit
		  --timeout SECONDS  limit for boot and command (run: 3600; 0 for none)
		  --fault SPEC       make the model inject a fault; may be repeated
		  --append ARGS      add to the kernel's command line; may be repeated
		  --memory MIB       the guest's RAM (1024; 2048 for the debug kernel)
		  --resets N         let the guest crash or reboot N times. Each is a warm reset,
		                     and COMMAND runs again with \$CSBOARD_BOOT counting from 0

		Standard output, standard error and the exit status are the command's, except:
		    2  a bad option, or a set-up or build that failed
		  124  the time ran out
		  125  a kernel warning, an oops, a broken hardware rule or a guest that died
		In the guest standard output is a file, and standard input is empty.

		For 'make coverage': while CSBOARD_COVERAGE names a directory, the debug kernel
		stands in for lts, except under mainline's drivers, and each boot leaves its gcov
		counters there.
	EOF
}

# one_of OPTION VALUE CHOICE...
one_of()
{
	local choice

	for choice in "${@:3}"; do
		[[ $2 != "$choice" ]] || return 0
	done
	die "$1: '$2' is not one of: ${*:3}"
}

# matching OPTION VALUE PATTERN MEANING
matching()
{
	[[ $2 =~ ^($3)$ ]] || die "$1: '$2' is not $4"
}

set_option()
{
	local number='(0|[1-9][0-9]{0,8})'

	case $1 in
	--board) board=$2 ;;
	--kernel) one_of "$@" lts latest debug rt 16k 64k && kernel=$2 ;;
	--perf) one_of "$@" lts latest && perf=$2 ;;
	--drivers) one_of "$@" own mainline none && drivers=$2 ;;
	--fault) faults+=("$2") ;;
	--append) kernel_args+=("$2") ;;
	--timeout) matching "$@" "$number" "a whole number of seconds" && timeout=$2 ;;
	--resets) matching "$@" "$number" "a whole number" && resets=$2 ;;
	--memory)
		matching "$@" "$number" "a number of MiB"
		(($2 >= 256)) || die "$1: the guest needs at least 256 MiB"
		memory=$2
		;;
	--online)
		matching "$@" "$number(,$number)*" "a list of CPU numbers, such as 1,48"
		IFS=, read -ra online <<<"$2"
		;;
	--share)
		[[ -d $2 ]] || die "$1: '$2' is not a directory"
		share=$(realpath -- "$2")
		;;
	--modules)
		[[ -f $2/coresight-etm-perf.ko ]] || die "$1: '$2' has no coresight-etm-perf.ko"
		modules_dir=$(realpath -- "$2")
		;;
	--stats)
		[[ ! -d $2 && -d $(dirname -- "$2") && -w $(dirname -- "$2") ]] ||
			die "$1: cannot write '$2'"
		stats=$(realpath -- "$2")
		;;
	esac
}

parse_options()
{
	local known='--@(board|kernel|perf|drivers|modules|online|share|stats|timeout|fault|append'

	known+='|memory|resets)'
	mode=${1-}
	# shellcheck disable=SC2053 # $known is a pattern
	while (($# > 1)) && shift; do
		if [[ $1 == -- ]]; then
			command=("${@:2}")
			break
		elif [[ $1 == @(-h|--help) ]]; then
			mode=--help
		elif [[ $1 == $known=?* ]]; then
			set_option "${1%%=*}" "${1#*=}"
		elif [[ $1 == $known && -n ${2-} && $2 != -- ]]; then
			set_option "$1" "$2"
			shift
		elif [[ $1 == $known?(=) ]]; then
			die "${1%=} needs a value"
		elif [[ $1 == -* ]]; then
			die "unknown option '$1'; see 'csboard --help'"
		else
			die "unexpected '$1': a command goes after '--'"
		fi
	done
	check_options
}

check_options()
{
	case $mode in
	-h | --help) usage && exit 0 ;;
	run) ((${#command[@]})) || die "run needs a command after '--'" ;;
	shell) ((${#command[@]} == 0)) || die "shell takes no command; use 'csboard run'" ;;
	'') usage >&2 && exit 2 ;;
	*) die "unknown command '$mode': use run or shell" ;;
	esac
	[[ $board != plain || $stats${faults[*]}$resets == 0 ]] ||
		die "the plain board has no model, so no --stats, --fault or --resets"
	if [[ -n ${CSBOARD_COVERAGE-} && $kernel == lts && $drivers != mainline ]]; then
		kernel=debug
		kernel_args+=(kmemleak=off)
	fi
	[[ $mode == shell ]] || : "${timeout:=3600}"
	[[ $kernel != debug ]] || : "${memory:=2048}"
	: "${memory:=1024}" "${timeout:=0}"
}
