import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import {
  configForRendering,
  type MasterConfig,
  type MinionConfig,
  restoreMinionConfig,
  settingsToHandDown,
  silentLog,
} from '@saltern/config';
import type { Context } from '@saltern/engine';
import {
  contextOver,
  createCatalog,
  createContext,
  type MinionCatalog,
  ownRoots,
  type PartsWithoutUpstream,
  TOP_FILE_SETTINGS,
  type Upstream,
} from '@saltern/runtime';
import type { Disk, FileTree, TreeFile } from '@saltern/tree';
import { clone, type Mapping, mapping, oncePer, str, UserError } from '@saltern/values';
import type { Minion } from '../fleet.ts';
import { adoptLocalCode, NO_LOCAL_CODE } from '../trees/local-code.ts';
import { type OwnCode, surveyOwnCode } from '../trees/own-code.ts';
import { Attempt } from './attempt.ts';
import { absentHost, fenced } from './fence.ts';
import type { Secrets } from './secrets.ts';

const KINDS_THAT_RENDER = ['modules', 'utils', 'renderers', 'serializers', 'pillar', 'tops'];
const SHARED_WITH_MINIONS = [...TOP_FILE_SETTINGS, 'python_executable', 'python_timeout'];

interface Synced {
  readonly code: OwnCode;
  readonly catalog: MinionCatalog;
}

/** A minion's own config is not known, so it has the defaults and what the master hands down. */
function minionConfigUnder(master: MasterConfig): MinionConfig {
  const shared = [...master.given].filter(([key]) => SHARED_WITH_MINIONS.includes(str(key)));
  return restoreMinionConfig(new Map([...settingsToHandDown(master), ...shared, ['conf_file', '/etc/salt/minion']]));
}

const withSettings = (config: MinionConfig, settings: object, opts = {}): MinionConfig => ({
  ...config,
  settings: { ...config.settings, ...settings },
  opts: new Map([...config.opts, ...mapping(opts)]),
});

const refuse = (): never => {
  throw new UserError('This cannot be done without the minion');
};

function partsOf(
  config: MinionConfig,
  catalog: MinionCatalog,
  grains: Mapping,
  { seal }: Secrets,
): PartsWithoutUpstream {
  return {
    config,
    catalog,
    // A line may hold a value of the pillar.
    log: silentLog,
    grains: { current: async () => grains, change: refuse, refresh: async () => {} },
    secrets: { seal, open: refuse },
    runningJobs: () => [],
  };
}

/** The master's trees at one revision, with the master and the minions that would use them. It writes only in `scratch`. */
export class Revision {
  readonly files: FileTree;
  readonly #code: FileTree;
  readonly #served = new Map<string, TreeFile>();
  readonly #paths = new Set<string>();
  readonly #master: MinionConfig;
  readonly #minion: MinionConfig;
  readonly #catalogs: MinionCatalog[] = [];

