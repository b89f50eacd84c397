#!/usr/bin/env bash
# One workload, run on a throwaway host with the commands under test on PATH.
# Prints "name figure" lines: milliseconds (the median of the runs), unless the name gives another unit.
# The workloads here run on Salt too; those of limits.sh on Saltern alone.
# A run whose answer is wrong ends the workload with no figure.
repo=$(dirname "$0")/../..
source "$repo/test/conformance/prelude.sh"
source "$(dirname "$0")/limits.sh"
set -e

# timed NAME RUNS JQ_CHECK COMMAND...
timed() {
  local name=$1 runs=$2 check=$3 times=() start
  shift 3
  for _ in $(seq "$runs"); do
    start=${EPOCHREALTIME/./}
    "$@" >/tmp/answer 2>/tmp/errors || { cat /tmp/errors >&2; exit 1; }
    times+=($(((${EPOCHREALTIME/./} - start) / 1000)))
    jq -se "$check" /tmp/answer >/dev/null || { echo "$name: wrong answer" >&2; exit 1; }
  done
  echo "$name $(printf '%s\n' "${times[@]}" | sort -n | sed -n "$(((runs + 1) / 2))p")"
}

# pss_mib PID: proportional memory of a process and all below it.
pss_kib() {
  local total child
  total=$(awk '/^Pss:/ { print $2 }' "/proc/$1/smaps_rollup")
  for child in $(pgrep -P "$1"); do total=$((total + $(pss_kib "$child"))); done
  echo "$total"
}
pss_mib() { echo $(($(pss_kib "$1") / 1024)); }

# site N: a tree of 5 N states (folders, templated files, links, guarded commands) with requisites.
site() {
  mkdir -p /srv/salt/site
  printf 'base:\n  "*": [site]\n' | tee /srv/salt/top.sls >/srv/pillar/top.sls
  { echo 'apps:'; for i in $(seq "$1"); do echo "  app$i: {port: $((8000 + i)), peers: [a$i, b$i, c$i]}"; done; } >/srv/pillar/site.sls
  printf '%s\n' '# {{ app }} on {{ grains.id }}' 'port = {{ conf.port }}' \
    '{% for peer in conf.peers %}peer = {{ peer | upper }}' '{% endfor %}' >/srv/salt/site/app.conf.j2
  seq 200 >/srv/salt/site/static.txt
  cat >/srv/salt/site/init.sls <<'SLS'
{% for app, conf in pillar.apps.items() %}
{% set home = '/opt/site/' ~ grains.id ~ '/' ~ app %}
{{ home }}:
  file.directory: [{makedirs: true}, {mode: '0755'}]
{{ home }}/app.conf:
  file.managed:
    - source: salt://site/app.conf.j2
    - template: jinja
    - context: {app: {{ app }}, conf: {{ conf | json }}}
    - require: [{file: {{ home }}}]
{{ home }}/static.txt:
  file.managed:
    - source: salt://site/static.txt
    - require: [{file: {{ home }}}]
{{ home }}/current:
  file.symlink:
    - target: {{ home }}/app.conf
    - require: [{file: {{ home }}/app.conf}]
reload-{{ app }}:
  cmd.run:
    - name: echo reloaded
    - onchanges: [{file: {{ home }}/app.conf}]
{% endfor %}
SLS
}
converged() { echo "length == $1 and all(.result == true and .changes == {})"; }

call_ping() {
  salt-call --local test.ping >/dev/null 2>&1
  timed call_ping 7 '.[0].local == true' salt-call --local --out=json test.ping
}

highstate() {
  site 100
  salt-call --local state.apply >/dev/null 2>&1
  timed highstate_500 3 ".[0].local | $(converged 500)" salt-call --local --out=json state.apply
}

