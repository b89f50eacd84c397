# The workloads that hold Saltern to limits of its own. workloads.sh sources this.

figure() { cut -d' ' -f2; }
now_ms() { echo $((${EPOCHREALTIME/./} / 1000)); }
status_mib() { awk -v field="$2:" '$1 == field { print int($2 / 1024) }' "/proc/$1/status"; }
cpu_ms() { awk -v tick="$(getconf CLK_TCK)" '{ print int(($14 + $15) * 1000 / tick) }' "/proc/$1/stat"; }

# peak_mib COMMAND...: the most memory that a command had.
peak_mib() {
  /usr/bin/time -f %M -o /tmp/peak "$@" >/dev/null
  echo $(($(cat /tmp/peak) / 1024))
}

# swarm PREFIX N: starts N minions and waits until all are connected.
connected() { [ "$(salt-run --out=json -t 0 manage.up "$1*" | jq length)" = "$2" ]; }
swarm() {
  "$repo/scripts/swarm" --daemons --prefix "$1" --minions "$2" --processes $((($2 + 1999) / 2000)) >>/tmp/swarm.log 2>&1 &
  until connected "$1" "$2"; do kill -0 $! || { cat /tmp/swarm.log >&2; exit 1; }; sleep 1; done
}

highstate_large() {
  local small large
  small=$(highstate | figure)
  site 1000
  salt-call --local state.apply >/dev/null 2>&1
  large=$(timed large 3 ".[0].local | $(converged 5000)" salt-call --local --out=json state.apply | figure)
  echo "highstate_5000 $large"
  echo "highstate_5000_percent_of_500 $((100 * large / small))"
  echo "highstate_5000_mib $(peak_mib salt-call --local --out=json state.apply)"
}

saltclass_growth() {
  local small large
  small=$(saltclass | figure)
  class_tree 150
  large=$(timed large 3 '.[0].local.services | length == 2700' salt-call --local --out=json pillar.items | figure)
  echo "saltclass_2850 $large"
  echo "saltclass_2850_percent_of_285 $((100 * large / small))"
}

