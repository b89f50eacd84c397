import type { Logger, MinionSettings } from '@saltern/config';
import { type Context, functionsOf, type JobInfo, type MasterServices, type PillarRequest } from '@saltern/engine';
import type { Host } from '@saltern/host';
import { localHost } from '@saltern/host';
import type { CatalogWithOurs } from '@saltern/python';
import { listSyncedCode } from '@saltern/registry';
import type { Provenance, RenderEnvironment } from '@saltern/template';
import { type FileTree, pathInTree, readTreeText } from '@saltern/tree';
import { clone, FROM_DATA, isTruthy, type Mapping, obtain, str, UserError } from '@saltern/values';
import { createBuiltInCatalog } from './catalog/index.ts';
import { restricted } from './catalog/restrictions.ts';
import type { MinionParts } from './parts.ts';
import { unmarkedMaster } from './unmarked.ts';

/** What differs between a context and those derived from it. */
interface Scope {
  readonly saltenv: string;
  readonly settings: MinionSettings;
  readonly opts: Mapping;
  readonly log: Logger;
  readonly host: Host;
  readonly provenance?: Provenance;
  readonly shared: Map<unknown, unknown>;
  readonly master?: MasterServices;
  /** The pillar that belongs to these grains, which are the minion's current ones. */
  pillarFor(grains: Mapping): Promise<Mapping>;
}

function compiled(pillar: Mapping): Mapping {
  const errors = pillar.get('_errors') ?? null;
  if (!isTruthy(errors)) return pillar;
  throw new UserError(['The pillar failed to compile:', ...[errors].flat().map(str)].join('\n'));
}

/** The job's own copy of the grains, which its templates may change, and which follows every real change. */
function grainsOfJob(): (current: Mapping) => Mapping {
  const copy: Mapping = new Map();
  let copied: Mapping | undefined;
  return (current) => {
    if (current !== copied) {
      copied = current;
      copy.clear();
      for (const [name, value] of current) copy.set(name, clone(value));
    }
    return copy;
  };
}

/** Also for a pillar compile, which has its grains and pillar at hand and must not wait for them. */
export function renderEnvironmentOf(context: Context, grains: Mapping, pillar: Mapping): RenderEnvironment {
  const { opts, settings, log, files, secrets, catalog } = context;
  const runPython = catalog.runPython?.bind(catalog, context);
  const readTemplate = async (path: string, saltenv: string) =>
    readTreeText(files, saltenv, await pathInTree(files, saltenv, path));
  return {
    functions: functionsOf(() => context, 'template'),
    grains,
    pillar,
    opts,
    settings,
    log,
    readTemplate,
    seal: secrets.seal,
    provenance: context.provenance,
    runPython,
    own: catalog.own,
    beforeOwnCode: catalog.beforeOwnCode,
  };
}

/** The context of one job. Grains and pillar are loaded when they are first needed. */
export function createContext(parts: MinionParts, job: JobInfo): Context {
  const { config, upstream } = parts;
  const files: FileTree = upstream.openFiles();
  const ownCopyOf = grainsOfJob();
  const grains = async (): Promise<Mapping> => ownCopyOf(await parts.grains.current());
  const catalog: CatalogWithOurs = {
    ...restricted(parts.catalog.forJob?.(() => root) ?? parts.catalog, config.settings),
    ours: () => restricted(createBuiltInCatalog(), config.settings),
  };
  let refreshes = 0;

  async function imported(loading: Promise<Mapping>, provenance?: Provenance): Promise<Mapping> {
    const pillar = await loading;
    // The pillar that is being compiled has its marks already, and most jobs need not load the template package.
    if (parts.provenance || !(provenance || pillar.has(FROM_DATA))) return pillar;
    return (await import('@saltern/template')).importPillar(pillar, provenance);
  }

  function pillarOf(load: () => Promise<Mapping>): Scope['pillarFor'] {
    let loaded: { grains: Mapping; refreshes: number; pillar: Promise<Mapping> } | undefined;
    return (current) => {
      if (loaded?.grains !== current || loaded.refreshes !== refreshes)
        loaded = { grains: current, refreshes, pillar: load() };
      return loaded.pillar;
    };
  }

  async function refresh(only?: 'pillar'): Promise<void> {
    if (only === undefined) await parts.grains.refresh();
    const pillar = await upstream.pillar({ isRefresh: true }, 'refresh');
    refreshes++;
    if (only === 'pillar') compiled(pillar);
  }

  /** A state run looks at `_errors` before it starts. A pillar that fails later fails the states that need it. */
  function afresh(request: PillarRequest, provenance: Scope['provenance']): Scope['pillarFor'] {
    let loads = 0;
    return pillarOf(() =>
      imported(upstream.pillar(request, 'refresh').then(loads++ > 0 ? compiled : undefined), provenance),
    );
  }

  function contextIn(scope: Scope): Context {
    const { pillarFor, shared, master, ...shown } = scope;
    const context: Context = {
      ...shown,
      pillar: async () => pillarFor(await parts.grains.current()),
      // `callFunction` gives each call its own of these three.
      origin: 'template',
      setExitStatus() {},
      setPreview() {},
      job,
      files,
      grains,
      refresh,
      catalog,
      secrets: parts.secrets,
      master: master && scope.provenance ? unmarkedMaster(master, scope.provenance.marks) : master,
      runner: parts.runner,
      runningJobs: parts.runningJobs,
      changeGrains: async (decide) => {
        await parts.grains.change(decide);
        await grains();
      },
      saltclass: upstream.saltclass,
      functions: functionsOf(() => context, 'state'),
      syncCode: async (request) => (await import('./catalog/sync/sync.ts')).syncCode(request, context),
      syncedCode: () => listSyncedCode(scope.settings),
      compilePillar: (request) => imported(upstream.pillar(request, 'once'), scope.provenance),
      tops: (request) => upstream.tops(request, context),
      async renderEnvironment() {
        const current = await parts.grains.current();
        scope.provenance?.masks.add(current, 'local');
        return renderEnvironmentOf(context, ownCopyOf(current), await pillarFor(current));
      },
      shared<T>(create: (context: Context) => T): T {
        return obtain(shared, create, () => create(context)) as T;
      },
      derive: ({ saltenv = scope.saltenv, log = scope.log, host = scope.host, settings, opts, pillar, ...given }) => {
        const provenance = scope.provenance ?? given.provenance;
        if (pillar?.override) provenance?.masks.add(pillar.override, 'foreign');
        const changed = {
          provenance,
          shared: given.isTrial ? new Map(shared) : shared,
          master: given.isTrial && master ? { ...master, sendEvent: async () => {} } : master,
          settings: settings ? { ...scope.settings, ...settings } : scope.settings,
          opts: opts ? new Map([...scope.opts, ...opts]) : scope.opts,
          pillarFor: pillar ? afresh(pillar, provenance) : pillarFor,
        };
        return contextIn({ saltenv, log, host, ...changed });
      },
    };
    return context;
  }

  const saltenv = config.settings.saltenv ?? 'base';
  const pillarFor = pillarOf(() => imported(upstream.pillar({}, 'kept')));
  const root: Context = contextIn({
    saltenv,
    settings: config.settings,
    opts: clone(config.opts),
    log: parts.log,
    host: localHost,
    provenance: parts.provenance,
    shared: new Map(),
    master: upstream.master,
    pillarFor,
  });
  return root;
}
