# Has a Salt minion work for a Salt master through record.mjs, which prints what passed between them.
exec 3>&1 >/dev/null
printf '%s\n' 'interface: 127.0.0.2' 'worker_threads: 3' 'enable_fqdns_grains: false' >/etc/salt/master
write_tree 1.0
mkdir -p /srv/salt/d/empty
echo hello >/srv/salt/d/text
printf '\xff\x00\xfe' >/srv/salt/d/bytes
ln -s text /srv/salt/d/link
(cd "$PROJECT" && npx rolldown test/migration/record.mjs --platform node --format cjs --external zeromq --file /tmp/record.cjs)
NODE_PATH=$PROJECT/node_modules node /tmp/record.cjs >&3 &
recorder=$!
export PATH=$SALT:$PATH
start_master
await test -e /var/run/salt/master/workers.ipc
configure web1 'grains: {role: web}'
start_minion web1
await test -e /etc/salt/pki/master/minions_pre/web1
salt-key -yA
await grep -qs web1 /var/cache/salt/master/minions/web1/data.p
up web1
job() { salt -t 60 web1 "$@"; }
job state.apply
job test.arg_type 1.0 name=x
job test.ping,test.retcode , 3
job cp.get_file salt://d/bytes /tmp/bytes
job cp.get_file salt://d/text /tmp/text gzip=5
job cp.hash_file salt://none
job cp.stat_file salt://d/text
job cp.list_master prefix=d/
job cp.list_master_dirs
job cp.list_master_symlinks
job mine.send test.ping allow_tgt=web1
job mine.get 'web*' test.ping
job mine.delete test.ping
job mine.flush
job event.send app/ready '{n: 1}'
salt-call -c /etc/web1 test.ping
stop $recorder
