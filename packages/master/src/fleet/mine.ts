import type { RequestOf } from '@saltern/bus';
import { type Mapping, pack, UserError, unpack, type Value, withDeadline } from '@saltern/data';
import type { MineRow, MinionRecords } from '@saltern/store';
import type { Cluster } from '../cluster/cluster.ts';
import type { Matcher } from './matching.ts';

const MAX_ENTRIES_A_MINION = 1000;
const MAX_ENTRY_BYTES = 2 ** 20;
/** PostgreSQL cannot index much more. */
const MAX_NAME_BYTES = 1024;

const MATCH_ALL_MS = 2000;
const MATCH_ONE_MS = 100;

/** These targets come from minions, and a regular expression can run for ever. */
const inTime = <T>(match: () => T, limitMs = MATCH_ALL_MS): T =>
  withDeadline(limitMs, match, () => new UserError('The target takes too long to match'));

/** Values that minions share with each other through the master. */
export class Mine {
  constructor(
    private readonly records: MinionRecords,
    private readonly matcher: Matcher,
    private readonly cluster: Cluster,
  ) {}

  async change(minion: string, { remove, store }: RequestOf<'changeMine'>): Promise<void> {
    const rows = store.map(({ name, value, allow }): MineRow => {
      const row = { minion, name, value: pack(value), allow: allow ? pack([allow.target, allow.type]) : null };
      if (row.value.length > MAX_ENTRY_BYTES)
        throw new UserError(`The mine takes at most 1 MiB under one name, and '${name}' has more`);
      if (Buffer.byteLength(name) > MAX_NAME_BYTES)
        throw new UserError(`A name in the mine can take at most ${MAX_NAME_BYTES} bytes`);
      return row;
    });
    const kept =
      remove === 'all' ? [] : (await this.records.mineOf(minion)).filter(({ name }) => !remove.includes(name));
    if (new Set([...kept, ...rows].map(({ name }) => name)).size > MAX_ENTRIES_A_MINION) {
      throw new UserError(`A minion can have at most ${MAX_ENTRIES_A_MINION} entries in the mine`);
    }
    await this.records.changeMine(minion, remove, rows);
  }

  /** By name and then by minion. Without a `reader`, the master's own operator asks and sees all. */
  async read({ target, type, names }: RequestOf<'readMine'>, reader?: string): Promise<Mapping> {
    await this.cluster.catchUp();
    // With patterns, a minion could spell out another's pillar by whether it is matched.
    const targeting = { target, targetType: type, exactPillar: reader !== undefined };
    const targeted = new Set(inTime(() => this.matcher.resolve(targeting).minions));
    const entries: Mapping = new Map();
    const verdicts = new Map<string, boolean>();
    const isOpen = ({ allow }: MineRow): boolean => {
      if (allow === null || reader === undefined) return true;
      const rule = Buffer.from(allow).toString('latin1');
      if (!verdicts.has(rule)) verdicts.set(rule, this.allows(allow, reader));
      return verdicts.get(rule) === true;
    };
    for (const name of names) {
      const rows = (await this.records.mine(name)).filter((row) => targeted.has(row.minion) && isOpen(row));
      if (rows.length > 0) entries.set(name, new Map(rows.map(({ minion, value }) => [minion, unpack(value)])));
    }
    return entries;
  }

  async of(minion: string): Promise<Mapping> {
    return new Map((await this.records.mineOf(minion)).map(({ name, value }): [Value, Value] => [name, unpack(value)]));
  }

  private allows(allow: Uint8Array, reader: string): boolean {
    const [target, targetType] = unpack(allow) as [string | string[], string];
    try {
      return inTime(() => this.matcher.includes({ target, targetType }, reader), MATCH_ONE_MS);
    } catch {
      // A broken `allow_tgt` allows nobody, and must not break the query for other minions' entries.
      return false;
    }
  }
}