# Every class adds to a mapping and overrides a value, and reads both through __pillar__.
saltclass_reads_growth() {
  local size figures=()
  for size in 15 150; do
    class_tree $size
    sed -i 's/^  tags:.*/  last: {{ __pillar__.get("last", 0) + __pillar__.get("services", {}).get("s1_1", {}) | length }}/' /srv/saltclass/classes/*/c*.yml
    figures+=("$(timed reads 3 ".[0].local.services | length == $((size * 18))" salt-call --local --out=json pillar.items | figure)")
  done
  echo "saltclass_reads_2850_percent_of_285 $((100 * figures[1] / figures[0]))"
}

# What templates do to a value that grows, or to a large one, in each turn of a loop.
template_growth() {
  local name turns figures worst=0 percent
  local -A work=(
    [merge]="do salt['defaults.merge'](d, {key: {'n': n}})"
    [update]="do salt['slsutil.update'](d, {'hosts': {key: grains.id}})"
    [set_key]="do d | set_dict_key_value('hosts:' ~ key, n) | update_dict_key_value('more', {key: n})"
    [append_key]="do d | append_dict_key_value('a', n) | extend_dict_key_value('b', [n])"
    [get]="do salt['pillar.get']('hosts', d)[key] ~ salt['pillar.get']('names')[n] ~ salt['grains.get']('os')"
    [nest]="do d.update({(n, key): {'peers': pillar.hosts}})"
    [text]="set ns.text = ns.text ~ key ~ grains.osfinger"
    [include]="include 'empty.j2'"
  )
  echo "base: {'*': [hosts]}" >/srv/pillar/top.sls
  touch /srv/salt/empty.j2
  for name in "${!work[@]}"; do
    figures=()
    for turns in 2000 20000; do
      { echo hosts:; seq -f '  h%g: {}' 0 $turns; echo names:; seq -f '  - h%g' 0 $turns; } >/srv/pillar/hosts.sls
      echo "{% set d, ns = {}, namespace(text='') %}{% for n in range($turns) %}{% set key = 'h' ~ n %}{% ${work[$name]} %}{% endfor %}done: test.nop" >/srv/salt/loop.sls
      figures+=("$(timed loop 3 '.[0].local.done' salt-call --local --out=json state.show_sls loop | figure)")
    done
    percent=$((100 * figures[1] / figures[0]))
    echo "template_${name}_20000 ${figures[1]}"
    worst=$((percent > worst ? percent : worst))
  done
  echo "template_20000_percent_of_2000 $worst"
}

saltclass_master() {
  class_tree 15
  start_master
  # One program asks, so that no command's start-up is in the figures.
  node --input-type=module - "$repo/dist/lib/index.js" <<'JS'
import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
const client = new (await import(process.argv[2])).LocalClient();
const compile = (node) => client.runner('pillar.show_pillar', `minion${node}`);
await compile('-without-a-node-file');
const ends = [];
const start = performance.now();
for (let node = 1; node <= 56; node++) {
  assert.equal((await compile(node)).services.s3_4.url, `https://n${node}.example.test/g3/c4`);
  ends.push(Math.round(performance.now() - start));
}
appendFileSync('/srv/saltclass/classes/g3/c4.yml', '  edited: true\n');
assert.equal((await compile(1)).edited, true);
console.log(`first_node ${ends[0]}\nall_56_nodes ${ends[55]}\nall_56_nodes_percent_of_first ${Math.round((100 * ends[55]) / ends[0])}`);
JS
  for node in $(seq 57 200); do cp /srv/saltclass/nodes/minion{1,$node}.yml; done
  swarm minion 200
  start_minion bystander
  await answers bystander
  local jid
  jid=$(salt --async 'minion*' saltutil.refresh_pillar | grep -oE '[0-9]{20}')
  timed ping_during_200_refreshes 3 '.[0].bystander' salt --out=json bystander test.ping
  salt-run --out=json batch.status "$jid" | jq -e '.status == "running"' >/dev/null || { echo 'the refreshes were over too soon' >&2; exit 1; }
  salt-run batch.watch "$jid" >/dev/null
}

large_file() {
  head -c 1G /dev/urandom >/srv/salt/large
  start_master
  echo "large_file_minion_mib $(peak_mib salt-call state.single file.managed /opt/large source=salt://large)"
  cmp /srv/salt/large /opt/large
  echo "large_file_master_mib $(status_mib "$master_pid" VmHWM)"
}

few_requests() {
  local file before
  mkdir -p /srv/salt/many/d{0..19} /usr/local/counted
  for file in $(seq 2000); do echo "$file" >"/srv/salt/many/d$((file % 20))/$file"; done
  echo '/opt/many: {file.recurse: [source: salt://many]}' >/srv/salt/many.sls
  echo 'log_level: trace' >>/etc/salt/master
  start_master
  salt-call state.apply many >/dev/null
  before=$(grep -c Request /tmp/master.log)
  timed recurse_2000_unchanged 1 ".[0].local | $(converged 1)" salt-call --out=json state.apply many
  echo "recurse_2000_requests $(($(grep -c Request /tmp/master.log) - before))"

  dpkg-query -W -f '${db:Status-Abbrev}${Package}: pkg.installed\n' | sed -n 's/^ii //p' | sort -u | sed -n 1,50p >/srv/salt/packages.sls
  printf '#!/bin/sh\necho >>/tmp/queries; exec /usr/bin/dpkg-query "$@"\n' >/usr/local/counted/dpkg-query
  chmod +x /usr/local/counted/dpkg-query
  PATH=/usr/local/counted:$PATH timed packages_50 1 ".[0].local | $(converged 50)" salt-call --local --out=json state.apply packages
  echo "package_queries_for_50_states $(wc -l </tmp/queries)"
}

swarm_5000() {
  local start before peak
  site 1
  start_master
  start=$(now_ms)
  swarm m 5000
  echo "first_sign_in_5000 $(($(now_ms) - start))"
  sleep 3
  before=$(cpu_ms "$master_pid")
  timed ping_5000 3 'add | length == 5000 and all(. == true)' salt -t 60 --static --out=json '*' test.ping
  echo "ping_5000_master_cpu $((($(cpu_ms "$master_pid") - before) / 3))"
  peak=$(status_mib "$master_pid" VmHWM)

  kill -9 "$master_pid"
  wait "$master_pid" || true
  start=$(now_ms)
  start_master
  until connected m 5000; do sleep 1; done
  echo "all_back_after_restart $(($(now_ms) - start))"

  pings() {
    node --input-type=module - "$repo/dist/lib/index.js" "$1" <<'JS'
const client = new (await import(process.argv[2])).LocalClient();
const hundred = Array.from({ length: 100 }, (_, index) => `m${index + 1}`);
for (let job = 0; job < process.argv[3]; job++) {
  if (Object.values(await client.cmd(hundred, 'test.ping')).some((pong) => pong !== true)) process.exit(1);
}
JS
  }
  pings 200
  before=$(status_mib "$master_pid" VmRSS)
  pings 1000
  echo "master_mib_before_1000_jobs $before"
  echo "master_percent_after_1000_jobs $((100 * $(status_mib "$master_pid" VmRSS) / before))"
  echo "master_5000_peak_mib $(printf '%s\n' "$peak" "$(status_mib "$master_pid" VmHWM)" | sort -n | tail -1)"
}

# used_ms COMMAND...: the CPU time of a command and its children. Its output is left in /tmp/answer.
used_ms() {
  /usr/bin/time -f '%U %S' -o /tmp/used "$@" >/tmp/answer 2>/tmp/errors || true
  awk 'END { print int(($1 + $2) * 1000) }' /tmp/used
}

# tied SHAPE N: an SLS of 2 N states, in which each of N files has a service that is tied to it in this way.
tied() {
  local file='' service=''
  case $1 in
    leading_glob) service='require: [test: "*/app#/app.conf"]' ;;
    inner_glob) service='watch: [test: "/srv/*/app#/*"]' ;;
    glob_in) file='watch_in: [test: "*-#-service"]' ;;
    one_glob) service='watch: [test: "*.conf"], listen: [test: "*.none"], use: [test: "*.conf"]' ;;
    one_glob_in) file='require_in: [test: "*-service"], listen_in: [test: "*-service"], use_in: [test: "*-service"]' ;;
    prereq) service='prereq: [test: "*.conf"]' ;;
    prereq_in) file='prereq_in: [test: "*-service"]' ;;
  esac
  seq "$2" | awk -v file="$file" -v service="$service" '{
    line = "/srv/www/app#/app.conf: {test.succeed_with_changes: [" file "]}\nthe-#-service: {test.succeed_with_changes: [" service "]}"
    gsub(/#/, $1, line); print line }' >/srv/salt/tied.sls
  echo 'quiet.none: test.nop' >>/srv/salt/tied.sls
}

