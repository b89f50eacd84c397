import type { Session } from '@saltern/bus';
import type { GatewayParts } from './parts.ts';
import { SaltMinion } from './salt-minion.ts';

const ADDRESSES_A_MINION = 8;

/** Why a key is not let in: it may be later, or not unless the operator says so. */
type Denial = 'wait' | 'refused';

/** Addresses, the latest last. Those that only a sign-in names are kept apart, since anyone can send one of those. */
type Addresses = Readonly<Record<'proved' | 'claimed', Set<string>>>;

/** The Salt minions that the master's gate has let in, and the addresses that they have come from. */
export class AdmittedMinions {
  private readonly minions = new Map<string, SaltMinion>();
  private readonly addresses = new Map<SaltMinion, Addresses>();
  private readonly byAddress = new Map<string, Set<SaltMinion>>();
  private readonly sessions = new Set<Session>();

  constructor(private readonly parts: GatewayParts) {}

  /** Takes a key to the gate, unless it is in already. The session that it gets there lasts until the gate ends it. */
  async admit(id: string, publicKey: string): Promise<SaltMinion | Denial> {
    const known = (): SaltMinion | undefined => [this.minions.get(id)].find((each) => each?.publicKey === publicKey);
    const { listener } = this.parts;
    return (
      known() ??
      new Promise((resolve) => {
        let minion: SaltMinion | undefined;
        const leave = (outcome: SaltMinion | Denial): void => {
          resolve(outcome);
          if (minion) this.remove(minion);
          if (this.sessions.delete(session)) listener.onEnded(session);
        };
        const session: Session = {
          id,
          publicKey,
          role: 'call',
          welcome: () => {
            const first = known();
            if (first) return leave(first);
            minion = new SaltMinion(this.parts, session);
            this.minions.set(id, minion);
            this.addresses.set(minion, { proved: new Set(), claimed: new Set() });
            resolve(minion);
          },
          keepWaiting: () => leave('wait'),
          end: ({ reason }) => leave(reason === 'rejected' || reason === 'denied' ? 'refused' : 'wait'),
          offer() {},
        };
        this.sessions.add(session);
        listener.onProved(session);
      })
    );
  }

  named(id: string): SaltMinion | undefined {
    return this.minions.get(id);
  }

  has(minion: SaltMinion): boolean {
    return this.addresses.has(minion);
  }

  hasProvedAt(minion: SaltMinion, address: string): boolean {
    return this.addresses.get(minion)?.proved.has(address) === true;
  }

  /** The one last heard of comes last. */
  at(address: string): SaltMinion[] {
    return [...(this.byAddress.get(address) ?? [])];
  }

  all(): SaltMinion[] {
    return [...this.minions.values()];
  }

  noteAddress(minion: SaltMinion, address: string, how: keyof Addresses): void {
    const known = this.addresses.get(minion);
    if (!known) return;
    known[how].delete(address);
    known[how].add(address);
    const here = this.byAddress.get(address) ?? new Set();
    here.delete(minion);
    this.byAddress.set(address, here.add(minion));
    const [oldest] = known[how];
    if (oldest === undefined || known[how].size <= ADDRESSES_A_MINION) return;
    known[how].delete(oldest);
    if (!known.proved.has(oldest) && !known.claimed.has(oldest)) this.unlist(minion, oldest);
  }

  close(): void {
    for (const session of this.sessions) session.end({ reason: 'closed', message: 'The master is stopping' });
  }

  private remove(minion: SaltMinion): void {
    const { proved = [], claimed = [] } = this.addresses.get(minion) ?? {};
    for (const address of [...proved, ...claimed]) this.unlist(minion, address);
    this.addresses.delete(minion);
    if (this.minions.get(minion.id) === minion) this.minions.delete(minion.id);
    minion.daemon?.end();
  }

  private unlist(minion: SaltMinion, address: string): void {
    const here = this.byAddress.get(address);
    if (here?.delete(minion) && here.size === 0) this.byAddress.delete(address);
  }
}
