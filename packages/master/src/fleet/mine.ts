import type { RequestOf } from '@saltern/bus';
import { type Mapping, pack, UserError, unpack, type Value } from '@saltern/data';
import type { MineRow, MinionRecords } from '@saltern/store';
import type { Matcher } from './matching.ts';

const MAX_ENTRIES_A_MINION = 1000;
const MAX_ENTRY_BYTES = 2 ** 20;

/** Values that minions share with each other through the master. */
export class Mine {
  constructor(
    private readonly records: MinionRecords,
    private readonly matcher: Matcher,
  ) {}

  async change(minion: string, { remove, store }: RequestOf<'changeMine'>): Promise<void> {
    const rows = store.map(({ name, value, allow }): MineRow => {
      const row = { minion, name, value: pack(value), allow: allow ? pack([allow.target, allow.type]) : null };
      if (row.value.length > MAX_ENTRY_BYTES)
        throw new UserError(`The mine takes at most 1 MiB under one name, and '${name}' has more`);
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
    // With patterns, a minion could spell out another's pillar by whether it is matched.
    const targeted = new Set(
      this.matcher.resolve({ target, targetType: type, exactPillar: reader !== undefined }).minions,
    );
    const entries: Mapping = new Map();
    for (const name of names) {
      const rows = (await this.records.mine(name)).filter(
        (row) => targeted.has(row.minion) && this.mayRead(row, reader),
      );
      if (rows.length > 0) entries.set(name, new Map(rows.map(({ minion, value }) => [minion, unpack(value)])));
    }
    return entries;
  }

  async of(minion: string): Promise<Mapping> {
    return new Map((await this.records.mineOf(minion)).map(({ name, value }): [Value, Value] => [name, unpack(value)]));
  }

  private mayRead({ allow }: MineRow, reader: string | undefined): boolean {
    if (allow === null || reader === undefined) return true;
    const [target, targetType] = unpack(allow) as [string | string[], string];
    try {
      return this.matcher.includes({ target, targetType }, reader);
    } catch {
      // A broken `allow_tgt` allows nobody, and must not break the query for other minions' entries.
      return false;
    }
  }
}
