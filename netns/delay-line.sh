#!/bin/sh
# Usage: delay-line.sh DELAY_MS JITTER_MS PREFIX
# Holds back each packet between the two taps that shape.sh made, until it is killed. Both times are whole numbers.
# Its own files begin with PREFIX.
set -eu
delay=$1 jitter=$2 prefix=$3

# wirefilter reads commands from its input, and ends when that does.
[ -p "$prefix-console" ] || mkfifo "$prefix-console"
# It splits its two plugs at the first colon, so the first is named by a file.
echo tap://line-in >"$prefix-plug"
# It cuts the fraction off each delay that it draws, which half a millisecond makes up for.
[ "$jitter" -eq 0 ] || delay=$delay.5+$jitter
exec wirefilter -d "$delay" -v "$prefix-plug:tap://line-out" <>"$prefix-console"
