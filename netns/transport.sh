#!/bin/sh
# Usage: transport.sh INTERFACE NETWORK CONGESTION_CONTROL RTO_MS WINDOW
# Sets how a tunnel's own TCP connection behaves on the link, whatever the host's default is.
# RTO_MS is its least retransmission time-out. It starts with a window's bytes in flight; 0 leaves that to TCP.
set -eu
interface=$1 network=$2 control=$3 rto=$4 window=$5

ip route replace "$network" dev "$interface" congctl "$control" rto_min "${rto}ms" initcwnd $((window / 1400))
