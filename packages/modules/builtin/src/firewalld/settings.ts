import { defineFact, linesOf, type Step, step } from '@saltern/kit';

/** By the labels of firewall-cmd's listings, such as `ports`. Masquerading is a list of `yes` or of nothing. */
export type Settings = ReadonlyMap<string, readonly string[]>;

/** The lines after each label as they stand, by the line that heads the zone or the service. */
export function parseListing(listing: string): Map<string, Map<string, string[]>> {
  const all = new Map<string, Map<string, string[]>>();
  let [fields, values] = [new Map<string, string[]>(), [] as string[]];
  for (const line of linesOf(listing)) {
    if (/^\S/.test(line)) {
      fields = new Map();
      all.set(line.trimEnd(), fields);
    } else if (line.startsWith('\t')) values.push(line.trim());
    else {
      values = [line.slice(line.indexOf(':') + 1).trim()];
      fields.set(line.slice(0, line.indexOf(':')).trim(), values);
    }
  }
  return all;
}

function parseSettings(listing: string): Map<string, Settings> {
  const itemsOf = (label: string, [first = '', ...more]: string[]): string[] =>
    label === 'masquerade' && first === 'no' ? [] : [...first.split(' ').filter(Boolean), ...more];
  return new Map(
    Array.from(parseListing(listing), ([heading, fields]) => [
      heading.split(' ')[0] ?? '',
      new Map(Array.from(fields, ([label, values]) => [label, itemsOf(label, values)])),
    ]),
  );
}

/** The key is a list of options. */
export const listed = defineFact({
  command: (options: string) => ['firewall-cmd', ...options.split(' ')],
  parse: parseSettings,
});

export const firewallCmd = (...options: string[]): Step =>
  step.run(['firewall-cmd', ...options], { mergeOutput: true });

const ELEMENTS =
  /^(source|destination|service|port|protocol|icmp-block|icmp-type|masquerade|forward-port|source-port|tcp-mss-clamp|log|nflog|audit|accept|reject|drop|mark)$/;

/** The same for all spellings of a rich rule, whose quotes and order are free. */
function meaningOf(rule: string): string {
  let element = '';
  const parts = (rule.match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g) ?? []).map((word) => {
    const bare = word.replace(/^([\w-]+=)(["'])(.*)\2$/, '$1$3').replace(/^not$/, 'NOT');
    if (ELEMENTS.test(bare)) element = bare;
    return /^(family|priority)=/.test(bare) ? bare : `${element} ${bare}`;
  });
  return parts
    .filter((part) => part !== 'priority=0')
    .sort()
    .join('\n');
}

function rangeOf(port: string) {
  const [, from, to = from, protocol] = /^(\d+)(?:-(\d+))?\/(\w+)$/.exec(port) ?? [];
  return { from: Number(from), to: Number(to), protocol };
}

/** firewalld joins ranges of ports that overlap. */
function coversPort(ports: readonly string[], port: string): boolean {
  const wanted = rangeOf(port);
  const ranges = ports.map(rangeOf).filter(({ protocol }) => protocol === wanted.protocol);
  const next = ranges
    .sort((left, right) => left.from - right.from)
    .reduce((at, { from, to }) => (from <= at && at <= to ? to + 1 : at), wanted.from);
  return next > wanted.to;
}

function covers(label: string, items: readonly string[], item: string): boolean {
  if (items.includes(item)) return true;
  if (label === 'ports') return coversPort(items, item);
  if (label === 'sources') return items.some((one) => one.toLowerCase() === item.toLowerCase());
  return label === 'rich rules' && items.map(meaningOf).includes(meaningOf(item));
}

export interface Wish {
  readonly label: string;
  readonly items: readonly string[];
  /** Whether all others go. */
  readonly prunes: boolean;
}

export type Difference = Readonly<
  { label: string } & Record<'found' | 'kept' | 'surplus' | 'missing', readonly string[]>
>;

export function differences(wishes: readonly Wish[], settings: Settings | undefined): Difference[] {
  return wishes.flatMap(({ label, items, prunes }) => {
    const found = settings?.get(label) ?? [];
    const surplus = prunes ? found.filter((item) => !covers(label, items, item)) : [];
    const kept = found.filter((item) => !surplus.includes(item));
    const missing = [...new Set(items)].filter((item) => !covers(label, kept, item));
    return surplus.length + missing.length > 0 ? { label, found, kept, surplus, missing } : [];
  });
}

function optionFor(verb: 'add' | 'remove', label: string, item: string): string {
  if (label === 'masquerade') return `--${verb}-masquerade`;
  // An interface leaves the zone that it was in.
  const action = label === 'interfaces' && verb === 'add' ? 'change' : verb;
  return `--${action}-${label.slice(0, -1).replace(' ', '-')}=${item}`;
}

/** Changes the permanent settings of `--zone=NAME` or `--service=NAME`. firewall-cmd takes one kind of change at a time. */
export const mend = (subject: string, differing: readonly Omit<Difference, 'found' | 'kept'>[]): Step[] =>
  differing
    .flatMap(({ label, surplus, missing }) => [
      surplus.map((item) => optionFor('remove', label, item)),
      missing.map((item) => optionFor('add', label, item)),
    ])
    .filter((options) => options.length > 0)
    .map((options) => firewallCmd('--permanent', subject, ...options));

export const forwardOf = (port: string, protocol: string, toPort: string, address = ''): string =>
  `port=${port}:proto=${protocol}:toport=${toPort}:toaddr=${address}`;

export function describeForward(forward: string) {
  const [, port, protocol, toPort, address] = /^port=(.*):proto=(.*):toport=(.*?):toaddr=(.*)$/.exec(forward) ?? [];
  return { 'Source port': port, 'Destination port': toPort, Protocol: protocol, 'Destination address': address };
}
