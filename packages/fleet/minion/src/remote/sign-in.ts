import { lookup } from 'node:dns/promises';
import { join } from 'node:path';
import { type Connection, ConnectionError, connectToMaster, fetchMasterKey, type SignIn } from '@saltern/bus';
import type { MinionSettings } from '@saltern/config';
import {
  adoptSeed,
  followMaster,
  loadSigningKeys,
  pinnedMasterKeyFile,
  readSaltPrivateKey,
  type SigningKeys,
  seededSecret,
  settleIdentity,
  signWithSaltKey,
} from '@saltern/keys';
import { describeError, messageOf, timerMs, UserError } from '@saltern/values';
import { trustMaster, WITH_OTHER_KEYS } from './master-trust.ts';

export type SignInOptions = Pick<SignIn, 'role' | 'onWaiting' | 'onJob' | 'heartbeat'> & {
  readonly signal?: AbortSignal;
};

export type MasterAddress = { readonly host: string; readonly port: number };

const NO_SUCCESSION = 'no succession';
const MOST_TRIES = 4;
const IPV4_ADDRESS = /^((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(\.(?!$)|$)){4}$/;

async function addressOf(host: string, ipv6: boolean): Promise<string> {
  if (/^[^:]+:\d+$|\]:\d+$/.test(host)) {
    throw new UserError(`The setting 'master' names a port: ${host}`, {
      hint: "Leave it out; 'bus_port' sets Saltern's.",
    });
  }
  // Node would answer the same, but only after loading its resolver.
  if (IPV4_ADDRESS.test(host)) return host;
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
    const key = seededSecret(pkiDir) ? undefined : readSaltPrivateKey(join(pkiDir, 'minion.pem'));
    return key && signWithSaltKey(key, text);
  } catch (cause) {
    throw new ConnectionError('denied', `Cannot sign in with this host's Salt key: ${describeError(cause)}`, cause);
  }
}

/** Follows the master of one session from key to key. */
function follower(pkiDir: string, masterKey: Buffer): SignIn['onMasterKeys'] {
  let speaker = masterKey;
  return (keys) => {
    try {
      const trusted = followMaster(pkiDir, speaker, keys);
      if (keys[0]?.equals(trusted)) speaker = trusted;
      return trusted;
    } catch {
      // A minion that cannot write stays with the old key, and the master says so.
      return speaker;
    }
  };
}

async function connect(
  { host, port }: MasterAddress,
  settings: MinionSettings,
  { identity, previous }: SigningKeys,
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
    previous,
    checkMaster(asked) {
      checkMaster?.(asked);
      if (previous && !asked.takesSuccession) throw new ConnectionError(NO_SUCCESSION, 'The master takes no new key');
    },
    onMasterKeys: follower(settings.pki_dir, masterKey),
    signAsSaltMinion: (text) => signAsSaltMinion(settings.pki_dir, text),
    timeoutMs: timerMs(auth_timeout * 1000),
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

/** A key that was rotated reaches the master with the next sign-in, of whichever of the minion's processes. */
export async function signInAt(
  master: MasterAddress,
  settings: MinionSettings,
  options: SignInOptions,
): Promise<Connection> {
  const { pki_dir } = settings;
  await adoptSeed(pki_dir);
  let keys = loadSigningKeys(pki_dir);
  for (let tries = 1; ; tries++) {
    try {
      const connection = await connect(master, settings, keys, options);
      // On a disk that cannot be written, a later sign-in does it.
      if (keys.previous) await settleIdentity(pki_dir, keys.identity).catch(() => {});
      return connection;
    } catch (error) {
      if (!(error instanceof ConnectionError) || tries === MOST_TRIES) throw error;
      const now = loadSigningKeys(pki_dir);
      const wasOvertaken = error.reason === 'denied' && now.identity.publicKey !== keys.identity.publicKey;
      if (error.reason === NO_SUCCESSION && keys.previous) keys = { identity: keys.previous };
      else if (wasOvertaken || error.reason === WITH_OTHER_KEYS) keys = now;
      else throw error;
    }
  }
}
