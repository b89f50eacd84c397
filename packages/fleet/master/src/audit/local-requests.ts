import type { Credentials, JobRequest } from '@saltern/client';
import type { MasterSettings } from '@saltern/config';
import { isSameButForCase } from '../access/names.ts';
import type { Principal } from '../access/principal.ts';
import type { Parts } from '../parts.ts';
import type { Actor, Attempt } from './deed.ts';
import { jobAttempt } from './jobs.ts';
import { LoginRefusal } from './refusals.ts';

const MOST_NAMES = 10_000;
/** Of those who have shown good credentials since the master started. */
const provenNames = new Set<string>();

const nameKey = (eauth: string, user: string): string => `${eauth}/${user.toLowerCase()}`;

const placeOf = (address: string | undefined): Actor => (address ? { via: 'api', address } : { via: 'local' });

/** `claimed` is who a command says that it acts for, which counts only from the master's own user. */
export function callerOf(principal: Principal, claimed?: string): Actor {
  if (principal.kind === 'owner') return { user: claimed || undefined, via: 'local' };
  if (principal.kind === 'nobody') return placeOf(principal.address);
  const { user, eauth, tokenName } = principal.login;
  return { user, eauth, token: tokenName, ...placeOf(principal.address) };
}

export function rememberName(principal: Principal): void {
  if (principal.kind === 'user' && provenNames.size < MOST_NAMES)
    provenNames.add(nameKey(principal.login.eauth, principal.login.user));
}

/** People type their password where their name belongs, so only a name that is known to be one is recorded. */
function isKnown(eauth: string, name: string, { external_auth }: MasterSettings): boolean {
  const listed = [...(external_auth.get(eauth)?.keys() ?? [])];
  return provenNames.has(nameKey(eauth, name)) || listed.some((key) => isSameButForCase(String(key), name));
}

const WHY_NOT: Readonly<Record<Credentials['kind'], string>> = {
  password: 'The name or the password is wrong.',
  signOn: "The identity provider's reply was not accepted.",
  token: 'The token is unknown, has ended, or its user has no rights any more.',
  local: "The local user's key is wrong or too old.",
  none: 'The credentials are missing or cannot be read.',
};

/** For a caller whose credentials were not taken. */
export function noteFailedLogin(
  { audit, settings }: Parts<'audit' | 'settings'>,
  error: unknown,
  shown: Credentials,
): void {
  function attempt(): Attempt {
    const eauth = 'eauth' in shown && settings.external_auth.has(shown.eauth) ? shown.eauth : undefined;
    const common = { eauth, ...placeOf(shown.address), kind: 'login', function: 'login' } as const;
    if (error instanceof LoginRefusal) return { user: error.user, ...common, reason: `The user ${error.why}.` };
    const user = eauth && 'username' in shown && isKnown(eauth, shown.username, settings) ? shown.username : undefined;
    const { refusal, message } = error as LoginRefusal;
    return { user, ...common, reason: refusal === 'throttled' ? message : WHY_NOT[shown.kind] };
  }
  audit.noteRefusal(error, attempt, 'strangers');
}

/** The path of an open webhook is often its only secret. */
const shownPath = (path: string): string => path.replace(/(?=[\w-]{0,64}\d)[\w-]{20,}/g, '<redacted>');

/** What is known of a request that no job or run has recorded. `asked` has passed its handler's schema. */
export function requestAttempt(name: string, asked: unknown, principal: Principal): Attempt {
  const { job, path, user } = (asked ?? {}) as { job?: JobRequest; path?: string; user?: string };
  if (job) return jobAttempt(callerOf(principal, job.user), job, 'refused');
  const actor = callerOf(principal, user);
  if (name === 'hook') return { ...actor, kind: 'hook', function: 'hook', details: { path: shownPath(path ?? '') } };
  return { ...actor, kind: name === 'login' || name === 'logout' ? 'login' : 'request', function: name };
}

/** Of the requests that have been answered, those that start no job and no run, and yet do something. */
export function noteRequest({ audit }: Parts<'audit'>, name: string, asked: unknown, principal: Principal): void {
  if (name !== 'login' && name !== 'logout' && name !== 'hook') return;
  const deed = { ...requestAttempt(name, asked, principal), outcome: 'done' } as const;
  if (principal.kind === 'nobody') audit.noteBounded('hooks', deed);
  else audit.note(deed);
}
