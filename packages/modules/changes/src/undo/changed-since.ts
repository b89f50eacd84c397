import { type Context, changing } from '@saltern/engine';
import { equals, type Loose, type Mapping, str, toPlain, toValue, type Value } from '@saltern/values';
import { depthOf, matches, printNow } from '../journal/prints.ts';
import { type Kept, unpackMapping, unpackStanding } from '../journal/records.ts';
import { isAsItWas } from './files.ts';
import type { PastRun, PastTurn } from './past-run.ts';
import { reopen } from './reopen.ts';

/** A change follows its record at once, but a large copy takes a moment. */
const SLACK_MS = 1000;

/** `runs` are the run and the earlier tries to undo it, the newest first. */
function movedPaths(turns: readonly PastTurn[], runs: readonly PastRun[], { host: { files } }: Context): string[] {
  const first = new Map<string, Kept>();
  for (const kept of turns.flatMap((turn) => turn.kept)) if (!first.has(kept.path)) first.set(kept.path, kept);
  const hasMoved = ([path, kept]: [string, Kept]): boolean => {
    const last = runs.find(({ left }) => left.has(path)) as PastRun;
    const left = last.left.get(path);
    const isAsLeft = left
      ? matches(left, printNow(files, path, depthOf(left)))
      : (files.linkStatus(path)?.changedMs ?? 0) <= last.lastWrittenMs + SLACK_MS;
    return !isAsLeft && !isAsItWas(files, kept);
  };
  return [...first].filter(hasMoved).map(([path]) => path);
}

/** A run that was killed may not have made the last change that it noted. */
async function movedGrains(turns: readonly PastTurn[], context: Context): Promise<string[]> {
  const known = new Map<Value, Value[]>();
  for (const { grains, changed } of turns) {
    for (const [before, after] of grains.map((both) => both.map(unpackMapping) as [Mapping, Mapping])) {
      for (const [name, was] of before) {
        const first = known.get(name)?.[0] ?? was;
        known.set(name, [first, after.get(name) as Value, ...(changed === undefined ? [was] : [])]);
      }
    }
  }
  const grains = known.size > 0 ? await context.grains() : new Map();
  const now = (name: Value): Value => (grains.has(name) ? [grains.get(name) as Value] : []);
  const moved = [...known].filter(([name, values]) => !values.some((value) => equals(value, now(name))));
  return moved.map(([name]) => `the grain ${str(name)}`);
}

async function hasMovedOn({ head, left }: PastTurn, job: Context): Promise<boolean> {
  if (left === undefined || head.before === undefined) return false;
  // What cannot be read now cannot be put back either, and its own result will say why.
  const reversal = await reopen(head, job)
    .reversal()
    .catch(() => undefined);
  if (reversal === undefined) return false;
  const { way, args, context } = reversal;
  const read = await changing(context, async () => toValue((await way.read(args, context)) as Loose)).catch(
    () => undefined,
  );
  if (read === undefined) return false;
  const [was, is] = [unpackStanding(head.before), unpackStanding(left)];
  if ([was, is].some((known) => equals(toValue(known as Loose), toValue(toPlain(read))))) return false;
  return way.hasMoved?.(is, toPlain(read), was) ?? true;
}

/** What these turns changed, and something else has changed again. What is back as it was before does not count. */
export async function changedSince(
  turns: readonly PastTurn[],
  run: PastRun,
  tries: readonly PastRun[],
  context: Context,
): Promise<string[]> {
  const moved = movedPaths(turns, [...tries, run], context);
  // An earlier try has passed this check, and has itself changed an unknown part of these.
  if (tries.length > 0) return moved;
  moved.push(...(await movedGrains(turns, context)));
  for (const turn of turns) {
    if (await hasMovedOn(turn, context))
      moved.push(`${turn.head.module} ${turn.head.isHidden ? turn.head.id : turn.head.name}`);
  }
  return [...new Set(moved)];
}
