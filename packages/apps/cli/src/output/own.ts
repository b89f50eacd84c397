import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Logger, MinionSettings } from '@saltern/config';
import { adapted, type Source, syncedCodePath, syncedCodeStamp } from '@saltern/registry';
import type { OutputterDefinition } from '@saltern/runtime';
import { clone, describeError, UserError } from '@saltern/values';
import { nested } from './nested.ts';
import type { Outputter } from './style.ts';

/** A daemon that runs as a user of its own writes the cache, and must not be able to run code as root through it. */
function refuseOthersCode(path: string): void {
  const isTrusted = (each: string): boolean => [0, process.geteuid?.()].includes(statSync(each).uid);
  if (![path, dirname(path)].every(isTrusted))
    throw new UserError(`${path} belongs to another user, so its outputters run only in that user's commands`);
}

/** The outputters that this machine has synced. One that fails loses no result: `nested` prints it. */
export async function ownOutputters(
  settings: Pick<MinionSettings, 'cachedir' | 'config_dir'>,
  log: Logger,
): Promise<Source<Outputter> | undefined> {
  if (syncedCodeStamp(settings, 'output') === undefined) return undefined;
  refuseOthersCode(syncedCodePath(settings, 'output'));
  const { ownSource } = await import('@saltern/runtime');
  return adapted(
    ownSource<OutputterDefinition>(settings, 'output', log),
    (definition, name): Outputter =>
      (value, style) => {
        try {
          const text = definition.print(clone(value));
          if (text !== undefined && typeof text !== 'string') throw new UserError('It must return text');
          return text && style.show(text);
        } catch (error) {
          log.error(`The outputter ${name} failed, fall back to nested. ${describeError(error)}`);
          return nested(value, style);
        }
      },
  );
}
