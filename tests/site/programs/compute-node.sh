#!/bin/bash
# compute-node.sh NAME ADDRESS GPUS: holds a compute node's namespaces, which are made within the login node's.
# It prints "ready", and lives as long as the login node.
set -euo pipefail
name=$1 address=$2 gpus=$3
if [ "$(hostname)" != login ] || [ ! -d "/run/site/meter/$name" ]; then
    echo "compute-node.sh must be started on the login node, after the meter" >&2
    exit 1
fi

hostname "$name"
for place in /tmp /dev/shm /run/local; do
    mount -t tmpfs private $place
done
mount --bind -o ro "/run/site/meter/$name" /sys/cray/pm_counters
for ((gpu = 0; gpu < gpus; gpu++)); do
    touch /dev/nvidia$gpu
    mount --bind /dev/null /dev/nvidia$gpu
done

ip link add eth0 type veth peer name "$name" netns 1
nsenter --target=1 --net ip link set "$name" master site up
ip address add "$address/24" dev eth0
ip link set eth0 up
ip link set lo up

echo ready
exec sleep infinity
