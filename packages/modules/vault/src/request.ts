import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { parseJson, toJson } from '@saltern/codecs';
import { type Context, sendRequest } from '@saltern/kit';
import { isMapping, type Loose, type Mapping, messageOf, str, UserError } from '@saltern/values';
import type { Server, Surroundings } from './config.ts';

const TIMEOUT_SECONDS = 30;
const LARGEST_ANSWER_BYTES = 64 * 2 ** 20;

export interface VaultRequest {
  readonly method: string;
  /** Below `/v1/`. */
  readonly path: string;
  readonly query?: Readonly<Record<string, string>>;
  readonly body?: Loose;
}

export class VaultError extends UserError {
  constructor(
    readonly status: number,
    readonly reasons: readonly string[],
    path: string,
  ) {
    super(`Vault answered ${status} for ${path}: ${reasons.join('; ').replace(/\s+/g, ' ').trim() || 'not found'}`);
  }
}

/** For a path that no engine serves, the status is the same, but Vault gives a reason. */
export const isMissing = (error: unknown): boolean =>
  error instanceof VaultError && error.status === 404 && error.reasons.length === 0;

export function segmentsOf(path: string): string[] {
  const segments = path.split('/').filter(Boolean);
  if (segments.length > 0 && !segments.some((one) => one === '.' || one === '..')) return segments;
  throw new UserError(`'${path}' is not a path in Vault`);
}

function authoritiesOf({ verify }: Server, { host, settings }: Surroundings): string | undefined {
  if (typeof verify !== 'string') return undefined;
  if (!verify.includes('-----BEGIN ')) return verify;
  const path = join(settings.cachedir, 'vault', `${createHash('sha256').update(verify).digest('hex')}.pem`);
  if (!host.storage.has(path)) host.storage.write(path, verify);
  return path;
}

async function exchange(server: Server, token: string | undefined, request: VaultRequest, around: Surroundings) {
  const path = segmentsOf(request.path).map(encodeURIComponent).join('/');
  const query = request.query ? `?${new URLSearchParams(request.query)}` : '';
  const sendTo = (url: string) =>
    sendRequest(
      {
        url,
        method: request.method,
        headers: {
          'content-type': request.method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
          'x-vault-request': 'true',
          ...(token && { 'x-vault-token': token }),
          ...(server.namespace && { 'x-vault-namespace': server.namespace }),
        },
        body: request.body === undefined ? undefined : toJson(request.body),
        verifyTls: server.verify !== false,
        caBundle: authoritiesOf(server, around),
        timeoutSeconds: TIMEOUT_SECONDS,
        followsRedirects: false,
      },
      around as Context,
    );
  const url = `${server.url.replace(/\/+$/, '')}/v1/${path}${query}`;
  let response = await sendTo(url);
  // A standby names the active node, which needs the token too.
  if (response.statusCode === 307 && response.headers.location !== undefined) {
    response.destroy();
    const active = new URL(response.headers.location, url);
    if (new URL(url).protocol === 'https:' && active.protocol !== 'https:')
      throw new UserError('it redirects to an address without TLS');
    response = await sendTo(active.href);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > LARGEST_ANSWER_BYTES) throw new UserError('its answer is larger than 64 MiB');
    chunks.push(chunk);
  }
  return { status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString() };
}

/** Vault's answer, which is empty for a 204. Any status but a success is a `VaultError`. */
export async function send(
  server: Server,
  token: string | undefined,
  request: VaultRequest,
  around: Surroundings,
): Promise<Mapping> {
  segmentsOf(request.path);
  const { status, text } = await exchange(server, token, request, around).catch((cause: unknown) => {
    throw new UserError(`Vault cannot be reached: ${messageOf(cause)}`, { cause });
  });
  if (status === 204) return new Map();
  // A proxy's own 404 must not pass for a secret that does not exist.
  const answer = text.startsWith('{') ? parseJson(text) : undefined;
  if (!isMapping(answer)) throw new VaultError(status, ['the answer is not JSON'], request.path);
  if (status >= 200 && status < 300) return answer;
  throw new VaultError(status, [answer.get('errors') ?? answer.get('warnings') ?? []].flat().map(str), request.path);
}
