# A fleet that is set up under Salt's master goes through docs/migration.md, and back. No key is accepted twice.
printf '%s\n' 'interface: 127.0.0.1' 'worker_threads: 3' 'enable_fqdns_grains: false' >/etc/salt/master
write_tree 1
salt_answers() { with_salt salt -t 20 --out=json "$1" test.ping | jq -e --arg id "$1" '.[$id] == true'; }
# Salt's master leaves its ports a moment after its first process has ended.
stop_master() { stop $master_pid; await sh -c '! ss -ltn | grep -qE ":450[5-7] "'; }
with_salt start_master
finger=$(with_salt salt-key --out=json -F | jq -r '.local["master.pub"]')
configure web1 'grains: {role: web}'
configure web2 'grains: {role: web}' "master_finger: '$finger'"
for id in web1 web2; do with_salt start_minion $id; done
for id in web1 web2; do await test -e /etc/salt/pki/master/minions_pre/$id; done
with_salt salt-key -yA >/dev/null
for id in web1 web2; do await salt_answers $id || expect "$id answers Salt" yes no; done
salts_files() { find /etc/salt/pki /var/minions/*/etc/salt/pki -type f ! -name 'saltern-*' | sort | xargs sha256sum; }
before=$(salts_files)
fingers=$(with_salt salt-key --out=json -F | line .minions)
all_accepted='{"minions":["web1","web2"],"minions_denied":[],"minions_pre":[],"minions_rejected":[]}'
converges() {
  write_tree "$2"
  salt -G role:web -b 2 -t 60 state.apply >/dev/null
  expect "$1" "$(printf "of %s $2\n" web1 web2)" "$(cat /out/*)"
}
runs_ours() { ask '*' grains.get salternversion | line 'map_values(. != "")'; }

saltern check
expect '1. the check' 0 $?

saltern import-keys
expect '2. the import' "$fingers" "$(salt-key --out=json -F | line .minions)"
expect '2. the import again' 0 "$(saltern import-keys >/dev/null; echo $?)"

mkdir -p /etc/salt/master.d
echo 'salt_gateway: true' >/etc/salt/master.d/saltern.conf
stop_master
start_master
up web1 web2
converges '3. the running minions follow the new master' 2

expect '4. a trial beside the Salt minion' '[true]' "$(saltern call -c /etc/web1 --out=json state.apply test=True | line '[.local[].result]')"
expect '4. which leaves it in' '{"web1":false,"web2":false}' "$(runs_ours)"
upgrade() { stop "${minion_pid[$1]}"; start_minion "$1"; up "$1"; }
upgrade web1
expect '4. one host is upgraded' '{"web1":true,"web2":false}' "$(runs_ours)"
converges '4. both kinds converge' 3
upgrade web2
expect '4. and one with master_finger' '{"web1":true,"web2":true}' "$(runs_ours)"
expect '4. no key waits' "$all_accepted" "$(keys)"

stop "${minion_pid[web1]}"
saltern import-keys --restore web1
with_salt start_minion web1
up web1
expect 'back: one host' '{"web1":false,"web2":true}' "$(runs_ours)"

rm /etc/salt/master.d/saltern.conf
stop_master
start_master
expect '5. without the gateway its ports are closed' '' "$(ss -ltnH | grep -E ':450[56] ')"

stop "${minion_pid[web2]}"
stop_master
with_salt start_master
with_salt start_minion web2
for id in web1 web2; do await salt_answers $id || expect "$id answers Salt again" yes no; done
with_salt converges "back: the whole fleet, under Salt's master" 4
expect "Salt's keys are as they were" "$before" "$(salts_files)"
