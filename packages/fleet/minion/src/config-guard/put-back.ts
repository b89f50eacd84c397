import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type ConfigSource, type Logger, loadMinionConfig, type MinionConfig, readConfigFiles } from '@saltern/config';
import { makePrivateFolder, readIfPresent, removeIfPresent, type WriteOptions, writeAtomically } from '@saltern/disk';
import { localHost } from '@saltern/host';
import { describeError, repr, type Value } from '@saltern/values';
import { withFailure } from '../jobs/added-failure.ts';
import { Failover } from '../remote/failover.ts';

export interface ConfigFile extends Required<Pick<WriteOptions, 'mode' | 'owner'>> {
  readonly bytes: Buffer;
  readonly realPath: string;
}

/** By the path under which each was read. The main file may be missing. */
export type ConfigSnapshot = ReadonlyMap<string, ConfigFile | undefined>;

/** Why a daemon would not start. */
async function faultOf(source: ConfigSource): Promise<string | undefined> {
  try {
    const { settings } = await loadMinionConfig(source);
    if (settings.file_client !== 'local') new Failover(settings);
    const { user } = settings;
    return user === undefined || localHost.accounts.user(user) ? undefined : `There is no user ${repr(user)} to run as`;
  } catch (error) {
    return describeError(error);
  }
}

/** What the config, as it was, would now read besides. */
function addedFiles(mainFile: string, before: ConfigSnapshot): string[] {
  const read: string[] = [];
  readConfigFiles(mainFile, 'minion.d/*.conf', (path) => {
    read.push(path);
    return before.get(path)?.bytes;
  });
  return read.filter((path) => !before.get(path) && existsSync(path));
}

function restore(path: string, file: ConfigFile): void {
  mkdirSync(dirname(path), { recursive: true });
  const leadsThereStill = existsSync(path) && realpathSync.native(path) === file.realPath;
  writeAtomically(leadsThereStill ? file.realPath : path, file.bytes, file);
}

/** Says where, or why not. A full /var must not leave the minion with a config that does not load. */
function keepAside(paths: readonly string[], aside: string): string {
  try {
    for (const path of paths) {
      const [refused, copy] = [readIfPresent(path), join(aside, path)];
      if (!refused) continue;
      makePrivateFolder(dirname(copy));
      writeAtomically(copy, refused);
    }
    return `What it left is in ${aside}.`;
  } catch (error) {
    return `What it left could not be kept: ${describeError(error)}`;
  }
}

/** All of them, since half of a change, such as a new master without its fingerprint, may load and still not work. */
function putBack(mainFile: string, before: ConfigSnapshot, aside: string): string {
  const changed = [...before].filter(([path, file]) => file && !readIfPresent(path)?.equals(file.bytes));
  const paths = [...changed.map(([path]) => path), ...addedFiles(mainFile, before)];
  const kept = keepAside(paths, aside);
  for (const path of paths) {
    const file = before.get(path);
    if (file) restore(path, file);
    else removeIfPresent(path);
  }
  return `Put back as before the job: ${paths.join(', ')}. ${kept}`;
}

export async function putBackIfBroken<Result extends { readonly value: Value; readonly retcode: number }>(
  { given, settings }: MinionConfig,
  log: Logger,
  before: ConfigSnapshot,
  result: Result,
): Promise<Result> {
  const mainFile = given.get('conf_file') as string;
  const fault = await faultOf({ mainFile });
  // One that was broken already may take several jobs to mend.
  if (!fault || (await faultOf({ mainFile, readFile: (path) => before.get(path)?.bytes }))) return result;
  const aside = join(settings.data_dir, 'refused-config');
  let outcome: string;
  try {
    outcome = putBack(mainFile, before, aside);
  } catch (error) {
    outcome = `It could not be put back, so do not restart the minion: ${describeError(error)}`;
  }
  const comment = `The minion's config no longer loaded after this job: ${fault}\n${outcome}`;
  log.error(comment);
  return withFailure(result, ['minion', 'check'], 'minion-config', comment);
}
