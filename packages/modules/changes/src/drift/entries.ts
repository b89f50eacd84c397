import { pack } from '@saltern/codecs';
import { type Chunk, type Context, keyOf, REQUISITES, type StateDefinition } from '@saltern/engine';
import { locate } from '@saltern/kit';
import { type Marks, mayHoldPlaceholder, textsIn } from '@saltern/template';
import { isMapping, type Mapping, type Value } from '@saltern/values';
import { type Baseline, type Entry, type KeptSource, LARGEST_KEPT_BYTES } from './baseline.ts';
import { isClaiming } from './claims.ts';
import { type FollowedRun, modeOf, type Sighting, usesSource } from './followed-run.ts';
import { digestOf } from './paths.ts';
import { triggersIn } from './triggers.ts';

// Which states of a run are kept, and with which arguments.

export interface EndedRun extends FollowedRun {
  readonly results: Mapping;
  readonly isObfuscated: boolean;
  digest(): string | undefined;
}

const EDITS = 'append prepend blockreplace comment uncomment keyvalue line replace hardlink'.split(' ');
/** Beside the states that have a reversal: modules whose states only look at the machine, and are met once applied. */
const MODULES =
  `acl alternatives apache apache_conf apache_module apache_site cron debconf grains group host ini kmod locale
  logrotate mount pkg pkgrepo selinux service ssh_auth sysctl sysfs timezone user webutil`.split(/\s+/);
/** They follow the outside world, or act each time. */
const RESTLESS = /^(git\.|.*\.(latest|uptodate|run|flush)$)/;

function isPreviewable({ module, fun, args }: Chunk, { rehearse, reversal }: StateDefinition): boolean {
  if (rehearse || RESTLESS.test(`${module}.${fun}`)) return false;
  if (module === 'pkg' && textsIn([args.get('version') ?? null, args.get('pkgs') ?? null]).includes('latest'))
    return false;
  return module === 'file' ? EDITS.includes(fun) : reversal !== undefined || MODULES.includes(module);
}

const PLACEHOLDER_START = /__slot__(?:\d{32})?:|sealed:v1:[\w-]{0,32}/g;

/** Whether each slot and token in it is the tree's or the pillar's, so that a later job may take them all for that. */
const canBeKept = (value: Value, marks: Marks | undefined): boolean =>
  !mayHoldPlaceholder(value) ||
  textsIn(value).every(
    (text) =>
      !marks?.holdsPendingWork(text) && (text.match(PLACEHOLDER_START) ?? []).every((one) => marks?.isMarked(one)),
  );

function argumentsOf(chunk: Chunk, rendered: Sighting['rendered']): Map<string, Value> {
  const { args } = chunk;
  if (isClaiming(chunk)) {
    const shown = args.get('show_diff') ?? args.get('show_changes') ?? true;
    const own = [...args].filter(
      ([name, value]) => name === 'name' || name === 'no_log' || (name === 'undo' && !value),
    );
    return new Map([...own, ['show_changes', shown]]);
  }
  const isKept = (name: string): boolean =>
    !REQUISITES.has(name) && name !== 'order' && !(rendered && /^(source|template$|defaults$|context$)/.test(name));
  return new Map([...[...args].filter(([name]) => isKept(name)), ...(rendered ? [rendered] : [])]);
}

async function sourcesOf(chunk: Chunk, context: Context, baseline: Baseline): Promise<KeptSource[]> {
  const sources: KeptSource[] = [];
  const urls = textsIn([chunk.args.get('source') ?? chunk.name.split(' ')[0] ?? '']);
  const saltenv = chunk.args.get('saltenv') ?? chunk.saltenv;
  for (const url of urls.filter((one) => one.startsWith('salt://'))) {
    const place = locate(context.derive({ saltenv: typeof saltenv === 'string' ? saltenv : undefined }), url);
    const file = place.kind === 'tree' && (await context.files.find(place.saltenv, place.path));
    const bytes = file && file.size <= LARGEST_KEPT_BYTES && context.host.files.read(file.localPath);
    if (place.kind !== 'tree' || !bytes) continue;
    sources.push({ saltenv: place.saltenv, path: place.path, digest: digestOf(bytes) });
    baseline.keep(digestOf(bytes), bytes);
  }
  return sources;
}

export function keysIn({ provenance }: Context): (chunk: Chunk) => string {
  return ({ module, id, name, fun }) => {
    const key = `${module}_|-${id}_|-${name}_|-${fun}`;
    return provenance?.marks.plain(key) ?? key;
  };
}

/** The entries of a run, in its order. A state that failed or was not reached keeps the entry that it had. */
export async function entriesOf(run: EndedRun, context: Context, baseline: Baseline): Promise<Entry[]> {
  const { graph, sightings, results, options } = run;
  const [marks, keyFor] = [context.provenance?.marks, keysIn(context)];
  const plain = <T extends Value>(value: T): T => marks?.plain(value) ?? value;
  const known = new Map(baseline.applied.entries.map((entry) => [entry.key, entry]));
  const triggersOf = triggersIn(graph, keyFor, baseline.applied);

  async function entryOf(chunk: Chunk, result: Value | undefined): Promise<Entry | undefined> {
    const { module, fun, sls, saltenv, position } = chunk;
    const old = known.get(keyFor(chunk));
    if (result !== true && (old || result !== false)) return old;
    const isRescue = graph.requisitesOf(chunk).some(({ kind }) => kind === 'prereq' || kind.startsWith('onfail'));
    const triggers = triggersOf(chunk);
    const isSetOff = !isRescue && Object.values(triggers).some(Boolean);
    const hasSlot = marks?.areInUse && textsIn([...chunk.args.values()]).some((text) => marks.holdsSlot(text));
    const seen = result === true && !hasSlot ? sightings.get(chunk) : undefined;
    const isPreviewed = seen && !seen.claims && isPreviewable(chunk, seen.state);
    if (!(seen?.claims || isPreviewed || isSetOff)) return undefined;
    const args = argumentsOf(chunk, seen?.rendered);
    if (!canBeKept(args, marks) || (await options.meetsConditions?.(chunk)) === false) return undefined;
    const needsSources = usesSource(chunk) && !seen?.rendered;
    const sources = needsSources ? await sourcesOf(chunk, context, baseline).catch(() => []) : undefined;
    const given = { args: pack(plain(args)), sources };
    const isSame = old && Buffer.compare(old.given.args, given.args) === 0;
    const mode = result === true && sightings.has(chunk) ? modeOf(chunk) : undefined;
    const [id, name] = [plain(chunk.id), plain(chunk.name)];
    return {
      ...{ key: keyFor(chunk), id, name, module, fun, sls, saltenv, position, mode, given },
      earlier: isPreviewed && old ? (isSame ? old.earlier : old.given) : undefined,
      secrets: seen?.secrets.length ? seen.secrets : undefined,
      claims: seen?.claims?.map(({ seen: _, ...claim }) => claim),
      isPreviewed: isPreviewed || undefined,
      isOverruled: undefined,
      ...(isSetOff && triggers),
    };
  }

  const found: [number, Entry][] = [];
  for (const [index, { chunk }] of graph.states.entries()) {
    const shown = results.get(keyOf(chunk));
    if (shown === undefined && options.only) continue;
    const entry = await entryOf(chunk, isMapping(shown) ? shown.get('result') : undefined);
    if (entry) found.push([isMapping(shown) ? Number(shown.get('__run_num__')) : results.size + index, entry]);
  }
  return found.sort(([one], [other]) => one - other).map(([, entry]) => entry);
}
