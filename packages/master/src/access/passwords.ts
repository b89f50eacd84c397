import { AccessError } from '@saltern/client';
import type { Logger, MasterSettings } from '@saltern/config';
import { describeError, type Mapping, repr, UserError } from '@saltern/data';
import PQueue from 'p-queue';
import pamScript from './pam.py?raw';
import { fileOptionsOf, fitsPasswordFile } from './password-file.ts';
import { isSameSecret } from './same-secret.ts';
import { type Attempt, LoginThrottle } from './throttle.ts';
import { outputOf } from './tool-output.ts';

/** Gives the user's groups if the password is right. */
type Check = (username: string, password: string) => Promise<readonly string[] | undefined>;

const AT_ONCE = 8;
const MAX_WAITING = 1000;

const withoutGroups = (isRight: boolean): string[] | undefined => (isRight ? [] : undefined);

function checkOf(eauth: string, written: Mapping, settings: MasterSettings): Check {
  switch (eauth) {
    case 'auto':
      return async () => [];
    case 'sharedsecret': {
      const secret = settings.sharedsecret;
      if (!secret) throw new UserError("The setting 'sharedsecret' is missing or empty");
      return async (_username, password) => withoutGroups(isSameSecret(password, secret));
    }
    case 'file': {
      const options = fileOptionsOf(written);
      return async (username, password) => withoutGroups(await fitsPasswordFile(options, username, password));
    }
    case 'pam':
      // In a process of its own: PAM's modules block, sleep after a failure, and may crash.
      return async (username, password) => {
        const asked = JSON.stringify({ service: settings['auth.pam.service'], username, password });
        return (await outputOf('python3', ['-I', '-S', '-c', pamScript], asked))?.split('\n').filter(Boolean);
      };
    default:
      throw new UserError('Saltern has only pam, file, sharedsecret and auto');
  }
}

/** Checks passwords in the ways of `external_auth`, at a limited rate. */
export class Passwords {
  /** A queue for each, so that a slow directory behind PAM holds up no other way. */
  private readonly ways = new Map<string, { readonly check: Check; readonly queue: PQueue }>();
  private readonly throttle: LoginThrottle;

  constructor(
    settings: MasterSettings,
    private readonly log: Logger,
  ) {
    this.throttle = new LoginThrottle(settings.login_max_failures, settings.login_failure_window * 1000);
    for (const [eauth, written] of settings.external_auth) {
      try {
        this.ways.set(eauth, { check: checkOf(eauth, written, settings), queue: new PQueue({ concurrency: AT_ONCE }) });
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        log.error(`Nobody can log in by ${repr(eauth)} of external_auth: ${describeError(error)}`);
      }
    }
  }

  /**
   * The user's groups if the password is right. A user without an entry fails as a wrong password does, so that the
   * master is no way to try the passwords of the machine's other accounts.
   */
  async groupsOf(
    attempt: Attempt,
    password: string,
    hasEntry: (groups: readonly string[]) => boolean,
  ): Promise<readonly string[] | undefined> {
    const way = this.ways.get(attempt.eauth);
    this.throttle.assertOpen(attempt, performance.now());
    // C would cut a text off at its first NUL, and so check another than was given.
    if (!way || /\p{Cc}/u.test(attempt.username) || password.includes('\0')) return this.failed(attempt);
    if (way.queue.size >= MAX_WAITING) throw new AccessError('throttled', 'Too many logins are waiting. Try again.');
    return way.queue.add(async () => {
      // Guesses that were sent together must not all get their turn.
      this.throttle.assertOpen(attempt, performance.now());
      const groups = await way.check(attempt.username, password).catch((error) => {
        this.log.error(`Cannot check a password by ${attempt.eauth}: ${describeError(error)}`);
      });
      if (!groups) return this.failed(attempt);
      return hasEntry(groups) ? groups : this.failed(attempt, ', who has no entry in external_auth');
    });
  }

  private failed(attempt: Attempt, more = ''): undefined {
    this.throttle.noteFailure(attempt, performance.now());
    this.log.warn(`Failed login from ${attempt.address} as ${repr(attempt.username)} by ${repr(attempt.eauth)}${more}`);
    return undefined;
  }
}