# class_tree GROUPS: 19 classes a group, and 56 nodes that each reach every class.
class_tree() {
  local root=/srv/saltclass group class node
  mkdir -p $root/nodes
  for group in $(seq "$1"); do
    mkdir -p $root/classes/g$group
    { echo 'classes:'; for class in $(seq 18); do echo "  - g$group.c$class"; done; } >$root/classes/g$group/init.yml
    for class in $(seq 18); do cat >$root/classes/g$group/c$class.yml <<YAML
states: [role$group]
pillars:
  services:
    s${group}_$class:
      url: https://\${domain}/g$group/c$class
      workers: {{ 2 * $class }}
      owners: [{% for n in range(4) %}team{{ n }}, {% endfor %}ops]
  tags: [t${group}_$class]
YAML
    done
  done
  for node in $(seq 56); do
    { printf 'environment: base\npillars: {domain: n%s.example.test}\nclasses:\n' "$node"
      for group in $(seq "$1"); do echo "  - g$group"; done; } >$root/nodes/minion$node.yml
  done
  mkdir -p /etc/salt/{minion,master}.d
  echo "ext_pillar: [{saltclass: [{path: $root}]}]" | tee /etc/salt/{minion,master}.d/classes.conf >/dev/null
}

saltclass() {
  class_tree 15
  salt-call --local test.ping >/dev/null 2>&1
  timed saltclass_285 3 '.[0].local | (.services | length) == 270 and .services.s3_4.url == "https://n1.example.test/g3/c4"' \
    salt-call --local --out=json pillar.items
}

# A template that pairs 2,200 hosts, as one that builds a mesh does.
jinja() {
  echo '{% set hosts = range(2200) | list %}{% for a in hosts %}{% for b in hosts %}{% if a == b + 2199 %}{{ a }}{% endif %}{% endfor %}{% endfor %}' >/srv/salt/pairs.j2
  salt-call --local test.ping >/dev/null 2>&1
  timed jinja_pairs 3 '.[0].local | test("2199")' salt-call --local --out=json slsutil.renderer salt://pairs.j2 default_renderer=jinja
}

# The first run, which writes everything.
first_run() {
  site 100
  salt-call --local test.ping >/dev/null 2>&1
  timed first_run_500 1 '.[0].local | length == 500 and all(.result == true and .changes != {})' salt-call --local --out=json state.apply
}

# What real highstates wait for: packages, accounts, services under a booted systemd, and guarded commands.
server() {
  local n
  for n in $(seq 20); do printf '[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n' >/etc/systemd/system/shop$n.service; done
  systemctl daemon-reload
  dpkg-query -Wf '${db:Status-Abbrev}${Package}\n' | sed -n 's/^ii \(lib.*\)/\1/p' | sed -n 1,40p >/srv/salt/packages.txt
  cat >/srv/salt/server.sls <<'SLS'
{% import_text 'packages.txt' as packages %}
{% for package in packages.split() %}
{{ package }}: pkg.installed
{% endfor %}
{% for n in range(1, 21) %}
shop{{ n }}:
  group.present: []
  user.present: [{gid: shop{{ n }}}, {shell: /bin/sh}]
  service.running: [{enable: true}]
  cmd.run: [{name: touch /srv/ready{{ n }}}, {unless: test -e /srv/ready{{ n }}}]
{% endfor %}
SLS
  salt-call --local state.apply server >/dev/null 2>&1
  timed server_120 3 ".[0].local | $(converged 120)" salt-call --local --out=json state.apply server
}

# One minion as on a real host, where no other process shares its program's pages.
lone_minion() {
  start_master
  mkdir /opt/own && cp "$(command -v node)" /opt/own/
  PATH=/opt/own:$PATH start_minion m1
  await answers m1
  sleep 10
  echo "lone_minion_mib $(pss_mib "${minion_pid[m1]}")"
}

