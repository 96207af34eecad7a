#!/usr/bin/env bats
load common

setup() {
    needs_a_lab
    unshare --net sleep 120 3>&- &
    near=$!
    unshare --net sleep 120 3>&- &
    far=$!
    for holder in $near $far; do
        while [ "$(readlink "/proc/$holder/ns/net")" = "$(readlink /proc/$$/ns/net)" ]; do sleep 0.01; done
    done
    wire "$near" link.sh wan 10.0.0.1/24 "$far"
    wire "$far" link.sh wan 10.0.0.2/24
}

teardown() { [ -z "${near:-}" ] || kill "$near" "$far"; }
inside() { nsenter --net --target "$@"; }
wire() { inside "$1" sh "$ROOT/netns/$2" "${@:3}"; }

@test "link.sh joins two namespaces, with no way out" {
    inside "$near" ping -c1 -W2 10.0.0.2
    [ -z "$(inside "$near" ip route show default)" ]
}

@test "transport.sh sets the congestion control, the time-out, the first window and the acknowledgements" {
    wire "$near" transport.sh wan 10.0.0.0/24 cubic 400 140000 half
    [[ $(inside "$near" ip route get 10.0.0.2) == *"quickack 1"* ]]
    inside "$near" nft list table ip transport
    wire "$near" transport.sh wan 10.0.0.0/24 cubic 400 140000 usual
    run -1 inside "$near" nft list table ip transport
    [[ $(inside "$near" ip route get 10.0.0.2) != *"quickack 1"* ]]
    [[ $(inside "$near" ip route get 10.0.0.2) == *"initcwnd 100"*"rto_min lock 400ms"*"congctl cubic"* ]]
    inside "$near" ping -c1 -W2 10.0.0.2
}

@test "shape.sh sets the rate and MTU, and takes the rate off again" {
    wire "$near" shape.sh wan 1400 20000000 16000 100000 0 0
    [[ $(inside "$near" tc qdisc show dev wan) == *"rate 20Mbit"* ]]
    [[ $(inside "$near" ip link show wan) == *"mtu 1400"* ]]
    wire "$near" shape.sh wan 1500 0 0 0 0 0
    [[ $(inside "$near" tc qdisc show dev wan) != *tbf* ]]
}

@test "shape.sh loses packets, and stops when told" {
    wire "$near" shape.sh wan 1500 0 0 0 0 999999
    run -1 inside "$near" ping -c1 -W0.3 10.0.0.2
    wire "$near" shape.sh wan 1500 0 0 0 0 0
    inside "$near" ping -c1 -w3 10.0.0.2
}

@test "shape.sh delays, with delay-line.sh where there is no netem, and stops when told" {
    run -0 wire "$near" shape.sh wan 1500 0 0 0 20000 0 5000
    line=
    if [ "$output" = "delay: wirefilter" ]; then
        nsenter --net --target "$near" sh "$ROOT/netns/delay-line.sh" 20 5 "$BATS_TEST_TMPDIR/line" >/dev/null 2>&1 3>&- &
        line=$!
    fi
    run inside "$near" ping -i 0.05 -c 10 -w 10 10.0.0.2
    [ -z "$line" ] || { kill "$line" && { wait "$line" || true; }; }
    [[ $output =~ min/avg/max/mdev\ =\ ([0-9]+) ]]
    [ "${BASH_REMATCH[1]}" -ge 14 ]
    wire "$near" shape.sh wan 1500 0 0 0 0 0
    inside "$near" ping -c1 -w3 10.0.0.2
    [[ $(inside "$near" ip link) != *line-* ]]
}

@test "node.sh routes each path through its tunnel, and wires afresh" {
    wire "$near" node.sh 1 2 tun 2 2 1500 500 no "" "$far"
    [[ $(inside "$near" ip route get 10.2.1.2) == *"dev vpn1"* ]]
    wire "$near" node.sh 1 2 tun 1 1 1400 500 no "" "$far"
    run ! inside "$near" ip link show vpn1
    [[ $(inside "$near" ip link show vpn0) == *"mtu 1400"* ]]
}

@test "node.sh holds each tunnel to a rate, until it wires afresh" {
    wire "$near" node.sh 1 2 tun 2 2 1500 500 no "rate 20000000bit burst 16000 limit 100000"
    [ "$(inside "$near" tc qdisc show | grep -c 'tbf.*dev vpn.*rate 20Mbit')" -eq 2 ]
    wire "$near" node.sh 1 2 tun 2 2 1500 500 no
    [[ $(inside "$near" tc qdisc show) != *tbf* ]]
}

@test "node.sh gives a very long queue, or says that the kernel will not" {
    run wire "$near" node.sh 1 2 tun 1 1 1500 50000 no
    if [ "$status" -eq 0 ]; then
        [[ $(inside "$near" ip link show vpn0) == *"qlen 50000"* ]]
    else
        [[ $status == 3 && $output == *"no txqueuelen over 32767"* ]]
    fi
    wire "$near" node.sh 1 2 tun 1 1 1500 500 no
}

@test "bond.sh joins taps, and node.sh bridges the bond to the LAN" {
    run -0 wire "$near" node.sh 1 2 tap 3 1 1500 500 yes "" "$far"
    [[ $output =~ ^bond:\ (kernel|nftables)$ ]]
    [[ $(inside "$near" ip link show bond) == *"master br-bond"* ]]
}

@test "a bond leaves no rule behind for the next wiring" {
    wire "$near" node.sh 1 2 tap 2 1 1500 500 yes
    wire "$near" endpoint.sh 1 2 65535 plain 200 bond
    wire "$near" node.sh 1 2 tun 1 1 1500 500 no
    [ -z "$(inside "$near" nft list tables)" ]
}

@test "endpoint.sh fixes the TCP window" {
    wire "$near" endpoint.sh 1 2 65535 usual 800 wan
    [[ $(inside "$near" ip route show 10.2.0.2) == *"src 10.1.0.2 window 65535"*"initcwnd 46"*"rto_min lock 800ms"* ]]
}

@test "fill-datagrams.sh overwrites each stream's buffer, once all have been made" {
    cd "$BATS_TEST_TMPDIR"
    echo "the payload, for all streams alike" >payload
    head -c 35 /dev/zero >iperf3.first
    exec 8<>iperf3.first
    rm iperf3.first
    sender=$BASHPID
    [ -z "$(sh "$ROOT/netns/fill-datagrams.sh" payload 1 "$sender")" ]
    printf 'random' >&8
    [ -z "$(sh "$ROOT/netns/fill-datagrams.sh" payload 2 "$sender")" ]
    [ "$(sh "$ROOT/netns/fill-datagrams.sh" payload 1 "$sender")" = filled ]
    cmp payload "/proc/$sender/fd/8"
}
