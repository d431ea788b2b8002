#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs in the guest: record the programs of names.sh.

# shellcheck source=tools/tests/cstrace/record.sh
. "${0%/*}/record.sh"

save_vdso
cd names || exit
export LD_LIBRARY_PATH=$PWD
thread named '' ./named
thread overloads '' ./overloads
record covered -e cs_etm//u -- ./covered
# shellcheck disable=SC2046 # two numbers
thread packed '' ./named app.apk $(<packed.at)

for trigger in inlined indirect; do
	cstrace capture --trigger $trigger -o "/tmp/$trigger.json" -- ./named >$trigger.log 2>&1
	echo "status $?" >>$trigger.log
	cp /tmp/$trigger.json .
done
cstrace capture --trigger versioned --object libnames.so.1 -o /tmp/library.json -- ./named \
	>library.log 2>&1
echo "status $?" >>library.log
