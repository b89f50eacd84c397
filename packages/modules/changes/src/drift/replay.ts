import { join } from 'node:path';
import { silentLog } from '@saltern/config';
import {
  type Chunk,
  type Context,
  keyOf,
  type Planned,
  type RunOptions,
  type RunOutcome,
  redactorOf,
  runStates,
  type StateDefinition,
  type StateGraph,
  type StateResult,
} from '@saltern/engine';
import { Provenance } from '@saltern/template';
import { isMapping, type Mapping, mapping, UserError, type Value } from '@saltern/values';
import { unpackMapping } from '../journal/records.ts';
import { type Baseline, type Entry, sourcesFolder } from './baseline.ts';
import { isClaiming } from './claims.ts';
import { claimsState } from './paths.ts';

// Runs kept states through the engine, with the tree and its templates out of reach.

const notKept = (what: string): never => {
  throw new UserError(`${what} was not kept with what was applied. Apply the state again`);
};

const overriding = (context: Context, parts: Partial<Context>): Context => ({
  ...context,
  ...parts,
  derive: (changes) => overriding(context.derive(changes), parts),
});

function keptTree(context: Context, baseline: Baseline, entries: readonly Entry[]): Context['files'] {
  const sources = entries.flatMap(({ given }) => given.sources ?? []);
  return {
    environments: async () => [...new Set(sources.map(({ saltenv }) => saltenv))],
    list: async (_saltenv, folder = '') => notKept(`salt://${folder}`),
    async find(saltenv, path) {
      const { digest = '' } = sources.findLast((one) => one.saltenv === saltenv && one.path === path) ?? {};
      const [bytes, localPath] = [
        baseline.bytesOf(digest) ?? notKept(`salt://${path}`),
        join(sourcesFolder(context), digest),
      ];
      context.host.storage.write(localPath, bytes, { durable: false });
      return { localPath, size: bytes.length, mode: 0o644, sha256: () => digest };
    },
  };
}

/** Some of a baseline's states, ready to run. */
export class Replay {
  readonly context: Context;
  readonly chunks: ReadonlyMap<Entry, Chunk>;

  constructor(job: Context, baseline: Baseline, entries: readonly Entry[], parts: Partial<Context> = {}) {
    const { catalog, settings } = job;
    const claiming = claimsState(baseline) as unknown as StateDefinition;
    async function findState(name: string): Promise<StateDefinition | undefined> {
      const [module = '', fun = ''] = name.split('.');
      // Also for one that is stood in for, which `disable_states` may forbid.
      const state = await catalog.findState(name);
      if (state === undefined || !['file', 'ini'].includes(module)) return state;
      if (isClaiming({ module, fun })) return claiming;
      // They ask the pillar only whether to hide diffs, which the baseline knows while the master is away.
      return {
        ...state,
        inspect: (args, context) => state.inspect(args, { ...context, pillar: async () => new Map() }),
      };
    }
    const obfuscate_templates = settings.obfuscate_templates || baseline.applied.isObfuscated;
    this.context = overriding(job.derive({ provenance: new Provenance(), settings: { obfuscate_templates } }), {
      catalog: { ...catalog, findState },
      files: keptTree(job, baseline, entries),
      renderEnvironment: async () => notKept('What a template needs'),
      ...parts,
    });
    const places = new Map(baseline.applied.entries.map((entry, index) => [entry, index]));
    this.chunks = new Map(entries.map((entry) => [entry, this.#chunkOf(entry, places.get(entry) ?? -1)]));
  }

  async run(options: RunOptions, ties: Partial<StateGraph> = {}): Promise<RunOutcome> {
    const states = Array.from(this.chunks.values(), (chunk, order) => ({ chunk, order }));
    const graph = { states, listenings: [], requisitesOf: () => [], missingOf: () => [], suggest: () => undefined };
    const outcome = await runStates({ ...graph, ...ties }, this.context, options);
    return { ...outcome, results: this.context.provenance?.marks.plain(outcome.results) ?? outcome.results };
  }

  #chunkOf(entry: Entry, index: number): Chunk {
    const { id, name, module, fun, sls, saltenv, position, given, secrets = [] } = entry;
    for (const plaintext of secrets) redactorOf(this.context).add(plaintext);
    const written = unpackMapping(given.args);
    const args = (this.context.provenance?.marks.trust(written) ?? written) as Map<string, Value>;
    if (isClaiming(entry)) args.set('entry', index);
    return { id, name, module, fun, sls, saltenv, position, args, warnings: [], locate: () => undefined };
  }
}

/** What the engine would do besides the state's own work. */
const EXTRAS = 'check_cmd failhard fire_event force_reload_modules parallel retry'.split(' ');

/** The name and the changes of a state that is not met, as a return would show them. */
export type Unmet = { readonly name: Value; readonly changes: Value };

/**
 * Previews states, each on the machine as it is. One that is met is not in the answer, and neither is one that
 * cannot look, of which `onDoubt` is told.
 */
export async function preview(
  job: Context,
  baseline: Baseline,
  entries: readonly Entry[],
  onDoubt?: (entry: Entry, why: Value) => void,
): Promise<Map<Entry, Unmet>> {
  const unmet = new Map<Entry, Unmet>();
  if (entries.length === 0) return unmet;
  // With facts of its own, as it may look in the middle of a run.
  const own = new Map<unknown, unknown>();
  const shared: Context['shared'] = (create) =>
    (own.has(create) ? own : own.set(create, create(job))).get(create) as never;
  const quiet = job.derive({ log: silentLog, opts: mapping({ test: true }) });
  const replay = new Replay(quiet, baseline, entries, { master: undefined, shared });
  for (const { args } of replay.chunks.values()) for (const name of EXTRAS) args.delete(name);
  const isMet = new Map<Chunk, boolean>();
  async function planned(
    { chunk, plan, context }: Planned,
    carryOut: (context: Planned['context']) => Promise<StateResult>,
  ) {
    const steps = plan.steps.filter(({ isQuiet }) => !isQuiet);
    isMet.set(chunk, steps.length === 0 && !plan.fails && plan.unmet === undefined);
    const result = await carryOut(context);
    if (result.changes.size > 0) return result;
    // Salt previews a service with no changes, and a failure has none.
    const changes = steps.flatMap(({ changes = {} }) => [...(isMapping(changes) ? changes : mapping(changes))]);
    return {
      ...result,
      changes: changes.length > 0 ? new Map(changes) : mapping({ comment: plan.unmet ?? plan.would }),
    };
  }
  const { results } = await replay.run({ test: true, failhard: false, witness: { planned } });
  for (const [entry, chunk] of replay.chunks) {
    const shown = results.get(keyOf(chunk)) as Mapping;
    if (!isMet.has(chunk)) onDoubt?.(entry, shown.get('comment') ?? null);
    else if (!isMet.get(chunk))
      unmet.set(entry, { name: shown.get('name') ?? null, changes: shown.get('changes') ?? null });
  }
  return unmet;
}
