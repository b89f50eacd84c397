import { lookup } from 'node:dns/promises';
import { join } from 'node:path';
import { type Connection, ConnectionError, connectToMaster, fetchMasterKey, type SignIn } from '@saltern/bus';
import type { MinionSettings } from '@saltern/config';
import { type Identity, pinnedMasterKeyFile, readSaltPrivateKey, signWithSaltKey } from '@saltern/keys';
import { describeError, messageOf, UserError } from '@saltern/values';
import { trustMaster } from './master-trust.ts';

export type SignInOptions = Pick<SignIn, 'role' | 'onWaiting' | 'onJob' | 'heartbeat'> & {
  readonly signal?: AbortSignal;
};

export type MasterAddress = { readonly host: string; readonly port: number };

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

function signAsSaltMinion(pkiDir: string, text: Buffer): Buffer | undefined {
  try {
    const key = readSaltPrivateKey(join(pkiDir, 'minion.pem'));
    return key && signWithSaltKey(key, text);
  } catch (cause) {
    throw new ConnectionError('denied', `Cannot sign in with this host's Salt key: ${describeError(cause)}`, cause);
  }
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
  const { masterKey, checkMaster } = await trustMaster(settings, address, () => offeredKey(address, port, signal));
  const connection = await connectToMaster({
    ...options,
    address,
    port,
    masterKey,
    id,
    identity,
    checkMaster,
    signAsSaltMinion: (text) => signAsSaltMinion(settings.pki_dir, text),
    timeoutMs: auth_timeout * 1000,
    requestTimeoutMs: settings.request_channel_timeout * 1000,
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
