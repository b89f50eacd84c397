import { type Chunk, type Context, isHidden, keyOf, REDACTED, redactorOf, type StateGraph } from '@saltern/engine';
import { SLOT_PREFIX, textsIn } from '@saltern/template';
import { isMapping, isTruthy, type LooseRecord, type Mapping, str } from '@saltern/values';
import { Leaves } from './digest.ts';
import { digestOfWritten } from './sighting.ts';
import type { Foreseen, Trial } from './trial.ts';

/** A state by its function and ID, with a digest of all that it would do. */
export type Print = readonly [label: string, digest: string];

interface Forecast {
  /** Those that would change something, as a plan shows them. */
  readonly states: LooseRecord[];
  /** Those that may do other than is shown, since earlier ones may change what they look at. */
  readonly unforeseen: LooseRecord[];
  readonly failures: { readonly label: string; readonly comment: string }[];
  readonly prints: Print[];
}

const NOT_CALLED = 'Failed to meet global state conditions';
const UNTOLD = 'only a real run would tell what it does';

/** By the key of each result, its state and what the preview saw of it. */
function subjectsOf({ states }: StateGraph, { seen }: Trial): Map<string, { chunk: Chunk; sightings: Foreseen[] }> {
  const subjects = new Map<string, { chunk: Chunk; sightings: Foreseen[] }>();
  for (const { chunk } of states) {
    const [own, reaction] = [seen.own.get(chunk) ?? [], seen.reactions.get(chunk) ?? []];
    subjects.set(keyOf(chunk), { chunk, sightings: [own, reaction].flat() });
    const listener = { ...chunk, id: `listener_${chunk.id}`, fun: 'mod_watch' };
    subjects.set(keyOf(listener), { chunk, sightings: [reaction].flat() });
  }
  return subjects;
}

/** Whether a guard or a slot asks the machine, which in a preview is as no earlier state has left it. */
function asksTheMachine({ args }: Chunk, followsOpaque: boolean, { provenance }: Context): boolean {
  const isSlot = (text: string): boolean => (provenance?.marks.plain(text) ?? text).startsWith(SLOT_PREFIX);
  const hasGuard = args.has('onlyif') || args.has('unless') || (followsOpaque && args.has('creates'));
  return hasGuard || textsIn([...args.values()]).some(isSlot);
}

function obstacleOf(chunk: Chunk | undefined, acting: readonly Foreseen[], context: Context): string | undefined {
  if (context.settings.undo_max_runs === 0) return 'undo_max_runs is 0';
  const obstacle = acting.length === 0 ? UNTOLD : acting.find((one) => one.obstacle)?.obstacle;
  return obstacle && (chunk && isHidden(chunk) ? REDACTED : redactorOf(context).text(obstacle));
}

/** What a preview comes to. All that is shown is taken from its results, which are redacted. */
export async function forecastOf(trial: Trial, graph: StateGraph, context: Context): Promise<Forecast> {
  const forecast: Forecast = { states: [], unforeseen: [], failures: [], prints: [] };
  const subjects = subjectsOf(graph, trial);
  let followsOpaque = false;
  for (const [key, fields] of trial.results as Map<string, Mapping>) {
    const { chunk, sightings = [] } = subjects.get(key) ?? {};
    const [result, changes, comment] = [fields.get('result'), fields.get('changes'), str(fields.get('comment') ?? '')];
    const parts = key.split('_|-');
    const head = {
      id: str(fields.get('__id__') ?? ''),
      function: `${parts[0]}.${parts.at(-1)}`,
      name: fields.get('name'),
    };
    const label = `${head.function} ${head.id}`;
    if (result === false) forecast.failures.push({ label, comment });
    if (result === false || comment.startsWith(NOT_CALLED) || fields.get('__state_ran__') === false) continue;

    const isPending = result === null || isTruthy(changes);
    const acting = sightings.filter(({ effect }) => effect !== undefined);
    const isBlind = result === null && acting.length === 0;
    const isOpen =
      !!chunk && (isBlind || (forecast.states.length > 0 && asksTheMachine(chunk, followsOpaque, context)));
    if (isOpen || (isPending && followsOpaque && acting.some(({ readsFiles }) => readsFiles)))
      forecast.unforeseen.push(head);
    if (!isPending && !isOpen) continue;

    // A command that rehearses reports its process id.
    const shown = isMapping(changes) ? [...changes].filter(([name]) => name !== 'pid') : changes;
    const written = isOpen && (await digestOfWritten(chunk, context));
    const done = acting.map(({ effect, replaced }) => [effect, replaced]);
    forecast.prints.push([label, (await new Leaves(context).add([isPending, shown, done, written])).digest]);
    if (!isPending) continue;

    const obstacle = isBlind || acting.length > 0 ? obstacleOf(chunk, acting, context) : undefined;
    const isOpaque = isBlind || acting.some((one) => one.isOpaque);
    followsOpaque ||= isOpaque;
    forecast.states.push({
      ...head,
      changes,
      undoable: obstacle === undefined,
      comment: isTruthy(changes) ? undefined : comment,
      obstacle,
      opaque: isOpaque || undefined,
    });
  }
  return forecast;
}

/** The labels of the states that only one of the two has in this way or, failing such, in this place. */
export function differences(shown: readonly Print[], now: readonly Print[]): string[] {
  const missingFrom = (others: readonly Print[]) => {
    const known = new Set(others.map(String));
    return (print: Print): boolean => !known.has(String(print));
  };
  const movedIn = (others: readonly Print[]) => (print: Print, index: number) =>
    String(print) !== String(others[index]);
  const changed = [...shown.filter(missingFrom(now)), ...now.filter(missingFrom(shown))];
  const differing = changed.length > 0 ? changed : [...shown.filter(movedIn(now)), ...now.filter(movedIn(shown))];
  return [...new Set(differing.map(([label]) => label))];
}
