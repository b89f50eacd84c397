# Two Salt minions at one address do all their usual work, also after a restart of the master, and log nothing of it.
# One has the defaults. The other signs and checks all that it can, with the algorithms of a FIPS host if it has them.
printf '%s\n' 'interface: 127.0.0.1' 'salt_gateway: true' 'auto_accept: true' 'request_server_ttl: 60' \
  'file_recv: true' "peer: {'.*': [test.arg]}" >/etc/salt/master
write_tree 1.0
configure plain 'recon_default: 100' 'recon_max: 500'
configure strict 'recon_default: 100' 'recon_max: 500' 'sign_pub_messages: true'
version=$(with_salt salt-call --version | grep -oE '300[0-9](\.[0-9]+)?' | head -1)
# With this, Salt 3008.2 fails to serialise its own request for the master's tops.
[[ $version = 3008* ]] || echo 'minion_sign_messages: true' >>/etc/strict/minion
if [[ $version =~ ^(3006\.(9|[1-9][0-9])|3007\.([2-9]|[1-9][0-9])|300[89].*)$ ]]; then
  printf '%s\n' 'encryption_algorithm: OAEP-SHA224' 'signing_algorithm: PKCS1v15-SHA224' >>/etc/strict/minion
  echo 'publish_signing_algorithm: PKCS1v15-SHA224' >>/etc/salt/master
fi
start_master
for id in plain strict; do with_salt start_minion $id; up $id; done

work() {
  ask "*" state.apply >/tmp/run
  expect "$1: a state run" "[true,true]" "$(line "map(if type == \"object\" then .[].result else . end)" </tmp/run)"
  expect "$1: pillar and files" "$(printf "of %s $2\n" plain strict)" "$(cat /out/*)"
}
work "Salt $version" 1.0
expect 'salt-call' true "$(with_salt salt-call -c /etc/strict --out=json state.apply 2>>/tmp/strict.log | jq '.local[].result')"
ask '*' mine.send test.ping >/dev/null
expect 'the mine' '{"plain":true,"strict":true}' "$(ask strict mine.get '*' test.ping | line .strict)"
expect 'a peer' '["a"]' "$(ask plain publish.publish strict test.arg a timeout=20 | line .plain.strict.args)"
head -c 700000 /dev/urandom >/root/core
ask strict cp.push /root/core >/dev/null
expect 'a push' "$(sha256sum </root/core)" "$(sha256sum </var/cache/salt/master/minions/strict/files/root/core)"
salt-run state.event 'app/*' count=1 >/tmp/event &
heard() { ask strict event.send app/ready '{n: 1}'; grep -q strict /tmp/event; }
expect 'an event' '' "$(await heard)"

restart_master() { stop $master_pid; start_master; }
write_tree 2.0
restart_master
up plain strict
work 'after a restart of the master' 2.0
# Salt 3007.14 logs the one that is left out under its own master too.
complaints() { grep -HE 'Traceback|\[(WARNING|ERROR|CRITICAL)' "$@" | grep -v 'Task was destroyed'; }
expect "the minions' logs" '' "$(complaints /tmp/plain.log /tmp/strict.log)"
expect "the master's log" '' "$(grep -E 'Dropped|does not serve' /tmp/master.log | grep -v 'under no current key')"

stop "${minion_pid[@]}"
openssl genrsa -out /etc/salt/pki/master/master_sign.pem 2>/dev/null
openssl rsa -in /etc/salt/pki/master/master_sign.pem -pubout -out /var/minions/strict/etc/salt/pki/minion/master_sign.pub 2>/dev/null
echo 'master_sign_pubkey: true' >>/etc/salt/master
printf '%s\n' 'verify_master_pubkey_sign: true' 'always_verify_signature: true' >>/etc/strict/minion
restart_master
expect "a signed master's key" '["base"]' "$(with_salt salt-call -c /etc/strict --out=json cp.envs 2>>/tmp/strict.log | line .local)"
