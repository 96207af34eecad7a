#!/bin/sh
# Usage: link.sh NAME ADDRESS [PID]
# Brings up this namespace's end of a link. With PID, first makes the link: a veth pair whose
# other end, of the same name, lies in the network namespace of that process.
set -eu
name=$1 address=$2

if [ $# -gt 2 ]; then
    ip link add name "$name" type veth peer name "$name" netns "$3"
fi
ip address replace "$address" dev "$name"
ip link set dev "$name" up
ip link set lo up
