# A Salt minion and one of ours call each other and a runner, and the Salt minion pushes a file.
printf '%s\n' 'interface: 127.0.0.1' 'salt_gateway: true' 'auto_accept: true' 'file_recv: true' \
  "peer: {'.*': [test.arg]}" 'peer_run: {old1: [test.arg]}' >/etc/salt/master
for id in old1 new1; do configure $id; done
start_master
with_salt start_minion old1
start_minion new1
up old1 new1

expect 'Salt calls ours' '[["a"],2]' \
  "$(ask old1 publish.publish new1 test.arg '[a, b=2]' timeout=20 | line '.old1.new1 | [.args, .kwargs.b]')"
expect 'ours calls Salt, which learns who' '"new1"' \
  "$(ask new1 publish.publish old1 test.arg '[__pub_id=ca]' timeout=20 | line .new1.old1.kwargs.__pub_id)"
expect 'what is not allowed' '{"old1":{}}' "$(ask old1 publish.publish new1 test.ping | line)"
expect 'a runner' '["one"]' "$(ask old1 publish.runner test.arg one | line .old1.args)"

head -c 700000 /dev/urandom >/root/core
expect 'a push' '{"old1":true}' "$(ask old1 cp.push /root/core | line)"
expect 'the pushed file' "$(sha256sum </root/core)" "$(sha256sum </var/cache/salt/master/minions/old1/files/root/core)"
