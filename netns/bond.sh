#!/bin/sh
# Usage: bond.sh TAPS MTU
# Joins vpn0, vpn1, ... into the round-robin interface `bond`, and prints which method it used.
set -eu
taps=$1 mtu=$2
last=$((taps - 1))

if ip link add bond group 7 mtu "$mtu" type bond mode balance-rr 2>/dev/null; then
    for i in $(seq 0 $last); do
        echo "link set vpn$i down"
        echo "link set vpn$i master bond"
    done | ip -batch -
    ip link set bond up
    echo "bond: kernel"
    exit 0
fi

# Without the driver, a veth pair stands in. One segment per packet makes each take its own turn.
ip link add bond group 7 mtu "$mtu" gso_max_segs 1 up type veth peer name bond-inner mtu "$mtu"
ip link set bond-inner up
{
    echo "add table netdev bond; delete table netdev bond; table netdev bond {"
    echo "chain out { type filter hook ingress device bond-inner priority 0;"
    echo "fwd to numgen inc mod $taps map { $(for i in $(seq 0 $last); do printf '%s: "vpn%s", ' "$i" "$i"; done) }; }"
    for i in $(seq 0 $last); do
        echo "chain in$i { type filter hook ingress device vpn$i priority 0; fwd to \"bond-inner\"; }"
    done
    echo "}"
} | nft -f -
echo "bond: nftables"
