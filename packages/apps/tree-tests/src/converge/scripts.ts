// The shell scripts that make a copy of the host, each started by the one before it. They get each other, and all
// values, through the environment and their arguments. Descriptor 3 leads to the process that asked for the copy.

/** Where memory runs out, the kernel then ends the copy's processes before any of the host's. */
export const KILLED_FIRST = 'echo 1000 >/proc/self/oom_score_adj';

/**
 * On the host. It ends the copy when its input closes, which happens however that process ends. The copy's first
 * process changes its credentials, and so would lose the signal of `--kill-child`. The outer PID namespace's never does.
 */
export const KEEP = `
set -eu
[ -z "$CGROUP" ] || mkdir "$CGROUP"
(
  ${KILLED_FIRST}
  [ -z "$CGROUP" ] || echo 0 >"$CGROUP/cgroup.procs"
  exec unshare --pid --fork --kill-child unshare --pid --fork --mount --propagation private sh -c "$BUILD" sh "$@"
) </dev/null &
copy=$!
exec 3>&-
set +e
trap '' HUP INT TERM
read -r _
kill -KILL $copy 2>/dev/null
wait $copy 2>/dev/null
for _ in $(seq 600); do
  [ -d "$CGROUP" ] || exit 0
  find "$CGROUP" -depth -type d -exec rmdir {} + 2>/dev/null || sleep 0.05
done
`;

/**
 * As the real root, with mounts of its own. The arguments are the host's mount points, `/` first. All that is written
 * goes to memory, and together may take half of what is free. A socket or a device that is seen through such an overlay leads nowhere. No file is edited before the
 * host's root is gone, since a symbolic link could lead there.
 */
export const BUILD = `
set -eu
read -r PID _ </proc/self/stat
export PID
stage=/dev/shm
mount -n -t tmpfs -o mode=700,size=$((FREE_KB * 12 / 32))k copy $stage
root=$stage/root
mkdir $root
count=0
for point; do
  # A later mount may have hidden this one, and put a link in its way.
  [ "$(realpath -m "$point")" = "$point" ] || continue
  count=$((count + 1))
  layer=$stage/$count
  if [ -d "$point" ]; then
    mkdir $layer $layer/lower $layer/upper $layer/work
    chown --reference="$point" $layer/upper
    chmod --reference="$point" $layer/upper
    mount -n --bind "$point" $layer/lower
    mount -n -t overlay -o nodev,redirect_dir=on,lowerdir=$layer/lower,upperdir=$layer/upper,workdir=$layer/work copy "$root$point" ||
      { echo "No overlay can be laid over $point." >&2; exit 1; }
  elif [ -f "$point" ]; then
    cp -p --remove-destination "$point" "$root$point"
  fi
done
cd $root
mount -n -t tmpfs -o mode=755,nodev,nosuid,size=$((FREE_KB * 2 / 32))k run run
mount -n -t tmpfs -o mode=755,nosuid,size=$((FREE_KB / 32))k dev dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty dev
mkdir dev/pts dev/shm run/lock run/host-root
mount -n -t devpts -o newinstance,ptmxmode=0666,mode=620,gid=5 pts dev/pts
mount -n -t tmpfs -o nodev,nosuid,size=$((FREE_KB / 32))k shm dev/shm
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin; ln -s fd/1 dev/stdout; ln -s fd/2 dev/stderr
mount -n -t proc proc proc
mount -n --bind proc/sys/net proc/sys/net
for path in $(find proc/[a-z]* -maxdepth 0 ! -type l \\( -type d -o -perm /222 \\)); do
  mount -n --rbind $path $path
  mount -n -o remount,bind,ro $path
done
mount -n -t sysfs -o ro sys sys
pivot_root . run/host-root
cd /
umount -n -l /run/host-root
rmdir /run/host-root
exec unshare --user --mount --net --uts --ipc --cgroup sh -c '
  echo $PID >&3
  read -r _ <&3 && exec sh -c "$BOOT"'
`;

/**
 * As the root of a user namespace, who has no power over the host's kernel and cannot lift the mounts above. The
 * host's identity goes, and so does all that it starts or mounts at boot. A minion or a master that a state starts
 * must not take up the host's config, nor find the real master by its default name.
 */
export const BOOT = `
set -eu
mount -n -t sysfs -o ro sys /sys
for folder in /etc/salt/pki/ /var/lib/saltern/; do [ ! -d $folder ] || find $folder ! -type d -delete; done
for file in /etc/salt/minion /etc/salt/master /etc/salt/minion.d/* /etc/salt/master.d/*; do
  [ ! -f "$file" ] || : >"$file"
done
rm -rf /etc/salt/minion_id /etc/resolv.conf /etc/hostname /etc/machine-id /var/lib/dbus/machine-id \\
  /etc/crypttab /usr/sbin/policy-rc.d /etc/systemd/system/*.wants /etc/systemd/system/*.requires
: >/etc/fstab
echo "$NAME" >/etc/hostname
tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
hosts=$(sed -E 's/[[:space:]]salt([[:space:]]|$)/ /' /etc/hosts 2>/dev/null || true)
printf '%s\\n127.0.0.1 salt\\n127.0.1.1 %s %s\\n' "$hosts" "$FQDN" "$NAME" >/etc/hosts
printf 'nameserver %s\\noptions timeout:2 attempts:1\\n' "$NAMESERVER" >/etc/resolv.conf
if [ -z "$SYSTEMD" ]; then
  hostname "$NAME"
  ip link set lo up
  set -- sh -c 'while :; do sleep 3600 & wait; done'
else
  mount -n -t cgroup2 cgroup /sys/fs/cgroup
  mkdir -p /run/systemd/system /etc/tmpfiles.d
  # Or the boot would hide or empty /tmp, where the tree may lie.
  ln -sf /dev/null /etc/tmpfiles.d/tmp.conf
  for unit in tmp.mount timers.target; do ln -s /dev/null /run/systemd/system/$unit; done
  printf '[Unit]\\nRequires=basic.target\\nAfter=basic.target\\nWants=dbus.service\\nAllowIsolate=yes\\n' \\
    >/run/systemd/system/saltern-test.target
  set -- "$SYSTEMD" --unit=saltern-test.target
fi
echo booting >&3
exec setpriv --bounding-set "$DROPPED" env -i container=other "$@" </dev/null >/dev/null 2>&1 3>&-
`;

/** In the copy. A failed unit does not count, as some need what a copy lacks. One that is shutting down is not up. */
export const IS_UP = `[ ! -d /run/systemd/system ] || systemctl is-system-running 2>/dev/null | grep -Eqx 'running|degraded'`;

export const AWAIT_BOOT = `
until [ -S /run/systemd/private ]; do sleep 0.02; done
until ${IS_UP}; do sleep 0.05; done
`;
