import { AccessError, type Credentials, MasterSocket } from '@saltern/client';
import { repr } from '@saltern/values';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Entry, Site } from './app.ts';
import { HttpError } from './http-error.ts';
import { socketFolderOf } from './master-link.ts';
import { ownRefusal } from './refusals.ts';

export const COOKIE = 'session_id';

export const noCredentials = (): AccessError =>
  new AccessError('authentication', 'Authentication error occurred. The request has no credentials.');

/** The only way to the master. It takes credentials, since a request without any would be the master's own user's. */
export const masterFor = (site: Site, credentials: Credentials, signal?: AbortSignal): MasterSocket =>
  new MasterSocket(socketFolderOf(site.master.sock_dir), { credentials, signal });

export function callerOf({ caller }: FastifyRequest): NonNullable<FastifyRequest['caller']> {
  if (!caller) throw noCredentials();
  return caller;
}

/** Aborts when the caller hangs up before the answer is complete. A job that has started goes on. */
export function hangUpOf({ raw }: FastifyReply): AbortSignal {
  const hangingUp = new AbortController();
  raw.once('close', () => raw.writableFinished || hangingUp.abort());
  return hangingUp.signal;
}

export const addressOf = (request: FastifyRequest): string => request.ip?.replace(/^::ffff:(?=\d+\.)/, '') ?? 'unknown';

/**
 * Whether a browser says that a page of another origin made this request. A page cannot forge these headers, and
 * programs such as curl send none of them.
 */
export function isCrossOrigin({ headers, host }: FastifyRequest): boolean {
  const site = headers['sec-fetch-site'];
  if (site !== undefined) return site !== 'same-origin' && site !== 'none';
  const source = headers.origin ?? headers.referer;
  return source !== undefined && !(URL.canParse(source) && new URL(source).host === host);
}

export const cookieOptionsOf = ({ settings }: Site) =>
  ({ path: settings.root_prefix || '/', httpOnly: true, sameSite: 'strict', secure: 'auto' }) as const;

export function originOf({ settings }: Site, request: FastifyRequest): Pick<Credentials, 'address' | 'admitted'> {
  const address = addressOf(request);
  const admits = (allowed: string[]): boolean => allowed.includes(address) || allowed.includes('*');
  const admitted = settings.api_acl && new Map([...settings.api_acl].map(([name, allowed]) => [name, admits(allowed)]));
  return { address, admitted };
}

export function passwordOf(
  site: Site,
  request: FastifyRequest,
  { eauth, username, password = '' }: { eauth?: string; username?: string; password?: string },
): Credentials {
  if (eauth === undefined || username === undefined)
    throw new AccessError('authentication', "Authentication error occurred. Give 'eauth', 'username' and 'password'.");
  const { address, admitted } = originOf(site, request);
  if (admitted && !(admitted.get(username) ?? admitted.get('*')))
    throw ownRefusal(
      new AccessError('authentication', `Authentication error occurred. ${repr(username)} may not log in from here.`),
      `${admitted.has(username) ? repr(username) : 'The name'} may not log in from there, by api_acl.`,
    );
  return { kind: 'password', eauth, username, password, address, admitted };
}

function shownBy(site: Site, request: FastifyRequest, entry: Entry): Credentials {
  const { headers } = request;
  const [, scheme = '', proof = ''] = /^(\w+) +(\S+)$/.exec(headers.authorization ?? '') ?? [];
  const inAddress = { ...(request.query as object), ...(request.params as object) } as Record<string, unknown>;
  const token = [
    headers['x-auth-token'],
    scheme.toLowerCase() === 'bearer' && proof,
    entry === 'stream' && (inAddress.token ?? inAddress.salt_token),
  ].find((given) => typeof given === 'string' && given !== '');
  if (typeof token === 'string') return { kind: 'token', token, address: addressOf(request) };

  if (entry === 'scraper' && scheme.toLowerCase() === 'basic') {
    const [, eauth, username, password] = /^(\w+)\/([^:]+):(.*)$/s.exec(Buffer.from(proof, 'base64').toString()) ?? [];
    return passwordOf(site, request, { eauth, username, password });
  }
  const cookie = site.settings.enable_sessions ? request.cookies[COOKIE] : undefined;
  if (!cookie) throw noCredentials();
  if (isCrossOrigin(request))
    throw ownRefusal(new HttpError(403, 'A page of another origin cannot use the login in the cookie'));
  return { kind: 'token', token: cookie, address: addressOf(request) };
}

/** Runs before a body is read. The master checks the credentials here, and again for all that is asked with them. */
export async function identifyCaller(site: Site, request: FastifyRequest): Promise<void> {
  await site.catchUp?.();
  const { authorized_ips } = site.settings;
  if (authorized_ips && !authorized_ips.includes(addressOf(request)))
    throw ownRefusal(new HttpError(403, 'Bad IP'), 'The address is not in authorized_ips.');
  const { entry = 'session' } = request.routeOptions.config;
  if (entry === 'open' || entry === 'body' || request.is404) return;
  const credentials = shownBy(site, request, entry);
  request.caller = { credentials, login: await masterFor(site, credentials).ask('whoami', {}) };
}
