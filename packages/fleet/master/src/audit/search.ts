import type { AuditAnswer, AuditRecord } from '@saltern/overview';
import { type AuditRecords, slices } from '@saltern/store';
import { compileGlob } from '@saltern/text';
import type { Parts } from '../parts.ts';
import { giveWay } from '../turns.ts';
import { type Entry, stampOf } from './deed.ts';
import type { Filter } from './filter.ts';
import { unpackMinions } from './minion-lists.ts';

// All but a record's time is encrypted, so a search reads every record of its span, in slices between other work.

const AFTER_ALL_IDS = '9';
/** However busy the master is, so that a page is never cut after its first few records. */
const LEAST_READ = 100;
const MOST_LISTS_REMEMBERED = 10_000;

function globOf(pattern: string): (text: string | undefined) => boolean {
  const fits = compileGlob(pattern.toLowerCase());
  return (text) => text !== undefined && fits(text.toLowerCase());
}

/** The names of keywords count, as in `runas`. Those of a record's own fields would fit every record. */
function holds(value: unknown, wanted: string, withNames = false): boolean {
  if (typeof value !== 'object' || value === null) return String(value).toLowerCase().includes(wanted);
  return Object.entries(value).some(
    ([name, item]) =>
      (withNames && !Array.isArray(value) && holds(name, wanted)) ||
      holds(item, wanted, withNames || name === 'kwarg' || name === 'details'),
  );
}

type Test = (entry: Entry, id: string) => boolean | Promise<boolean>;

/** The quick ones come first. */
function testsOf(records: AuditRecords, filter: Filter): Test[] {
  const byGlob = (pattern: string | undefined, textsOf: (entry: Entry) => (string | undefined)[]): Test[] => {
    const fits = pattern ? globOf(pattern) : undefined;
    return fits ? [(entry) => textsOf(entry).some(fits)] : [];
  };
  function byText(text: string): Test {
    const isInMinions = minionTestOf(records, (minion) => holds(minion, text));
    return (entry, id) => holds({ ...entry, id, list: '' }, text) || isInMinions(entry);
  }
  return [
    ...byGlob(filter.outcome, ({ outcome }) => [outcome]),
    ...byGlob(filter.user, ({ user, eauth }) => [user, eauth ? undefined : user?.replace(/^sudo_/, '')]),
    // A refusal has only its first calls, and `function` may be cut.
    ...byGlob(filter.function, ({ calls = [], function: all }) => [
      ...calls.map(({ fun }) => fun),
      ...(all?.split(',') ?? []),
    ]),
    ...byGlob(filter.address, ({ address, via }) => [address, via]),
    ...(filter.minion ? [minionTestOf(records, globOf(filter.minion))] : []),
    ...(filter.text ? [byText(filter.text.toLowerCase())] : []),
  ];
}

async function passes(tests: readonly Test[], entry: Entry, id: string): Promise<boolean> {
  for (const test of tests) if (!(await test(entry, id))) return false;
  return true;
}

async function minionsOf(records: AuditRecords, list: string): Promise<string[] | undefined> {
  const body = await records.minions(list);
  return body && unpackMinions(body);
}

function minionTestOf(records: AuditRecords, fits: (minion: string) => boolean): (entry: Entry) => Promise<boolean> {
  const verdicts = new Map<string, boolean>();
  async function isIn(list: string): Promise<boolean> {
    const minions = await minionsOf(records, list);
    for (const some of slices(minions ?? [])) {
      if (some.some(fits)) return true;
      await giveWay();
    }
    // A list that is damaged may have named it.
    return minions === undefined;
  }
  return async ({ minions, list }) => {
    if (minions?.some(fits)) return true;
    if (list === undefined) return false;
    if (verdicts.size >= MOST_LISTS_REMEMBERED) verdicts.clear();
    if (!verdicts.has(list)) verdicts.set(list, await isIn(list));
    return verdicts.get(list) === true;
  };
}

/** It fits every filter, since nobody can say that it did not. */
const damaged = (id: string): Entry => ({
  time: id.replace(/^(.{4})(..)(..)(..)(..)(..)(...).*/, '$1-$2-$3T$4:$5:$6.$7Z'),
  via: 'master',
  kind: 'damaged',
  outcome: 'failed',
  reason: 'This record is damaged, and cannot be read.',
});

/** Every record of the filter's span, with its entry if it fits. */
async function* scan(
  { store: { audit: records }, audit }: Parts<'audit' | 'store'>,
  filter: Filter,
  order: 'asc' | 'desc',
  before = AFTER_ALL_IDS,
): AsyncGenerator<readonly [id: string, entry?: Entry]> {
  await audit.flush();
  const tests = testsOf(records, filter);
  const [until = before] = filter.until === undefined ? [] : [stampOf(filter.until), before].sort();
  const since = filter.since === undefined ? '' : stampOf(filter.since);
  for await (const { id, body } of records.between(since, until, order)) {
    const entry: Entry = body ? JSON.parse(Buffer.from(body).toString()) : damaged(id);
    const fits = !body || (await passes(tests, entry, id));
    yield [id, fits ? entry : undefined];
    await giveWay();
  }
}

export async function search(
  parts: Parts<'audit' | 'store'>,
  { count, before, seconds, ...filter }: Filter & { count: number; before?: string; seconds: number },
): Promise<AuditAnswer> {
  const records: AuditRecord[] = [];
  const endsMs = performance.now() + seconds * 1000;
  let [older, read] = ['', 0];
  for await (const [id, entry] of scan(parts, filter, 'desc', before)) {
    const isLate = read++ >= LEAST_READ && performance.now() > endsMs;
    if (isLate || (entry && records.length >= count)) return { records, older };
    older = id;
    if (!entry) continue;
    const { list: _, ...shown } = entry;
    records.push({ id, ...shown });
  }
  return { records, older: null };
}

/** Oldest first, each a line of JSON with all its minions. */
export async function* exportLines(
  parts: Parts<'audit' | 'store'>,
  filter: Filter,
  stopped: AbortSignal,
): AsyncGenerator<string> {
  let last: { list?: string; minions?: string[] } = {};
  for await (const [id, entry] of scan(parts, filter, 'asc')) {
    if (stopped.aborted) return;
    if (!entry) continue;
    const { list, ...shown } = entry;
    if (list && list !== last.list) last = { list, minions: await minionsOf(parts.store.audit, list) };
    const json = JSON.stringify({ id, ...shown, minions: (list && last.minions) || shown.minions });
    // JSON allows these, but some readers of lines break at them, and terminals obey them.
    const escaped = (found: string): string => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`;
    yield `${json.replace(/[\u007f-\u009f\u2028\u2029]/g, escaped)}\n`;
  }
}
