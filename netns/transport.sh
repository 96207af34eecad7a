#!/bin/sh
# Usage: transport.sh INTERFACE NETWORK CONGESTION_CONTROL RTO_MS WINDOW ACKS
# Sets how a tunnel's own TCP connection behaves on the link, whatever the host's default is.
# RTO_MS is its least retransmission time-out. It starts with a window's bytes in flight; 0 leaves that to TCP.
# ACKS is usual; or half, for one per two segments, even while nothing reads them.
# Exits 3 if the kernel lacks something.
set -eu
interface=$1 network=$2 control=$3 rto=$4 window=$5 acks=$6

nft delete table ip transport 2>/dev/null || true
quick=0
if [ "$acks" = half ]; then
    # Linux can only be told to answer every segment, so every second answer is dropped. A bare one has 52 bytes.
    quick=1
    nft -f - 2>/dev/null <<RULES || { echo "UDP in a tunnel over TCP needs nftables. Try: sudo modprobe nft_numgen" && exit 3; }
table ip transport {
    chain out { type filter hook output priority 0; ip daddr $network tcp flags == ack ip length <= 52 numgen inc mod 2 == 1 drop; }
}
RULES
fi
ip route replace "$network" dev "$interface" congctl "$control" rto_min "${rto}ms" initcwnd $((window / 1400)) quickack $quick