requisite_growth() {
  local shape size cpu
  for shape in ${SHAPES:-leading_glob inner_glob glob_in one_glob one_glob_in prereq prereq_in}; do
    cpu=()
    for size in 2500 10000; do
      tied "$shape" "$size"
      cpu+=("$(used_ms salt-call --local --out=json state.apply tied)")
      jq -e ".local | length > 2 * $size and all(.result)" /tmp/answer >/dev/null || { echo "$shape: wrong answer" >&2; exit 1; }
    done
    echo "${shape}_20000_cpu ${cpu[1]}"
    echo "${shape}_20000_percent_of_5000 $((100 * cpu[1] / cpu[0]))"
  done
}

# Each state has a command before it, after which all that is not stamped is read again.
latest_packages() {
  mkdir -p /usr/local/counted
  dpkg-query -W -f '${db:Status-Abbrev}${Package}\n' | sed -n 's/^ii //p' | sort -u | sed -n 1,50p |
    sed 's/.*/before-&: {cmd.run: [name: "true"]}\n&: {pkg.latest: [refresh: False]}/' >/srv/salt/latest.sls
  printf '#!/bin/sh\necho >>/tmp/queries; exec /usr/bin/apt-cache "$@"\n' >/usr/local/counted/apt-cache
  chmod +x /usr/local/counted/apt-cache
  mkdir -p /tmp/lists && mount --bind /tmp/lists /var/lib/apt/lists # Or an upgrade might be due.
  PATH=/usr/local/counted:$PATH timed latest_50 1 '.[0].local | length == 100 and all(.result)' salt-call --local --out=json state.apply latest
  echo "candidate_queries_for_50_states $(wc -l </tmp/queries)"
}

