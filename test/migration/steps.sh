# What the scenarios share, beside the functions of the conformance cases.
export PATH=$PROJECT/dist/bin:$PATH
. "$PROJECT/test/conformance/prelude.sh"

# with_salt COMMAND...: runs a command, or one of these functions, with Salt's programs in place of ours.
with_salt() { PATH=$SALT:$PATH "$@"; }

# expect WHAT WANTED GOT: ends the scenario, and shows the daemons' logs, unless the two are the same.
expect() {
  if [ "$2" = "$3" ]; then echo "ok: $1"; return; fi
  printf 'FAILED: %s\nwanted: %s\ngot:    %s\n' "$@"
  for name in master "${!minion_pid[@]}"; do tail -v -n 12 "/tmp/$name.log"; done
  exit 1
}

stop() { kill "$@"; wait "$@" 2>/dev/null; }
up() { for id; do await answers "$id" || expect "$id answers" yes no; done; }
line() { jq -cS "${1:-.}"; }
keys() { salt-key --out=json -L | line; }

# A tree whose one state writes each minion's pillar, through a template, to /out/ID.
write_tree() {
  echo "base: {'*': [app]}" | tee /srv/salt/top.sls >/srv/pillar/top.sls
  printf '%s\n' 'secret: of {{ grains.id }}' "release: $1" >/srv/pillar/app.sls
  echo '{{ pillar.secret }} {{ pillar.release }}' >/srv/salt/app.jinja
  echo '/out/{{ grains.id }}: {file.managed: [source: salt://app.jinja, template: jinja, makedirs: true]}' >/srv/salt/app.sls
}

# configure ID [LINE...]: a minion's config, the same for both kinds.
configure() {
  mkdir -p "/etc/$1"
  printf '%s\n' "id: $1" 'master: 127.0.0.1' "root_dir: /var/minions/$1" 'enable_fqdns_grains: false' \
    'enable_gpu_grains: false' 'acceptance_wait_time: 2' 'auth_timeout: 30' "${@:2}" >"/etc/$1/minion"
}
