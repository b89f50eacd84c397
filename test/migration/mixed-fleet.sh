# Two Salt minions and two of ours on one Saltern master.
printf '%s\n' 'interface: 127.0.0.1' 'salt_gateway: true' 'gather_job_timeout: 3' >/etc/salt/master
write_tree 1.0
configure old1 'grains: {role: web}' 'zmq_filtering: true' 'sign_pub_messages: true'
for id in old2 new1 new2; do configure $id 'grains: {role: web}'; done
start_master
for id in old1 old2; do with_salt start_minion $id; done
for id in new1 new2; do start_minion $id; done
four_wait() { keys | jq -e '.minions_pre | length == 4'; }
await four_wait
expect "Salt's fingerprint" "$(with_salt salt-call -c /etc/old1 --local --out=json key.finger 2>/dev/null | jq .local)" \
  "$(salt-key --out=json -f old1 | jq .minions_pre.old1)"
salt-key -yqA
up old1 old2 new1 new2

roll_out() {
  salt -G role:web -b 2 -t 60 --static --out=json state.apply >/tmp/rollout
  expect "$1: the status" 0 $?
  expect "$1: every host has its own pillar" "$(printf "of %s $2\n" new1 new2 old1 old2)" "$(cat /out/*)"
  expect "$1: results of one shape" '[[true,true,"app"]]' \
    "$(jq -s '[.[] | .[] | objects | .[] | [.result, (.changes | has("diff")), .__sls__]] | unique' /tmp/rollout | line)"
}
roll_out 'a rollout' 1.0

stop $master_pid
write_tree 2.0
start_master
up old1 old2 new1 new2
roll_out 'a rollout after a restart of the master' 2.0

expect 'targets by pillar' '{"old2":true}' "$(ask -I 'secret:of old2' test.ping | line)"
ask old1 grains.setval tier front >/dev/null
by_grain() { ask -G tier:front test.ping | jq -e .old1; }
expect 'a new grain' '' "$(await by_grain)"
expect 'salt-call' '"of old2"' "$(with_salt salt-call -c /etc/old2 --out=json pillar.get secret 2>/dev/null | jq .local)"
ask -L old1,new1 mine.send test.ping >/dev/null
ask old2 mine.send test.ping allow_tgt=old2 >/dev/null
expect 'the mine' '{"new2":{"new1":true,"old1":true},"old2":{"new1":true,"old1":true,"old2":true}}' \
  "$(ask '*2' mine.get '*' test.ping | line)"

salt-run state.event 'app/*' count=1 >/tmp/event &
heard() { ask old1 event.send app/ready '{n: 1}'; grep -q old1 /tmp/event; }
expect 'an event' '' "$(await heard)"
salt-run state.event 'salt/job/*/ret/old2' >/tmp/event &
ask old2 schedule.add often function=test.echo job_args='[hello]' seconds=5 >/dev/null
expect 'a scheduled return' '' "$(await grep -q 'schedule.*often' /tmp/event)"
ask old2 schedule.delete often >/dev/null

mkdir -p /srv/salt/folder/empty
head -c 3000000 /dev/urandom >/srv/salt/folder/large
install -m 750 /dev/null /srv/salt/folder/nothing
expect 'a folder of files' true "$(ask old1 state.single file.recurse /copy source=salt://folder include_empty=true file_mode=keep | jq '.old1[].result')"
expect 'its contents and modes' 750 "$(diff -r /copy /srv/salt/folder && stat -c %a /copy/nothing)"
expect 'salt-cp is refused by name' 1 "$(salt-cp old1 /srv/salt/app.sls /copied | grep -c 'runs Salt')"
expect 'a large return' 2000000 "$(ask old1 cmd.run 'head -c 2000000 /dev/zero | tr "\0" x' | jq '.old1 | length')"

echo "token: {{ 'hunter2' | seal }}" >>/srv/pillar/app.sls
expect 'a sealed value fails' '["Pillar failed to render with the following messages:"]' "$(ask old1 state.apply | line '.old1[:1]')"
write_tree 2.0

result_of() { salt-run --out=json jobs.lookup_jid "$1" | jq -e ".$2 | select(. != null)"; }
begin() { salt --async "$1" cmd.run "touch /began-$2; $3" | grep -oE '[0-9]{20}'; await test -e "/began-$2"; }
jid=$(begin old1 first 'until [ -e /go ]; do sleep 0.2; done; echo through')
stop $master_pid
start_master
touch /go
await result_of "$jid" old1
expect 'a job outlasts a restart of the master' '"through"' "$(result_of "$jid" old1)"

up old2
jid=$(begin old2 second 'kill -9 $PPID')
await result_of "$jid" old2
expect 'a job that dies' '"Minion did not return. [Interrupted]"' "$(result_of "$jid" old2 | jq 'split("\n")[0]')"

stop "${minion_pid[old2]}"
expect 'a minion that is away' '["old2"]' "$(salt-run --out=json manage.down | line)"
with_salt start_minion old2
up old2

salt-key -yqd old1
waits_again() { keys | jq -e '.minions_pre == ["old1"]'; }
expect 'a deleted key' '' "$(await waits_again)"
salt-key -yqa old1
up old1
echo 'ok: accepted again'
