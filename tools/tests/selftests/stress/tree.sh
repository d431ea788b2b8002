#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What the drivers make of the device tree that tools/tests/lib/malformed.dts.sh prints.
#
# test: @malformed
# soak: @malformed @full --append kmemleak=off

# shellcheck source=tools/tests/selftests/stress/lib/stress.sh
. "$(dirname "$0")/lib/stress.sh"

# refusal NAME NODE TEXT: both are regexes.
refusal()
{
	tap_like "$1 is refused, with its node's name" "$log" "/coresight/$2(@[0-9a-f]+)?: $line$3"
}

case_refusals()
{
	local log

	log=$(dmesg -t | grep refused)
	refusal "a cycle" 'cycle-[abc]' 'form a cycle'
	refusal "a device that feeds itself" selfish 'form a cycle'
	refusal "a one-sided link" one-sided 'is a one-sided link'
	refusal "an ETR whose CATU does not point back" unheard-etr 'a link to its CATU'
	refusal "a duplicate port" duplicate 'port 1 refused: it is a duplicate'
	refusal "a funnel's port out of range" wide-funnel 'port 8 refused: it is out of range'
	refusal "a replicator's port out of range" wide-replicator \
		'port 4294967295 refused: it is out of range'
	refusal "a tracer with no cpu property" no-cpu 'cpu property is missing'
	refusal "a tracer of something that is no CPU" wrong-cpu 'names no usable CPU'
	refusal "a CPU's second tracer" 'tracer-(1|twin)' 'CPU 1 already has a tracer'
	refusal "a very deep chain" 'deep-[0-9]+' 'chain of more than 32 devices'

	records "the sound path beside them traces exactly" exact cpu 0
	records "a CPU whose path has a cycle is refused" 'refused ENODEV' cpu 2
	records "a CPU whose path is too deep is refused" 'refused ENODEV' cpu 3
	tap_check "the modules unload" unload_ours
}

run_cases refusals "$@"
