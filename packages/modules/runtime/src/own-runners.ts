import { configForRendering, loadMasterConfig } from '@saltern/config';
import { type Context, callDefinition, callFunction, type FunctionDefinition, type JobInfo } from '@saltern/engine';
import { objectionTo, Registry } from '@saltern/registry';
import { str } from '@saltern/values';
import { createCatalog } from './catalog/index.ts';
import { createContext } from './context.ts';
import type { MinionParts, PartsWithoutUpstream, Upstream } from './parts.ts';

type Runner = NonNullable<Context['runner']>;

/** A runner of the tree's is the master as a minion already, so its `salt.cmd` needs no further process. */
export function contextOfRunner(parts: MinionParts, job: JobInfo): Context {
  const runner: Runner = async (name, args, kwargs) => {
    const [fun, ...others] = args;
    if (name !== 'salt.cmd' || fun === undefined || objectionTo('runners', name, parts.config.settings))
      return (parts.runner as Runner)(name, args, kwargs);
    const own = new Map([...kwargs].filter(([key]) => key !== 'with_pillar'));
    return (await callFunction(context, str(fun), others, own, 'job')).value;
  };
  const context = createContext({ ...parts, runner }, job);
  return context;
}

async function openRunners(minion: PartsWithoutUpstream, rootsOf: RootsOf): Promise<Runner> {
  const { config_dir: configDir, id } = minion.config.settings;
  const config = configForRendering(await loadMasterConfig({ configDir }), `${id}_master`);
  const catalog = createCatalog(config.settings, minion.log);
  const runners = new Registry('runners', { tree: catalog.own?.<FunctionDefinition>('runners') }, config.settings);
  const runner: Runner = async (fun, args, kwargs) => {
    const missing = `'${fun}' is not available. Without a master, a pillar can only call the runners that \`salt-run saltutil.sync_runners\` has fetched.`;
    const definition = runners.require(fun, missing);
    const context = contextOfRunner({ ...parts, upstream: rootsOf(parts) }, { jid: '', fun, args });
    return (await callDefinition(context, definition, args, kwargs, 'job')).value;
  };
  const parts: PartsWithoutUpstream = { ...minion, config, catalog, runner, provenance: undefined };
  return runner;
}

type RootsOf = (parts: PartsWithoutUpstream) => Upstream;

const opened = new WeakMap<object, Promise<Runner>>();

/** For the pillar of a minion without a master. As in Salt, they run in its process, by the `master` file beside its config. */
export const localRunner =
  (minion: PartsWithoutUpstream, rootsOf: RootsOf): Runner =>
  async (...call) => {
    if (!opened.has(minion.catalog)) opened.set(minion.catalog, openRunners(minion, rootsOf));
    return (await (opened.get(minion.catalog) as Promise<Runner>))(...call);
  };
