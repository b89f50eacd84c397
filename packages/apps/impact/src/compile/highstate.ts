import { buildGraph, type Chunk, rehearse, type StateGraph } from '@saltern/engine';
import { joinTops, masterTopsOf, matchStateTop, ownRoots } from '@saltern/runtime';
import { Session } from '@saltern/session';
import { importPillar } from '@saltern/template';
import type { TopMatches } from '@saltern/tree';
import { type Mapping, repr, str, type Value } from '@saltern/values';
import type { Minion } from '../fleet.ts';
import type { OwnCode } from '../trees/own-code.ts';
import type { Attempt, Fault } from './attempt.ts';
import { type Contents, ContentsReader } from './contents.ts';
import type { Revision } from './revision.ts';

const FIRST_AUTOMATIC_ORDER = 10_000;

export interface State {
  readonly chunk: Chunk;
  readonly files: readonly Contents[];
  /** Its place in a run, where a requisite may have pulled it forward. */
  readonly turn: number;
  /** The states that it names in each kind of requisite, or that name it with `_in`. */
  requisites(kind: string): Chunk[];
  asWritten(value: Value): Value;
  /** It does the same as a state with the same of these, and the same files. */
  readonly essence: Value;
}

/** One minion at one revision. */
export interface Highstate {
  readonly minion: Minion;
  readonly revision: Revision;
  /** Absent if it did not compile. */
  readonly pillar?: Mapping;
  readonly tops?: TopMatches;
  readonly states: readonly State[];
  readonly faults: readonly Fault[];
  readonly unknown?: string;
  /** A top file names node groups, and the config has none. */
  readonly lacksGroups?: boolean;
}

/** The environments whose code a highstate syncs. */
export const syncedFor = ({ saltenv }: Minion, tops: TopMatches = new Map()): string[] =>
  saltenv === undefined ? [...new Set(['base', ...tops.keys()])] : [saltenv];

/** The digests of the tree's own code that a state may run. */
function codeBehind({ module, args }: Chunk, { files }: OwnCode): Value[] {
  if (files.length === 0) return [];
  const isOwn = files.some(({ kind, names }) => kind === 'states' && names.includes(module));
  const written = repr(args);
  const used = files.filter(({ kind, names }) =>
    kind === 'states'
      ? names.includes(module) || (isOwn && names.length === 0)
      : kind === 'modules' && (isOwn || names.some((name) => name === module || written.includes(`${name}.`))),
  );
  const helpers = files.filter(({ kind, names }) => kind === 'utils' || (kind === 'modules' && names.length === 0));
  return used.length > 0 ? [...used, ...helpers].map(({ sha256 }) => sha256) : [];
}

function noteMissingRequisites(graph: StateGraph, chunk: Chunk, attempt: Attempt): void {
  for (const { kind, reference } of graph.missingOf(chunk)) {
    const { file, line } = chunk.locate(chunk.module, kind) ?? {};
    attempt.add({ file, line, message: `The following requisites were not found: ${kind}: ${reference.target}` });
  }
}

const requisitesOf = (graph: StateGraph, chunk: Chunk, wanted: string): Chunk[] =>
  wanted === 'listen'
    ? graph.listenings.flatMap(({ listeners, sources }) =>
        Array.isArray(listeners) && listeners.includes(chunk) && Array.isArray(sources) ? sources : [],
      )
    : graph.requisitesOf(chunk).flatMap(({ kind, targets }) => (kind === wanted ? targets : []));

/** The states that these top files give with this pillar. */
export async function compileStates(
  { minion, revision }: Pick<Highstate, 'minion' | 'revision'>,
  pillar: Mapping,
  tops: TopMatches,
  attempt: Attempt,
): Promise<State[]> {
  const saltenvs = syncedFor(minion, tops);
  const session = new Session(await revision.jobOf(minion, pillar, saltenvs, attempt), {
    force: true,
    mods: minion.sls && [...minion.sls],
  });
  const graph = await attempt.tries(async () => buildGraph(await session.load(tops)));
  if (!graph) return [];
  const chunks = graph.states.map(({ chunk }) => chunk);
  const [reader, code] = [new ContentsReader(session.context, chunks), await revision.codeOf(saltenvs)];
  const { turns, cycles } = await rehearse(graph);
  for (const cycle of cycles) attempt.addMessage(`Recursive requisite found. ${cycle}`);
  const turnOf = new Map(turns.map((chunk, turn) => [chunk, turn]));
  const asWritten = (value: Value): Value => session.asWritten(value);
  const states: State[] = [];
  for (const chunk of chunks) {
    const { module, fun, args } = chunk;
    noteMissingRequisites(graph, chunk, attempt);
    const inputs = await attempt.tries(
      () => reader.inputsOf(chunk),
      () => chunk.locate(module),
    );
    // An automatic number moves whenever an earlier state comes or goes.
    const given = [...args].filter(([name, value]) => name !== 'order' || !(Number(value) >= FIRST_AUTOMATIC_ORDER));
    given.sort(([one], [other]) => (one < other ? -1 : 1));
    const essence = asWritten([module, fun, given, inputs?.others ?? null, codeBehind(chunk, code)]);
    const requisites = (kind: string): Chunk[] => requisitesOf(graph, chunk, kind);
    states.push({ chunk, files: inputs?.files ?? [], turn: turnOf.get(chunk) ?? 0, requisites, asWritten, essence });
  }
  return states;
}

/** With the top file alone. */
export async function matchTops(
  { minion, revision }: Pick<Highstate, 'minion' | 'revision'>,
  pillar: Mapping,
  attempt: Attempt,
) {
  const job = await revision.jobOf(minion, pillar, syncedFor(minion), attempt);
  return attempt.tries(() => matchStateTop(job, { saltenv: minion.saltenv }));
}

/** What `state.apply` would compile, by the master's and the minion's own code for that. */
export async function compileHighstate(minion: Minion, revision: Revision): Promise<Highstate> {
  const [subject, request] = [
    { minion, revision },
    { saltenv: minion.saltenv, pillarenv: minion.pillarenv },
  ];
  const onMaster = revision.attempt('pillar', minion);
  const given = await onMaster.tries(async () => {
    const master = await revision.masterFor(minion, onMaster);
    const exported = await ownRoots(master).pillar({ ...request, override: minion.pillar }, 'once');
    const errors = [exported.get('_errors') ?? []].flat();
    for (const error of errors) onMaster.addMessage(str(error));
    if (errors.length > 0) return undefined;
    return {
      exported,
      settings: master.config.settings,
      tops: await masterTopsOf(master, request, importPillar(exported)),
    };
  });
  // What is missing from a pillar that asked may be why the rest failed.
  if (!given || onMaster.unknown)
    return { ...subject, states: [], faults: onMaster.unknown ? [] : onMaster.faults, unknown: onMaster.unknown };

  const attempt = revision.attempt('states', minion);
  const named = minion.sls && new Map([[minion.saltenv ?? 'base', [...minion.sls]]]);
  const fromFile = named ? undefined : await matchTops(subject, given.exported, attempt);
  const tops = named ?? (fromFile && joinTops(fromFile, given.tops, request, given.settings));
  const states = tops ? await compileStates(subject, given.exported, tops, attempt) : [];
  return {
    ...subject,
    pillar: importPillar(given.exported),
    tops,
    states,
    faults: attempt.faults,
    unknown: attempt.unknown,
    lacksGroups: given.settings.nodegroups.size === 0 && (onMaster.hasUnknownGroup || attempt.hasUnknownGroup),
  };
}
