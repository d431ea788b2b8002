# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # lib.sh sets the variables
# Files that are damaged, foreign or tell of lost trace, and bad command lines.

: >empty.data
gzip -c own-thread.data >gzip.data
head -c 50 own-thread.data >header.data
gives "a missing file is named" 2 'nowhere.data: No such file' cstrace check nowhere
gives "an empty file is refused" 2 'is empty' cstrace check empty
gives "a foreign file is refused" 2 'not a perf.data file' "$program" check subject
gives "a recording without trace is refused" 2 'no CoreSight trace' cstrace profile not-trace
gives "a packed file is refused" 2 'compressed; unpack' cstrace check gzip
gives "a device is refused" 2 'neither a file nor a pipe' "$program" check /dev/zero
gives "half a header is refused" 2 'header is truncated' cstrace check header
tap_is "a stream that was saved to a file is read" "$(counts piped spin leaf)" '29/1 20/10'

# A stream can be added to. An AUX record has type 11, and its length at offset 6.
aux=$(LC_ALL=C grep -obUaP '\x0b\0{5}[\x28\x30\x38\x40\x48]\0' piped.data |
	tail -n 1 | cut -d: -f1)
end=$(stat -c %s piped.data)
dd if=piped.data bs=1 skip="$aux" status=none \
	count=$(($(od -An -tu2 -j $((aux + 6)) -N2 piped.data))) | altered piped "$end"
gives "a record that perf wrote twice is no gap" 0 'whole: ' cstrace check altered
tap_is "and is counted once" "$(counts altered spin leaf)" '29/1 20/10'
printf '\x10\0\0\0' | dd of=altered.data bs=1 seek=$((end + 16)) conv=notrunc status=none
gives "one that only overlaps another is a gap" 1 'repeats bytes' cstrace check altered

head -c 8 /dev/zero | altered own-thread 48
gives "the file of a perf that was killed is reported" 1 'the file ends early' cstrace check altered
tap_is "and is read" "$(counts altered spin)" 6312/6

# The flags of an AUX record follow its header, offset and size.
flags=$(($(offsets own-thread AUX | tail -n 1) + 24))
while read -r bytes cause; do
	printf %b "$bytes" | altered own-thread $flags
	gives "AUX flags $bytes are \"$cause\"" 1 "gap cpu=2 [^:]*: $cause: " cstrace check altered
done <<'END'
\x01\x00 buffer full
\x08\x00 sink overrun
\x04\x00 partial
\x04\x10 buffer full
\x04\x20 sink overrun
\x04\x30 no path
\x04\x40 no trace ID
\x04\x50 device fault
\x04\x60 device removed
\x04\x70 sink busy
\x04\xf0 partial
END
printf '\x02' | altered own-thread $((flags - 24))
gives "lost records are a gap" 1 ': records lost: ' cstrace check altered
printf '\x33' | altered filter $(($(offsets filter AUX_OUTPUT_HW_ID) + 8))
gives "bytes under an ID that nobody announced are a gap" 1 'unknown trace ID' cstrace check altered

mkdir -p stale/tmp
cp a.so stale/tmp/subject
gives "a missing image is named" 1 'missing image: [^ ]*/workload: not found' \
	cstrace check own-thread --symfs none
gives "a file that has changed is not used" 1 '/tmp/subject: .*build ID differs' \
	cstrace check subject --symfs stale
echo text >stale/tmp/subject
gives "a file of another kind is not used" 1 '/tmp/subject: not an arm64 ELF' \
	cstrace check subject --symfs stale
gives "profile warns of gaps" 0 'warning: the trace has' cstrace profile overflow

gives "an unknown command is refused" 2 'no command "chekc"' "$program" chekc
gives "another command's option is refused" 2 'check has no option --csv' "$program" check --csv
gives "a bad number of jobs is refused" 2 'number from 1' "$program" check -j 0
gives "a symfs that is not there is refused" 2 'nowhere: No such' "$program" check --symfs nowhere
gives "the recording is never the output" 2 'would overwrite' \
	cstrace timeline own-thread -o own-thread.data
gives "a full disk is reported" 2 'cannot write.*No space left' \
	cstrace branches own-thread -o /dev/full
