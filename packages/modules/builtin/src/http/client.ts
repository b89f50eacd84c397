import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { ReadContext } from '@saltern/kit';
import { urlWithoutLogin } from '@saltern/text';
import { messageOf, UserError } from '@saltern/values';
import { proxyOptions } from './proxy.ts';

const MOST_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
/** Any other header may be a credential, such as `X-Vault-Token`, and does not follow a redirect to another server. */
const HARMLESS_HEADER = /^(accept(-.*)?|content-.*|if-.*|user-agent|range|cache-control)$/;
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

export interface HttpRequest {
  readonly url: string;
  readonly method?: string;
  /** By their names in lower case. */
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
  /** Only `false` turns the check of the server's certificate off. */
  readonly verifyTls?: boolean;
  readonly caBundle?: string;
  /** The files of a client certificate and of its key. */
  readonly certificate?: readonly string[];
  readonly timeoutSeconds?: number;
}

/** A URL that is safe to show. */
export const withoutPassword = (url: string): string => urlWithoutLogin(url, '<redacted>');

function parseUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new UserError(`${withoutPassword(text)} is not an http or https URL`);
}

/** Node trusts only its own list of authorities, which lacks those that the machine's owner has added. */
function tlsOptions({ verifyTls, caBundle, certificate = [] }: HttpRequest, { host, settings }: ReadContext): object {
  const read = (path: string | undefined): Buffer | undefined => {
    const bytes = path === undefined ? undefined : host.files.read(path);
    if (path !== undefined && bytes === undefined) throw new UserError(`The file ${path} does not exist`);
    return bytes;
  };
  const bundle = caBundle ?? settings.ca_bundle ?? process.env.SSL_CERT_FILE;
  return {
    rejectUnauthorized: verifyTls !== false,
    ca: read(bundle ?? SYSTEM_BUNDLES.find((path) => host.files.status(path))),
    cert: read(certificate[0]),
    key: read(certificate.at(-1)),
  };
}

async function exchange(url: URL, request: HttpRequest, context: ReadContext): Promise<IncomingMessage> {
  const secure = url.protocol === 'https:';
  const transport = secure ? await import('node:https') : await import('node:http');
  const proxied = await proxyOptions(url, context.settings);
  const outgoing = transport.request(url, {
    method: request.method,
    agent: false,
    ...proxied,
    headers: { 'user-agent': 'Saltern', ...request.headers, ...proxied.headers },
    ...(secure ? tlsOptions(request, context) : {}),
  });
  let response: IncomingMessage | undefined;
  const giveUp = new AbortController();
  const limit = (seconds: number, what: string): NodeJS.Timeout =>
    setTimeout(() => {
      const error = new Error(`${what} timed out after ${seconds} s`);
      // A request that still waits for its proxy has no socket, and so reports nothing when it is destroyed.
      giveUp.abort(error);
      (response ?? outgoing).destroy(error);
    }, seconds * 1000);
  const connecting = limit(context.settings.http_connect_timeout, 'Connecting');
  const whole = limit(request.timeoutSeconds ?? context.settings.http_request_timeout, 'The request');
  const stopTimers = (): void => [connecting, whole].forEach(clearTimeout);
  outgoing.once('socket', (socket) => {
    if (socket.connecting) socket.once('connect', () => clearTimeout(connecting));
    else clearTimeout(connecting);
  });
  outgoing.once('close', stopTimers);
  // Once there is a response, its reader is the one to hear of a broken connection.
  outgoing.on('error', (error) => response?.destroy(error));
  outgoing.end(request.body);
  [response] = await once(outgoing, 'response', giveUp).catch((error: unknown) => {
    stopTimers();
    throw giveUp.signal.reason ?? error;
  });
  return response as IncomingMessage;
}

function redirected(request: HttpRequest, status: number, sameOrigin: boolean): HttpRequest {
  const kept = Object.entries(request.headers ?? {}).filter(([name]) => sameOrigin || HARMLESS_HEADER.test(name));
  const becomesGet = status === 303 ? request.method !== 'HEAD' : status < 303 && request.method === 'POST';
  return { ...request, headers: Object.fromEntries(kept), ...(becomesGet && { method: 'GET', body: undefined }) };
}

/** Follows redirects. The caller reads the response to its end, or destroys it. */
export async function sendRequest(first: HttpRequest, context: ReadContext): Promise<IncomingMessage> {
  let [url, request] = [parseUrl(first.url), first];
  for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
    const response = await exchange(url, request, context).catch((cause: unknown) => {
      throw new UserError(messageOf(cause instanceof AggregateError ? cause.errors[0] : cause), { cause });
    });
    const { statusCode = 0, headers } = response;
    if (!REDIRECTS.has(statusCode) || headers.location === undefined) return response;
    response.destroy();
    const next = parseUrl(headers.location, url);
    [url, request] = [next, redirected(request, statusCode, next.origin === url.origin)];
  }
  throw new UserError(`More than ${MOST_REDIRECTS} redirects`);
}