pip_packages() {
  mkdir -p /usr/local/counted
  printf '#!/usr/bin/python3\nopen("/tmp/lists", "a").write("\\n")\nfrom pip._internal.cli.main import main\nmain()\n' >/usr/local/counted/pip3
  chmod +x /usr/local/counted/pip3
  seq 20 | sed 's/.*/pip-&: {pip.installed: [name: pip, onlyif: "echo &"]}/' >/srv/salt/pips.sls
  PATH=/usr/local/counted:$PATH timed pip_20 1 ".[0].local | $(converged 20)" salt-call --local --out=json state.apply pips
  echo "pip_lists_for_20_states $(wc -l </tmp/lists)"
}

large_edit() {
  awk 'BEGIN { for (i = 0; i < 4000000; i++) printf "%08d INSERT INTO hosts VALUES (old.example.test, 1234);\n", i }' >/opt/large
  echo "edited_file_mib $(($(stat -c %s /opt/large) >> 20))"
  edit() { echo "$1_mib $(peak_mib salt-call --local --retcode-passthrough state.single "file.$1" /opt/large "${@:2}")"; }
  edit replace pattern='old\.(\w+)' repl='new.\1' backup=False
  edit line mode=replace match='^03999998' content=changed
  edit append text=last
  edit blockreplace content=inner append_if_not_found=True backup=False
  [ "$(grep -c new.example /opt/large)" = 3999999 ] && [ "$(tail -6 /opt/large | grep -cxE 'changed|last|inner')" = 3 ]
}

# 300 files appear at once, and the reactor answers each event with a job on the same minion.
beacon_storm() {
  local most=0 mib=0 count now start
  mkdir -p /etc/m1 /opt/{watched,done}
  echo "reactor: ['salt/beacon/*/inotify/*': [/srv/salt/react.sls]]" >>/etc/salt/master
  echo "note: {local.cmd.run: [tgt: m1, arg: ['${STORM_WORK:-true}; echo >>/opt/done/{{ data.path.split('/')[-1] }}']]}" >/srv/salt/react.sls
  printf '%s\n' 'id: m1' 'master: 127.0.0.1' 'root_dir: /var/minions/m1' \
    'beacons: {inotify: [files: {/opt/watched: {mask: [create]}}]}' >/etc/m1/minion
  fleet m1
  sleep 2
  start=$(now_ms)
  touch /opt/watched/{1..300}
  until [ "$(cat /opt/done/* 2>/dev/null | wc -l)" -ge 300 ]; do
    count=$(pgrep -cP "${minion_pid[m1]}" || true)
    if ((count > most)); then
      most=$count
      now=$(pss_mib "${minion_pid[m1]}" 2>/dev/null) && ((now > mib)) && mib=$now
    fi
    (($(now_ms) - start < 180000)) || { echo 'jobs were lost' >&2; exit 1; }
    sleep 0.2
  done
  [ "$(ls /opt/done | wc -l)" = 300 ]
  printf 'storm_300 %s\nstorm_processes %s\nstorm_mib %s\n' $(($(now_ms) - start)) "$most" "$mib"
}
