import { packedReply, type ReplyOf, type RequestOf } from '@saltern/bus';
import { pack, unpack } from '@saltern/codecs';
import type { Logger, MasterConfig } from '@saltern/config';
import type { MineRow, MinionRecords } from '@saltern/store';
import { SlowTargetError, type Subject, TimeLimit } from '@saltern/targeting';
import { compileRegex } from '@saltern/text';
import { describeError, type Mapping, repr, UserError, type Value } from '@saltern/values';
import type { Cluster } from '../cluster/cluster.ts';
import { awaitTurn, giveWay } from '../turns.ts';
import { mappingHead } from './index/packed.ts';
import { KeyedQueue } from './keyed-queue.ts';
import type { Matcher } from './matching.ts';
import { SharedAnswers } from './shared-answers.ts';

const MAX_ENTRIES_A_MINION = 1000;
const MAX_ENTRY_BYTES = 2 ** 20;
/** PostgreSQL cannot index much more. */
const MAX_NAME_BYTES = 1024;
const MINIONS_A_READ = 250;
const BYTES_AROUND_A_ROW = 300;

type Query = Pick<RequestOf<'readMine'>, 'target' | 'type'> & { readonly names: readonly string[] };
type Verdict = boolean | undefined;

interface FoundRow {
  readonly minion: string;
  readonly name: string;
  /** Its `allow_tgt`, packed, as Latin-1. */
  readonly rule: string | undefined;
  /** The minion's id and its value, packed. Absent where it may or may not be targeted. */
  readonly entry: readonly Uint8Array[] | undefined;
}

/** What a question comes to, whoever asks it. */
interface Found {
  readonly byName: ReadonlyMap<string, readonly FoundRow[]>;
  readonly guarded: readonly FoundRow[];
  readonly bytes: number;
  /** For those readers on whom the guarded rows have these verdicts. */
  last?: { readonly verdicts: readonly Verdict[]; readonly reply: ReplyOf<'readMine'> };
}

const isSame = (a: Uint8Array | null, b: Uint8Array | null): boolean => (a && b ? Buffer.compare(a, b) === 0 : a === b);

function replyOf({ byName }: Found, verdictOn: (row: FoundRow) => Verdict): ReplyOf<'readMine'> {
  const answered: Uint8Array[][] = [];
  for (const [name, rows] of byName) {
    const given = rows.filter((row) => row.entry && verdictOn(row));
    const undecided = given.length > 0 ? [] : rows.filter((row) => verdictOn(row) !== false);
    if (undecided.length > 0) {
      const minions = repr(undecided.map(({ minion }) => minion));
      throw new UserError(`The master cannot tell whether to give '${name}' of ${minions}`, {
        hint: 'It lacks a good pillar of theirs, or their allow_tgt takes too long. Its log says which.',
      });
    }
    if (given.length > 0)
      answered.push([pack(name), mappingHead(given.length), ...given.flatMap(({ entry }) => entry ?? [])]);
  }
  return packedReply<ReplyOf<'readMine'>>({
    entries: Buffer.concat([mappingHead(answered.length), ...answered.flat()]),
  });
}

