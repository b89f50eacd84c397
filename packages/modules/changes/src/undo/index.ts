import { pack } from '@saltern/codecs';
import { type Chunk, type Context, changing, keyOf, redactorOf, showTurn } from '@saltern/engine';
import { type Loose, type Mapping, UserError } from '@saltern/values';
import { beginMove } from '../drift/move.ts';
import { DamagedJournal } from '../journal/frames.ts';
import { Recorder } from '../journal/recorder.ts';
import { changedSince } from './changed-since.ts';
import { type PastRun, PastRuns, type PastTurn } from './past-run.ts';
import { reopen } from './reopen.ts';
import { Outcome, previewTurn, takeBack, type Undoing } from './take-back.ts';

export { blame, history } from './history.ts';

/** Nothing was changed, for this reason. */
export class UndoRefused extends UserError {}

interface UndoRequest {
  /** Without one, the newest run that is neither undone nor an undo. */
  readonly jid?: string;
  readonly isPreview: boolean;
  readonly isForced: boolean;
  /** A job that is not in the journal changed nothing, and is no error. */
  readonly mayBeMissing?: boolean;
}

const MOST_NAMED = 20;

function choose(runs: PastRuns, { jid, mayBeMissing }: UndoRequest): PastRun | undefined {
  const isDue = (run: PastRun): boolean => run.head?.undoes === undefined && !runs.isUndone(run);
  const run = runs.all.find((one) => (jid === undefined ? isDue(one) : one.file.jid === jid));
  if (run || mayBeMissing) return run;
  if (jid === undefined) throw new UndoRefused('The journal has no run that is left to undo');
  throw new UndoRefused(`The job ${jid} is not in the journal: it changed nothing here, or is no longer kept`);
}

/** Reads all that is to be put back, so that damage shows before anything is changed. */
function verify(run: PastRun, turns: readonly PastTurn[]): void {
  try {
    if (run.damage !== undefined) throw new DamagedJournal(run.damage);
    for (const kept of turns.flatMap((turn) => turn.kept)) for (const _ of run.contentsOf(kept));
  } catch (cause) {
    if (!(cause instanceof DamagedJournal)) throw cause;
    throw new UndoRefused(`The journal's entry for the job ${run.file.jid} is damaged: ${cause.message}`, { cause });
  }
}

function refuseMoved({ file }: PastRun, moved: readonly string[]): void {
  if (moved.length === 0) return;
  const more = moved.length > MOST_NAMED ? ` and ${moved.length - MOST_NAMED} more` : '';
  throw new UndoRefused(
    `Changed since the job ${file.jid}: ${moved.slice(0, MOST_NAMED).join(', ')}${more}. Nothing was undone; force=True goes ahead.`,
  );
}

/** The results of an undo, under the keys of the states that it takes back. */
class Report {
  readonly #states = new Map<string, { chunk: Chunk; outcome: Outcome; startedAt: number; durationMs: number }>();

  async add(chunk: Chunk, work: () => Outcome | Promise<Outcome>): Promise<Outcome> {
    const [key, startedAt] = [keyOf(chunk), Date.now()];
    const outcome = await work();
    const state = this.#states.get(key) ?? { chunk, outcome: new Outcome(), startedAt, durationMs: 0 };
    state.outcome.add(outcome);
    this.#states.set(key, { ...state, durationMs: state.durationMs + Date.now() - startedAt });
    return outcome;
  }

  get hasFaults(): boolean {
    return [...this.#states.values()].some(({ outcome }) => outcome.faults.length > 0);
  }

  results(context: Context, isPreview: boolean): Mapping {
    const shown = Array.from(this.#states, ([key, { outcome, ...state }], number) => {
      return [key, showTurn({ ...state, number, outcome: outcome.resultOf(isPreview) }, redactorOf(context))] as const;
    });
    return new Map(shown);
  }
}

