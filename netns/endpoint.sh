#!/bin/sh
# Usage: endpoint.sh HERE THERE WINDOW INTERFACE[@GATEWAY]...
# Makes this namespace the end of one path per interface, numbered from 0, as in node.sh.
# Each TCP flow starts with WINDOW bytes in flight; 0 leaves that to TCP. The cap holds on every
# kernel if it is 65535 times a power of two, since it then fixes the window scale.
set -eu
here=$1 there=$2 window=$3
shift 3

cap=
[ "$window" -eq 0 ] || cap="window $window initcwnd $((window / 1400)) initrwnd $((window / 1400))"
i=0
for way in "$@"; do
    interface=${way%@*}
    via=
    [ "$interface" = "$way" ] || via="via ${way#*@} onlink"
    echo "link set $interface up"
    echo "address replace 10.$here.$i.2/32 dev $interface"
    echo "route replace 10.$there.$i.2 $via dev $interface src 10.$here.$i.2 $cap"
    i=$((i + 1))
done | ip -batch -
