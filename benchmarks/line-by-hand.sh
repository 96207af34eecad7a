#!/bin/sh
# Usage: [NAME=VALUE]... line-by-hand.sh [OPENVPN_OPTION]...
# A tunnel from a box, through a modem, to its peer, as a person would wire it. Needs root.
# Prints each direction's Mbit/s, and ping's output. The names are those of the variables below.
set -eu
: "${DOWN_MBIT:=20}" "${UP_MBIT:=20}" "${DOWN_QUEUE_BYTES:=131072}" "${UP_QUEUE_BYTES:=131072}"
: "${DELAY_MS:=0}" "${LOSS_PERCENT:=0}" "${DIRECTIONS:=send}" "${PROTO:=udp}" "${MEASURED_SECONDS:=15}"
: "${SHAPED_MBIT:=0}" "${SHAPED_QUEUE_BYTES:=0}" # the box's own shaper, on what has arrived
name=weaklink-bench-$$ folder=$(mktemp -d) started='' warm_up=15

finish() {
    # shellcheck disable=SC2086 # a list of ids
    kill $started 2>/dev/null || true
    wait
    for part in box peer modem; do ip netns delete "$name-$part"; done
    rm -r "$folder"
}
inside() { part=$1 && shift && ip netns exec "$name-$part" "$@"; }
start() { # PART COMMAND...
    part=$1 && shift
    ip netns exec "$name-$part" "$@" <>"$folder/silence" >/dev/null 2>&1 &
    started="$started $!"
}
shape() { inside "$1" tc qdisc add dev "$2" root tbf rate "$3mbit" burst $((1600 + 300 * $3)) limit "$4" overhead 24; }

for part in box peer modem; do ip netns add "$name-$part"; done
trap finish EXIT
trap exit INT TERM
mkfifo "$folder/silence"

inside modem ip link add box type veth peer name wan netns "$name-box"
if [ "$DELAY_MS" -eq 0 ]; then
    inside modem ip link add peer type veth peer name wan netns "$name-peer"
else
    echo tap://peer >"$folder/plug"
    start modem wirefilter -d "$DELAY_MS" -l "$LOSS_PERCENT" -v "$folder/plug:tap://wan"
    sleep 0.5
    inside modem ip link set wan netns "$name-peer"
fi
inside modem sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'
for end in box:1:2 peer:2:1; do
    part=${end%%:*} here=$(echo "$end" | cut -d: -f2) there=${end##*:}
    ip -n "$name-$part" link set wan gso_max_segs 1 up
    ip -n "$name-$part" address add "10.0.$here.2/24" dev wan
    ip -n "$name-$part" route add "10.0.$there.0/24" via "10.0.$here.1" congctl cubic
    ip -n "$name-modem" link set "$part" up
    ip -n "$name-modem" address add "10.0.$here.1/24" dev "$part"
done
shape modem box "$DOWN_MBIT" "$DOWN_QUEUE_BYTES"
shape modem peer "$UP_MBIT" "$UP_QUEUE_BYTES"
if [ "$SHAPED_MBIT" -gt 0 ]; then
    inside box ip link add arrived up type ifb
    inside box tc qdisc add dev wan ingress
    inside box tc filter add dev wan ingress u32 match u32 0 0 action mirred egress redirect dev arrived
    shape box arrived "$SHAPED_MBIT" "$SHAPED_QUEUE_BYTES"
fi

openvpn --genkey secret "$folder/key"
set -- --dev tun --secret "$folder/key" --cipher AES-128-CBC --auth SHA1 --disable-dco "$@"
[ "$PROTO" = udp ] && listens=udp connects=udp || listens=tcp-server connects=tcp-client
start box openvpn "$@" --proto "$listens" --ifconfig 10.1.0.1 10.1.0.2
start box iperf3 --server
start peer iperf3 --server
sleep 0.5
start peer openvpn "$@" --proto "$connects" --remote 10.0.1.2 --ifconfig 10.1.0.2 10.1.0.1
sleep 1
inside peer ping -c 1 -w 20 10.1.0.1 >/dev/null

flows=
for direction in $DIRECTIONS; do
    [ "$direction" = send ] && part=box target=10.1.0.2 || part=peer target=10.1.0.1
    inside "$part" iperf3 --client "$target" --omit $warm_up --time "$MEASURED_SECONDS" --congestion cubic --format m |
        sed -n "s|.* \([0-9.]*\) Mbits/sec .*receiver|$direction \1|p" >"$folder/$direction" &
    flows="$flows $!"
done
sleep $warm_up
inside box ping -n -i 0.05 -w "$MEASURED_SECONDS" 10.1.0.2
# shellcheck disable=SC2086 # a list of ids
wait $flows
for direction in $DIRECTIONS; do cat "$folder/$direction"; done