  constructor(
    config: MasterConfig,
    disk: Disk,
    private readonly secrets: Secrets,
    private readonly scratch: string,
    /** Whether those who can read the repository can read this file. */
    readonly isPublic: (file: TreeFile) => boolean,
    /** For made-up minions, to whom the master's own code must not issue a key or a certificate. */
    private readonly distrustsLocalCode = false,
  ) {
    const own = { disk, pillar_safe_render_error: false, ...(distrustsLocalCode ? NO_LOCAL_CODE : {}) };
    this.#master = withSettings(configForRendering(config, ''), own);
    this.#minion = minionConfigUnder(config);
    const catalog = createCatalog(this.#minion.settings, silentLog);
    const tree = ownRoots(partsOf(this.#master, catalog, new Map(), secrets)).openFiles();
    const listings = oncePer((saltenv: string) => oncePer((folder: string) => tree.list(saltenv, folder || undefined)));
    const found = oncePer((saltenv: string) =>
      oncePer(async (path: string) => {
        const file = await tree.find(saltenv, path);
        if (file) this.#served.set(file.localPath, file);
        if (file) this.#paths.add(path);
        return file;
      }),
    );
    this.files = {
      environments: () => tree.environments(),
      list: (saltenv, folder = '') => listings(saltenv)(folder),
      find: (saltenv, path) => found(saltenv)(path),
    };
    this.#code = distrustsLocalCode ? adoptLocalCode(this.files, config.settings) : this.files;
  }

  attempt(of: 'pillar' | 'states', { answers }: Minion): Attempt {
    const { decrypt, standIn } = this.secrets;
    const isInTree = (path: string): boolean => this.#paths.has(path);
    return new Attempt(
      of === 'pillar' ? decrypt : standIn,
      isInTree,
      of === 'pillar',
      this.distrustsLocalCode,
      answers,
    );
  }

  async codeOf(saltenvs: readonly string[]): Promise<OwnCode> {
    return (await this.#synced(JSON.stringify(saltenvs))).code;
  }

  /** The master, as it renders for this minion. */
  async masterFor({ id, grains }: Minion, attempt: Attempt): Promise<PartsWithoutUpstream> {
    const { code, catalog } = await this.#synced('["base"]');
    const config = withSettings(this.#master, { id, overseer: attempt }, { id });
    return { ...partsOf(config, fenced(catalog, code, this.#served, attempt), grains, this.secrets), log: attempt.log };
  }

  /** A job of this minion, with the code of these environments. */
  async jobOf(
    { id, grains, saltenv, pillarenv }: Minion,
    pillar: Mapping,
    saltenvs: readonly string[],
    attempt: Attempt,
  ): Promise<Context> {
    const { code, catalog } = await this.#synced(JSON.stringify(saltenvs));
    // `pillar.file_exists` would look at the minion's own roots.
    const disk = new Proxy({}, { get: () => attempt.beforeVarying("A look at the minion's pillar_roots") });
    const own = { id, saltenv, pillarenv };
    const config = withSettings(this.#minion, { ...own, overseer: attempt, disk }, own);
    const upstream: Upstream = {
      openFiles: () => this.files,
      pillar: async (request) =>
        request.override?.size || (request.pillarenv ?? pillarenv) !== pillarenv
          ? attempt.beforeVarying('A call for another pillar')
          : clone(pillar),
      tops: refuse,
      saltclass: refuse,
    };
    const parts = partsOf(config, fenced(catalog, code, this.#served, attempt), grains, this.secrets);
    const host = absentHost(this.#served, () => attempt.beforeVarying('A source outside the tree'));
    return createContext(
      { ...parts, log: attempt.log, upstream },
      { jid: '', fun: 'state.highstate', args: [] },
    ).derive({ host });
  }

  async close(): Promise<void> {
    for (const { python } of this.#catalogs) await python?.rest();
  }

  /** Code that may not run is not even copied. */
  readonly #synced = oncePer(async (key: string): Promise<Synced> => {
    const saltenvs: string[] = JSON.parse(key);
    const code = await surveyOwnCode(this.#code, saltenvs);
    const config = withSettings(this.#minion, { cachedir: mkdtempSync(join(this.scratch, 'code-')) });
    const catalog = createCatalog({ ...this.#master.settings, cachedir: config.settings.cachedir }, silentLog);
    this.#catalogs.push(catalog);
    const mayRun = (path: string): boolean => code.files.some((file) => file.path === path && file.mayRun);
    const runnable: FileTree = {
      environments: async () => saltenvs,
      list: this.#code.list,
      find: async (saltenv, path) => (mayRun(path) ? this.#code.find(saltenv, path) : undefined),
    };
    const context = contextOver(partsOf(config, catalog, new Map(), this.secrets), new Map(), new Map(), runnable);
    if (code.files.length > 0) await context.syncCode({ kinds: KINDS_THAT_RENDER, saltenvs, refresh: false });
    return { code, catalog };
  });
}
