import { mapping, SeededRandom, toPlain } from '@saltern/values';
import { expect, test } from 'vitest';
import { buildExtensions, describeExtensions } from './extensions/all.ts';
import { serialOf, timeOf } from './formats/der.ts';
import { inlineBytes, pemEntries, pemText } from './formats/pem.ts';
import { nameFields, nameOf, nameText } from './names.ts';

const described = (name, value) =>
  toPlain(describeExtensions(buildExtensions([name], mapping({ [name]: value }))))[name];

test.each([
  ['basicConstraints', 'critical CA:TRUE, pathlen:0', { critical: true, ca: true, pathlen: 0 }],
  ['basicConstraints', { critical: false, ca: false }, { critical: false, ca: false, pathlen: null }],
  ['keyUsage', 'keyAgreement decipherOnly', { keyAgreement: true, decipherOnly: true, keyCertSign: false }],
  ['extendedKeyUsage', ['critical', 'serverAuth', '1.2.3'], { critical: true, value: ['serverAuth', '1.2.3'] }],
  [
    'subjectAltName',
    'DNS:critical.test, DNS:*.a.test,',
    { critical: false, value: ['DNS:critical.test', 'DNS:*.a.test'] },
  ],
  ['subjectAltName', [{ dirName: { CN: 'a' } }, 'RID:1.2'], { value: ['dirName:CN=a', 'RID:1.2'] }],
  ['nameConstraints', { critical: true, permitted: ['IP:10.0.0.0/8'] }, { permitted: ['IP:10.0.0.0/8'], excluded: [] }],
  ['authorityInfoAccess', [{ caIssuers: 'URI:http://a.test/' }], { value: [{ caIssuers: 'http://a.test/' }] }],
  ['policyConstraints', { inhibitPolicyMapping: 0 }, { inhibitPolicyMapping: 0, requireExplicitPolicy: null }],
  ['inhibitAnyPolicy', 0, { value: 0 }],
  [
    'issuingDistributionPoint',
    { onlyCA: true, onlysomereasons: ['superseded'] },
    { onlyCA: true, onysomereasons: ['superseded'] },
  ],
])('reads %s: %j', (name, value, expected) => expect(described(name, value)).toMatchObject(expected));

test.each([
  ['basicConstraints', 'CA:maybe', "'maybe' is not one of true, false"],
  ['basicConstraints', 'CA:true, pathlength:0', "'pathlength' is not one of ca, pathlen"],
  ['keyUsage', 'keyCertSing', "'keyCertSing' is not one of"],
  ['subjectAltName', 'www.test', 'GeneralName type www.test is invalid'],
  ['subjectAltName', 'DNS:', "'' is not a domain name"],
  ['subjectAltName', 'IP:10.0.0.256', 'does not seem to be an IP address'],
  ['nameConstraints', 'permited;DNS:a.test', "'permited' is not one of permitted, excluded"],
  ['extendedKeyUsage', [], 'it is empty'],
])('refuses %s: %j', (name, value, words) => expect(() => described(name, value)).toThrow(words));

test("a name's text stays text", () => {
  const random = new SeededRandom(5n);
  const letters = [...'ab ,+=\\"#;<>ü'];
  for (let round = 0; round < 200; round++) {
    const CN = Array.from({ length: 6 }, () => letters[random.below(letters.length)]).join('');
    expect(toPlain(nameFields(nameOf(nameText(nameOf(mapping({ CN, O: 'Shop' }))))))).toEqual({ CN, O: 'Shop' });
  }
});

test('PEM is read however its lines end', () => {
  const text = pemText({ label: 'CERTIFICATE', der: Buffer.alloc(100, 7) });
  for (const end of ['\r\n', '', ' ', '\\n', '\n\n'])
    expect(pemEntries(Buffer.from(`\uFEFF${text.replaceAll('\n', end)}`)).map(pemText)).toEqual([text]);
});

test('bad input is named, unless it may be a key', () => {
  expect(() => inlineBytes('/etc/pki/none.key')).toThrow('source /etc/pki/none.key.');
  expect(() => inlineBytes('MIIEvg!')).toThrow('source. You need');
  expect(() => timeOf('2030-02-30 00:00:00')).toThrow('is not a time');
  expect(() => serialOf(-1)).toThrow('Could not parse serial number -1');
  expect(() => nameOf(mapping({ C: false }))).toThrow("C must be text, not 'False'");
});
