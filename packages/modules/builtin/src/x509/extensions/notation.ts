import { GeneralName } from '@peculiar/asn1-x509';
import { type IpAddress, parseIp, parseNetwork } from '@saltern/text';
import { isMapping, isTruthy, type Mapping, str, UserError, type Value } from '@saltern/values';
import { checkedOid, encode } from '../formats/der.ts';
import { nameOf, nameText } from '../names.ts';

// How an extension's value is written: as OpenSSL's `critical, a:b, c`, or as a list or a mapping.

/** The value without its mark `critical`. Text is split into a list. */
export function withoutCritical(given: Value): { isCritical: boolean; value: Value[] | Mapping } {
  if (isMapping(given))
    return {
      isCritical: isTruthy(given.get('critical')),
      value: new Map([...given].filter(([key]) => key !== 'critical')),
    };
  const items = Array.isArray(given)
    ? given
    : str(given)
        .replace(/^\s*critical\s/, 'critical,')
        .split(',')
        .map((item) => item.trim());
  return { isCritical: items.includes('critical'), value: items.filter((item) => item !== 'critical' && item !== '') };
}

export const listOf = (value: Value | undefined): Value[] =>
  Array.isArray(value) ? value : value == null ? [] : [value];

/** `a:b`, `{a: b}` and lists of them. A lone word has the value True. */
export function pairsOf(value: Value | undefined, separator = ':'): [string, Value][] {
  return listOf(value).flatMap((item): [string, Value][] => {
    if (isMapping(item)) return [...item].map(([key, one]) => [str(key), one]);
    const [key = '', ...rest] = str(item).split(separator);
    return [[key.trim(), rest.length > 0 ? rest.join(separator).trim() : true]];
  });
}

export function knownWord<Word extends string>(given: Value, known: readonly Word[]): Word {
  const word = known.find((one) => one.toLowerCase() === str(given).toLowerCase());
  if (word) return word;
  throw new UserError(`'${str(given)}' is not one of ${known.filter(Boolean).join(', ')}`);
}

export const settingsOf = <Key extends string>(value: Value, ...known: Key[]): Partial<Record<Key, Value>> =>
  Object.fromEntries(pairsOf(value).map(([key, one]) => [knownWord(key, known), one])) as Partial<Record<Key, Value>>;

export const flagOf = (value: Value | undefined): boolean => knownWord(value ?? false, ['true', 'false']) === 'true';

export function countOf(value: Value | undefined): bigint {
  if (/^\d+$/.test(str(value ?? ''))) return BigInt(str(value ?? ''));
  throw new UserError(`'${str(value ?? '')}' is not a whole number`);
}

function asciiDomain(text: string): string {
  const [, start = '', domain = ''] = /^(\*\.|\.)?(.*)$/s.exec(text) ?? [];
  const isInternational = /[^ -~]/.test(domain) && !/[\s/:@?#\\]/.test(domain) && URL.canParse(`http://${domain}`);
  const ascii = isInternational ? new URL(`http://${domain}`).hostname : domain;
  if (/^[\w-]{1,63}(\.[\w-]{1,63})*\.?$/.test(ascii)) return start + ascii;
  throw new UserError(`'${text}' is not a domain name`);
}

function asciiText(text: string): string {
  if (/^[!-~]+$/.test(text)) return text;
  throw new UserError(`'${text}' must be ASCII, without spaces`);
}

/** IPv6 with all its zeros, as Salt shows it. */
function fullAddress({ version, value }: IpAddress): string {
  const hex = value.toString(16).padStart(version === 4 ? 8 : 32, '0');
  return version === 4 ? Buffer.from(hex, 'hex').join('.') : hex.replace(/.{4}(?!$)/g, '$&:');
}

function addressText(text: string): string {
  const network = parseNetwork(text);
  if (network) return fullAddress(network.address) + (parseIp(text) ? '' : `/${network.prefix}`);
  throw new UserError(`Provided value ${text} does not seem to be an IP address or network range.`);
}

const NAME_KINDS = new Map<string, (text: string, given: Value) => Partial<GeneralName>>([
  ['dns', (text) => ({ dNSName: asciiDomain(text) })],
  ['ip', (text) => ({ iPAddress: addressText(text) })],
  ['ip address', (text) => ({ iPAddress: addressText(text) })],
  [
    'email',
    (text) => ({
      rfc822Name: asciiText(
        text.slice(0, text.lastIndexOf('@') + 1) + asciiDomain(text.slice(text.lastIndexOf('@') + 1)),
      ),
    }),
  ],
  [
    'uri',
    (text) => ({
      uniformResourceIdentifier: asciiText(/[^ -~]/.test(text) && URL.canParse(text) ? new URL(text).href : text),
    }),
  ],
  ['rid', (text) => ({ registeredID: checkedOid(text) })],
  ['dirname', (_text, given) => ({ directoryName: nameOf(given) })],
]);

export const generalNames = (value: Value | undefined): GeneralName[] =>
  pairsOf(value).map(([kind, given]) => {
    const make = NAME_KINDS.get(kind.toLowerCase());
    if (!make || given === true || given === null) throw new UserError(`GeneralName type ${kind} is invalid`);
    return new GeneralName(make(str(given), given));
  });

export function generalNameText(name: GeneralName): string {
  if (name.dNSName !== undefined) return `DNS:${name.dNSName}`;
  if (name.iPAddress !== undefined) return `IP:${addressText(name.iPAddress)}`;
  if (name.rfc822Name !== undefined) return `mail:${name.rfc822Name}`;
  if (name.uniformResourceIdentifier !== undefined) return `URI:${name.uniformResourceIdentifier}`;
  if (name.registeredID !== undefined) return `RID:${name.registeredID}`;
  return name.directoryName ? `dirName:${nameText(name.directoryName)}` : `other:${encode(name).toString('hex')}`;
}

export const generalNameTexts = (names: Iterable<GeneralName> = []): string[] => Array.from(names, generalNameText);

/** For a bit string whose bits have these names, from the first. */
export const bitsOf = (value: Value | undefined, names: readonly string[]): number =>
  listOf(value)
    .flatMap((item) => str(item).split(/\s+/))
    .reduce((bits: number, word) => bits | (1 << names.indexOf(knownWord(word, names))), 0);

export const namesOfBits = (bits: number, names: readonly string[]): string[] =>
  names.filter((name, index) => name && bits & (1 << index));
