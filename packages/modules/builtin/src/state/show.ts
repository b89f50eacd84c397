import {
  buildGraph,
  CompileError,
  compileChunks,
  drawGraph,
  type HighData,
  orderChunks,
  showChunk,
  showGraph,
  showHighData,
  verifyHighData,
} from '@saltern/engine';
import { arg, defineFunction } from '@saltern/kit';
import { exclude, inSession, mods, nameList, otherRun, type Session, test, treeOptions } from '@saltern/session';
import { compileGlob } from '@saltern/text';
import { listSls } from '@saltern/tree';
import { type Loose, type Mapping, mapping, str } from '@saltern/values';
import * as z from 'zod';

const queue = arg.flag.optional().describe('Accepted for scripts written for Salt: looking never has to wait.');
const ofTops = z.object({ queue, test, ...treeOptions });
const ofFiles = z.object({ mods, test, queue, ...treeOptions });

const loadTops = async (session: Session): Promise<HighData> => session.load(await session.tops());

/** Grains that failed to load stop every run. What only shows goes on, to help with finding out why, but fails. */
const showing: typeof inSession = async (options, context, work) => {
  const faults = [(await context.grains()).get('_errors') ?? []].flat();
  for (const fault of faults) context.log.error(`No state will run, as custom grains failed to load: ${str(fault)}`);
  if (faults.length > 0) context.setExitStatus(1);
  return inSession({ ...options, force: true }, context, work);
};

function verified(high: HighData): HighData {
  verifyHighData(high);
  return high;
}

/** `undefined` when the files are missing or broken. */
function loadIfSound(session: Session, names: readonly string[]): Promise<HighData | undefined> {
  return session
    .load(names)
    .then(verified)
    .catch((error) => {
      if (error instanceof CompileError) return undefined;
      throw error;
    });
}

const showSls = defineFunction({
  doc: 'Returns the high data of SLS files: their declarations after rendering, by ID.',
  examples: ['salt web1 state.show_sls nginx'],
  args: ofFiles,
  run: (options, context) =>
    showing(options, context, async (session) => showHighData(verified(await session.load(options.mods)))),
});

const showLowSls = defineFunction({
  doc: 'Returns the chunks of SLS files, sorted by `order`. As in Salt, `extend`, `exclude` and `_in` are not applied.',
  examples: ['salt web1 state.show_low_sls nginx'],
  args: ofFiles,
  run: (options, context) =>
    showing(options, context, async (session) =>
      orderChunks(compileChunks(verified(await session.load(options.mods)))).map(showChunk),
    ),
});

const showHighstate = defineFunction({
  doc: 'Returns the high data of the SLS files that the top files name.',
  examples: ['salt web1 state.show_highstate'],
  args: ofTops,
  run: (options, context) => showing(options, context, async (session) => showHighData(await loadTops(session))),
});

const showLowstate = defineFunction({
  doc: 'Returns the chunks of the highstate, with `extend`, `exclude`, `use` and the `_in` requisites applied.',
  examples: ['salt web1 state.show_lowstate'],
  args: ofTops,
  run: (options, context) =>
    showing(options, context, async (session) => showGraph(buildGraph(await loadTops(session)))),
});

const showStates = defineFunction({
  doc: 'Lists the SLS files whose states a highstate would run, in their order.',
  examples: ['salt web1 state.show_states'],
  args: ofTops,
  run: (options, context) =>
    showing(options, context, async (session) => [
      ...new Set(buildGraph(await loadTops(session)).states.map(({ chunk }) => chunk.sls ?? null)),
    ]),
});

const showTop = defineFunction({
  doc: 'Returns the SLS names that the top files and master_tops give this minion, by environment.',
  examples: ["salt '*' state.show_top"],
  args: ofTops,
  run: (options, context) => showing(options, context, (session) => session.tops()),
});

const showStateUsage = defineFunction({
  doc: 'Tells, for each environment, which SLS files the top files give this minion and which they do not.',
  examples: ['salt web1 state.show_state_usage'],
  args: ofTops,
  run: (options, context) =>
    showing(options, context, async (session) => {
      const tops = await session.tops();
      const usage: Mapping = new Map();
      for (const saltenv of await context.files.environments()) {
        const all = await listSls(context.files, saltenv);
        const patterns = (tops.get(saltenv) ?? []).map(compileGlob);
        const isUsed = (name: string): boolean => patterns.some((matches) => matches(name));
        const [used, unused] = [all.filter(isUsed), all.filter((name) => !isUsed(name))];
        const counts = { count_all: all.length, count_used: used.length, count_unused: unused.length };
        usage.set(saltenv, mapping({ used, unused, ...counts }));
      }
      return usage;
    }),
});

const slsExists = defineFunction({
  doc: 'Tells whether all the named SLS files exist and compile.',
  examples: ['salt web1 state.sls_exists nginx'],
  args: ofFiles,
  run: (options, context) =>
    inSession(options, context, async (session) => (await loadIfSound(session, options.mods)) !== undefined),
});

const idExists = defineFunction({
  doc: 'Tells whether the named SLS files declare all of these IDs.',
  examples: ['salt web1 state.id_exists nginx-config nginx'],
  args: z.object({ ids: nameList.describe('The IDs, as a list or separated by commas.'), ...ofFiles.shape }),
  run: (options, context) =>
    inSession(options, context, async (session) => {
      const high = await loadIfSound(session, options.mods);
      return high !== undefined && options.ids.every((id) => high.declarations.has(id));
    }),
});

const graph = defineFunction({
  doc: 'Draws the states and their requisites, as text for Graphviz or Mermaid. An arrow starts at the earlier state.',
  examples: ['salt-call state.graph nginx format=mermaid'],
  args: z.object({
    mods: mods.optional().describe('The SLS files, by name or glob. Without any, those that the top files name.'),
    format: z.enum(['dot', 'mermaid'], 'must be dot or mermaid').default('dot').describe('`dot` or `mermaid`.'),
    exclude,
    test,
    ...treeOptions,
  }),
  outputter: 'newline_values_only',
  run: (options, context) =>
    showing(options, context, async (session) => {
      const high = await (options.mods?.length ? session.load(options.mods) : loadTops(session));
      return drawGraph(buildGraph(high), options.format);
    }),
});

const runningNow = defineFunction({
  doc: 'Lists the state run that is under way on this minion, if any is.',
  examples: ["salt '*' state.running"],
  args: z.object({
    concurrent: arg.flag.default(false).describe('Answer for a concurrent run, which nothing blocks.'),
  }),
  run: ({ concurrent }, context): Loose => [(concurrent ? undefined : otherRun(context)) ?? []].flat(),
});

export const functions = {
  graph,
  id_exists: idExists,
  running: runningNow,
  show_highstate: showHighstate,
  show_low_sls: showLowSls,
  show_lowstate: showLowstate,
  show_sls: showSls,
  show_state_usage: showStateUsage,
  show_states: showStates,
  show_top: showTop,
  sls_exists: slsExists,
};
