import { AccessError, UnavailableError } from '@saltern/client';
import type { Logger, MasterSettings } from '@saltern/config';
import { describeError, type Mapping, repr, UserError } from '@saltern/values';
import PQueue from 'p-queue';
import { type AccountState, SharedAnswers } from './account-state.ts';
import { askPam } from './pam.ts';
import { fileOptionsOf, fitsStoredPassword, storedPasswordOf } from './password-file.ts';
import { isSameSecret } from './same-secret.ts';
import { type Attempt, LoginThrottle } from './throttle.ts';

/** Nothing for a wrong password, and for a user who is gone or locked. */
interface Backend {
  check(username: string, password: string): Promise<AccountState | undefined>;
  accountStateOf(username: string): Promise<AccountState | undefined>;
}

const AT_ONCE = 8;
const MAX_WAITING = 1000;
const PAM_SHARED_MS = 2000;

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

function byPam(service: string): Backend {
  const shared = new SharedAnswers(PAM_SHARED_MS, (username) => askPam(service, username));
  return {
    accountStateOf: (username) => shared.get(username),
    // A new token must not be judged by an answer from before its login.
    check: (username, password) => askPam(service, username, password).finally(() => shared.forget(username)),
  };
}

function backendOf(eauth: string, written: Mapping, settings: MasterSettings): Backend {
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
      return byCredential(
        (username) => storedPasswordOf(options, username),
        (...attempt) => fitsStoredPassword(options, ...attempt),
      );
    }
    case 'pam':
      return byPam(settings['auth.pam.service']);
    default:
      throw new UserError('Saltern has only pam, file, sharedsecret and auto');
  }
}

/** Checks passwords by the backends of `external_auth`, at a limited rate. */
export class Passwords {
  /** A queue for each, so that a slow directory behind PAM holds up no other. */
  private readonly backends = new Map<string, Backend & { readonly queue: PQueue }>();
  private readonly throttle: LoginThrottle;

  constructor(
    private readonly settings: MasterSettings,
    private readonly log: Logger,
  ) {
    this.throttle = new LoginThrottle(settings.login_max_failures, settings.login_failure_window * 1000);
    this.reload();
  }

  /** The wrong passwords stay counted. */
  reload(): void {
    const { settings, log } = this;
    this.backends.clear();
    for (const [eauth, written] of settings.external_auth) {
      try {
        this.backends.set(eauth, {
          ...backendOf(eauth, written, settings),
          queue: new PQueue({ concurrency: AT_ONCE }),
        });
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        log.error(`Nobody can log in by ${repr(eauth)} of external_auth: ${describeError(error)}`);
      }
    }
  }

  /**
   * The account's state if the password is right. A user without an entry fails as a wrong password does, so that the
   * master is no way to try the passwords of the machine's other accounts.
   */
  async check(
    attempt: Attempt,
    password: string,
    hasEntry: (groups: readonly string[]) => boolean,
  ): Promise<AccountState | undefined> {
    const backend = this.backends.get(attempt.eauth);
    this.throttle.assertOpen(attempt, performance.now());
    // C would cut a text off at its first NUL, and so check another than was given.
    if (!backend || /\p{Cc}/u.test(attempt.username) || password.includes('\0')) return this.failed(attempt);
    if (backend.queue.size >= MAX_WAITING)
      throw new AccessError('throttled', 'Too many logins are waiting. Try again.');
    return backend.queue.add(async () => {
      // Guesses that were sent together must not all get their turn.
      this.throttle.assertOpen(attempt, performance.now());
      const accountState = await backend.check(attempt.username, password).catch((error) => {
        this.log.error(`Cannot check a password by ${attempt.eauth}: ${describeError(error)}`);
      });
      if (!accountState) return this.failed(attempt);
      return hasEntry(accountState.groups) ? accountState : this.failed(attempt, ', who has no entry in external_auth');
    });
  }

  /** Of a user who has logged in before. */
  async accountStateOf(eauth: string, username: string): Promise<AccountState | undefined> {
    try {
      return await this.backends.get(eauth)?.accountStateOf(username);
    } catch (cause) {
      this.log.error(`Cannot look a user up by ${eauth}: ${describeError(cause)}`);
      throw new UnavailableError('The master cannot look its users up', { cause });
    }
  }

  private failed(attempt: Attempt, more = ''): undefined {
    this.throttle.noteFailure(attempt, performance.now());
    this.log.warn(`Failed login from ${attempt.address} as ${repr(attempt.username)} by ${repr(attempt.eauth)}${more}`);
    return undefined;
  }
}
