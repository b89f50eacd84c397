// States that own a path are checked against how the run left it, and other resources by a preview of their kept
// arguments, with the tree out of reach. A run or an undo first records how things stand, and at its end, or at the
// next check after a kill, takes over whatever differs from that. A repair never moves the baseline.

import {
  type Chunk,
  type Context,
  GUARDS,
  type RunOutcome,
  runStates,
  type StateGraph,
  type Step,
  type Witness,
} from '@saltern/engine';
import type { FileStatus } from '@saltern/host';
import { obfuscatesDiffs } from '@saltern/kit';
import { repr, type Value } from '@saltern/values';
import { claimsOf, renderedOf, type SeenClaim } from './claims.ts';
import { type FollowedRun, modeOf, type Sighting, usesSource } from './followed-run.ts';
import { driftPlace, stampOf } from './place.ts';

// Every run passes through here, and most are just like the one before. Those load nothing else, and write nothing.

const isQuiet = (step: Step): boolean => step.isQuiet === true;

const isCondition = ({ kind }: { readonly kind: string }): boolean =>
  kind !== 'require' && (kind === 'prereq' || kind.startsWith('on'));

const isConditional = (chunk: Chunk, graph: StateGraph): boolean =>
  GUARDS.some(chunk.args.has, chunk.args) || graph.requisitesOf(chunk).some(isCondition);

/** Arguments that show only in files' contents, or in the order of the run. */
const UNSIGNED: ReadonlySet<Value> = new Set(['name', 'require', 'require_in', 'order', 'context', 'defaults']);

function flatten(value: Value, into: unknown[]): void {
  if (Array.isArray(value)) for (const item of value) flatten(item, into);
  else if (value instanceof Map) {
    value.forEach((item, key) => {
      into.push(key);
      flatten(item, into);
    });
  } else into.push(typeof value === 'object' && value !== null ? repr(value) : value);
}

/**
 * 64 bits, against chance alone. Loading `node:crypto`, or a loop over the text, would cost a converged run more than
 * all else here.
 */
const checksumOf = (text: string): string =>
  (BigInt(`0x${Buffer.from(text).toString('hex')}`) % 0x9e3779b97f4a7c15n).toString(16);

/**
 * Equal for two runs that leave the same baseline. A file's time of change stands for its contents. Absent where a
 * source in the tree may have changed unseen.
 */
function digestOf(
  { graph, options, sightings }: FollowedRun,
  context: Context,
  isObfuscated: boolean,
  statusOf?: (claim: SeenClaim) => FileStatus | undefined,
): string | undefined {
  const parts: unknown[] = [options.isHighstate, context.settings.drift, isObfuscated];
  const sign = (value: Value, name: string): void => {
    if (UNSIGNED.has(name)) return;
    if (typeof value !== 'object') parts.push(name, value);
    else flatten([name, value], parts);
  };
  // A baseline that was removed or damaged has to be made again.
  parts.push(stampOf(context.host.files, driftPlace(context.settings).baseline, true));
  for (const { chunk } of graph.states) {
    const { sls, id, name, module, fun } = chunk;
    const seen = sightings.get(chunk);
    if (!seen?.claims && !seen?.rendered && usesSource(chunk)) return undefined;
    parts.push(sls, id, name === id ? '' : name, module, fun, seen ? seen.rendered : '-');
    chunk.args.forEach(sign);
    seen?.claims?.forEach((claim) => {
      const status = statusOf ? statusOf(claim) : claim.seen;
      const isTimed = claim.contents && claim.kind !== 'directory';
      // A whole number is much quicker to print.
      const stamp = isTimed ? ((status?.changedMs ?? 0) * 1000) | 0 : status?.uid;
      parts.push(claim.path === name ? '' : claim.path, stamp, status?.gid);
    });
  }
  const text = parts.join('\0');
  return checksumOf(context.provenance?.marks.plain(text) ?? text);
}

const loadMoves = () => import('./move.ts');

/** As `runStates`, and keeps what a real run has applied, against which drift is told. */
export async function runAndKeep(
  graph: StateGraph,
  context: Context,
  options: FollowedRun['options'],
): Promise<RunOutcome> {
  const inner = options.witness;
  if (inner === undefined || options.mock) return runStates(graph, context, options);
  const sightings = new Map<Chunk, Sighting>();
  const run = { graph, options, sightings };
  let moving: ReturnType<Awaited<ReturnType<typeof loadMoves>>['beginMove']> | undefined;
  const witness: Witness = {
    ended: inner.ended?.bind(inner),
    planned(planned, carryOut) {
      const { chunk, state, secrets, plan, isReaction } = planned;
      modeOf(chunk);
      if (options.test) return inner.planned(planned, carryOut);
      if (!isReaction && !isConditional(chunk, graph)) {
        const claims = claimsOf(planned);
        sightings.set(chunk, { claims, rendered: claims ? undefined : renderedOf(planned), state, secrets });
      }
      if (plan.steps.every(isQuiet)) return inner.planned(planned, carryOut);
      moving ??= loadMoves().then(({ beginMove }) => beginMove(context, run));
      return moving.then(() => inner.planned(planned, carryOut));
    },
  };
  const outcome = await runStates(graph, context, { ...options, witness }).catch(async (error) => {
    await (await moving)?.end();
    throw error;
  });
  if (options.test) return outcome;

  const isFromTree = !options.isSingle && graph.states.some(({ chunk }) => chunk.sls !== undefined);
  if (!isFromTree && !options.isHighstate) {
    await (await moving)?.end();
    return outcome;
  }
  const { files, storage } = context.host;
  // A pillar that has broken in the course of the run may have asked for it.
  const isObfuscated = await obfuscatesDiffs(context).catch(() => true);
  const statusNow = ({ path, follows }: SeenClaim) => (follows ? files.status(path) : files.linkStatus(path));
  const digest = () =>
    outcome.hasFailures ? undefined : digestOf(run, context, isObfuscated, moving ? statusNow : undefined);
  if (moving === undefined && !outcome.hasFailures) {
    const place = driftPlace(context.settings).digest;
    if (storage.has(place) && storage.read(place)?.toString() === digest()) return outcome;
  }
  const move = await (moving ?? loadMoves().then(({ standStill }) => standStill(context)));
  await move.end({ ...run, results: outcome.results, isObfuscated, digest });
  return outcome;
}
