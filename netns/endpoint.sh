#!/bin/sh
# Usage: endpoint.sh HERE THERE WINDOW ACKS RTO_MS INTERFACE[@GATEWAY]...
# Makes this namespace the end of one path per interface, numbered from 0, as in node.sh.
# Each TCP flow starts with a window's bytes in flight; 0 leaves that to TCP. The cap holds on every
# kernel if it is 65535 times a power of two, since it then fixes the window scale.
# ACKS is usual; plain, for no SACK; or each, for no SACK and one per segment.
# RTO_MS is TCP's least retransmission time-out.
set -eu
here=$1 there=$2 window=$3 acks=$4 rto=$5
shift 5

options="rto_min ${rto}ms"
[ "$window" -eq 0 ] || options="$options window $window initcwnd $((window / 1400)) initrwnd $((window / 1400))"
[ "$acks" != each ] || options="$options quickack 1"
i=0
for way in "$@"; do
    interface=${way%@*}
    via=
    [ "$interface" = "$way" ] || via="via ${way#*@} onlink"
    echo "link set $interface up"
    echo "address replace 10.$here.$i.2/32 dev $interface"
    echo "route replace 10.$there.$i.2 $via dev $interface src 10.$here.$i.2 $options"
    i=$((i + 1))
done | ip -batch -

# A container cannot change its sysctls, so SACK is taken out of the handshake instead.
# Linux puts that option, 0x0402, just behind the segment size. 0x0101 is padding.
if [ "$acks" = usual ]; then
    nft delete table ip acks 2>/dev/null || true
elif ! nft list table ip acks >/dev/null 2>&1; then
    nft -f - 2>/dev/null <<RULES || echo "sack: stays on"
table ip acks {
    chain out { type filter hook output priority 0; tcp flags syn @th,192,16 0x0402 @th,192,16 set 0x0101; }
}
RULES
fi
