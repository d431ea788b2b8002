# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Sets capture to the directory of a real Juno's trace, and lets the toolchain
# see it. Source this before restarting there. Documentation/testing.rst says
# where the trace comes from.

capture=${CSPERF_JUNO_CAPTURE:-${BASH_SOURCE[0]%/*}/../../../../shared/data/juno-capture}
capture=$(realpath -m "$capture")
if [[ -z ${CSPERF_INSIDE-} && -d $capture ]]; then
	export CSPERF_JUNO_CAPTURE=$capture CSPERF_BIND=${CSPERF_BIND:+$CSPERF_BIND$'\n'}$capture
fi
