import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Logger } from '@saltern/config';
import { adapted, type Source, syncedCodePath, syncedCodeStamp } from '@saltern/registry';
import type { OutputterDefinition, OwnCodeSettings } from '@saltern/runtime';
import { clone, describeError, type Mapping, UserError, type Value } from '@saltern/values';
import { nested } from './nested.ts';
import type { Outputter } from './style.ts';

/** A daemon that runs as a user of its own writes the cache, and must not be able to run code as root through it. */
function withoutOthersCode(settings: OwnCodeSettings): OwnCodeSettings {
  const { cachedir, extension_modules: extensions } = settings;
  const path = syncedCodePath(settings, 'output');
  const isTrusted = (each: string): boolean =>
    !existsSync(each) || [0, process.geteuid?.()].includes(statSync(each).uid);
  if ([cachedir, dirname(path), path].every(isTrusted)) return settings;
  if (existsSync(path))
    throw new UserError(`${path} belongs to another user, so its outputters run only in that user's commands`);
  // That user could still put some there before it is read.
  const kept = extensions?.startsWith(`${cachedir}/`) ? undefined : extensions;
  return { ...settings, cachedir: '/nonexistent', extension_modules: kept };
}

/** Python answers later, so these do too. */
export type LateOutputter = (...given: Parameters<Outputter>) => Promise<string | undefined>;

const isScalar = (value: unknown): value is Value => ['string', 'number', 'boolean'].includes(typeof value);

/** The outputters that this machine has synced or can borrow. One that fails loses no result: `nested` prints it. */
export async function ownOutputters(
  settings: OwnCodeSettings,
  log: Logger,
): Promise<Source<LateOutputter> | undefined> {
  if (syncedCodeStamp(settings, 'output') === undefined && settings.borrow_from === undefined) return undefined;
  const trusted = withoutOthersCode(settings);
  const { createCatalog } = await import('@saltern/runtime');
  const opts: Mapping = new Map(Object.entries(settings).filter(([, value]) => isScalar(value)) as [string, Value][]);
  return adapted(
    createCatalog(trusted, log).own?.<OutputterDefinition>('output'),
    (definition, name): LateOutputter =>
      async (value, style) => {
        try {
          const text = await definition.print(clone(value), { opts, log });
          if (text !== undefined && typeof text !== 'string') throw new UserError('It must return text');
          return text && style.show(text);
        } catch (error) {
          log.error(`The outputter ${name} failed, fall back to nested. ${describeError(error)}`);
          return nested(value, style);
        }
      },
  );
}
