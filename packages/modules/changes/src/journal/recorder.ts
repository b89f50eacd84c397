import { pack } from '@saltern/codecs';
import { type ApplyContext, type Context, changing, type StateResult } from '@saltern/engine';
import type { FileStatus } from '@saltern/host';
import { type Loose, messageOf } from '@saltern/values';
import { type Depth, printOf } from './prints.ts';
import type { JournalRecord, Print, Prints, TurnHead } from './records.ts';
import { JournalFault, RunLog } from './run-log.ts';
import { Turn, type TurnSetting } from './turn.ts';

/** What a state is about to do. */
export interface Doing {
  readonly head: TurnHead;
  readonly touches?: readonly string[];
  /** It calls no function, which would need a context of its own. */
  readonly usesOnlyHost?: boolean;
  readonly removes?: readonly string[];
  /** Whether it may act unseen, so that its start is to be on record before it does. */
  readonly beginsAtOnce?: boolean;
  /** Its reversal's `read`. */
  readonly readStanding?: () => unknown;
  readonly readsAfter?: boolean;
}

interface RecorderOptions {
  readonly isStrict: boolean;
  /** For an undo: the run that it takes back. */
  readonly undoes?: { readonly jid: string; readonly number: number };
}

const stampOf = (status: FileStatus | undefined): string => `${status?.inode} ${status?.changedMs} ${status?.size}`;

/** Journals the states of one job. */
export class Recorder {
  private readonly log: RunLog;
  /** Whether the journal holds anything worth keeping. */
  isWorthKeeping = false;
  readonly #setting: TurnSetting;
  readonly #left = new Map<string, { readonly stamp: string; readonly depth: Depth }>();
  readonly #standings = new Map<number, () => unknown>();
  #turns = 0;
  #hasWarned = false;
  #flushing?: NodeJS.Immediate;

  constructor(
    private readonly context: Context,
    { isStrict, undoes }: RecorderOptions,
  ) {
    const { job, settings, host } = context;
    const user = job.user ?? host.process.env.SUDO_USER ?? host.accounts.user(host.process.uid)?.name ?? '';
    this.log = new RunLog(
      context,
      { jid: job.jid, timeMs: Date.now(), user, fun: job.fun, undoes: undoes?.jid },
      undoes?.number,
    );
    const ownFolders = [settings.cachedir, settings.data_dir].map((folder) => host.files.realPath(folder, 'any'));
    this.#setting = { context, log: this.log, ownFolders, isStrict };
  }

  /** Makes the run's file, which otherwise waits for the first change. */
  async start(): Promise<void> {
    await this.log.prepare();
    this.#trying(() => this.log.sync());
  }

  note(record: JournalRecord): void {
    this.#trying(() => this.log.write(record));
  }

  /** `within` gives a context the host that remembers. */
  async record(
    doing: Doing,
    work: (within: (context: ApplyContext) => ApplyContext) => Promise<StateResult>,
  ): Promise<StateResult> {
    await this.log.prepare();
    const turn = new Turn(this.#turns++, doing.head, this.#setting);
    if (doing.beginsAtOnce || this.#setting.isStrict) turn.begin();
    for (const path of doing.touches ?? []) turn.touching(path);
    if (doing.removes && doing.removes.length > 1) turn.removing(doing.removes);
    const result = await work((context) => turn.within(context, doing.usesOnlyHost));
    try {
      await this.#end(turn, doing, result);
    } catch (error) {
      turn.shortfall ??= messageOf(error);
    }
    return this.#withWarning(result, turn);
  }

  /** Notes how the run has left things, against which an undo tells whether they have changed since. */
  async end(isComplete?: boolean): Promise<void> {
    const { log } = this;
    if (!log.exists || log.fault) return;
    if (!this.isWorthKeeping) return log.discard();
    this.#flush();
    const standings: [number, Buffer][] = [];
    for (const [turn, read] of this.#standings) {
      const standing = await this.#standingBy(read);
      if (standing) standings.push([turn, standing]);
    }
    const end = this.#printsOf(Array.from(this.#left, ([path, { depth }]) => [path, depth]));
    this.note({ end, standings, isComplete });
    this.#trying(() => log.close());
  }

  async #standingBy(read: () => unknown): Promise<Buffer | undefined> {
    try {
      return pack((await changing(this.context, read)) as Loose);
    } catch (error) {
      this.context.log.debug(`An undo will not know how the run left a state: ${messageOf(error)}`);
      return undefined;
    }
  }

  #flush(): void {
    clearImmediate(this.#flushing);
    this.#flushing = undefined;
    this.#trying(() => this.log.flush());
  }

  #trying(work: () => void): void {
    const wasBroken = this.log.fault !== undefined;
    try {
      work();
    } catch (error) {
      if (!(error instanceof JournalFault)) throw error;
      if (!wasBroken) this.context.log.warn(error.message);
    }
  }

  async #end(turn: Turn, { head, readStanding, readsAfter }: Doing, { changes, result }: StateResult): Promise<void> {
    turn.noteNewEntries();
    const { paths } = turn.keeper;
    // A state may fail half-way, or report no changes because Salt's does not. Its reversal then tells.
    const isInDoubt = changes.size === 0 && turn.hasActed;
    const after = readStanding && (readsAfter || isInDoubt) ? await this.#standingBy(readStanding) : undefined;
    const standsOtherwise = isInDoubt && head.before !== undefined && !after?.equals(head.before);
    const changed = changes.size > 0 || standsOtherwise || (result === false && paths.size > 0);
    if (!changed && !turn.hasBegun) return;
    turn.add({ turn: turn.number, ended: this.#printsOf(paths), changed, after: readsAfter ? after : undefined });
    this.isWorthKeeping ||= changed || paths.size > 0;
    // The next state may wait for long, and be killed there.
    if (this.isWorthKeeping) this.#flushing ??= setImmediate(() => this.#flush());
    if (readStanding && (changed || paths.size > 0)) this.#standings.set(turn.number, readStanding);
  }

  /** Of those that differ from when they were last looked at. */
  #printsOf(paths: Iterable<readonly [string, Depth]>): Prints {
    const { files } = this.context.host;
    return Array.from(paths).flatMap(([path, asked]): [string, Print][] => {
      const known = this.#left.get(path);
      const depth = known === undefined || known.depth === 'attributes' ? asked : known.depth;
      try {
        const status = files.linkStatus(path);
        if (known?.stamp === stampOf(status) && known.depth === depth && status?.kind !== 'directory') return [];
        this.#left.set(path, { stamp: stampOf(status), depth });
        return [[path, printOf(files, path, depth, status)]];
      } catch {
        // What cannot be read now counts as changed when it comes to an undo.
        return [];
      }
    });
  }

  #withWarning(result: StateResult, { shortfall }: Turn): StateResult {
    if (shortfall === undefined || this.context.settings.undo_max_runs === 0) return result;
    if (this.log.fault && this.#hasWarned) return result;
    this.#hasWarned = this.log.fault !== undefined;
    const warning = `${shortfall}. This ${this.log.fault ? 'run' : 'state'} cannot be undone.`;
    this.context.log.warn(warning);
    return { ...result, warnings: [...(result.warnings ?? []), warning] };
  }
}
