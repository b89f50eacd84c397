import type { RequestOf } from '@saltern/bus';
import { pack, unpack } from '@saltern/codecs';
import type { Logger, MasterConfig } from '@saltern/config';
import type { MineRow, MinionRecords } from '@saltern/store';
import { SlowTargetError, type Subject, TimeLimit } from '@saltern/targeting';
import { compileRegex } from '@saltern/text';
import { describeError, type Mapping, repr, UserError, type Value } from '@saltern/values';
import type { Cluster } from '../cluster/cluster.ts';
import type { Matcher } from './matching.ts';

const MAX_ENTRIES_A_MINION = 1000;
const MAX_ENTRY_BYTES = 2 ** 20;
/** PostgreSQL cannot index much more. */
const MAX_NAME_BYTES = 1024;

/** Values that minions share with each other through the master. */
export class Mine {
  constructor(
    private readonly records: MinionRecords,
    private readonly matcher: Matcher,
    private readonly cluster: Cluster,
    private readonly config: MasterConfig,
    private readonly log: Logger,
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
    const stored = new Map<string, MineRow[]>();
    for (const name of this.readable(names, reader)) stored.set(name, await this.records.mine(name));
    const owners = new Set([...stored.values()].flat().map(({ minion }) => minion));
    // With patterns, a minion could spell out another's pillar by whether it is matched.
    const targeting = { target, targetType: type, exactPillar: reader !== undefined, timeLimit: new TimeLimit() };
    const { minions, leftOut } = this.matcher.resolve(targeting, [...owners]);
    const [targeted, unknown] = [new Set(minions), new Set(leftOut)];
    const isOpen = reader === undefined ? () => true : this.opennessTo(this.matcher.subjectOf(reader));
    const entries: Mapping = new Map();
    for (const [name, rows] of stored) {
      const [values, undecided]: [Mapping, string[]] = [new Map(), []];
      for (const row of rows) {
        const verdict = (targeted.has(row.minion) || unknown.has(row.minion)) && isOpen(row);
        if (verdict && targeted.has(row.minion)) values.set(row.minion, unpack(row.value));
        else if (verdict !== false) undecided.push(row.minion);
      }
      if (values.size > 0) entries.set(name, values);
      else if (undecided.length > 0) {
        throw new UserError(`The master cannot tell whether to give '${name}' of ${repr(undecided)}`, {
          hint: 'It lacks a good pillar of theirs, or their allow_tgt takes too long. Its log says which.',
        });
      }
    }
    return entries;
  }

  async of(minion: string): Promise<Mapping> {
    return new Map((await this.records.mineOf(minion)).map(({ name, value }): [Value, Value] => [name, unpack(value)]));
  }

  /** Those of the names that the setting `mine_get` lets a minion ask for. Left blank, it allows none. */
  private readable(names: readonly string[], reader: string | undefined): readonly string[] {
    const { settings, given } = this.config;
    if (reader === undefined || !given.has('mine_get')) return names;
    const patterns = [...(settings.mine_get ?? [])]
      .flatMap(([ids, own]) => (compileRegex(ids).match(reader) ? own : []))
      .map((pattern) => compileRegex(pattern));
    const allowed = names.filter((name) => patterns.some((pattern) => pattern.match(name)));
    const refused = names.filter((name) => !allowed.includes(name));
    if (refused.length > 0) this.log.warn(`mine_get does not let ${reader} read ${repr(refused)}`);
    return allowed;
  }

  /** Whether a row's `allow_tgt` takes in the reader. One minion's broken or slow one costs no other its entries. */
  private opennessTo(reader: Subject): (row: MineRow) => boolean | undefined {
    const verdicts = new Map<string, boolean | undefined>();
    const limits = new Map<string, TimeLimit>();
    return ({ minion, name, allow }) => {
      if (allow === null) return true;
      const rule = Buffer.from(allow).toString('latin1');
      if (verdicts.has(rule)) return verdicts.get(rule);
      const [target, targetType] = unpack(allow) as [string | string[], string];
      const hasAllTime = !limits.has(minion);
      const timeLimit = limits.get(minion) ?? new TimeLimit();
      limits.set(minion, timeLimit);
      let verdict: boolean | undefined = false;
      try {
        verdict = this.matcher.parse({ target, targetType, timeLimit }).matches(reader);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        this.log.warn(`'${name}' of ${minion} is kept from ${reader.id} for its allow_tgt: ${describeError(error)}`);
        if (error instanceof SlowTargetError) {
          // A whole fleet may share the rule, and it is not tried again for each.
          if (hasAllTime) verdicts.set(rule, undefined);
          return undefined;
        }
      }
      if (verdict === undefined)
        throw new UserError(`allow_tgt limits '${name}' by pillar or grains, and the master lacks this minion's`);
      verdicts.set(rule, verdict);
      return verdict;
    };
  }
}
