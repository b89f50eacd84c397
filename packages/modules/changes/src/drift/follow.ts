import {
  type Chunk,
  type Context,
  GUARDS,
  type RunOutcome,
  runStates,
  type StateGraph,
  type Witness,
} from '@saltern/engine';
import type { FileStatus } from '@saltern/host';
import { obfuscatesDiffs } from '@saltern/kit';
import { repr, type Value } from '@saltern/values';
import { claimsOf, renderedOf, type SeenClaim } from './claims.ts';
import { type FollowedRun, modeOf, type Sighting, usesSource } from './followed-run.ts';
import { driftPlace, stampOf } from './place.ts';

// Every run passes through here, and most are just like the one before. Those load nothing else, and write nothing.

const isConditional = (chunk: Chunk, graph: StateGraph): boolean =>
  GUARDS.some((guard) => chunk.args.has(guard)) ||
  graph.requisitesOf(chunk).some(({ kind }) => kind === 'prereq' || kind.startsWith('on'));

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

/** 64 bits, against chance alone. To load `node:crypto` would cost a converged run more than all else here. */
function checksumOf(text: string): string {
  const length = Buffer.byteLength(text);
  const words = new Int32Array(Math.ceil(length / 4));
  Buffer.from(words.buffer).write(text);
  let [low, high] = [length, ~length];
  for (let at = 0; at < words.length; at++) {
    low = Math.imul(low ^ (words[at] as number), 0x2c1b3c6d) + high;
    low ^= low >>> 15;
    high = Math.imul(high ^ low, 0x297a2d39);
    high ^= high >>> 13;
  }
  return `${low} ${high}`;
}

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
    parts.push(name);
    flatten(value, parts);
  };
  // A baseline that was removed or damaged has to be made again.
  parts.push(stampOf(context.host.files, driftPlace(context.settings).baseline, true));
  for (const { chunk } of graph.states) {
    const seen = sightings.get(chunk);
    if (!seen?.claims && !seen?.rendered && usesSource(chunk)) return undefined;
    parts.push(chunk.sls, chunk.id, chunk.name, chunk.module, chunk.fun, seen !== undefined, seen?.rendered);
    chunk.args.forEach(sign);
    for (const claim of seen?.claims ?? []) {
      const status = statusOf ? statusOf(claim) : claim.seen;
      const isTimed = claim.contents && claim.kind !== 'directory';
      parts.push(claim.path, isTimed ? status?.changedMs : status?.uid, status?.gid);
    }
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
      if (plan.steps.every(({ isQuiet }) => isQuiet)) return inner.planned(planned, carryOut);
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
