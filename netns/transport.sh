#!/bin/sh
# Usage: transport.sh INTERFACE NETWORK ACKS
# Sets how a tunnel's own TCP connection behaves on the link. It runs cubic, whatever the host's
# default is. ACKS is usual; or each, for one per segment and none delayed.
set -eu
interface=$1 network=$2 acks=$3

quickack=0
[ "$acks" = usual ] || quickack=1
ip route replace "$network" dev "$interface" congctl cubic quickack $quickack
