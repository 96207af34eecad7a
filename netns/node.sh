#!/bin/sh
# Usage: node.sh HERE THERE DEV DEVICES PATHS MTU QUEUE BOND [BUCKET [LAN_PID]]
# Wires a node afresh: DEVICES tunnel devices of type DEV (tun or tap) that carry PATHS paths.
# Path i joins 10.HERE.i.2 to 10.THERE.i.2. BOND is yes or no. BUCKET is empty, or tbf's options for each device.
# With LAN_PID the node is a router for the LAN host that this process lives in; a tap is then bridged to the LAN.
set -eu
here=$1 there=$2 dev=$3 devices=$4 paths=$5 mtu=$6 queue=$7 bond=$8 bucket=${9:-} lan_pid=${10:-}

# Everything made here is in one group, which the kernel deletes in a single step.
made=$(ip -o link show group 7)
[ -z "$made" ] || ip link delete group 7
# A bond's rules outlive it, and newer kernels would apply them to the next devices of the same names.
case $made in
*' bond'[:@]*)
    nft delete table netdev bond 2>/dev/null || true
    nft delete table ip acks 2>/dev/null || true
    ;;
esac
ip route flush root "10.$there.0.0/16"
ip address flush dev wan to "10.$here.0.0/16"

i=0
while [ $i -lt "$devices" ]; do
    echo "tuntap add dev vpn$i mode $dev"
    echo "link set vpn$i group 7" # by itself, so that the next wiring finds it even if the rest is refused
    echo "link set vpn$i mtu $mtu txqueuelen $queue up"
    i=$((i + 1))
done | ip -batch - || {
    [ "$queue" -gt 32767 ] || exit 1
    echo "this kernel takes no txqueuelen over 32767. Give a smaller one"
    exit 3
}

if [ -n "$bucket" ]; then
    seq -f "qdisc add dev vpn%g root tbf $bucket" 0 $((devices - 1)) | tc -batch -
fi
if [ "$bond" = yes ]; then
    sh "$(dirname "$0")/bond.sh" "$devices" "$mtu"
fi
[ -n "$lan_pid" ] || exit 0

i=0
while [ $i -lt "$paths" ]; do
    carrier=vpn$((devices ? i % devices : 0))
    [ "$bond" = no ] || carrier=bond
    echo "link add lan$i group 7 mtu $mtu up type veth peer name lan$i mtu $mtu netns $lan_pid"
    if [ "$dev" = tap ]; then
        if [ $i -lt "$devices" ]; then
            echo "link add br-$carrier group 7 up type bridge forward_delay 0 mcast_snooping 0"
            echo "link set $carrier master br-$carrier"
        fi
        echo "link set lan$i master br-$carrier"
    else
        echo "address add 10.$here.$i.1/24 dev lan$i"
        if [ "$devices" -eq 0 ]; then
            echo "route add 10.$there.$i.0/24 via 10.0.0.$there"
        else
            echo "route add 10.$there.$i.0/24 dev $carrier"
        fi
    fi
    i=$((i + 1))
done | ip -batch -
