import type { Context, ReadContext } from '@saltern/engine';
import type { HttpExchange, HttpResponse, Network } from '@saltern/host';
import { SYSTEM_BUNDLES } from '@saltern/host';
import { urlWithoutLogin } from '@saltern/text';
import { messageOf, UserError } from '@saltern/values';

const MOST_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
/** Any other header may be a credential, such as `X-Vault-Token`, and does not follow a redirect to another server. */
const HARMLESS_HEADER = /^(accept(-.*)?|content-.*|if-.*|user-agent|range|cache-control)$/;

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
  /** Only `false` makes a redirect the response. */
  readonly followsRedirects?: boolean;
}

/** A URL that is safe to show. */
export const withoutPassword = (url: string): string => urlWithoutLogin(url, '<redacted>');

export const basicLogin = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

function parseUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new UserError(`${withoutPassword(text)} is not an http or https URL`);
}

/** Node trusts only its own list of authorities, which lacks those that the machine's owner has added. */
function tlsOptions(
  { verifyTls, caBundle, certificate = [] }: HttpRequest,
  { host, settings }: ReadContext,
): HttpExchange['tls'] {
  const read = (path: string | undefined): Buffer | undefined => {
    const bytes = path === undefined ? undefined : host.files.read(path);
    if (path !== undefined && bytes === undefined) throw new UserError(`The file ${path} does not exist`);
    return bytes;
  };
  const bundle = caBundle ?? settings.ca_bundle ?? host.process.env.SSL_CERT_FILE;
  return {
    rejectUnauthorized: verifyTls !== false,
    ca: read(bundle ?? SYSTEM_BUNDLES.find((path) => host.files.status(path))),
    cert: read(certificate[0]),
    key: read(certificate.at(-1)),
  };
}

function redirected(request: HttpRequest, status: number, sameOrigin: boolean): HttpRequest {
  const kept = Object.entries(request.headers ?? {}).filter(([name]) => sameOrigin || HARMLESS_HEADER.test(name));
  const becomesGet = status === 303 ? request.method !== 'HEAD' : status < 303 && request.method === 'POST';
  return { ...request, headers: Object.fromEntries(kept), ...(becomesGet && { method: 'GET', body: undefined }) };
}

function exchangeOf(url: URL, request: HttpRequest, context: ReadContext): HttpExchange {
  const { proxy_host, proxy_port, proxy_username, proxy_password = '', no_proxy } = context.settings;
  const headers: Record<string, string> = proxy_username
    ? { 'proxy-authorization': basicLogin(proxy_username, proxy_password) }
    : {};
  return {
    url,
    method: request.method,
    headers: { 'user-agent': 'Saltern', ...request.headers },
    body: request.body,
    tls: url.protocol === 'https:' ? tlsOptions(request, context) : undefined,
    proxy: proxy_host && !no_proxy.includes(url.hostname) ? { host: proxy_host, port: proxy_port, headers } : undefined,
    connectSeconds: context.settings.http_connect_timeout,
    timeoutSeconds: request.timeoutSeconds ?? context.settings.http_request_timeout,
  };
}

async function followRedirects(first: HttpRequest, context: ReadContext, send: Network['send']): Promise<HttpResponse> {
  let [url, request] = [parseUrl(first.url), first];
  for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
    const response = await send(exchangeOf(url, request, context)).catch((cause: unknown) => {
      throw new UserError(messageOf(cause instanceof AggregateError ? cause.errors[0] : cause), { cause });
    });
    const { statusCode = 0, headers } = response;
    if (first.followsRedirects === false || !REDIRECTS.has(statusCode) || headers.location === undefined)
      return response;
    response.destroy();
    const next = parseUrl(headers.location, url);
    [url, request] = [next, redirected(request, statusCode, next.origin === url.origin)];
  }
  throw new UserError(`More than ${MOST_REDIRECTS} redirects`);
}

/** Follows redirects, and obeys the minion's proxy, authorities and timeouts. */
export const sendRequest = (request: HttpRequest, context: Context): Promise<HttpResponse> =>
  followRedirects(request, context, context.host.network.send);

/** As `sendRequest`, for a GET, which a state may send while it inspects. */
export const getUrl = (request: Omit<HttpRequest, 'method' | 'body'>, context: ReadContext): Promise<HttpResponse> =>
  followRedirects(request, context, context.host.network.get);
