#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Print the source of a device tree with one sound path, from CPU 0, and every
# mistake that tools/tests/selftests/stress/tree.sh looks for.
set -euo pipefail

# shellcheck source=tools/tests/lib/dts.sh
. "$(dirname "$0")/dts.sh"

begin_tree 4
device tracer-0 etm4x '' 0:t0:w0 'cpu = <&cpu0>;'
device wide-funnel dynamic-funnel '0:w0:t0 8:w8:t1' 0:w:r0
device sound-etr tmc 0:r0:w ''

device tracer-1 etm4x '' 0:t1:w8 'cpu = <&cpu1>;'
device tracer-twin etm4x '' '' 'cpu = <&cpu1>;'
device no-cpu etm4x '' ''
device wrong-cpu etm4x '' '' 'cpu = <&cpus>;'

device one-sided static-funnel '' 0:o:w0
device deaf-catu catu '' '' 'in-ports { port { k0: endpoint { }; }; };'
device unheard-etr tmc '' 0:k1:k0
device selfish static-funnel 0:s_in:s_out 0:s_out:s_in
device wide-replicator dynamic-replicator '' '0:p0:d0 0xffffffff:p1:d1'
device duplicate dynamic-funnel '1:d0:p0 1:d1:p1' ''

device tracer-2 etm4x '' 0:t2:a0 'cpu = <&cpu2>;'
device cycle-a static-funnel '0:a0:t2 1:a1:c1' 0:a:b0
device cycle-b static-funnel 0:b0:a 0:b:c
device cycle-c static-replicator 0:c:b '0:c0:r2 1:c1:a1'
device cycle-etr tmc 0:r2:c0 ''

device tracer-3 etm4x '' 0:out0:in1 'cpu = <&cpu3>;'
for n in {1..60}; do
	device "deep-$n" static-funnel "0:in$n:out$((n - 1))" "0:out$n:in$((n + 1))"
done
device deep-etr tmc 0:in61:out60 ''
echo '};'
