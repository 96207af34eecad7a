#!/bin/sh
# Usage: transport.sh INTERFACE NETWORK CONGESTION_CONTROL RTO_MS
# Sets how a tunnel's own TCP connection behaves on the link, whatever the host's default is.
# RTO_MS is its least retransmission time-out.
set -eu
interface=$1 network=$2 control=$3 rto=$4

ip route replace "$network" dev "$interface" congctl "$control" rto_min "${rto}ms"
