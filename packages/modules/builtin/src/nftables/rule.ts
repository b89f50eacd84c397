import { arg } from '@saltern/kit';
import { isTruthy, type Mapping, str, UserError, type Value } from '@saltern/values';

/** nft would read on after `;` or a line break as another command, and drop what follows `#`. */
const isOneRule = (text: string): boolean => !/[\n\r\0]/.test(text) && !/[;#"]/.test(text.replace(/"[^"]*"/g, ''));

export const ruleArg = arg.text
  .refine((text) => text.trim() !== '' && isOneRule(text), "must be one rule, with no ';' or '#'")
  .describe("The rule, in nft's own words.");

const ALIASES = new Map(
  Object.entries({
    'in-interface': 'if',
    'out-interface': 'of',
    protocol: 'proto',
    ctstate: 'connstate',
    saddr: 'source',
    daddr: 'destination',
    dports: 'dport',
    sports: 'sport',
    j: 'jump',
    target: 'jump',
    'redirect-to': 'to-port',
    'to-ports': 'to-port',
  }),
);
const KEYS = `if of proto connstate icmp-type icmpv6-type pkttype counter source destination dport sport jump to-port
  to-source to-destination reject-with match`.split(/\s+/);
/** iptables' matches that ask for nothing by themselves. */
const IDLE_MATCHES = /^(state|conntrack|multiport|comment|tcp|udp|icmp|pkttype)$/;
const STATEMENTS = /^(accept|drop|reject|return|continue|queue|log|masquerade|redirect|snat|dnat|notrack|counter)$/i;

function textOf(key: string, value: Value): string {
  const items = [value].flat();
  const text = items.map((item) => str(item).replace(/\s+/g, ' ').trim()).join(', ');
  // A value that a template left empty must not widen the rule.
  if (text === '' || items.some((item) => item === null || typeof item === 'boolean'))
    throw new UserError(`'${key}' has no value`);
  if (!(key === 'jump' ? isOneRule(text) : /^[\w\s.,:/@*!={}"[\]-]+$/.test(text)))
    throw new UserError(`'${text}' is not a valid value for '${key}'`);
  return text;
}

function partsOf(options: Mapping): Map<string, string> {
  const parts = new Map<string, string>();
  for (const [given, value] of options) {
    const key = ALIASES.get(str(given)) ?? str(given);
    if (!KEYS.includes(key))
      throw new UserError(`An nftables rule has no argument '${str(given)}'`, {
        hint: `There are: ${KEYS.join(', ')}.`,
      });
    if (parts.has(key)) throw new UserError(`'${key}' is given twice, once as '${str(given)}'`);
    if (key !== 'counter') parts.set(key, textOf(key, value));
    else if (value === null || isTruthy(value)) parts.set(key, 'counter');
  }
  const match = parts
    .get('match')
    ?.split(/[\s,]+/)
    .find((one) => !IDLE_MATCHES.test(one));
  if (match) throw new UserError(`An nftables rule has no match '${match}'`);
  return parts;
}

function verdictOf(parts: Map<string, string>): (string | undefined)[] {
  const given = parts.get('jump');
  const isChain = given !== undefined && !given.includes(' ') && !STATEMENTS.test(given);
  const jump = isChain ? `jump ${given}` : given?.replace(STATEMENTS, (word) => word.toLowerCase());
  const [port, reason] = [parts.get('to-port'), parts.get('reject-with')];
  if (reason) return [jump === 'reject' ? undefined : jump, `reject with ${reason}`];
  if (port && jump === 'masquerade') return [`masquerade to :${port}`];
  if (port) return [jump === 'redirect' ? undefined : jump, `redirect to ${port}`];
  return [jump, parts.get('to-source'), parts.get('to-destination')];
}

/** The parts stand in Salt's order, so that a rule which Salt added is found again. */
export function buildRule(options: Mapping, family: string): string {
  const parts = partsOf(options);
  const test = (key: string, subject: string, shape = (text: string) => text): string | undefined => {
    const [, not, value] = /^(!=?\s*|not\s+)?(.*)$/.exec(parts.get(key) ?? '') ?? [];
    return parts.has(key) ? `${subject} ${not ? '!= ' : ''}${shape(value ?? '')}` : undefined;
  };
  const set = (text: string): string => (/^[{@]/.test(text) ? text : `{ ${text.toLowerCase()} }`);
  const oneOrSet = (text: string): string => (text.includes(',') && !text.startsWith('{') ? `{ ${text} }` : text);
  const ports = (text: string): string => set(text.replaceAll(':', '-'));
  const ip = (key: string): string => (family === 'ip6' || parts.get(key)?.includes(':') ? 'ip6' : 'ip');

  const proto = parts.get('proto')?.toLowerCase();
  const hasPorts = parts.has('dport') || parts.has('sport');
  if (hasPorts && !/^[a-z]+$/.test(proto ?? '')) throw new UserError("A port needs one 'proto', such as tcp");
  const isImplied = hasPorts || proto === 'all' || parts.has(`${proto}-type`);
  const words = [
    test('if', 'meta iifname', oneOrSet),
    test('of', 'meta oifname', oneOrSet),
    isImplied ? undefined : test('proto', 'meta l4proto', (text) => oneOrSet(text.toLowerCase())),
    test('connstate', 'ct state', set),
    test('icmp-type', 'icmp type', set),
    test('icmpv6-type', 'icmpv6 type', set),
    test('pkttype', 'meta pkttype', set),
    parts.get('counter'),
    test('source', `${ip('source')} saddr`, oneOrSet),
    test('destination', `${ip('destination')} daddr`, oneOrSet),
    test('dport', `${proto} dport`, ports),
    test('sport', `${proto} sport`, ports),
    ...verdictOf(parts),
  ];
  return words.filter(Boolean).join(' ');
}
