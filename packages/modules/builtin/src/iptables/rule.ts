import { type Mapping, str, UserError, type Value } from '@saltern/values';

/** Options of targets, which iptables knows only once `--jump` has named the target. */
const TARGET_OPTION =
  /^(to|to-(destination|ports?|source)|reject-with|log-.+|nflog-.+|ulog-.+|(set|save|restore|and|or|xor)-(x?mark|tos|mss|dscp|dscp-class|class)|clamp-mss-to-pmtu|queue-.+|random(-fully)?|persistent|on-(ip|port)|tproxy-mark|ttl-(set|dec|inc)|hl-(set|dec|inc)|notrack|checksum-fill|gateway|(add|del)-set|ctevents|expevents|nfmask|ctmask)$/;
/** Options that take several words. */
const SEVERAL_WORDS = new Set(['tcp-flags', 'match-set', 'add-set', 'del-set', 'chunk-types']);
/** Without one of these a rule matches more, so False is not taken to leave it out. */
const NARROWING =
  /^([iops]|d|src|dst|source|destination|protocol|(in|out)-interface|[sd]ports?|(source|destination)-ports?)$/;
const FREE_TEXT = /^(comment|string|.*-prefix)$/;
const OTHER_NAMES = new Map([
  ['proto', 'protocol'],
  ['connstate', 'state'],
  ['target', 'jump'],
  ['j', 'jump'],
  ['if', 'i'],
  ['of', 'o'],
  ['name_', 'name'],
]);
const SHORT_NAMES = new Map([
  ['protocol', 'p'],
  ['match', 'm'],
]);
const LEADING = ['i', 'o', 'protocol', 'match', 'match-set', 'state', 'dport', 'sport', 'dports', 'sports', 'comment'];

const listed = (value: Value): string =>
  Array.isArray(value) ? value.map(str).join(',') : value === null || value === true ? '' : str(value);

function wordsFor(name: string, value: Value): string[] {
  if (!/^[A-Za-z][\w-]*$/.test(name)) throw new UserError(`'${name}' is no option of iptables`);
  const [text, short] = [listed(value), SHORT_NAMES.get(name) ?? name];
  const option = short.length === 1 ? `-${short}` : `--${short}`;
  if (/[\r\n\0]/.test(text)) throw new UserError(`'${name}' must not hold a line break`);
  if (FREE_TEXT.test(name)) return [option, text.replace(/^(["'])(.*)\1$/, '$2')];
  const bare = text.replace(/^(!|not\s)\s*/, '');
  const values = name === 'match' ? bare.split(/[\s,]+/) : SEVERAL_WORDS.has(name) ? bare.split(/\s+/) : [bare];
  if (values.some((one) => one.startsWith('-'))) throw new UserError(`'${name}' must not start with '-'`);
  if (name === 'match') return values.flatMap((one) => [option, one]);
  return [...(bare === text ? [] : ['!']), option, ...values.filter(Boolean)];
}

function rankOf(name: string): number {
  if (LEADING.includes(name)) return LEADING.indexOf(name);
  return LEADING.length + (name === 'jump' || name === 'goto' ? 1 : TARGET_OPTION.test(name) ? 2 : 0);
}

/** The words of a rule, from arguments that bear the names of iptables' long options. */
export function ruleWords(options: Mapping): string[] {
  const named = new Map(Array.from(options, ([key, value]) => [OTHER_NAMES.get(str(key)) ?? str(key), value]));
  const matches = listed(named.get('match') ?? null)
    .split(/[\s,]+/)
    .filter(Boolean);
  const implied = { state: ['state'], set: ['match-set'], multiport: ['dports', 'sports'], comment: ['comment'] };
  for (const [match, names] of Object.entries(implied)) {
    if (names.some((name) => named.has(name)) && !matches.includes(match)) matches.push(match);
  }
  if (matches.length > 0) named.set('match', matches);
  const unset = [...named].find(([name, value]) => value === false && NARROWING.test(name));
  if (unset) throw new UserError(`'${unset[0]}' must not be False: leave it out if the rule is to match any`);
  const ordered = [...named]
    .filter(([, value]) => value !== false)
    .sort(([one], [other]) => rankOf(one) - rankOf(other));
  return ordered.flatMap(([name, value]) => wordsFor(name, value));
}

export const showWords = (words: readonly string[]): string =>
  words.map((word) => (/\s/.test(word) ? `"${word}"` : word)).join(' ');
