import { lookup } from 'node:dns/promises';
import { rmSync } from 'node:fs';
import { type Connection, ConnectionError, connectToMaster, fetchMasterKey, type SignIn } from '@saltern/bus';
import type { MinionSettings } from '@saltern/config';
import { messageOf, UserError } from '@saltern/data';
import { fingerprintOf, type Identity, loadOrCreateKeyFile, pinnedMasterKeyFile, readKeyFile } from '@saltern/keys';

export type SignInOptions = Pick<SignIn, 'role' | 'onWaiting' | 'onJob' | 'heartbeat'> & {
  readonly signal?: AbortSignal;
};

export type MasterAddress = { readonly host: string; readonly port: number };

const KEY_BYTES = 32;

async function addressOf(host: string, ipv6: boolean): Promise<string> {
  if (/^[^:]+:\d+$|\]:\d+$/.test(host)) {
    throw new UserError(`The setting 'master' names a port: ${host}`, {
      hint: "Leave it out; 'bus_port' sets Saltern's.",
    });
  }
  const name = host.replace(/^\[|\]$/g, '');
  try {
    return (await lookup(name, { family: ipv6 || name.includes(':') ? 0 : 4 })).address;
  } catch (cause) {
    throw new ConnectionError('unresolved', `The master's name '${host}' does not resolve: ${messageOf(cause)}`, cause);
  }
}

async function offeredKey(address: string, port: number, signal?: AbortSignal): Promise<Buffer> {
  try {
    return await fetchMasterKey(address, port + 1, signal);
  } catch (cause) {
    throw new ConnectionError(
      'unreachable',
      `No master answers at ${address}:${port + 1} (${messageOf(cause)}). Is it running, and are ports ${port} and ${port + 1} open?`,
      cause,
    );
  }
}

/** The key that `master_finger` names; without that setting, the first one seen. */
async function trustedKey(
  settings: MinionSettings,
  address: string,
  port: number,
  signal?: AbortSignal,
): Promise<Buffer> {
  const file = pinnedMasterKeyFile(settings.pki_dir);
  const wanted = settings.master_finger?.trim().toLowerCase();
  const isTrusted = (key: Buffer): boolean => !wanted || fingerprintOf(key) === wanted;
  const pinned = readKeyFile(file, KEY_BYTES);
  if (pinned && isTrusted(pinned)) return pinned;
  const offered = await offeredKey(address, port, signal);
  if (!isTrusted(offered)) {
    const message = `The master at ${address} has the fingerprint ${fingerprintOf(offered)}, not that of 'master_finger'. 'salt-key -F' prints a master's own.`;
    throw new ConnectionError('impostor', message);
  }
  if (pinned) rmSync(file);
  return loadOrCreateKeyFile(file, KEY_BYTES, () => offered);
}

export async function signInAt(
  { host, port }: MasterAddress,
  settings: MinionSettings,
  identity: Identity,
  options: SignInOptions,
): Promise<Connection> {
  const { id, auth_timeout } = settings;
  const { signal } = options;
  const address = await addressOf(host, settings.ipv6);
  const masterKey = await trustedKey(settings, address, port, signal);
  const connection = await connectToMaster({
    ...options,
    address,
    port,
    masterKey,
    id,
    identity,
    timeoutMs: auth_timeout * 1000,
  });
  const abort = (): void => connection.close();
  signal?.addEventListener('abort', abort);
  void connection.closed.then(() => signal?.removeEventListener('abort', abort));
  if (signal?.aborted) abort();
  try {
    await connection.signedIn;
    return connection;
  } catch (error) {
    // ZeroMQ only drops a connection that was made with the wrong key, so ask what key is there.
    if (
      (error as ConnectionError).reason !== 'unreachable' ||
      (await offeredKey(address, port, signal)).equals(masterKey)
    )
      throw error;
    const cure = `If its key was replaced on purpose, delete ${pinnedMasterKeyFile(settings.pki_dir)}`;
    throw new ConnectionError(
      'impostor',
      `The master at ${address} does not have the key that this minion trusts. ${cure}`,
    );
  }
}
