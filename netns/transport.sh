#!/bin/sh
# Usage: transport.sh INTERFACE NETWORK CONGESTION_CONTROL RTO_MS WINDOW ACKS
# Sets how a tunnel's own TCP connection behaves on the link, whatever the host's default is.
# RTO_MS is its least retransmission time-out. It starts with a window's bytes in flight; 0 leaves that to TCP.
# ACKS is usual; or each, for one per segment.
set -eu
interface=$1 network=$2 control=$3 rto=$4 window=$5 acks=$6

quick=0
[ "$acks" != each ] || quick=1
ip route replace "$network" dev "$interface" congctl "$control" rto_min "${rto}ms" initcwnd $((window / 1400)) quickack $quick
