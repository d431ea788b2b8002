# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# What every stress test sources. FULL=1 asks for the full figures, and SEED
# repeats the random choices of an earlier run.

# shellcheck source=tools/tests/selftests/lib/test.sh
. "${BASH_SOURCE[0]%/*}/../../lib/test.sh"

PATH=$here/stress:$PATH

core=coresight-etm-perf
mapfile -t drivers < <(ls /sys/module/coresight_etm_perf/holders)

# figure SHORT FULL
figure()
{
	if [[ -n ${FULL-} ]]; then
		echo "$2"
	else
		echo "$1"
	fi
}

export SEED=${SEED:-$(figure 1 $((SRANDOM >> 1)))}
echo "# SEED=$SEED"

# survives NAME ARG...: the stress program passes its own checks.
survives()
{
	local start=$SECONDS output

	if output=$(stress "${@:2}" 2>&1); then
		tap_pass "$1"
		echo "# $output, in $((SECONDS - start)) s"
	else
		tap_fail "$1" "SEED=$SEED stress ${*:2}"$'\n'"$output"
	fi
}

# records NAME EXPECTED MODE STEP...: see script.c. EXPECTED is a regex for the whole line.
# $wrapper, if set, is a command to run it under.
records()
{
	tap_like "$1" "$(${wrapper-} stress record "${@:3}" 2>&1)" "^($2)\$"
}

# all_well NAME: a visit to each CPU is exact, and leaves no trace ID behind.
all_well()
{
	local visited=("${cpus[@]:0:8}")

	records "$1: a recording is exact afterwards" "exact( exact){$((${#visited[@]} - 1))}" \
		thread "${visited[@]}"
	tap_is "$1: every pool is empty" "$(ids_used)" 0
}

# logged NAME REGEX: the drivers have logged just one line since mark_log.
logged()
{
	tap_like "$1" "$(new_log)" "^cs_etm: $line$2$line\$"
}

load_ours()
{
	modprobe -a "$core" "${drivers[@]}"
}

unload_ours()
{
	rmmod "${drivers[@]}" "$core"
}

# Each device, its hardware and its connections.
graph()
{
	find "$devices/" "$devices"/*/connections "$pmu/" -maxdepth 1 -type l -printf '%p %l\n' | sort
	ls "$pmu/sinks"
}

# One device of each kind.
specimens()
{
	local device
	local -A seen

	for device in "$devices"/*; do
		device=${device##*/}
		((seen[${device%%[0-9]*}]++)) || echo "$device"
	done
}
