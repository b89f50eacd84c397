import { createHash } from 'node:crypto';
import type { Session } from '@saltern/bus';
import { isMapping, type LooseRecord, type Mapping, UserError, type Value } from '@saltern/values';
import { type Ask, askingAs, type GatewayParts } from './parts.ts';
import { AesKey } from './wire/aes-key.ts';
import { decode, encode } from './wire/msgpack.ts';

/** Each message under a key is remembered, so a key serves only so many. */
export const MESSAGES_A_KEY = 4096;
const KEY_LIFE_MS = 24 * 3600 * 1000;

/** What is asked of a minion's daemon from outside its session. */
interface ConnectedDaemon {
  onAnswer(jid: string, answer: Value): void;
  forget(jid: string): void;
  end(): void;
}

/**
 * An accepted Salt minion. Where Salt's master gives one AES key to all, each has its own here, which only its RSA key
 * can get out of the answer to a sign-in. So the key that opens a message tells who sent it, whatever id it names.
 */
export class SaltMinion {
  readonly id: string;
  readonly publicKey: string;
  readonly ask: Ask;
  /** Its connection to the publish port, while there is one. */
  daemon?: ConnectedDaemon;
  /** Of the large messages that it is sending now. */
  readonly incoming = { bytes: 0 };
  /** When it was last given a job, or signed in as `salt-call` does. */
  workBeganAt = 0;
  /** A minion ignores, without trying to open it, a publication under another's topic. */
  private readonly topic: Buffer;
  private current = new AesKey();
  private keyMadeAt = performance.now();
  private readonly seen = new Set<number>();
  private serial = 0;
  private lastSigned: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly parts: GatewayParts,
    session: Session,
  ) {
    ({ id: this.id, publicKey: this.publicKey } = session);
    this.ask = askingAs(parts, session);
    this.topic = Buffer.from(createHash('sha1').update(this.id).digest('hex'));
  }

  get key(): AesKey {
    return this.current;
  }

  /** The minion signs in again by itself at the first message that fails. */
  replaceKey(): void {
    [this.current, this.keyMadeAt] = [new AesKey(), performance.now()];
    this.seen.clear();
  }

  /** Nothing for a message that has come before. */
  open(sealed: Buffer): Mapping | undefined {
    const plain = this.current.open(sealed);
    const mark = sealed.readUIntBE(sealed.length - 6, 6);
    if (this.seen.has(mark)) return undefined;
    const load = decode(plain);
    // What the gateway itself has sealed opens too, and anyone can come by some of that.
    if (!isMapping(load) || !load.has('cmd')) throw new UserError('it is not a request');
    this.seen.add(mark);
    if (this.seen.size >= MESSAGES_A_KEY || performance.now() - this.keyMadeAt > KEY_LIFE_MS) this.replaceKey();
    return load;
  }

  /** The frames of a job for this minion alone. They resolve in order, since a minion refuses a serial that falls. */
  publication(job: LooseRecord): Promise<Buffer[]> {
    const load = this.current.seal({ ret: '', ...job, tgt: [this.id], tgt_type: 'list', serial: ++this.serial });
    const signed = Promise.all([this.parts.pair.sign(load), this.lastSigned]);
    this.lastSigned = signed.then(
      () => {},
      () => {},
    );
    return signed.then(([sig]) => [this.topic, encode({ enc: 'aes', load, sig })]);
  }

  assertIsNamed(id: string | undefined): void {
    if (id !== undefined && id !== this.id) throw new UserError(`it speaks for another minion, '${id}'`);
  }
}
