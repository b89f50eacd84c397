import { AttributeTypeAndValue, AttributeValue, Name, RelativeDistinguishedName } from '@peculiar/asn1-x509';
import { isMapping, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import { checkedOid, encode } from './formats/der.ts';

// Distinguished names.

/** Those that are arguments, in the order in which they make a name. */
const ARGUMENTS: Record<string, string> = {
  C: '2.5.4.6',
  ST: '2.5.4.8',
  L: '2.5.4.7',
  STREET: '2.5.4.9',
  O: '2.5.4.10',
  OU: '2.5.4.11',
  CN: '2.5.4.3',
  MAIL: '1.2.840.113549.1.9.1',
  SN: '2.5.4.4',
  GN: '2.5.4.42',
  UID: '0.9.2342.19200300.100.1.1',
  SERIALNUMBER: '2.5.4.5',
};
const ATTRIBUTES = new Map(Object.entries({ ...ARGUMENTS, DC: '0.9.2342.19200300.100.1.25' }));
/** RFC 4514 writes the others as numbers. */
const SHORT_NAMES = ['CN', 'L', 'ST', 'O', 'OU', 'C', 'STREET', 'DC', 'UID'];

export const NAME_ARGUMENTS = Object.keys(ARGUMENTS);

export const OLDER_NAME_ARGUMENTS: Record<string, string> = {
  commonName: 'CN',
  countryName: 'C',
  localityName: 'L',
  stateOrProvinceName: 'ST',
  organizationName: 'O',
  organizationUnitName: 'OU',
  organizationalUnitName: 'OU',
  givenName: 'GN',
  surname: 'SN',
  Email: 'MAIL',
  emailAddress: 'MAIL',
  serialNumber: 'SERIALNUMBER',
};

export const attributeName = (type: string): string | undefined => [...ATTRIBUTES].find(([, oid]) => oid === type)?.[0];

function attributeOf(key: string, given: Value): AttributeTypeAndValue {
  const type = ATTRIBUTES.get(OLDER_NAME_ARGUMENTS[key] ?? key.toUpperCase()) ?? checkedOid(key);
  const [name = key, text] = [attributeName(type), str(given)];
  if (text === '' || typeof given === 'boolean' || isMapping(given) || Array.isArray(given))
    throw new UserError(`${name} must be text, not '${text}'`);
  if (name === 'C' && text.length !== 2) throw new UserError('Country name must be a 2 character country code');
  const kind = ['C', 'SERIALNUMBER'].includes(name)
    ? 'printableString'
    : ['MAIL', 'DC'].includes(name)
      ? 'ia5String'
      : 'utf8String';
  const allowed = { printableString: /^[A-Za-z\d '()+,./:=?-]*$/, ia5String: /^[ -~]*$/, utf8String: /^[^\0]*$/ }[kind];
  if (!allowed.test(text)) throw new UserError(`${name} cannot hold all the characters of '${text}'`);
  return new AttributeTypeAndValue({ type, value: new AttributeValue({ [kind]: text }) });
}

const unescaped = (text: string): string =>
  text.replace(
    /(?:\\[\da-f]{2})+|\\(.)/gis,
    (all, one) => one ?? Buffer.from(all.replaceAll('\\', ''), 'hex').toString(),
  );

/** Such as `CN=kim+UID=7`. */
export function relativeNameOf(text: string): RelativeDistinguishedName {
  const attributes = (text.match(/(?:\\.|[^+\\])+/gs) ?? ['']).map((pair) => {
    const [, key, value] = /^\s*([\w.]+)=((?:\\.|[^,\\])*)$/s.exec(pair) ?? [];
    if (key === undefined || value === undefined) throw new UserError(`Failed parsing rdn string: ${text}`);
    return attributeOf(key, unescaped(value));
  });
  return new RelativeDistinguishedName(attributes.sort((a, b) => encode(a).compare(encode(b))));
}

/** From RFC 4514's text, which begins with the last part; from a list of parts; or from the keys of a mapping. */
export function nameOf(given: Value): Name {
  if (Array.isArray(given)) return new Name(given.map((part) => relativeNameOf(str(part))));
  if (!isMapping(given)) return nameOf([...(str(given).match(/(?:\\.|[^,\\])+/gs) ?? [])].reverse());
  const stated = NAME_ARGUMENTS.filter((key) => (given.get(key) ?? '') !== '');
  return new Name(stated.map((key) => new RelativeDistinguishedName([attributeOf(key, given.get(key) as Value)])));
}

export const relativeNameText = (part: RelativeDistinguishedName): string =>
  Array.from(part, ({ type, value }) => {
    const name = attributeName(type) ?? '';
    return `${SHORT_NAMES.includes(name) ? name : type}=${value.toString().replace(/[\\"+,;<>]|^[# ]| $/g, '\\$&')}`;
  }).join('+');

export const nameText = (name: Name): string => Array.from(name, relativeNameText).reverse().join(',');

export const attributesOf = (name: Name): AttributeTypeAndValue[] => Array.from(name).flatMap((part) => [...part]);

/** The first value of each attribute that is an argument. */
export function nameFields(name: Name): Mapping {
  const textOf = (oid: string) =>
    attributesOf(name)
      .find(({ type }) => type === oid)
      ?.value.toString();
  return mapping(Object.fromEntries(Object.entries(ARGUMENTS).map(([key, oid]) => [key, textOf(oid)])));
}
