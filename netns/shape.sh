#!/bin/sh
# Usage: shape.sh INTERFACE MTU BITS_PER_SECOND BURST_BYTES QUEUE_BYTES DELAY_US LOSS_PPM \
#            [JITTER_US QUEUEING TARGET_US INTERVAL_US PLACE FRAGMENTS FRAMES]
# Shapes what leaves an interface; a rate of 0 is no limit. Where the kernel has no netem, loss and delay
# fall on what arrives, and nothing passes a delay until delay-line.sh runs.
# QUEUEING is fifo, fq_codel or cake. PLACE is port; or modem, for a queue one hop away, which holds no
# socket back. FRAGMENTS is passed or dropped. FRAMES is single; or bundled, where the rate allows
# for their framing already.
# Exits 3 if the kernel lacks something, so that nothing is ever measured unshaped.
set -eu
interface=$1 mtu=$2 rate=$3 burst=$4 queue=$5 delay=$6 loss=$7
jitter=${8:-0} queueing=${9:-fifo} target=${10:-} interval=${11:-} place=${12:-port} fragments=${13:-passed}
frames=${14:-single}

lacks() {
    echo "$1 needs $2, which this kernel lacks. Try: sudo modprobe $3"
    exit 3
}

tc qdisc delete dev "$interface" root 2>/dev/null || true
if command -v nft >/dev/null; then
    for table in $(nft list tables netdev 2>/dev/null | grep -owE 'loss|line|modem|fragments' || true); do
        # A link may be shaped anew while wirefilter runs, so its taps stay for as long as there is a delay.
        [ "$table" != line ] || [ "$delay" -eq 0 ] || continue
        nft delete table netdev "$table"
        [ "$table" != modem ] || ip link delete modem-in
        [ "$table" != line ] || ip link delete group 8
    done
fi
# Loss and the shaper must meet single packets, not the bundles that segmentation offload makes.
# Ethernet's preamble, checksum and gap take 24 bytes of each one's time on a real wire.
segments=1 overhead=24
[ "$frames" = single ] || overhead=0
[ "$loss" -gt 0 ] || { [ "$rate" -gt 0 ] && [ "$frames" = single ]; } || segments=65535
ip link set "$interface" mtu "$mtu" gso_max_segs $segments

lose_by_nftables() {
    nft -f - <<RULES
table netdev loss {
    chain in { type filter hook ingress device "$interface" priority 0; ether type ip numgen random mod 1000000 < $loss drop; }
}
RULES
}

# What arrives goes into one tap, and comes out of another that has this interface's own address.
divert_for_wirefilter() {
    command -v wirefilter >/dev/null || {
        echo "link_delay needs netem, which this kernel lacks, or wirefilter. Install the package vde-wirefilter"
        exit 3
    }
    if [ -n "$(ip -o link show group 8)" ]; then
        ip link set group 8 mtu "$mtu"
        return
    fi
    address=$(ip -o link show "$interface" | sed 's|.*link/ether \([^ ]*\).*|\1|')
    ip -batch - <<STEPS
tuntap add dev line-in mode tap
link set line-in group 8 mtu $mtu txqueuelen 32000 arp off up
tuntap add dev line-out mode tap
link set line-out group 8 mtu $mtu address $address arp off up
STEPS
    nft -f - <<RULES
table netdev line {
    chain in { type filter hook ingress device "$interface" priority 1; ether type ip fwd to "line-in"; }
}
RULES
}

parent=root
if [ "$delay" -gt 0 ] || [ "$loss" -gt 0 ] || [ "$place" = modem ]; then
    percent=$(printf '%d.%04d' $((loss / 10000)) $((loss % 10000)))
    # With any delay at all, netem stops charging a packet to its socket.
    wait=${delay}us
    [ "$delay" -gt 0 ] || [ "$place" = port ] || wait=1us
    # With any rate at all, it keeps packets in their order, as a real line does.
    [ "$jitter" -eq 0 ] || wait="$wait ${jitter}us rate 1000gbit"
    # shellcheck disable=SC2086 # $wait is one word or four
    if tc qdisc add dev "$interface" root handle 1: netem limit 1000000 loss "$percent%" delay $wait 2>/dev/null; then
        parent="parent 1:1" place=port by_delay=netem by_loss=netem
    else
        by_delay=wirefilter by_loss=nftables
        [ "$delay" -eq 0 ] || divert_for_wirefilter
        [ "$loss" -eq 0 ] || lose_by_nftables
    fi
    [ "$delay" -eq 0 ] || echo "delay: $by_delay"
    [ "$loss" -eq 0 ] || echo "loss: $by_loss"
fi

if [ "$place" = modem ]; then
    # Each packet goes round through a veth pair, and a copy that belongs to no socket comes back.
    ip link add name modem-in mtu "$mtu" up type veth peer name modem-out mtu "$mtu"
    ip link set modem-out up
    nft -f - 2>/dev/null <<RULES || { ip link delete modem-in && lacks "a queue in the line" "netem or Linux 5.16" sch_netem; }
table netdev modem {
    chain out { type filter hook egress device "$interface" priority 0; meta protocol ip meta mark 0 fwd to "modem-in"; }
    chain back { type filter hook ingress device "modem-out" priority 0; meta protocol ip meta mark set 1 dup to "$interface" drop; }
}
RULES
fi

if [ "$fragments" = dropped ]; then
    nft -f - <<RULES
table netdev fragments {
    chain in { type filter hook ingress device "$interface" priority 0; ip frag-off & 0x3fff != 0 drop; }
}
RULES
fi

[ "$rate" -gt 0 ] || exit 0
# cake counts Ethernet's header too.
# shellcheck disable=SC2086 # $parent is one word or two
if [ "$queueing" = cake ]; then
    tc qdisc add dev "$interface" $parent handle 2: cake bandwidth "${rate}bit" rtt "${interval}us" overhead $((overhead + 14)) 2>/dev/null ||
        lacks "queueing: cake" cake sch_cake
else
    tc qdisc add dev "$interface" $parent handle 2: tbf rate "${rate}bit" burst "$burst" limit "$queue" overhead $overhead
fi
if [ "$queueing" = fq_codel ]; then
    tc qdisc add dev "$interface" parent 2:1 fq_codel target "${target}us" interval "${interval}us" 2>/dev/null ||
        lacks "queueing: fq_codel" fq_codel sch_fq_codel
fi
