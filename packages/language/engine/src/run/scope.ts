import { filteredLog } from '@saltern/config';
import { isTruthy, mapping, obtain } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import type { Context, ReadContext } from '../context.ts';
import { Redactor } from '../deferred/redactor.ts';
import { indexDependents, requiredBy, type StateGraph } from '../graph/graph.ts';

/** What the states of one run have in common. */
export interface RunScope {
  readonly redactor: Redactor;
  /** It logs through the redactor. */
  contextFor(saltenv: string | undefined, isPreview: boolean): Context;
  requisitesOf(chunk: Chunk): readonly Chunk[];
  dependentsOf(chunk: Chunk): readonly Chunk[];
  /** Those that the state names in `watch`. Salt does not tell a reaction of those in `watch_any`. */
  watchedAmong(chunk: Chunk, others: readonly Chunk[]): readonly Chunk[];
}

/** One for the job, so that a run which a state starts and the run around it keep each other's secrets. */
const createRedactor = (): Redactor => new Redactor();

export const redactorOf = (context: ReadContext): Redactor => context.shared(createRedactor);

/** Whether a text holds the plaintext of a sealed value that this job has opened. */
export const holdsSecret = (context: ReadContext, text: string): boolean => redactorOf(context).text(text) !== text;

export function openScope(context: Context, graph: StateGraph): RunScope {
  const redactor = redactorOf(context);
  const log = filteredLog(context.log, (message) => redactor.text(context.provenance?.marks.plain(message) ?? message));
  const isPreviewRun = isTruthy(context.opts.get('test'));
  const contexts = { real: new Map<string, Context>(), preview: new Map<string, Context>() };
  let dependents: Map<Chunk, Chunk[]> | undefined;
  return {
    redactor,
    contextFor(named, isPreview) {
      const saltenv = named ?? context.saltenv;
      const test = isPreview || isPreviewRun;
      const known = test ? contexts.preview : contexts.real;
      return obtain(known, saltenv, () => context.derive({ saltenv, log, opts: mapping({ test }) }));
    },
    requisitesOf: (chunk) => requiredBy(graph, chunk),
    watchedAmong(chunk, others) {
      const requisites = graph.requisitesOf(chunk);
      if (!requisites.some(({ kind }) => kind === 'watch_any')) return others;
      const watched = new Set(requisites.flatMap(({ kind, targets }) => (kind === 'watch' ? targets : [])));
      return watched.size === 0 ? [] : others.filter((other) => watched.has(other));
    },
    dependentsOf(chunk) {
      dependents ??= indexDependents(graph);
      return dependents.get(chunk) ?? [];
    },
  };
}
