// Each key of `external_auth` is a `Backend`. One that cannot look a user up later has `longestSeconds`, which bounds
// its tokens. A sign-on keeps nothing on the master: state, nonce and the PKCE verifier are derived from one secret in
// the browser's cookie, so any master finishes it.

import type { MasterSettings } from '@saltern/config';
import { type Mapping, UserError } from '@saltern/values';
import { type AccountState, type Backend, SharedAnswers } from './account-state.ts';
import { ldapOptionsOf } from './ldap/options.ts';
import { oidcOptionsOf } from './oidc/options.ts';
import { askPam, isLocalAccount } from './pam.ts';
import { fileOptionsOf, fitsStoredPassword, storedPasswordOf } from './password-file.ts';
import { isSameSecret } from './same-secret.ts';

const SHARED_MS = 2000;
/** Only the user's password opens such a directory, and that is not kept. */
const LONGEST_UNCHECKED_LDAP_SECONDS = 3600;

/** What needs a library is loaded at the first login. */
function lazily<T>(load: () => Promise<T>): () => Promise<T> {
  let loaded: Promise<T> | undefined;
  return () => {
    loaded ??= load();
    return loaded;
  };
}

function byCredential(
  credentialOf: (username: string) => Promise<string | undefined>,
  fits: (username: string, password: string, credential: string) => boolean | Promise<boolean>,
): Backend {
  const accountStateOf = async (username: string): Promise<AccountState | undefined> => {
    const credential = await credentialOf(username);
    return credential === undefined ? undefined : { groups: [], credential };
  };
  return {
    accountStateOf,
    async check(username, password) {
      const accountState = await accountStateOf(username);
      return accountState && (await fits(username, password, accountState.credential)) ? accountState : undefined;
    },
  };
}

/** Without a password, `ask` only looks the user up. */
function byAsking(ask: (username: string, password?: string) => Promise<AccountState | undefined>): Backend {
  const shared = new SharedAnswers(SHARED_MS, ask);
  return {
    accountStateOf: (username) => shared.get(username),
    async check(username, password) {
      const accountState = await ask(username, password);
      // A new token must not be judged by an answer from before its login.
      shared.forget(accountState?.name ?? username);
      return accountState;
    },
  };
}

function byLdap(settings: MasterSettings): Backend {
  const options = ldapOptionsOf(settings);
  const directory = lazily(async () => new (await import('./ldap/directory.ts')).Directory(options));
  const backend = byAsking(async (username, password) => (await directory()).ask(username, password));
  if (options.searcher) return backend;
  return {
    check: (username, password) => backend.check(username, password).then((now) => now && { ...now, credential: '' }),
    accountStateOf: async (_username, groups) => ({ groups, credential: '', isCentral: true }),
    longestSeconds: LONGEST_UNCHECKED_LDAP_SECONDS,
  };
}

function byOidc(settings: MasterSettings): Backend {
  const options = oidcOptionsOf(settings);
  const provider = lazily(async () => new (await import('./oidc/provider.ts')).Provider(options));
  // Under another provider or claim, the same name is somebody else.
  const credential = `${options.issuer} ${options.usernameClaim}`;
  return {
    check: async () => undefined,
    signOn: {
      begin: async (secret) => (await provider()).addressFor(secret),
      async finish(reply, secret) {
        const person = await (await provider()).personOf(reply, secret);
        return { ...person, credential, isCentral: true };
      },
    },
    accountStateOf: async (_username, groups) => ({ groups, credential, isCentral: true }),
    longestSeconds: settings['auth.oidc.token_expire'],
  };
}

/** Throws a `UserError` for settings with which nobody may log in. */
export function backendOf(eauth: string, written: Mapping, settings: MasterSettings): Backend {
  switch (eauth) {
    case 'auto':
      return byCredential(
        async () => '',
        () => true,
      );
    case 'sharedsecret': {
      const secret = settings.sharedsecret;
      if (!secret) throw new UserError("The setting 'sharedsecret' is missing or empty");
      return byCredential(
        async () => secret,
        (_username, password) => isSameSecret(password, secret),
      );
    }
    case 'file': {
      const options = fileOptionsOf(written);
      const storedOf = (username: string) => storedPasswordOf(options, username);
      return {
        ...byCredential(storedOf, (...attempt) => fitsStoredPassword(options, ...attempt)),
        hasOwnAccount: async (username) => (await storedOf(username)) !== undefined,
      };
    }
    case 'pam': {
      const service = settings['auth.pam.service'];
      return {
        ...byAsking((username, password) => askPam(service, username, password)),
        hasOwnAccount: isLocalAccount,
      };
    }
    case 'ldap':
      return byLdap(settings);
    case 'oidc':
      return byOidc(settings);
    default:
      throw new UserError('Saltern has only pam, ldap, oidc, file, sharedsecret and auto');
  }
}
