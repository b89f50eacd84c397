import { SharedValue } from '../state/shared-value.ts';
import { type ApiFault, faultOf, request } from './http.ts';

export interface Login {
  readonly user: string;
  /** The enabled ones, from `netapi_enable_clients`. */
  readonly clients: readonly string[];
}

export type Session =
  | { readonly state: 'unknown' }
  | { readonly state: 'out'; readonly hasEnded?: boolean }
  | { readonly state: 'in'; readonly login: Login };

/** The token stays in a cookie that no script can read; the page knows only whose it is. */
export const session = new SharedValue<Session>({ state: 'unknown' });

async function readSession(): Promise<void> {
  const { return: logins } = await request<{ return: [Login] }>('session');
  session.set({ state: 'in', login: logins[0] });
}

export const resumeSession = (): Promise<void> => readSession().catch(() => session.set({ state: 'out' }));

export const loginMethods = async (signal?: AbortSignal): Promise<string[]> =>
  (await request<{ eauth: string[] }>('login', { signal })).eauth;

export async function logIn(credentials: Record<string, unknown>): Promise<void> {
  await request('login', { body: credentials });
  await readSession();
}

export async function logOut(): Promise<void> {
  try {
    await request('logout', { body: {} });
  } catch (error) {
    // After any other fault the token still works, and the page must not say otherwise.
    if (faultOf(error).kind !== 'authentication') throw error;
  }
  session.set({ state: 'out' });
}

export function noticeEnd({ kind }: ApiFault): void {
  if (kind === 'authentication' && session.value.state === 'in') session.set({ state: 'out', hasEnded: true });
}
