import { createHash } from 'node:crypto';
import type { Session } from '@saltern/bus';
import { isMapping, type LooseRecord, type Mapping, UserError, type Value } from '@saltern/values';
import { type Ask, askingAs, type GatewayParts } from './parts.ts';
import { publicationOf } from './publication.ts';
import { AesKey } from './wire/aes-key.ts';
import { decode } from './wire/msgpack.ts';
import { isSignedX931 } from './wire/rsa.ts';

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
  /** It has made a request in version 3 of the protocol. A sign-in does not count, since anyone can send one. */
  speaksVersion3 = false;
  /** Whether a sign-in has been answered with its current keys. */
  areKeysOut = false;
  /** Of its publications, under `zmq_filtering`. */
  readonly topic: string;
  private current = new AesKey();
  private session = new AesKey();
  private knownToken?: Buffer;
  private keyMadeAt = performance.now();
  private readonly seen = new Set<number>();
  /** The first is that of a prompt. */
  private serial = 1;
  private lastSigned: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly parts: GatewayParts,
    session: Session,
  ) {
    ({ id: this.id, publicKey: this.publicKey } = session);
    this.ask = askingAs(parts, session);
    this.topic = createHash('sha1').update(this.id).digest('hex');
  }

  /** For publications, and for the requests of version 2. */
  get key(): AesKey {
    return this.current;
  }

  /** For the requests of version 3. */
  get sessionKey(): AesKey {
    return this.session;
  }

  keyThatFits(sealed: Buffer): AesKey | undefined {
    return [this.session, this.current].find((key) => key.fits(sealed));
  }

  /** The minion signs in again by itself at the first message that fails. `key` must be one that nobody has had. */
  replaceKeys(key = new AesKey()): void {
    [this.current, this.session, this.keyMadeAt] = [key, new AesKey(), performance.now()];
    this.areKeysOut = false;
    this.seen.clear();
  }

  /** Nothing for a message that has come before. */
  open(sealed: Buffer): Mapping | undefined {
    const plain = (this.keyThatFits(sealed) ?? this.current).open(sealed);
    const mark = sealed.readUIntBE(sealed.length - 6, 6);
    if (this.seen.has(mark)) return undefined;
    const load = decode(plain);
    // What the gateway itself has sealed opens too, and anyone can come by some of that.
    if (!isMapping(load) || !load.has('cmd')) throw new UserError('it is not a request');
    this.seen.add(mark);
    if (this.seen.size >= MESSAGES_A_KEY || performance.now() - this.keyMadeAt > KEY_LIFE_MS) this.replaceKeys();
    return load;
  }

  /** A job for this minion alone. They resolve in order, since a minion refuses a serial that falls. */
  publication(job: LooseRecord): Promise<Buffer> {
    const load = this.current.seal({ ret: '', ...job, tgt: [this.id], tgt_type: 'list', serial: ++this.serial });
    const signed = Promise.all([publicationOf(this.parts, load), this.lastSigned]);
    this.lastSigned = signed.then(
      () => {},
      () => {},
    );
    return signed.then(([publication]) => publication);
  }

  /** A token is the word 'salt', signed. It is always the same, so RSA is needed only once. */
  hasSigned(token: Buffer): boolean {
    if (this.knownToken?.equals(token)) return true;
    if (!isSignedX931(this.publicKey, 'salt', token)) return false;
    this.knownToken = Buffer.from(token);
    return true;
  }
}
