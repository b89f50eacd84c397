import { createHash } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { UserError } from '@saltern/data';
import type { Context, ReadContext } from '@saltern/engine';
import { makeFolders } from '../file/paths.ts';
import { runOrFail } from '../host/checked-commands.ts';
import { fetchFile } from '../pkg/transactions.ts';
import type { RepoRequest } from './provider.ts';

export type KeyRequest = Pick<RepoRequest, 'key_url' | 'key_text' | 'keyid' | 'keyserver'>;

const ARMOUR = /-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END PGP PUBLIC KEY BLOCK-----/gs;
/** The first byte of a public-key packet, in the old formats and in the new (RFC 9580, 4.2). */
const PUBLIC_KEY_TAGS = [0x98, 0x99, 0x9a, 0xc6];
const KEY_SERVER_TIMEOUT_MS = 120_000;

function withoutArmour(bytes: Buffer): Buffer {
  const bodies = Array.from(bytes.toString('latin1').matchAll(ARMOUR), ([, body = '']) =>
    body.replace(/^\s*(\w+:.*|=.*)$/gm, ''),
  );
  return bodies.length > 0 ? Buffer.concat(bodies.map((body) => Buffer.from(body, 'base64'))) : bytes;
}

/** A key in the form that apt expects of a keyring of that name: armoured for `.asc`, and otherwise binary. */
function keyringContent(key: Buffer, keyring: string): Buffer {
  const binary = withoutArmour(key);
  if (!PUBLIC_KEY_TAGS.includes(binary[0] ?? 0)) throw new UserError('The key is not an OpenPGP public key');
  if (!keyring.endsWith('.asc')) return binary;
  if (binary === key) throw new UserError(`The key is binary, so its keyring ${keyring} must end in .gpg`);
  return key;
}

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

export function asksForKey({ key_url, key_text, keyid, keyserver }: KeyRequest): boolean {
  if (key_url && key_text) throw new UserError("You may not use both 'key_url' and 'key_text'");
  if (!key_url && !key_text && Boolean(keyid?.length) !== Boolean(keyserver)) {
    throw new UserError('both keyserver and keyid options required.');
  }
  return Boolean(key_url ?? key_text ?? keyserver);
}

async function readKey(context: ReadContext, { key_url, key_text = '' }: KeyRequest): Promise<Buffer> {
  if (key_url === undefined) return Buffer.from(key_text);
  return context.host.files.read(await fetchFile(context, key_url)) ?? Buffer.alloc(0);
}

/** gpg checks that the server's answer is the key that was asked for. */
async function receiveKey({ host: { commands, files } }: Context, request: KeyRequest): Promise<Buffer> {
  const [ids, home] = [keyIdsOf(request), mkdtempSync(`${tmpdir()}/saltern-gpg-`)];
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

const isOnServer = ({ key_url, key_text }: KeyRequest): boolean => (key_url ? /^https?:/i.test(key_url) : !key_text);

/** A key on a server is taken to be in place while its keyring exists, so that a run needs no network for it. */
export async function hasKey(context: ReadContext, request: KeyRequest, keyring: string): Promise<boolean> {
  const current = context.host.files.read(keyring);
  if (isOnServer(request)) return Boolean(current?.length);
  const wanted = keyringContent(await readKey(context, request), keyring);
  return current?.includes(wanted) ?? false;
}

export async function installKey(context: Context, request: KeyRequest, keyring: string): Promise<void> {
  const key =
    (request.key_url ?? request.key_text) ? await readKey(context, request) : await receiveKey(context, request);
  const content = keyringContent(key, keyring);
  makeFolders(context.host.files, dirname(keyring), { mode: 0o755 });
  context.host.files.write(keyring, content, { mode: 0o644 });
}
