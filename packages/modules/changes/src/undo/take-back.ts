import {
  type Afterwards,
  type ApplyContext,
  CannotUndo,
  callFunction,
  changing,
  commentOn,
  guardOptions,
  type StateResult,
} from '@saltern/engine';
import { isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';
import { type Kept, unpackMapping, unpackStanding } from '../journal/records.ts';
import { RUNS_COMMANDS } from '../steps.ts';
import { isAsItWas, type Restoring, restorePath } from './files.ts';
import type { PastRun, PastTurn } from './past-run.ts';
import type { Reopened } from './reopen.ts';

const CANNOT = 'Cannot be undone';

export interface Undoing {
  readonly run: PastRun;
  readonly turn: PastTurn;
  readonly reopened: Reopened;
  /** Its entries, less those of paths that an earlier try has already put further back. */
  readonly kept: readonly Kept[];
  readonly isForced: boolean;
}

/** What became of one turn. It grows as the work goes on. */
export class Outcome {
  readonly changes: Mapping = new Map();
  /** What no other try would mend, and what one might. */
  readonly obstacles: string[] = [];
  readonly faults: string[] = [];
  afterwards?: Afterwards;

  async trying(work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (error instanceof CannotUndo) this.obstacles.push(error.message);
      else this.faults.push(commentOn(error));
    }
  }

  add(other: Outcome): void {
    for (const [key, value] of other.changes) this.changes.set(key, value);
    this.obstacles.push(...other.obstacles);
    this.faults.push(...other.faults);
  }

  resultOf(isPreview: boolean): StateResult {
    const { changes, obstacles, faults } = this;
    const failures = [
      ...obstacles.map((why) => `${CANNOT}: ${why}`),
      ...faults.map((why) => `The undo failed: ${why}`),
    ];
    if (failures.length > 0) return { result: false, changes, comment: [...new Set(failures)].join('\n') };
    if (changes.size === 0) return { result: true, changes, comment: 'Nothing was left to take back' };
    return { result: isPreview ? null : true, changes, comment: isPreview ? 'Would be taken back' : 'Taken back' };
  }
}

/** Why more than its files will not be taken back. */
function obstacleOf({ head, hasActed, changed }: PastTurn): string | undefined {
  if (changed === false) return undefined;
  const isAccountedFor = head.command !== undefined || head.before !== undefined || head.touchesFiles;
  return head.obstacle ?? (hasActed && !isAccountedFor ? RUNS_COMMANDS : undefined);
}

async function runCommand(command: string, { chunk }: Reopened, context: ApplyContext): Promise<void> {
  const kwargs = new Map([...guardOptions(chunk.module, chunk.args), ['python_shell', true], ['ignore_retcode', true]]);
  const { value } = await callFunction(context, 'cmd.run_all', [command], kwargs);
  const said = (key: string): Value => (isMapping(value) ? (value.get(key) ?? null) : null);
  if (said('retcode') !== 0)
    throw new UserError(`its command ended with ${str(said('retcode'))}: ${str(said('stderr') || said('stdout'))}`);
}

const grainsBefore = ({ grains }: PastTurn): Map<Value, Value | undefined> =>
  new Map(
    grains
      .toReversed()
      .flatMap(([before]) => Array.from(unpackMapping(before), ([name, one]) => [name, (one as Value[])[0]] as const)),
  );

export function previewTurn({ turn, kept, reopened }: Undoing): Outcome {
  const outcome = new Outcome();
  const { head, lost } = turn;
  const obstacle = lost ?? obstacleOf(turn);
  if (obstacle !== undefined) outcome.obstacles.push(obstacle);
  if (lost !== undefined) return outcome;
  if (head.command) outcome.changes.set('command', head.command);
  if (head.before && obstacle === undefined) outcome.changes.set(head.name, 'restored');
  for (const name of grainsBefore(turn).keys()) outcome.changes.set(name, 'restored');
  for (const one of kept.toReversed()) {
    if (!isAsItWas(reopened.context.host.files, one))
      outcome.changes.set(one.path, one.print.kind === 'absent' ? 'removed' : 'restored');
  }
  return outcome;
}

/** First what its commands did, while the files are still as it left them. `within` journals the undo itself. */
export async function takeBack(undoing: Undoing, within: (context: ApplyContext) => ApplyContext): Promise<Outcome> {
  const { run, turn, reopened, kept, isForced } = undoing;
  const { head, lost } = turn;
  const [outcome, context] = [new Outcome(), within(reopened.context)];
  if (lost !== undefined) {
    // To remove what it made without bringing back what it replaced could lose the only copy.
    outcome.obstacles.push(lost);
    return outcome;
  }
  await outcome.trying(async () => {
    if (head.command && turn.changed !== false) {
      await runCommand(head.command, reopened, context);
      outcome.changes.set('command', head.command);
    }
    const reversal = await reopened.reversal();
    const obstacle = obstacleOf(turn);
    if (obstacle !== undefined && !(isForced && reversal)) throw new CannotUndo(obstacle);
    if (reversal === undefined || head.before === undefined) return;
    const [before, after, left] = [head.before, turn.after, turn.left].map((one) => one && unpackStanding(one));
    const change = { before, after, left, isForced };
    const acting = within(reversal.context);
    outcome.afterwards =
      (await changing(acting, () => reversal.way.restore(reversal.args, change, acting))) ?? undefined;
    outcome.changes.set(head.name, 'restored');
  });
  const grains = grainsBefore(turn);
  if (grains.size > 0) {
    await outcome.trying(async () => {
      await context.changeGrains(() => grains);
      for (const name of grains.keys()) outcome.changes.set(name, 'restored');
    });
  }
  const restoring: Restoring = { run, context, isForced };
  for (const one of kept.toReversed()) {
    await outcome.trying(() => {
      const done = restorePath(one, restoring);
      if (done) outcome.changes.set(one.path, done);
    });
  }
  return outcome;
}
