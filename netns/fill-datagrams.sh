#!/bin/sh
# Usage: fill-datagrams.sh FILE STREAMS PID...
# Gives these iperf3 senders a payload, which from 3.20 on their options cannot do for UDP. Each stream sends from a
# deleted file that it keeps open. Prints "filled" if every one had been made, and is now overwritten with FILE.
set -eu
file=$1 streams=$2
shift 2

for pid in "$@"; do
    buffers=$(find "/proc/$pid/fd" -lname '*/iperf3.* (deleted)' 2>/dev/null) || true
    [ "$(echo "$buffers" | wc -w)" -eq "$streams" ] || exit 0
    for buffer in $buffers; do
        # It is all zeros until iperf3 has put random bytes in, which would undo this.
        [ -s "$buffer" ] && ! cmp -s -n 32 "$buffer" /dev/zero || exit 0
        all="${all:-} $buffer"
    done
done
for buffer in $all; do
    cat "$file" 1<>"$buffer"
done
echo filled