/** Values that minions share with each other through the master. */
export class Mine {
  private readonly answers = new SharedAnswers<Found>();
  /** One question a minion at a time, so that none can crowd out the others. */
  private readonly readers = new KeyedQueue();
  private changes = 0;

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
    // Not read for `all`, which has to clear a damaged row too.
    const rowsBefore = remove === 'all' ? [] : await this.records.mineOf(minion);
    const stored = new Map(rowsBefore.map((row) => [row.name, row]));
    const kept = rowsBefore.filter(({ name }) => !remove.includes(name));
    const wanted = new Map([...kept, ...rows].map((row) => [row.name, row]));
    if (wanted.size > MAX_ENTRIES_A_MINION) {
      throw new UserError(`A minion can have at most ${MAX_ENTRIES_A_MINION} entries in the mine`);
    }
    const isStored = ({ name, value, allow }: MineRow): boolean => {
      const old = stored.get(name);
      return old !== undefined && isSame(old.value, value) && isSame(old.allow, allow);
    };
    // Every minion sends its entries again and again, and few have changed.
    if (remove !== 'all' && wanted.size === stored.size && [...wanted.values()].every(isStored)) return;
    this.cluster.tellOfChange('mine', minion);
    await this.records.changeMine(minion, remove, rows).finally(() => this.noteChange());
  }

  /** Also for one that another master has made. */
  noteChange(): void {
    this.changes++;
  }

  /** By name and then by minion. Without a `reader`, the master's own operator asks and sees all. */
  async read({ target, type, names }: Query, reader?: string): Promise<ReplyOf<'readMine'>> {
    if (!(await this.cluster.catchUp())) this.noteChange();
    const readable = this.readable(names, reader);
    // With patterns, a minion could spell out another's pillar by whether it is matched.
    const targeting = { target, targetType: type, exactPillar: reader !== undefined, timeLimit: new TimeLimit() };
    const watch = (): (() => boolean) => {
      const [changes, hasSameMinions] = [this.changes, this.matcher.watch(targeting)];
      return () => this.changes === changes && hasSameMinions();
    };
    const question = JSON.stringify([target, type, targeting.exactPillar, readable]);
    const obtain = (): Promise<Found> => this.answers.obtain(question, watch, () => this.find(targeting, readable));
    const found = await (reader === undefined ? obtain() : this.readers.take(reader, obtain));
    // Thousands may have waited for this answer, and each one's copy has yet to be encrypted.
    await awaitTurn();
    const verdicts = found.guarded.map(
      reader === undefined ? () => true : this.opennessTo(this.matcher.subjectOf(reader)),
    );
    if (!found.last?.verdicts.every((verdict, at) => verdict === verdicts[at])) {
      const byRow = new Map(found.guarded.map((row, at) => [row, verdicts[at]]));
      found.last = { verdicts, reply: replyOf(found, (row) => row.rule === undefined || byRow.get(row)) };
    }
    return found.last.reply;
  }

  async of(minion: string): Promise<Mapping> {
    return new Map((await this.records.mineOf(minion)).map(({ name, value }): [Value, Value] => [name, unpack(value)]));
  }

  private async find(targeting: Parameters<Matcher['search']>[0], names: readonly string[]): Promise<Found> {
    const { minions, leftOut } = await this.matcher.search(targeting, { isQuiet: true });
    const [wanted, unknown] = [[...minions, ...leftOut], new Set(leftOut)];
    const byName = new Map<string, FoundRow[]>(names.map((name) => [name, []]));
    let bytes = 0;
    for (const [name, rows] of byName) {
      for (let at = 0; at < wanted.length; at += MINIONS_A_READ) {
        await giveWay();
        for (const { minion, value, allow } of await this.records.mine(name, wanted.slice(at, at + MINIONS_A_READ))) {
          const rule = allow === null ? undefined : Buffer.from(allow).toString('latin1');
          rows.push({ minion, name, rule, entry: unknown.has(minion) ? undefined : [pack(minion), value] });
          bytes += 3 * value.length + (rule?.length ?? 0) + BYTES_AROUND_A_ROW;
        }
      }
    }
    const all = [...byName.values()].flat();
    this.matcher.warnOf([...new Set(all.filter(({ entry }) => !entry).map(({ minion }) => minion))]);
    return { byName, guarded: all.filter(({ rule }) => rule !== undefined), bytes };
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
  private opennessTo(reader: Subject): (row: FoundRow) => Verdict {
    const verdicts = new Map<string, boolean | undefined>();
    const limits = new Map<string, TimeLimit>();
    return ({ minion, name, rule }) => {
      if (rule === undefined) return true;
      if (verdicts.has(rule)) return verdicts.get(rule);
      const [target, targetType] = unpack(Buffer.from(rule, 'latin1')) as [string | string[], string];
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
