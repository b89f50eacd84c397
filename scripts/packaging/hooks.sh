# What the .deb and the .rpm do on a host. Each of their scripts is this text and then a line that calls some of it.
set -e
umask 022
root=/opt/saltern

# Salt may own these folders, so they are not among the package's files.
prepare_host() {
  mkdir -p /etc/salt/master.d /etc/salt/minion.d
  "$root/bin/saltern" service add-users
}

remove_caches() {
  rm -f "$root"/dist/app/*.cache "$root"/dist/app/*.cache.*
}

# Without its cache a command is slower and no less right, so a failure here fails no install.
make_caches() {
  remove_caches
  [ "${SALTERN_NO_CACHES:-}" != 1 ] || return 0
  (cd / && env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin timeout --kill-after=5 60 \
    "$root/node/bin/node" "$root/dist/app/warm-up.mjs" </dev/null >/dev/null 2>&1) ||
    echo 'saltern: not all code caches were made, so some commands will start more slowly.' >&2
}

unlink_logs() {
  [ "$(readlink /var/log/saltern)" != salt ] || rm -f /var/log/saltern
}

# See /etc/logrotate.d/saltern.
link_logs() {
  if grep -rqsE --exclude=saltern --exclude='*.dpkg-*' --exclude='*.rpm*' --exclude='*~' --exclude='*.disabled' \
    '^[^#]*/var/log/salt/' /etc/logrotate.d; then
    unlink_logs
  elif [ ! -e /var/log/saltern ] && [ ! -h /var/log/saltern ]; then
    ln -s salt /var/log/saltern || true
  fi
}

has_systemd() {
  [ -d /run/systemd/system ]
}

reload_units() {
  ! has_systemd || systemctl daemon-reload || true
}

# A unit in /etc/systemd/system may run another installation under the same name.
own_units() {
  has_systemd || return 0
  for unit in saltern-master.service saltern-api.service saltern-minion.service; do
    case $(systemctl show --property=ExecStart "$unit") in *"$root/"*) echo "$unit" ;; esac
  done
}

# Only what runs is restarted. A minion's jobs outlive it, and one of them may be this upgrade.
restart_units() {
  [ "${SALTERN_NO_RESTART:-}" != 1 ] || return 0
  for unit in $(own_units); do
    policy=0
    [ ! -x /usr/sbin/policy-rc.d ] || /usr/sbin/policy-rc.d --quiet "$unit" restart || policy=$?
    [ $policy = 101 ] || systemctl try-restart --no-block "$unit" || true
  done
}

stop_units() {
  for unit in $(own_units); do systemctl --quiet disable --now "$unit" || true; done
}

# A job that ended late may have left a cache. Keys, data, logs and the users who own them stay.
clean_up() {
  remove_caches
  rmdir "$root/dist/app" "$root/dist" "$root" 2>/dev/null || true
  unlink_logs
  reload_units
}
