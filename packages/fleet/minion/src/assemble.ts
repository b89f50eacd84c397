import { type Logger, loadMinionConfig, type MinionConfig } from '@saltern/config';
import { localHost } from '@saltern/host';
import type { Identity } from '@saltern/keys';
import {
  collectUserGrains,
  createCatalog,
  type MinionParts,
  ownRoots,
  type PartsWithoutUpstream,
  type Upstream,
} from '@saltern/runtime';
import { type Mapping, messageOf } from '@saltern/values';
import { type BaseGrains, GrainsKeeper } from './grains/keeper.ts';
import { Journal } from './jobs/journal.ts';

/** How a connected minion reaches its master. */
export interface Remote {
  publishGrains(grains: Mapping): Promise<void>;
  upstream(syncGrains: () => Promise<void>): Upstream;
}

export interface AssembledMinion extends MinionParts {
  readonly grains: GrainsKeeper;
}

interface Assembly {
  readonly config: MinionConfig;
  readonly log: Logger;
  readonly remote?: Remote;
  readonly baseGrains?: BaseGrains;
  /** In place of running `_grains/` in this process. */
  readonly userGrains?: (core: Mapping) => Promise<Mapping>;
  /** It looks at the machine for itself while a daemon may be running, as `salt-call` does. */
  readonly isBesideDaemon?: boolean;
  /** Its config was handed to it, and is on no disk to be read again. */
  readonly hasHandedConfig?: boolean;
}

/** The same parts serve a masterless minion and a connected one; only the upstream differs. */
export function assembleMinion({
  config,
  log,
  remote,
  baseGrains,
  userGrains,
  isBesideDaemon,
  hasHandedConfig,
}: Assembly): AssembledMinion {
  const { settings } = config;
  const catalog = createCatalog(settings, log);
  const grains = new GrainsKeeper({
    settings,
    log,
    base: baseGrains,
    isBesideDaemon,
    publish: remote?.publishGrains,
    onUnpublished: (error) =>
      log.warn(`The grains are saved, and the master gets them at the next sign-in: ${messageOf(error)}`),
    async collect(isRefresh) {
      const core = await (await import('@saltern/grains')).collectCoreGrains(localHost, settings);
      const machine = new Map([
        ...core,
        ...(await (userGrains?.(core) ?? collectUserGrains(config, log, core, catalog))),
      ]);
      const source =
        isRefresh && !hasHandedConfig
          ? await loadMinionConfig({ configDir: settings.config_dir, overrides: { id: settings.id } })
          : config;
      return { machine, configured: source.settings.grains };
    },
  });

  let identity: Identity | undefined;
  async function ownKey() {
    const keys = await import('@saltern/keys');
    identity ??= keys.loadIdentity(settings.pki_dir);
    return { keys, identity };
  }

  const parts: PartsWithoutUpstream = {
    config,
    log,
    grains,
    catalog,
    runningJobs: () => new Journal(settings).running(),
    secrets: {
      seal: (plaintext) => ownKey().then(({ keys, identity }) => keys.seal(identity.publicKey, plaintext)),
      open: (text, onOpened) => ownKey().then(({ keys, identity }) => keys.openTokens(identity, text, onOpened)),
    },
  };
  return { ...parts, grains, upstream: remote ? remote.upstream(() => grains.sync()) : ownRoots(parts) };
}
