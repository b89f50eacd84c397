import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Context } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { type GpgResult, type Place, runGpg } from './gnupg.ts';
import { isKey, type Key, keyIdOf, parseKeys, TRUST_LEVELS, type TrustLevel } from './listing.ts';

const LIST = ['--with-colons', '--fingerprint'];

/** In a folder of its own, so that nothing gets into a user's keys before it is chosen. */
async function inScratchHome<T>(context: Context, work: (place: Place) => Promise<T>): Promise<T> {
  const { storage } = context.host;
  const gnupghome = storage.makeFolder(join(context.settings.cachedir, 'gpg', randomUUID()));
  return work({ gnupghome }).finally(() => storage.remove(gnupghome));
}

export const keysIn = (context: Context, stdin: string | Uint8Array): Promise<Key[]> =>
  inScratchHome(context, async (place) =>
    parseKeys((await runGpg(context, place, ['--no-autostart', ...LIST, '--show-keys'], { stdin })).bytes.toString()),
  );

/** Of the keys in a text, the public parts of those with these ids. Nothing if it has none of them. */
export const selectKeys = (
  context: Context,
  stdin: string | Uint8Array,
  ids: readonly string[],
): Promise<Buffer | undefined> =>
  inScratchHome(context, async (place) => {
    await runGpg(context, place, ['--no-autostart', '--import'], { stdin });
    const all = parseKeys((await runGpg(context, place, [...LIST, '--list-keys'])).bytes.toString());
    const chosen = all.filter((key) => ids.some((id) => isKey(key, id))).map(({ fingerprint }) => fingerprint);
    return chosen.length > 0 ? (await runGpg(context, place, ['--export', '--', ...chosen])).bytes : undefined;
  });

export const importKeys = (context: Context, place: Place, stdin: string | Uint8Array): Promise<GpgResult> =>
  runGpg(context, place, ['--import'], { stdin });

/** GnuPG drops whatever the server sends beside the keys that were asked for. */
export const receiveKeys = (
  context: Context,
  place: Place,
  server: string,
  ids: readonly string[],
): Promise<GpgResult> =>
  runGpg(context, place, ['--keyserver', server, '--recv-keys', '--', ...ids.map((id) => `0x${keyIdOf(id)}`)]);

export function orFail(result: GpgResult): void {
  if (result.status !== 0) throw new UserError(result.complaint);
}

export const setTrust = (context: Context, place: Place, { fingerprint }: Key, level: TrustLevel): Promise<void> =>
  runGpg(context, place, ['--import-ownertrust'], {
    stdin: `${fingerprint}:${TRUST_LEVELS.indexOf(level) + 1}:\n`,
  }).then(orFail);

export const deleteKey = (context: Context, place: Place, { fingerprint }: Key, withSecret = false): Promise<void> =>
  runGpg(context, place, [
    '--yes',
    withSecret ? '--delete-secret-and-public-key' : '--delete-keys',
    '--',
    fingerprint,
  ]).then(orFail);
