import { SharedValue } from '../state/shared-value.ts';
import { ApiFault, apiUrl, faultOf, request } from './http.ts';

export interface Login {
  readonly user: string;
  readonly eauth: string;
  /** When it ends, in seconds since 1970. */
  readonly expire: number;
  /** The enabled ones, from `netapi_enable_clients`. */
  readonly clients: readonly string[];
}

export type Session =
  | { readonly state: 'unknown' }
  | {
      readonly state: 'out';
      readonly hasEnded?: boolean;
      /** Why nobody can say whether the cookie holds. It is asked again and again. */
      readonly doubt?: ApiFault;
    }
  | { readonly state: 'in'; readonly login: Login };

/** The way to log in that takes the browser to an identity provider. */
export const SIGN_ON = 'oidc';

/** The master may wait 30 seconds for PAM, or try several servers of a directory. */
export const PASSWORD_TIMEOUT_MS = 45_000;
const RETRY_MS = 2000;
const PLACE_KEY = 'place before sign-on';

const SIGN_ON_FAULTS: Readonly<Record<string, string>> = {
  refused: "The sign-on was refused, or this account has no rights here. The master's log says which.",
  throttled: 'Too many logins have failed. Try again in a minute.',
  lost: 'The sign-on took too long, or began at another address. Try again.',
  unavailable: 'The master or its identity provider cannot be used now. Their logs say why.',
};

/** The token stays in a cookie that no script can read; the page knows only whose it is. */
export const session = new SharedValue<Session>({ state: 'unknown' });

/** Why the sign-on from which the browser has just come back did not succeed. */
export const signOnFault = new SharedValue<ApiFault | undefined>(undefined);

/** All tabs share the cookie, so each tells the others when it has changed it. */
const tabs = new BroadcastChannel(apiUrl('session').href);
let latestRead = 0;

function enter(login: Login): void {
  const before = session.value;
  signOnFault.set(undefined);
  if (before.state === 'in' && (before.login.user !== login.user || before.login.eauth !== login.eauth)) {
    // Nothing that was shown to the former user may stay.
    session.set({ state: 'unknown' });
    location.reload();
  } else session.set({ state: 'in', login });
}

/** Gives why there is none. */
async function readSession(): Promise<ApiFault | undefined> {
  const read = ++latestRead;
  try {
    const { return: logins } = await request<{ return: [Login] }>('session');
    if (read === latestRead) enter(logins[0]);
    return undefined;
  } catch (error) {
    const [fault, now] = [faultOf(error), session.value];
    if (read !== latestRead) return fault;
    const hasEnded = now.state === 'in' || (now.state === 'out' && now.hasEnded);
    if (fault.kind === 'authentication') session.set({ state: 'out', hasEnded });
    else {
      if (now.state !== 'in') session.set({ state: 'out', hasEnded, doubt: fault });
      setTimeout(() => read === latestRead && readSession(), RETRY_MS);
    }
    return fault;
  }
}

/** The page to go on at stays in the tab, so no address that anybody sends can lead elsewhere. */
function returnFromSignOn(): void {
  const outcome = new URLSearchParams(location.search).get('sign_on');
  if (outcome === null) return;
  const place = sessionStorage.getItem(PLACE_KEY) ?? '';
  history.replaceState(null, '', location.pathname);
  if (place.startsWith('#')) location.replace(place);
  if (Object.hasOwn(SIGN_ON_FAULTS, outcome)) signOnFault.set(new ApiFault('refused', String(SIGN_ON_FAULTS[outcome])));
  else tabs.postMessage('changed');
}

export async function resumeSession(): Promise<void> {
  returnFromSignOn();
  tabs.onmessage = readSession;
  document.addEventListener('visibilitychange', () => document.hidden || readSession());
  await readSession();
}

export const loginMethods = async (signal?: AbortSignal): Promise<string[]> =>
  (await request<{ eauth: string[] }>('login', { signal })).eauth;

export function signOn(): void {
  sessionStorage.setItem(PLACE_KEY, location.hash);
  location.assign(apiUrl(`login/${SIGN_ON}`));
}

/** The API has Salt's words for it, which sound like a fault of the server's. */
export function inPlainWords(error: unknown, wrong: string): ApiFault {
  const fault = faultOf(error);
  if (fault.kind !== 'authentication') return fault;
  return new ApiFault(fault.kind, fault.message.replace(/^Authentication error occurred\. ?/, '') || wrong);
}

export async function logIn(credentials: Record<string, unknown>): Promise<void> {
  await request('login', { body: credentials, timeoutMs: PASSWORD_TIMEOUT_MS }).catch((error) => {
    throw inPlainWords(error, 'Wrong user or password, or this user has no rights here.');
  });
  tabs.postMessage('changed');
  if ((await readSession())?.kind === 'authentication')
    throw new ApiFault('refused', "The password is right, but the browser has not kept the login's cookie.");
}

export async function logOut(): Promise<void> {
  try {
    await request('logout', { body: {} });
  } catch (error) {
    // After any other fault the token still works, and the page must not say otherwise.
    if (faultOf(error).kind !== 'authentication') throw error;
  }
  latestRead++;
  session.set({ state: 'out' });
  tabs.postMessage('changed');
}

export function noticeEnd({ kind }: ApiFault): void {
  if (kind === 'authentication' && session.value.state === 'in') session.set({ state: 'out', hasEnded: true });
}
