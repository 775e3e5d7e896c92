#!/usr/bin/env bash
# A one-node Slurm on loopback, for trying `gscan sweep --slurm`. Run it as root, after:
#   apt-get install slurmctld slurmd slurm-client munge
#
#   tests/local_slurm.sh start DIR && export SLURM_CONF=DIR/slurm.conf
#   tests/local_slurm.sh stop DIR
set -euo pipefail
[ $# -eq 2 ] || { echo "usage: $0 start|stop DIR" >&2; exit 2; }
dir=$(realpath -m "$2")
export SLURM_CONF="$dir/slurm.conf"

start() {
  mkdir -p "$dir"/{state,spool}
  (umask 077 && head -c 1024 /dev/urandom >"$dir/munge.key")
  munged --force --key-file "$dir/munge.key" --socket "$dir/munge.socket" \
    --pid-file "$dir/munged.pid" --log-file "$dir/munged.log" --seed-file "$dir/munged.seed"
  # The node is called localhost, and NoInAddrAny binds each daemon to its own name's address.
  cat >"$SLURM_CONF" <<CONF
ClusterName=gscan
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$dir/munge.socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=16000
PartitionName=local Nodes=localhost Default=YES State=UP
CONF
  # The daemons look up the machine's own name to choose their address; give them "localhost".
  unshare --uts sh -c 'hostname localhost && slurmctld && slurmd'
  for _ in $(seq 30); do
    if sinfo --noheader --format=%t 2>/dev/null | grep -qx idle; then
      echo "Slurm is up. Now: export SLURM_CONF=$SLURM_CONF"
      return
    fi
    sleep 1
  done
  echo "Slurm did not start; see the logs in $dir" >&2
  stop
  exit 1
}

stop() {
  timeout 5 scancel --partition=local 2>/dev/null || true
  for daemon in slurmd slurmctld munged; do
    if [ -s "$dir/$daemon.pid" ]; then kill "$(cat "$dir/$daemon.pid")" 2>/dev/null || true; fi
  done
}

case $1 in
  start | stop) "$1" ;;
  *) echo "usage: $0 start|stop DIR" >&2; exit 2 ;;
esac
