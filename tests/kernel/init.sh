#!/bin/sh
# The guest's first and only job.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root PYTHONPATH=/opt/python CI=true LANG=C.UTF-8
mountpoint -q /proc || mount -t proc proc /proc
mountpoint -q /sys || mount -t sysfs sys /sys
mountpoint -q /dev || mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs run /run
mkdir -p /dev/shm /dev/pts
mount -t devpts pts /dev/pts
modprobe -a tun veth bridge overlay sch_netem sch_tbf nf_tables
modprobe bonding max_bonds=0

dockerd --bridge=none --iptables=false --exec-opt native.cgroupdriver=cgroupfs >/var/log/docker.log 2>&1 &
(
    until docker info; do sleep 1; done
    # Under this name, weaklink builds its image as it does where a registry answers.
    docker import /opt/base.tar debian:bookworm-slim
    touch /run/imported
) >/dev/null 2>&1 &

cd /opt && python3 -m pytest -v --color=no --durations=0 -p no:cacheprovider in_guest.py && echo "The guest passed."
echo o >/proc/sysrq-trigger
sleep 60
