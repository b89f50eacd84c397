import { statSync } from 'node:fs';
import {
  type Config,
  createLogger,
  type MinionConfig,
  restoreMinionConfig,
  sdbAddressOf,
  sdbUrisIn,
} from '@saltern/config';
import { contextOver, createBuiltInCatalog } from '@saltern/runtime';
import { openFileServer } from '@saltern/tree';
import { describeError, type Mapping, str, UserError, type Value } from '@saltern/values';

/** The settings that the built-in drivers heed. */
const NEEDED = /^(gpg_\w+|proxy_(host|port|username|password)|no_proxy|ca_bundle|disable_sdbs|cachedir)$/;

/** A process that is only starting has no master, no grains and none of the tree's code. */
export function startingContext({ given }: Config<unknown>) {
  const refuse = async (): Promise<never> => {
    throw new UserError('This cannot be done while the config is read');
  };
  const plain = restoreMinionConfig(new Map([...given].filter(([key]) => key === 'conf_file' || key === 'root_dir')));
  const shared = [...given].filter(([key, value]) => NEEDED.test(str(key)) && sdbUrisIn(value).length === 0);
  const settingsWith = (entries: typeof shared) => restoreMinionConfig(new Map([...plain.given, ...entries])).settings;
  let settings = settingsWith(shared);
  // Root would follow the links in a cache that belongs to the master's user.
  if (process.geteuid?.() === 0 && statSync(settings.cachedir, { throwIfNoEntry: false })?.uid)
    settings = settingsWith(shared.filter(([key]) => key !== 'cachedir'));
  const config: MinionConfig = { ...plain, settings, opts: new Map([...plain.opts, ...given]) };
  const grains: Mapping = new Map();
  const parts = {
    config,
    log: createLogger({ level: 'error', format: 'text' }),
    catalog: createBuiltInCatalog(),
    grains: { current: async () => grains, change: refuse, refresh: refuse },
    secrets: { seal: refuse, open: refuse },
    runningJobs: () => [],
  };
  return contextOver(parts, grains, new Map(), openFileServer(settings, refuse));
}

/** What the built-in drivers give for the addresses that a config still has, and why they give nothing for the others. */
export async function askSdb(config: Config<unknown>) {
  const context = startingContext(config);
  const [answers, faults] = [new Map<string, Value>(), new Map<string, string>()];
  for (const uri of new Set(sdbUrisIn(config.given).filter(sdbAddressOf))) {
    try {
      answers.set(uri, await context.functions.call('sdb.get', [uri, true], new Map()));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.set(uri, describeError(error));
    }
  }
  return { answers, faults };
}
