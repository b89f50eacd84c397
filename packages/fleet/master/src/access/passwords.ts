import { AccessError, UnavailableError } from '@saltern/client';
import type { Logger, MasterSettings } from '@saltern/config';
import { describeError, repr, UserError } from '@saltern/values';
import PQueue from 'p-queue';
import type { AccountState, Backend } from './account-state.ts';
import { backendOf } from './backends.ts';
import { type Attempt, LoginThrottle } from './throttle.ts';

const AT_ONCE = 8;
const MAX_WAITING = 1000;

/** Why this user may not log in, although they are who they say. */
type Objection = (username: string, groups: readonly string[]) => string | undefined;

/** Checks passwords and sign-ons by the backends of `external_auth`, at a limited rate. */
export class Passwords {
  /** A queue for each, so that a slow directory holds up no other. */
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
  check(attempt: Attempt, password: string, objection: Objection): Promise<AccountState | undefined> {
    // C would cut a text off at its first NUL, and so check another than was given.
    const isSound = !/\p{Cc}/u.test(attempt.username) && !password.includes('\0');
    return this.attempt(attempt, objection, (backend) =>
      isSound ? backend.check(attempt.username, password) : undefined,
    );
  }

  /** Where to send a browser that holds this secret. */
  async beginSignOn(eauth: string, secret: string): Promise<string> {
    const signOn = this.backends.get(eauth)?.signOn;
    if (!signOn) throw this.unavailable(eauth);
    return signOn.begin(secret).catch((cause) => Promise.reject(this.unavailable(eauth, cause)));
  }

  /** As `check`, for the reply that the browser brought back. */
  finishSignOn(
    attempt: Attempt,
    reply: string,
    secret: string,
    objection: Objection,
  ): Promise<AccountState | undefined> {
    return this.attempt(attempt, objection, (backend) => backend.signOn?.finish(reply, secret));
  }

  /** Of a user who has logged in before, and then had these groups. */
  async accountStateOf(eauth: string, username: string, groups: readonly string[]): Promise<AccountState | undefined> {
    try {
      return await this.backends.get(eauth)?.accountStateOf(username, groups);
    } catch (cause) {
      this.log.error(`Cannot look a user up by ${eauth}: ${describeError(cause)}`);
      throw new UnavailableError('The master cannot look its users up', { cause });
    }
  }

  /** Nothing for a way to log in that keeps no accounts here, or cannot read them now. */
  async hasOwnAccount(eauth: string, username: string): Promise<boolean | undefined> {
    return this.backends
      .get(eauth)
      ?.hasOwnAccount?.(username)
      .catch(() => undefined);
  }

  /** How long a token of this way to log in may hold. */
  longestSecondsOf(eauth: string): number {
    return this.backends.get(eauth)?.longestSeconds ?? Infinity;
  }

  private async attempt(
    attempt: Attempt,
    objection: Objection,
    verify: (backend: Backend) => Promise<AccountState | undefined> | undefined,
  ): Promise<AccountState | undefined> {
    const { eauth } = attempt;
    const backend = this.backends.get(eauth);
    this.throttle.assertOpen(attempt, performance.now());
    if (!backend && this.settings.external_auth.has(eauth)) throw this.unavailable(eauth);
    if (!backend) return this.failed(attempt);
    if (backend.queue.size >= MAX_WAITING)
      throw new AccessError('throttled', 'Too many logins are waiting. Try again.');
    return backend.queue.add(async () => {
      // Guesses that were sent together must not all get their turn.
      this.throttle.assertOpen(attempt, performance.now());
      const accountState = await verify(backend)?.catch((cause) => {
        if (!(cause instanceof AccessError)) throw this.unavailable(eauth, cause);
        this.log.error(`Cannot check a login by ${eauth}: ${describeError(cause)}`);
      });
      if (!accountState) return this.failed(attempt);
      const name = accountState.name ?? attempt.username;
      const why = objection(name, accountState.groups);
      return why === undefined ? accountState : this.failed(attempt, name, `, who ${why}`);
    });
  }

  /** The cause is for the log alone, since the caller may be a stranger. */
  private unavailable(eauth: string, cause: unknown = 'Its settings are missing or wrong'): UnavailableError {
    this.log.error(`Cannot check a login by ${eauth}: ${describeError(cause)}`);
    return new UnavailableError(`The master cannot check logins by ${eauth} now. Its log says why.`);
  }

  private failed(attempt: Attempt, name = attempt.username, more = ''): undefined {
    this.throttle.noteFailure(attempt, performance.now());
    this.log.warn(`Failed login from ${attempt.address} as ${repr(name)} by ${repr(attempt.eauth)}${more}`);
    return undefined;
  }
}
