import type { Context } from '@saltern/engine';
import type { OpenFile } from '@saltern/host';
import { pathOf, prune, type RunFile, runFiles } from '../journal/folder.ts';
import { bodyOf, DamagedJournal, type Frame, framesOf, KIND, keyIn } from '../journal/frames.ts';
import {
  type JournalRecord,
  type Kept,
  type Print,
  type RunHead,
  type TurnHead,
  unpackRecords,
} from '../journal/records.ts';

export interface PastTurn {
  readonly number: number;
  readonly head: TurnHead;
  readonly kept: Kept[];
  readonly grains: (readonly [before: Uint8Array, after: Uint8Array])[];
  hasActed?: boolean;
  lost?: string;
  /** Absent if the run was killed in it. */
  changed?: boolean;
  /** What its reversal read right after it, and when the run ended. */
  after?: Uint8Array;
  left?: Uint8Array;
}

/** A run as the journal has it. */
export class PastRun {
  /** Absent if it was killed before its first record was written. */
  head?: RunHead;
  /** Why it cannot be read. */
  damage?: string;
  /** Of an undo: the turns that it took back, and whether nothing is left that another try could mend. */
  readonly undid = new Set<number>();
  isComplete = false;
  hasEnded = false;
  /** How it left each path; `undefined` for one that it was changing when it was killed. */
  readonly left = new Map<string, Print | undefined>();
  readonly #turns = new Map<number, PastTurn>();
  #frames: readonly Frame[] = [];
  #key: Buffer = Buffer.alloc(0);

  constructor(
    readonly file: RunFile,
    private readonly context: Context,
  ) {}

  /** Those that changed something, or may have. */
  get turns(): PastTurn[] {
    const matters = ({ changed, kept, grains }: PastTurn): boolean =>
      changed !== false || kept.length + grains.length > 0;
    return [...this.#turns.values()].filter(matters).sort((one, other) => one.number - other.number);
  }

  get lastWrittenMs(): number {
    return this.context.host.files.status(pathOf(this.file))?.modifiedMs ?? 0;
  }

  async read(): Promise<this> {
    const file = this.context.host.files.open(pathOf(this.file));
    try {
      this.#frames = framesOf(file);
      if (this.#frames[0]) this.#key = await keyIn(file, this.#frames[0], this.context.secrets);
      for (const frame of this.#frames.slice(1))
        if (frame.kind !== KIND.contents)
          for (const record of unpackRecords(bodyOf(file, this.#key, frame))) this.#take(record);
      if (this.file.ending === 'done' && !this.hasEnded) throw new DamagedJournal('its end is missing');
    } catch (error) {
      if (!(error instanceof DamagedJournal)) throw error;
      this.damage = error.message;
    } finally {
      file.close();
    }
    return this;
  }

  /** Throws a `DamagedJournal` at the first part that does not decrypt. */
  *contentsOf({ frames: [first, count] = [0, 0] }: Kept): Generator<Buffer> {
    if (count === 0) return;
    const file: OpenFile = this.context.host.files.open(pathOf(this.file));
    try {
      for (const frame of this.#frames.slice(first, first + count)) yield bodyOf(file, this.#key, frame);
    } finally {
      file.close();
    }
  }

  #take(record: JournalRecord): void {
    this.hasEnded = 'end' in record;
    if ('run' in record) this.head = record.run;
    else if ('undid' in record) this.undid.add(record.undid);
    else if ('began' in record)
      this.#turns.set(record.turn, { number: record.turn, head: record.began, kept: [], grains: [] });
    else if ('end' in record) {
      this.isComplete = record.isComplete === true;
      for (const [path, print] of record.end) this.left.set(path, print);
      for (const [turn, left] of record.standings) Object.assign(this.#turns.get(turn) ?? {}, { left });
    } else this.#takeOfTurn(this.#turns.get(record.turn) as PastTurn, record);
  }

  /** Only a path that differs from its last print gets a new one when a turn ends. */
  readonly #printed = new Map<string, Print>();

  #takeOfTurn(turn: PastTurn, record: JournalRecord): void {
    if ('kept' in record) {
      turn.kept.push(record.kept);
      this.left.set(record.kept.path, undefined);
    } else if ('grains' in record) turn.grains.push(record.grains);
    else if ('acted' in record) turn.hasActed = true;
    else if ('lost' in record) turn.lost = record.lost;
    else if ('ended' in record) {
      turn.changed = record.changed;
      turn.after = record.after;
      for (const [path, print] of record.ended) this.#printed.set(path, print);
      for (const { path } of turn.kept) this.left.set(path, this.#printed.get(path));
    }
  }
}

/** All the runs of the journal, and how they bear on each other. */
export class PastRuns {
  /** The newest first. */
  private constructor(readonly all: readonly PastRun[]) {}

  static async read(context: Context, isPruning: boolean): Promise<PastRuns> {
    if (isPruning) prune(context);
    const runs: PastRun[] = [];
    for (const file of runFiles(context).reverse()) runs.push(await new PastRun(file, context).read());
    const isWorthTelling = (run: PastRun) =>
      run.damage || run.file.ending === 'partial' || run.head?.undoes || run.turns.length > 0;
    return new PastRuns(runs.filter(isWorthTelling));
  }

  /** The undos of a run that have not been taken back themselves, the newest first. */
  undosOf({ file }: PastRun): PastRun[] {
    return this.all.filter(
      (other) => other.head?.undoes === file.jid && other.file.number > file.number && !this.isUndone(other),
    );
  }

  isUndone(run: PastRun): boolean {
    return this.undosOf(run).some(({ isComplete }) => isComplete);
  }
}
