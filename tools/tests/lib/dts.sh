# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For scripts that print the source of a device tree.

# begin_tree CPUS: the caller ends it with "};".
begin_tree()
{
	local n

	echo '/dts-v1/; / { #address-cells = <1>; #size-cells = <1>;'
	echo 'cpus: cpus { #address-cells = <1>; #size-cells = <0>;'
	for ((n = 0; n < $1; n++)); do
		echo "cpu$n: cpu@$n { device_type = \"cpu\"; compatible = \"arm,cortex-a57\"; reg = <$n>; };"
	done
	echo '};'
}

# ports in|out [NUMBER:LABEL:REMOTE_LABEL]...
ports()
{
	local port number label remote

	(($# > 1)) || return 0
	echo "$1-ports { #address-cells = <1>; #size-cells = <0>;"
	for port in "${@:2}"; do
		IFS=: read -r number label remote <<<"$port"
		echo "port-$label { reg = <$number>;"
		echo "$label: endpoint { remote-endpoint = <&$remote>; }; };"
	done
	echo '};'
}

# device NAME KIND 'INPUT...' 'OUTPUT...' [PROPERTIES]
device()
{
	local inputs outputs

	read -ra inputs <<<"$3"
	read -ra outputs <<<"$4"
	if [[ $2 == static-* ]]; then
		echo "$1 { compatible = \"arm,coresight-$2\";"
	else
		echo "$1 { compatible = \"arm,coresight-$2\", \"arm,primecell\"; reg = <0 0>;"
	fi
	echo "${5-}"
	ports in "${inputs[@]}"
	ports out "${outputs[@]}"
	echo '};'
}
