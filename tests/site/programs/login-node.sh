#!/bin/bash
# login-node.sh DIRECTORY EAR [GPU_EAR]: the first process of the site's namespaces. It hides from them what
# EAR's node daemon could change on this machine, prints "ready", and lives until its input ends.
set -euo pipefail
directory=$1 ear=$2 gpu_ear=${3:-}
if [ $$ != 1 ]; then
    echo "login-node.sh must be the first process of new namespaces" >&2
    exit 1
fi
# Without -n, mount would keep notes in the real /run.
mount() { command mount -n "$@"; }
mount --make-rprivate /

# Each new tree is put together here and then moved over the real one.
stage=$directory/stage
mkdir "$stage"

# bind_at NAME SOURCE [OPTION...]
bind_at() {
    if [ -d "$2" ]; then mkdir "$stage/$1"; else touch "$stage/$1"; fi
    mount --bind "${@:3}" "$2" "$stage/$1"
}

mount -t tmpfs -o mode=755 sys "$stage"
for name in devices class bus; do
    bind_at $name /sys/$name -o ro
done
mkdir -p "$stage/cray/pm_counters"
mount -o remount,ro "$stage"
mount --move "$stage" /sys

mount -t tmpfs -o mode=755 dev "$stage"
for name in null zero full random urandom tty; do
    bind_at $name /dev/$name
done
ln -s /proc/self/fd "$stage/fd"
ln -s fd/0 "$stage/stdin"
ln -s fd/1 "$stage/stdout"
ln -s fd/2 "$stage/stderr"
mkdir -m 1777 "$stage/shm"
mount --move "$stage" /dev

for name in sys bus irq; do
    if [ -d /proc/$name ]; then mount --bind -o ro /proc/$name /proc/$name; fi
done

# Binds of single files would vanish when a package replaces /etc/passwd outside.
mount -t overlay -o "ro,lowerdir=$directory/etc:/etc" etc /etc

# These may lie below /tmp, so they are bound before it is hidden.
mount -t tmpfs -o mode=755 run "$stage"
bind_at site "$directory/shared"
bind_at ear "$ear" -o ro
if [ -n "$gpu_ear" ]; then bind_at gpu-ear "$gpu_ear" -o ro; fi
mkdir "$stage/local"
mount --move "$stage" /run
mount -t tmpfs tmp /tmp

hostname login
ip link set lo up
ip link add site type bridge
ip address add 10.0.0.1/24 dev site
ip link set site up

echo ready
# Waiting in the shell itself lets it reap the orphans that Slurm leaves.
while read -r _; do :; done