# The site's 400 files, folders and links, converged, under salt-call and under Debian's cfengine3.
beside_cfengine() {
  local i home ours theirs
  site 100
  sed -i '/^reload-/,/onchanges/d' /srv/salt/site/init.sls
  printf '# {{app}} on minion1\nport = {{port}}\n{{#peers}}peer = {{.}}\n{{/peers}}\n' >/srv/app.mustache
  { echo 'body perms open { mode => "0755"; rxdirs => "false"; }'
    echo 'body copy_from exact(from) { source => "$(from)"; compare => "digest"; }'
    echo 'body link_from to(target) { link_type => "symlink"; source => "$(target)"; }'
    echo 'bundle agent main { files:'
    for i in $(seq 100); do home=/opt/site/cfengine/app$i; cat <<CF
"$home/." create => "true", perms => open;
"$home/app.conf" create => "true", edit_template => "/srv/app.mustache", template_method => "mustache",
  template_data => parsejson('{"app": "app$i", "port": $((8000 + i)), "peers": ["A$i", "B$i", "C$i"]}');
"$home/static.txt" copy_from => exact("/srv/salt/site/static.txt");
"$home/current" link_from => to("$home/app.conf");
CF
    done; echo '}'; } >/srv/site.cf
  salt-call --local state.apply >/dev/null 2>&1
  cf-agent -K -f /srv/site.cf >/dev/null
  diff -rB --no-dereference -x current -x '*.cf-before-edit' /opt/site/{minion1,cfengine} >&2
  ours=$(timed files_400 7 ".[0].local | $(converged 400)" salt-call --local --out=json state.apply)
  theirs=$(timed files_400_cfengine 7 'length == 0' cf-agent -K -f /srv/site.cf)
  printf '%s\n' "$ours" "$theirs" "files_400_percent_of_cfengine $((100 * ${ours#* } / ${theirs#* }))"
}

fleet_20() {
  site 20
  fleet $(seq -f 'm%g' 20)
  sleep 5
  echo "master_idle_mib $(pss_mib "$master_pid")"
  timed ping_20 5 'add | length == 20 and all' salt -t 60 --out=json '*' test.ping
  timed batch_20 3 'add | with_entries(select(.key | test("^m[0-9]"))) | length == 20 and all' \
    bash -c "salt -t 60 -b 2 --out=json '*' test.ping | grep -v '^Executing run'"
  salt -t 300 '*' state.apply >/dev/null 2>&1
  sleep 75 # Highstates are minutes apart, so nothing may still be warm from the last.
  timed highstate_20x100 1 "add | length == 20 and all($(converged 100))" salt -t 300 --out=json '*' state.apply
}

# The first contact includes making the key pair and packing the runtime.
over_ssh() {
  site 20
  mkdir -p /run/sshd /root/.ssh
  : >/root/.bashrc
  ssh-keygen -qt ed25519 -N '' -f /etc/salt/key
  cp /etc/salt/key.pub /root/.ssh/authorized_keys
  /usr/sbin/sshd -h /etc/salt/key -o ListenAddress=127.0.0.1 -p 2222
  await sh -c 'ss -ltn | grep :2222'
  echo 'web1: {host: 127.0.0.1, port: 2222, priv: /etc/salt/key}' >/etc/salt/roster
  timed ssh_first_contact 1 '.[0].web1 == true' salt-ssh -i --out=json web1 test.ping
  timed ssh_ping 7 '.[0].web1 == true' salt-ssh --out=json web1 test.ping
  timed ssh_login_alone 7 '.[0] == true' ssh -i /etc/salt/key -p 2222 127.0.0.1 echo true
  salt-ssh web1 state.apply >/dev/null 2>&1
  timed ssh_highstate_100 3 ".[0].web1 | $(converged 100)" salt-ssh --out=json web1 state.apply
}

# Microseconds for each answer, so that Salt's figure divided by ours is the ratio of requests a second.
api_run() {
  mkdir -p /etc/salt/master.d
  cat >/etc/salt/master.d/api.conf <<'YAML'
rest_cherrypy: {host: 127.0.0.1, port: 8000, disable_ssl: true}
netapi_enable_clients: [local]
sharedsecret: bench
external_auth: {sharedsecret: {bench: [test.ping]}}
YAML
  fleet m1
  salt-api >>/tmp/api.log 2>&1 &
  await sh -c 'ss -ltn | grep -q ":8000 "'
  local each
  each=$(node "$repo/scripts/benchmarks/api-load.mjs" http://127.0.0.1:8000/run 10 20)
  echo "api_run_microseconds_each $each"
  echo "api_run_requests_a_second $((1000000 / each))"
}

"$1"
