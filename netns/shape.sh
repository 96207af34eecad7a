#!/bin/sh
# Usage: shape.sh INTERFACE MTU BITS_PER_SECOND BURST_BYTES QUEUE_BYTES DELAY_US LOSS_PPM
# Shapes what leaves an interface; a rate of 0 is no limit. Loss falls on what arrives, where the
# kernel has no netem. Exits 3 if it cannot delay, so that nothing is ever measured unshaped.
set -eu
interface=$1 mtu=$2 rate=$3 burst=$4 queue=$5 delay=$6 loss=$7

tc qdisc delete dev "$interface" root 2>/dev/null || true
if command -v nft >/dev/null && nft list table netdev loss >/dev/null 2>&1; then
    nft delete table netdev loss
fi
# Loss must strike single packets, not the bundles that segmentation offload makes.
segments=65535
[ "$loss" -eq 0 ] || segments=1
ip link set "$interface" mtu "$mtu" gso_max_segs $segments

parent=root
if [ "$delay" -gt 0 ] || [ "$loss" -gt 0 ]; then
    percent=$(printf '%d.%04d' $((loss / 10000)) $((loss % 10000)))
    if tc qdisc add dev "$interface" root handle 1: netem limit 1000000 delay "${delay}us" loss "$percent%" 2>/dev/null; then
        parent="parent 1:1"
        echo "impairment: netem"
    elif [ "$delay" -gt 0 ]; then
        echo "link_delay needs netem, which this kernel lacks. Try: sudo modprobe sch_netem"
        exit 3
    else
        nft -f - <<RULES
table netdev loss {
    chain in { type filter hook ingress device "$interface" priority 0; ether type ip numgen random mod 1000000 < $loss drop; }
}
RULES
        echo "impairment: nftables"
    fi
fi

if [ "$rate" -gt 0 ]; then
    # Ethernet's preamble, checksum and gap take 24 bytes of each frame's time on a real wire.
    # shellcheck disable=SC2086 # $parent is one word or two
    tc qdisc add dev "$interface" $parent handle 2: tbf rate "${rate}bit" burst "$burst" limit "$queue" overhead 24
fi
