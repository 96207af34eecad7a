#!/bin/sh
# Usage: by-hand.sh SECONDS
# One tunnel between two fresh namespaces, as a person would wire it. Prints iperf3's report. Needs root.
set -eu
name=weaklink-bench-$$ folder=$(mktemp -d) started=

finish() {
    # shellcheck disable=SC2086 # a list of ids
    kill $started 2>/dev/null || true
    wait
    ip netns delete "$name-1"
    ip netns delete "$name-2"
    rm -r "$folder"
}
ip netns add "$name-1"
ip netns add "$name-2"
trap finish EXIT
trap exit INT TERM

ip -n "$name-1" link add wan type veth peer name wan netns "$name-2"
openvpn --genkey secret "$folder/key"
for here in 1 2; do
    there=$((3 - here))
    ip -n "$name-$here" address add "10.0.0.$here/24" dev wan
    ip -n "$name-$here" link set wan up
    ip netns exec "$name-$here" openvpn --dev tun --remote "10.0.0.$there" --ifconfig "10.1.0.$here" "10.1.0.$there" \
        --secret "$folder/key" --cipher AES-256-CBC --auth SHA256 --disable-dco >/dev/null &
    started="$started $!"
done
ip netns exec "$name-2" iperf3 --server >/dev/null 2>&1 &
started="$started $!"
sleep 0.5
ip netns exec "$name-1" iperf3 --client 10.1.0.2 --time "$1" --congestion cubic --connect-timeout 5000 --json
