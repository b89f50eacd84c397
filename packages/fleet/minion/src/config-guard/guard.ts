import { realpathSync, statSync } from 'node:fs';
import { type Logger, type MinionConfig, readConfigFiles } from '@saltern/config';
import { readIfPresent } from '@saltern/disk';
import type { Value } from '@saltern/values';
import type { ConfigFile, ConfigSnapshot } from './put-back.ts';

function fileAt(path: string): ConfigFile | undefined {
  const bytes = readIfPresent(path);
  if (!bytes) return undefined;
  const { mode, uid, gid } = statSync(path);
  return { bytes, realPath: realpathSync.native(path), mode: mode & 0o7777, owner: { uid, gid } };
}

function snapshotOf(mainFile: string): ConfigSnapshot | undefined {
  const files = new Map<string, ConfigFile | undefined>();
  try {
    readConfigFiles(mainFile, 'minion.d/*.conf', (path) => files.set(path, fileAt(path)).get(path)?.bytes);
    return files;
  } catch {
    return undefined;
  }
}

const sameBytes = (one?: ConfigFile, other?: ConfigFile): boolean =>
  one && other ? one.bytes.equals(other.bytes) : one === other;

const areSame = (before: ConfigSnapshot, after?: ConfigSnapshot): boolean =>
  before.size === after?.size && [...before].every(([path, file]) => sameBytes(file, after.get(path)));

/** Runs a job. If the minion's config loaded before it and does not after it, the files are put back and the job fails. */
export async function guardingConfig<Result extends { readonly value: Value; readonly retcode: number }>(
  config: MinionConfig,
  log: Logger,
  job: () => Promise<Result>,
): Promise<Result> {
  const mainFile = config.given.get('conf_file') as string;
  const before = snapshotOf(mainFile);
  const result = await job();
  if (!before || areSame(before, snapshotOf(mainFile))) return result;
  return (await import('./put-back.ts')).putBackIfBroken(config, log, before, result);
}
