import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Attribute, Change, Client } from 'ldapts';
import { freePorts } from '../../scripts/free-ports.mjs';
import { scratchCertificate } from './certificate.ts';
import { eventually, launch } from './fleet.ts';
import { SLAPD } from './needs.ts';
import { scratchFolder } from './scratch.ts';

/** With as much of Active Directory's and FreeIPA's schemas as a login reads. Without paging, a search ends at 500. */
const configOf = ({ certFile, keyFile }) => `
${['core', 'cosine', 'nis', 'inetorgperson'].map((name) => `include /etc/ldap/schema/${name}.schema`).join('\n')}
${['sAMAccountName', 'userAccountControl', 'accountExpires', 'nsAccountLock'].map((name, index) => `attributetype ( 2.999.1.${index} NAME '${name}' EQUALITY caseIgnoreMatch SYNTAX 1.3.6.1.4.1.1466.115.121.1.15 )`).join('\n')}
objectclass ( 2.999.2.1 NAME 'group' MUST cn MAY member )
modulepath /usr/lib/ldap
moduleload back_mdb
moduleload memberof
TLSCertificateFile ${certFile}
TLSCertificateKeyFile ${keyFile}
allow bind_anon_dn
sizelimit size.soft=500 size.hard=500 size.prtotal=unlimited
database mdb
dbnosync
suffix o=shop
directory ROOT/db
rootdn cn=admin,o=shop
rootpw admin-pw
overlay memberof
access to attrs=userPassword by anonymous auth by * none
access to * by * read
`;

const entry = (dn, objectClass, ...lines) => [`dn: ${dn}`, `objectClass: ${objectClass}`, ...lines, '\n'].join('\n');
const person = (rdn, ...lines) =>
  entry(
    `uid=${rdn},ou=people,o=shop`,
    'inetOrgPerson',
    'objectClass: extensibleObject',
    'cn: admins',
    'sn: x',
    'userPassword: pw',
    ...lines,
  );
const posixGroup = (name, ...members) =>
  entry(`cn=${name},ou=groups,o=shop`, 'posixGroup', 'gidNumber: 1', ...members.map((uid) => `memberUid: ${uid}`));

const ANN = 'member: uid=ann,ou=people,o=shop';
const ENTRIES = [
  entry('o=shop', 'organization'),
  ...['people', 'groups'].map((unit) => entry(`ou=${unit},o=shop`, 'organizationalUnit')),
  entry('ou=abroad,o=shop', 'referral', 'objectClass: extensibleObject', 'ref: ldap://127.0.0.1:1/ou=abroad,o=shop'),
  person('ann', 'mail: ann@shop.test', 'sAMAccountName: Ann.A', 'memberOf: cn=night\\2C late,ou=groups,o=shop'),
  person('bob', 'mail: shared@shop.test'),
  person('busy', 'mail: shared@shop.test'),
  person('o\\2C (*) $&\\5C'),
  person('zoë', 'l: Köln', 'description: a (b)*'),
  entry('cn=Büro,ou=groups,o=shop', 'groupOfNames', 'member: uid=zoë,ou=people,o=shop'),
  person('disabled', 'sAMAccountName: disabled', 'userAccountControl: 514'),
  person('expired', 'sAMAccountName: expired', 'accountExpires: 130000000000000000'),
  person('locked', 'nsAccountLock: TRUE'),
  posixGroup('admins', 'ann'),
  posixGroup('staff', 'ann', 'bob'),
  ...Array.from({ length: 600 }, (_, index) => posixGroup(`g${index}`, 'busy')),
  entry('cn=named,ou=groups,o=shop', 'groupOfNames', ANN),
  entry('cn=Domain Admins,o=shop', 'group', ANN),
];

/** A real slapd for one test. Every password is `pw`; `settings` has a master search it as bob. */
export async function scratchDirectory() {
  const certificate = scratchCertificate();
  const root = scratchFolder({ conf: configOf(certificate), 'db/.keep': '' });
  execFileSync(SLAPD, ['-T', 'add', '-q', '-f', join(root, 'conf')], { input: ENTRIES.join('') });
  const [port, tlsPort] = [await freePorts(), await freePorts()];
  const urls = `ldap://127.0.0.1:${port} ldaps://127.0.0.1:${tlsPort}`;
  const daemon = launch(SLAPD, ['-d', 'none', '-f', join(root, 'conf'), '-h', urls]);
  await eventually(() => daemon.seen.stderr.includes('slapd starting'), 'slapd');

  async function asAdmin(work) {
    const client = new Client({ url: `ldap://127.0.0.1:${port}` });
    await client.bind('cn=admin,o=shop', 'admin-pw');
    await work(client).finally(() => client.unbind());
  }

  const own = { server: '127.0.0.1', port, basedn: 'o=shop', filter: 'uid={{ username }}' };
  const searcher = { binddn: 'uid=bob,ou=people,o=shop', bindpw: 'pw' };
  return {
    daemon,
    port,
    tlsPort,
    caFile: certificate.certFile,
    settings: (more) =>
      Object.fromEntries(
        Object.entries({ ...own, ...searcher, ...more }).map(([key, value]) => [`auth.ldap.${key}`, value]),
      ),
    remove: (dn) => asAdmin((client) => client.del(dn)),
    replace: (dn, type, values) =>
      asAdmin((client) =>
        client.modify(dn, new Change({ operation: 'replace', modification: new Attribute({ type, values }) })),
      ),
  };
}