async function undoAll(undoings: readonly Undoing[], report: Report, recorder: Recorder): Promise<void> {
  const note = (undid: number): void => recorder.note({ undid });
  const waiting: [Undoing, Outcome][] = [];
  for (const undoing of undoings) {
    const { turn, reopened } = undoing;
    const outcome = await report.add(reopened.chunk, () => journaledTakeBack(undoing, recorder));
    recorder.isWorthKeeping ||= outcome.changes.size > 0;
    if (outcome.afterwards) waiting.unshift([undoing, outcome]);
    else if (outcome.obstacles.length + outcome.faults.length === 0) note(turn.number);
  }
  for (const [{ turn, reopened }, { afterwards, obstacles, faults }] of waiting) {
    const last = new Outcome();
    await report.add(reopened.chunk, () =>
      last.trying(() => changing(reopened.context, () => afterwards?.())).then(() => last),
    );
    if ([obstacles, faults, last.obstacles, last.faults].flat().length === 0) note(turn.number);
  }
}

/** An undo is a run like any other, and can be undone in its turn. */
async function journaledTakeBack(undoing: Undoing, recorder: Recorder): Promise<Outcome> {
  const { turn, reopened } = undoing;
  const reversal = await reopened.reversal().catch(() => undefined);
  const readStanding = reversal && (() => reversal.way.read(reversal.args, reversal.context));
  const before =
    readStanding &&
    (await changing(reopened.context, async () => pack((await readStanding()) as Loose)).catch(() => undefined));
  const obstacle = turn.head.command || (turn.head.before && !before) ? 'it was itself an undo' : undefined;
  const head = { ...turn.head, command: undefined, before, obstacle };
  let outcome = new Outcome();
  await outcome.trying(() =>
    recorder.record({ head, readStanding: before && readStanding }, async (within) => {
      outcome = await takeBack(undoing, within);
      return outcome.resultOf(false);
    }),
  );
  return outcome;
}

/** Takes back one run, and gives the result in the shape of a state run. Throws an `UndoRefused` if it does not start. */
export async function undo(context: Context, request: UndoRequest): Promise<Mapping> {
  const { isPreview, isForced } = request;
  const runs = await PastRuns.read(context, !isPreview);
  const run = choose(runs, request);
  if (run === undefined) return new Map();
  const tries = runs.undosOf(run);
  const isDone = ({ number }: PastTurn): boolean => tries.some(({ undid }) => undid.has(number));
  const wasUndone = runs.isUndone(run);
  // Only force tries again what could not be undone.
  const isLeft = (turn: PastTurn): boolean => !isDone(turn) && (isForced || !wasUndone);
  const due = run.turns.filter(isLeft);
  verify(run, due);
  if (!isForced) refuseMoved(run, await changedSince(due, run, tries, context));

  const furtherBack = new Set<string>();
  const undoings = run.turns.map((turn): Undoing => {
    const kept = turn.kept.filter(({ path }) => !furtherBack.has(path));
    if (isDone(turn)) for (const { path } of turn.kept) furtherBack.add(path);
    return { run, turn, kept, isForced, reopened: reopen(turn.head, context) };
  });
  const report = new Report();
  const [left, over] = [true, false].map((isDue) =>
    undoings.filter(({ turn }) => isLeft(turn) === isDue).reverse(),
  ) as [Undoing[], Undoing[]];
  for (const { turn, reopened } of over) await report.add(reopened.chunk, () => remainsOf(isDone(turn)));
  if (run.file.ending === 'partial')
    await report.add(THE_REST, () => remainsOf(false, 'the journal could not be written for the rest of the run'));
  if (isPreview) for (const undoing of left) await report.add(undoing.reopened.chunk, () => previewTurn(undoing));
  else if (!wasUndone || left.length > 0) {
    // What is removed may be the only copy of something that the run could not keep.
    const isStrict = run.turns.some(({ lost }) => lost !== undefined) && !isForced;
    const recorder = new Recorder(context, { isStrict, undoes: run.file });
    recorder.isWorthKeeping = !wasUndone;
    await recorder.start();
    const move = await beginMove(context);
    await undoAll(left, report, recorder).finally(() => move.end());
    await recorder.end(!report.hasFaults);
  }
  return report.results(context, isPreview);
}

function remainsOf(isDone: boolean, why = 'an earlier undo could not take it back'): Outcome {
  const outcome = new Outcome();
  if (!isDone) outcome.obstacles.push(why);
  return outcome;
}

/** Stands for the states of a run that the journal does not know. */
const THE_REST: Chunk = {
  ...{ id: 'the rest of the run', name: 'the rest of the run', module: 'state', fun: 'undo', position: 0 },
  ...{ args: new Map(), warnings: [], locate: () => undefined },
};
