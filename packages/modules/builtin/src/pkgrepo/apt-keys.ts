import { createHash } from 'node:crypto';
import { dirname } from 'node:path';
import { type Context, perform, type ReadContext, runOrFail, step } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { fetchFile } from '../pkg/transactions.ts';
import { hasId, keyringContent, keysIn, type PublicKey, requireKeys, withKeys } from './keyring.ts';
import type { RepoRequest } from './provider.ts';

type KeyRequest = Pick<RepoRequest, 'key_url' | 'key_text' | 'keyid' | 'keyserver' | 'allow_insecure_key'>;

const KEY_SERVER_TIMEOUT_MS = 120_000;

function keyIdsOf({ keyid = [] }: KeyRequest): string[] {
  const bad = keyid.find((id) => !/^(0x)?[0-9a-f]{8,64}$/i.test(id));
  if (bad !== undefined) throw new UserError(`'${bad}' is not the id or fingerprint of a key`);
  return keyid.map((id) => id.replace(/^0x/i, '').toUpperCase());
}

/** Where a key goes that has no `signed-by`, and so is trusted for every repository, as with apt-key. */
export function trustedKeyring(request: KeyRequest): string {
  const origin = request.key_url ?? request.key_text;
  const name =
    origin === undefined ? keyIdsOf(request).join('-') : createHash('sha256').update(origin).digest('hex').slice(0, 16);
  return `/etc/apt/trusted.gpg.d/saltern-${name}.gpg`;
}

export function asksForKey({ key_url, key_text, keyid, keyserver, allow_insecure_key }: KeyRequest): boolean {
  if (allow_insecure_key === false && /^http:/i.test(key_url ?? '')) {
    throw new UserError("Cannot have 'key_url' using http with 'allow_insecure_key' set to False");
  }
  if (key_url && key_text) throw new UserError("You may not use both 'key_url' and 'key_text'");
  if (!key_url && !key_text && Boolean(keyid?.length) !== Boolean(keyserver)) {
    throw new UserError('both keyserver and keyid options required.');
  }
  return Boolean(key_url ?? key_text ?? keyserver);
}

const readKeyFile = async (context: ReadContext, { key_url, key_text = '' }: KeyRequest) =>
  key_url ? context.host.files.read(await fetchFile(context, key_url)) : Buffer.from(key_text);

/** A `keyid` beside `key_url` or `key_text` says which of their keys are meant. */
function chosenKeys(file: Buffer | undefined, request: KeyRequest): PublicKey[] {
  const keys = requireKeys(file);
  const ids = keyIdsOf(request);
  const absent = ids.find((id) => !keys.some((key) => hasId(key, id)));
  if (absent !== undefined)
    throw new UserError(`The key ${absent} is not in ${request.key_url ? 'key_url' : 'key_text'}`);
  return keys.filter((key) => ids.length === 0 || ids.some((id) => hasId(key, id)));
}

export const readKeys = async (context: ReadContext, request: KeyRequest): Promise<PublicKey[]> =>
  chosenKeys(await readKeyFile(context, request), request);

/** gpg checks that the server's answer is the key that was asked for. */
async function receiveKey({ host }: Context, request: KeyRequest): Promise<Buffer> {
  const { commands, files } = host;
  const [ids, home] = [keyIdsOf(request), files.temporaryPath(host.process.temporaryFolder())];
  files.makeDirectory(home, { mode: 0o700 });
  const gpg = ['gpg', '--batch', '--homedir', home];
  try {
    const options = { failure: 'Error: key retrieval failed', timeoutMs: KEY_SERVER_TIMEOUT_MS };
    await runOrFail(commands, [...gpg, `--keyserver=${request.keyserver}`, '--recv-keys', ...ids], options);
    return Buffer.from(await runOrFail(commands, [...gpg, '--armor', '--export', ...ids]));
  } finally {
    if (commands.which('gpgconf')) await commands.run(['gpgconf', '--homedir', home, '--kill', 'all']);
    files.remove(home);
  }
}

/** A key server is asked only for a key that the keyring lacks. A web server that is down leaves the keyring as it is. */
export async function reviewKey(
  context: ReadContext,
  request: KeyRequest,
  keyring: string,
): Promise<{ isCurrent: boolean; warnings?: string[] }> {
  const current = keysIn(context.host.files.read(keyring));
  const hasIds = keyIdsOf(request).every((id) => current.some((key) => hasId(key, id)));
  if (!(request.key_url ?? request.key_text)) return { isCurrent: hasIds };
  let file: Buffer | undefined;
  try {
    file = await readKeyFile(context, request);
  } catch (error) {
    if (!(error instanceof UserError && /^https?:/i.test(request.key_url ?? '') && current.length > 0 && hasIds))
      throw error;
    return { isCurrent: true, warnings: [`${keyring} could not be compared with its key_url. ${error.message}`] };
  }
  return { isCurrent: chosenKeys(file, request).every(({ bytes }) => current.some((key) => key.bytes.equals(bytes))) };
}

/** In a keyring that is not shared, the key takes the place of all others, so that a retired one is trusted no more. */
export async function installKey(
  context: Context,
  { request, keyring, isShared }: { request: KeyRequest; keyring: string; isShared: boolean },
): Promise<void> {
  const isGiven = request.key_url ?? request.key_text;
  const added = isGiven ? await readKeys(context, request) : requireKeys(await receiveKey(context, request));
  const current = isShared ? context.host.files.read(keyring) : undefined;
  const kept = keysIn(current);
  if (current?.length && kept.length === 0) {
    throw new UserError(`The key cannot be added to ${keyring}, which holds something other than OpenPGP public keys`);
  }
  const write = step.write(keyring, keyringContent(withKeys(kept, added), keyring), { mode: 0o644 });
  await perform(context, [step.folder(dirname(keyring), { mode: 0o755 }), write]);
}
