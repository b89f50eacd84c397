import { AccessError } from '@saltern/client';
import { foldName } from './names.ts';

export interface Attempt {
  readonly address: string;
  readonly eauth: string;
  /** Empty for a sign-on, whose user is not known until it has succeeded. */
  readonly username: string;
}

const MAX_COUNTERS = 50_000;

/** One host commonly has a whole /64 of IPv6, so that counts as one address. */
function networkOf(address: string): string {
  if (!address.includes(':') || address.includes('.')) return address;
  const [front = [], back = []] = address.split('::').map((part) => part.split(':').filter(Boolean));
  return [...front, ...Array(Math.max(8 - front.length - back.length, 0)).fill('0'), ...back].slice(0, 4).join(':');
}

/**
 * Counts wrong passwords. One address cannot lock a user out elsewhere, since it is stopped long before the limit
 * for the name is reached. Right passwords are not counted: `/run` sends one with every request.
 */
export class LoginThrottle {
  /** In the order in which they end. */
  private readonly counters = new Map<string, { failures: number; readonly endsAt: number }>();

  constructor(
    private readonly maxFailures: number,
    private readonly windowMs: number,
  ) {}

  assertOpen(attempt: Attempt, now: number): void {
    for (const [key, { endsAt }] of this.counters) {
      if (endsAt > now) break;
      this.counters.delete(key);
    }
    for (const [key, limit] of this.limitsOf(attempt)) {
      const counter = this.counters.get(key);
      if (!counter || counter.failures < limit) continue;
      const seconds = Math.ceil((counter.endsAt - now) / 1000);
      throw new AccessError('throttled', `Too many logins have failed. Try again in ${seconds} seconds.`);
    }
  }

  noteFailure(attempt: Attempt, now: number): void {
    for (const [key] of this.limitsOf(attempt)) {
      const counter = this.counters.get(key) ?? { failures: 0, endsAt: now + this.windowMs };
      counter.failures++;
      this.counters.set(key, counter);
    }
    for (const key of this.counters.keys()) {
      if (this.counters.size <= MAX_COUNTERS) break;
      this.counters.delete(key);
    }
  }

  private limitsOf({ address, eauth, username }: Attempt): [key: string, limit: number][] {
    const network = networkOf(address);
    const name = foldName(username) || network;
    // A shared secret is the same password under every name.
    const account = eauth === 'sharedsecret' ? eauth : `${eauth} ${name}`;
    return [
      [`both ${network} ${eauth} ${name}`, this.maxFailures],
      [`address ${network}`, this.maxFailures * 3],
      [`account ${account}`, this.maxFailures * 10],
    ];
  }
}
