# What `run` does on its throwaway host.
set -euo pipefail
mkdir -p /etc/salt /srv/salt /srv/{repo,files,ldap,channel}
cp "$(dirname "$0")"/*.sls /srv/salt/
printf '%s\n' 'id: one' 'file_client: local' 'enable_fqdns_grains: false' "borrow_from: $LENDER" >/etc/salt/minion

echo hello | tee /srv/repo/file >/srv/files/file
hg init /srv/repo && hg -q -R /srv/repo commit -A -u one -m First
printf '%s\n' 'include /etc/ldap/schema/core.schema' 'modulepath /usr/lib/ldap' 'moduleload back_mdb' 'database mdb' \
  'suffix o=shop' 'rootdn cn=admin,o=shop' 'rootpw secret' 'directory /srv/ldap' >/srv/slapd.conf
slapd -f /srv/slapd.conf -h ldap://127.0.0.1

# A package of PHP alone, entered in the register under PECL's channel, which needs no network.
cd /srv/channel
echo '<?php' >lantern.php
cat >package.xml <<'END'
<package version="2.0" xmlns="http://pear.php.net/dtd/package-2.0">
<name>lantern</name><channel>pecl.php.net</channel><summary>A</summary><description>A</description>
<lead><name>One</name><user>one</user><email>one@example.org</email><active>yes</active></lead><date>2024-01-01</date>
<version><release>1.0.0</release><api>1.0.0</api></version><stability><release>stable</release><api>stable</api></stability>
<license>MIT</license><notes>A</notes><contents><dir name="/"><file name="lantern.php" role="php"/></dir></contents>
<dependencies><required><php><min>5.0.0</min></php><pearinstaller><min>1.4.0</min></pearinstaller></required></dependencies>
<phprelease/></package>
END
pecl install --offline package.xml >/dev/null

status=0
# expect STATE RESULT CHANGED [ARG...]
expect() {
  local found
  found=$(salt-call --out=json state.sls_id "$1" borrowed "${@:4}") || true
  if jq -e --argjson result "$2" --argjson changed "$3" \
    '.local[] | .result == $result and ($changed == null or (.changes != {}) == $changed)' <<<"$found" >/dev/null; then
    echo "ok   $*"
  else
    echo "FAIL $*: $found"
    status=1
  fi
}
for state in augeas hg ldap rsync pecl; do
  # Salt's augeas calls its preview a success. That the next run has changes shows that the preview made none.
  expect $state "$([ $state = augeas ] && echo true || echo null)" null test=True
  expect $state true true
  expect $state true false
done

mkdir /srv/salt/_modules
printf '%s\n' '#!yamlex' 'one: test.nop' >/srv/salt/other.sls
printf '%s\n' 'import salt.client, salt.utils.xmlutil' 'def ping(): return salt.client.Caller().cmd("test.ping")' \
  >/srv/salt/_modules/own.py
printf '%s\n' "ext_pillar: [cmd_yamlex: 'echo a: b']" 'rawfile_json.filename: /srv/returns' >>/etc/salt/minion
salt-call saltutil.sync_all >/dev/null
# answers TEST FUNCTION [ARG...]
answers() {
  if salt-call --out=json "${@:2}" | jq -e ".local | $1" >/dev/null; then echo "ok   ${*:2}"; else echo "FAIL ${*:2}" && status=1; fi
}
answers 'has("one")' state.show_sls other
answers '.a == "b"' pillar.items
answers '. == true' own.ping --return rawfile_json
grep -q own.ping /srv/returns || { echo 'FAIL the returner' && status=1; }
exit $status
