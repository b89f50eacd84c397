import { normalize } from '../rpm.ts';

export type Attributes = Readonly<Record<string, string>>;

const ENTITIES: Readonly<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

export const unescaped = (text: string): string => text.replace(/&(\w+);/g, (all, name) => ENTITIES[name] ?? all);

/** The attributes of each element of this name, with its `summary` where that is an element. zypper escapes all text. */
export function elementsOf(xml: string, name: string): Attributes[] {
  return xml
    .split(`<${name} `)
    .slice(1)
    .map((rest) => {
      const found = rest.slice(0, rest.indexOf('>')).matchAll(/([\w-]+)="([^"]*)"/g);
      const pairs = Array.from(found, ([, key, value = '']) => [key, unescaped(value)]);
      const summary = /<summary>([^<]*)/.exec(rest)?.[1];
      return Object.fromEntries(summary === undefined ? pairs : [...pairs, ['summary', unescaped(summary)]]);
    });
}

/** `pattern:lamp_server` for what is no package. A summary says `type` where its schema and all else say `kind`. */
export function nameOf({ name, arch, type, kind = type ?? 'package' }: Attributes, machine: string): string {
  return kind === 'package' ? normalize(`${name}.${arch}`, machine) : `${kind}:${name}`;
}

/** From `--dry-run`: the packages' new versions, with empty text for those that go. */
export function parseSummary(xml: string, machine: string): Map<string, string> {
  const sections = [...xml.matchAll(/<to-([\w-]+)>(.*?)<\/to-\1>/gs)];
  const entries = sections.flatMap(([, verb, body = '']) =>
    elementsOf(body, 'solvable')
      .filter(({ type, kind = type }) => kind === 'package')
      .map((one) => [nameOf(one, machine), verb === 'remove' ? '' : (one.edition as string)] as const),
  );
  return new Map([...entries.filter(([, version]) => !version), ...entries.filter(([, version]) => version)]);
}

/** From `info`, which has no XML: the version that zypper would choose. */
export function parseInfo(output: string): Map<string, string> {
  const found = output.matchAll(/^Information for (\w+) (\S+):$.*?^Version +: (\S+)/gms);
  return new Map(
    Array.from(found, ([, kind, name, version]) => [
      kind === 'package' ? `${name}` : `${kind}:${name}`,
      version as string,
    ]),
  );
}

/** From `refresh`: whether each repository had news. */
export function parseRefresh(output: string): Map<string, boolean> {
  const found = output.matchAll(/^(?:Repository '(.*)' is up to date|Building repository '(.*)' cache)/gm);
  return new Map(Array.from(found, ([, current, built]) => [(current ?? built) as string, current === undefined]));
}

/** locks(5): stanzas of `key: value`. */
export function parseLocks(text: string): Map<string, Attributes> {
  const stanzas = text
    .split(/\n\s*\n/)
    .map(
      (stanza): Attributes =>
        Object.fromEntries(Array.from(stanza.matchAll(/^(\w+): *(.*?)\s*$/gm), ([, key, value]) => [key, value])),
    );
  return new Map(stanzas.flatMap(({ solvable_name: name, ...rest }) => (name ? [[name, rest] as const] : [])));
}
