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
const MOST_LISTS_REMEMBERED = 10_000;

function globOf(pattern: string): (text: string | undefined) => boolean {
  const fits = compileGlob(pattern.toLowerCase());
  return (text) => text !== undefined && fits(text.toLowerCase());
}

function holds(value: unknown, wanted: string): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).some((item) => holds(item, wanted));
  return String(value).toLowerCase().includes(wanted);
}

function testsOf(filter: Filter): ((entry: Entry) => boolean)[] {
  const byGlob = (pattern: string | undefined, textsOf: (entry: Entry) => (string | undefined)[]) => {
    const fits = pattern ? globOf(pattern) : undefined;
    return fits ? [(entry: Entry) => textsOf(entry).some(fits)] : [];
  };
  const text = filter.text?.toLowerCase();
  return [
    ...byGlob(filter.outcome, ({ outcome }) => [outcome]),
    ...byGlob(filter.user, ({ user, eauth }) => [user, eauth ? undefined : user?.replace(/^sudo_/, '')]),
    ...byGlob(filter.function, (entry) => entry.calls?.map(({ fun }) => fun) ?? [entry.function]),
    ...byGlob(filter.address, ({ address, via }) => [address ?? via]),
    ...(text ? [({ list: _, ...entry }: Entry) => holds(entry, text)] : []),
  ];
}

async function minionsOf(records: AuditRecords, list: string): Promise<string[] | undefined> {
  const body = await records.minions(list);
  return body && unpackMinions(body);
}

function minionTestOf(records: AuditRecords, pattern: string): (entry: Entry) => Promise<boolean> {
  const [fits, verdicts] = [globOf(pattern), new Map<string, boolean>()];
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
  const tests = testsOf(filter);
  const namesMinion = filter.minion ? minionTestOf(records, filter.minion) : undefined;
  const [until = before] = filter.until === undefined ? [] : [stampOf(filter.until), before].sort();
  const since = filter.since === undefined ? '' : stampOf(filter.since);
  for await (const { id, body } of records.between(since, until, order)) {
    const entry: Entry = body ? JSON.parse(Buffer.from(body).toString()) : damaged(id);
    const fits = !body || (tests.every((test) => test(entry)) && (!namesMinion || (await namesMinion(entry))));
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
  let older: string | undefined;
  for await (const [id, entry] of scan(parts, filter, 'desc', before)) {
    if (older && ((entry && records.length >= count) || performance.now() > endsMs)) return { records, older };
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
