import { join } from 'node:path';
import type { ReplyOf } from '@saltern/bus';
import { pack, unpack } from '@saltern/codecs';
import { type Logger, type MasterConfig, restoreMasterConfig, settingsToHandDown } from '@saltern/config';
import { isPublicKey } from '@saltern/keys';
import type { loadWithoutDaemon, RenderPool } from '@saltern/master';
import { SYNCED_KINDS, storedKinds } from '@saltern/registry';
import { type FileTree, type GitSources, loadGit, openFileServer, usesGit, warnOfBackends } from '@saltern/tree';
import { type Mapping, mapping, messageOf, str, UserError, type Value } from '@saltern/values';
import { isOwn, ownFolder } from '../client/own-files.ts';
import type { Handlers, HostListener } from './conversation.ts';

export type MasterCode = Awaited<ReturnType<typeof loadWithoutDaemon>>;

const MAX_GRAINS_BYTES = 4 * 2 ** 20;

/**
 * Without the logins, since `pillar_opts` puts the config into each host's pillar. Git's mirrors and the tree's code are
 * kept apart from a master's, which may be another user or not be running.
 */
export function configForTrees({ given, settings }: MasterConfig): MasterConfig {
  const { pki_dir, sock_dir, cachedir, config_dir } = settings;
  // One within the master's cache is passed over there, and may be another user's.
  const extension_modules = settings.extension_modules?.startsWith(`${cachedir}/`)
    ? undefined
    : settings.extension_modules;
  const own = join(ownFolder(settings), `trees-${encodeURIComponent(config_dir).slice(-200)}`);
  const places = { root_dir: '/', pki_dir, sock_dir, extension_modules, data_dir: own, cachedir: own };
  const kept = [...given].filter(([key]) => !/^(ssh_(priv_)?passwd|roster_defaults|extension_modules)$/.test(str(key)));
  return restoreMasterConfig(new Map([...kept, ...mapping({ ...places, log_level_logfile: 'quiet' })]));
}

/** The master's trees, served without the master. Pillar is rendered in workers, which a runaway template cannot hang. */
export class Trees {
  private readonly config: MasterConfig;
  /** The master's cache takes pushed files, unless the master could not write it after us. */
  private readonly forPushes: MasterConfig['settings'];
  private readonly pool: RenderPool;
  private git?: Promise<GitSources | undefined>;
  private hasCode?: Promise<boolean>;
  private prepared?: Promise<void>;

  constructor(
    config: MasterConfig,
    private readonly log: Logger,
    private readonly master: MasterCode,
    workerCommand: readonly string[],
  ) {
    this.config = configForTrees(config);
    this.forPushes = (isOwn(config.settings.cachedir) ? config : this.config).settings;
    this.pool = new master.RenderPool(this.config, workerCommand);
    warnOfBackends(config.settings, log);
  }

  /** Whether any environment has `_modules/` or the like. With git, only a fetch could tell. */
  mayHaveCode(): Promise<boolean> {
    const look = async (): Promise<boolean> => {
      const files = this.files();
      for (const saltenv of new Set(['base', ...(await files.environments())]))
        for (const kind of SYNCED_KINDS) if ((await files.list(saltenv, `_${kind}`)).files.length > 0) return true;
      return false;
    };
    this.hasCode ??= usesGit(this.config.settings) ? Promise.resolve(true) : look();
    return this.hasCode;
  }

  /** For one job of one host. `fixedGrains` are the roster's, which the host cannot deny. */
  serve(
    id: string,
    fixedGrains: Mapping,
  ): Pick<HostListener, 'onKey' | 'requests'> & Record<'grains' | 'pillar', () => Mapping> {
    const { config, master } = this;
    const withFixed = (own: Mapping): Mapping => new Map([...own, ...fixedGrains]).set('id', id);
    let grains = Buffer.from(pack(withFixed(new Map())));
    let publicKey: string | undefined;
    let lastPillar: Mapping = new Map();
    const settings = settingsToHandDown(config);
    // There is no bus for them.
    settings.delete('state_events');
    let last: Promise<unknown> = Promise.resolve();

    // One at a time, so that no host keeps the workers from the others.
    const render = (query: Parameters<RenderPool['render']>[0]['query']): Promise<Value> => {
      const done = last.then(async () => {
        this.prepared ??= this.prepareRendering();
        await this.prepared;
        return unpack(await this.pool.render({ minion: id, grains, publicKey, query }));
      });
      last = done.catch(() => {});
      return done;
    };
    const files = master.fileHandlers(async () => this.files(), config.settings);
    const requests: Handlers = {
      environments: (request) => files.environments(request, { id }),
      list: (request) => files.list(request, { id }),
      find: (request) => files.find(request, { id }),
      read: (request) => files.read(request, { id }),
      grains(request) {
        const packed = Buffer.from(pack(withFixed(request.grains)));
        if (packed.length > MAX_GRAINS_BYTES)
          throw new UserError(`A host's grains can take at most ${MAX_GRAINS_BYTES / 2 ** 20} MiB`);
        grains = packed;
        return {};
      },
      async pillar({ saltenv, pillarenv, override }) {
        const pillar = await render({ kind: 'pillar', saltenv, pillarenv, override }).catch((error) =>
          mapping({ _errors: [`The pillar could not be compiled: ${messageOf(error)}`] }),
        );
        lastPillar = pillar as Mapping;
        // A minion writes parts of a kept pillar to its disk.
        return { pillar: lastPillar, isKept: false, settings };
      },
      tops: async ({ saltenv, leaveFile, pillar }) =>
        Object.fromEntries((await render({ kind: 'tops', saltenv, leaveFile, pillar })) as Mapping) as ReplyOf<'tops'>,
      saltclass: async ({ view, key }) => ({ value: await render({ kind: 'saltclass', view, key }) }),
      push: (piece) => master.takePush(this.forPushes, id, piece).then(() => ({})),
    };
    const onKey = (key: string): void => {
      publicKey = isPublicKey(key) ? key : undefined;
    };
    return { requests, onKey, grains: () => unpack(grains) as Mapping, pillar: () => lastPillar };
  }

  close(): void {
    this.pool.close();
  }

  private files(): FileTree {
    return openFileServer(this.config.settings, async () => {
      const sources = (await this.fetched()) as GitSources;
      return sources.files(sources.current());
    });
  }

  private async prepareRendering(): Promise<void> {
    await this.fetched();
    if ((await this.mayHaveCode()) || storedKinds(this.config.settings).length > 0)
      await (await import('../own-context.ts')).syncForRendering(this.config, this.log, this.files());
  }

  /** Once a run. */
  private fetched(): Promise<GitSources | undefined> {
    const { settings } = this.config;
    const fetch = async (): Promise<GitSources> => {
      const sources = new (await loadGit()).GitSources(settings, this.log);
      await Promise.all([...sources.mirrors.keys()].map((mirror) => sources.update(mirror)));
      await sources.removeUnused();
      return sources;
    };
    this.git ??= usesGit(settings) ? fetch() : Promise.resolve(undefined);
    return this.git;
  }
}
