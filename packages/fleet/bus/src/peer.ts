import { randomBytes, timingSafeEqual } from 'node:crypto';
import { pack, unpack } from '@saltern/codecs';
import type { Logger } from '@saltern/config';
import { isSignedBy, isSignedBySaltKey, type MasterKey } from '@saltern/keys';
import { describeError, type Loose, obtain, timerMs, UserError, type Value } from '@saltern/values';
import { type CurveSocket, MAX_UNSENT_BYTES } from './curve-socket.ts';
import {
  agreeOnVersion,
  type Endorsement,
  type Hello,
  hello,
  MAX_HANDSHAKE_BYTES,
  masterPublicKey,
  proofText,
  type Refusal,
  succession,
  VERSIONS,
  versionsOffered,
} from './handshake.ts';
import { countUnstored } from './intake.ts';
import {
  type JobOffer,
  MAX_MESSAGE_BYTES,
  REQUESTS,
  type ReplyOf,
  type RequestName,
  type RequestOf,
} from './messages.ts';
import { partsOfReply } from './packed-replies.ts';
import { lengthOf, MASTER_PIECE_BYTES, Pieces } from './pieces.ts';

/** A minion that has proved that it holds its key. Only a `Peer` makes one. */
export interface Session extends Pick<Hello, 'id' | 'publicKey' | 'role'> {
  /** Lets it ask and be given jobs. Until then it can do nothing. */
  welcome(): void;
  /** Says that its key is not accepted yet, and keeps the connection for the moment when it is. */
  keepWaiting(message: string): void;
  end(refusal: Refusal): void;
  offer(job: JobOffer): void;
  /** It has proved to hold this key too, which is to give way to `publicKey`. */
  readonly previousKey?: string;
  /** The master's key that it trusts. */
  masterKey?: Buffer;
  /** Absent for a minion of release 0.1. It answers by changing `masterKey`, if it could. */
  tellMasterKeys?(keys: Buffer[], onAnswer: () => void): void;
  /** Where it comes from, for the log. */
  readonly address?: string;
  /** Whether the minion's own code answers in this time. A connection can outlive its host by half a minute. */
  answersWithin?(timeoutMs: number): Promise<boolean>;
}

export type RequestHandlers = {
  readonly [Name in RequestName]: (
    request: RequestOf<Name>,
    session: Session,
  ) => ReplyOf<Name> | Promise<ReplyOf<Name>>;
};

/** The keys that a master and its minions had under Salt. */
export interface SaltCredentials {
  endorsement(masterKey: Buffer): Endorsement | undefined;
  /** Only if it is a Salt minion's. */
  acceptedKeyOf(minion: string): string | undefined;
  /** Makes the id belong to the new key. */
  upgrade(minion: string, saltKey: string, publicKey: string): Promise<void>;
}

export interface BusListener {
  readonly salt?: SaltCredentials;
  onProved(session: Session): void;
  onEnded(session: Session): void;
  readonly requests: RequestHandlers;
}

export interface ServedKeys {
  /** The keys that the master answers to at this moment, the current one first. */
  readonly served: readonly [MasterKey, ...MasterKey[]];
}

export interface PeerLink {
  readonly socket: Pick<CurveSocket, 'routingId' | 'masterKey' | 'send' | 'close'>;
  readonly address: string;
  readonly keys: ServedKeys;
  readonly listener: BusListener;
  readonly log: Logger;
  onWelcome(): void;
}

/** With this many unanswered, a session is flooding the master. Our minion keeps well below it. */
const MAX_OPEN_REQUESTS = 256;
const HANDSHAKE_TIMEOUT_MS = 60_000;

const offerFrames = new WeakMap<JobOffer, Buffer>();

/** Packed once, however many minions get it. One with a list for its target is each minion's own. */
function frameOfOffer(job: JobOffer): Buffer {
  if (Array.isArray(job.target)) return pack(['job', job]);
  return obtain(offerFrames, job, () => pack(['job', job]));
}

function messageIn(frame: Buffer): Value[] {
  const message = unpack(frame);
  if (!Array.isArray(message)) throw new UserError('it is not a list');
  return message;
}

type Stage =
  | { readonly name: 'new' }
  | { readonly name: 'challenged'; readonly said: Hello; readonly asked: { version: number; nonce: Buffer } }
  | { readonly name: 'upgrading' }
  | { readonly name: 'proved'; readonly session: Session; token?: Buffer }
  | { readonly name: 'ended' };

/** One connection, from its first message to its last. Whatever goes wrong in it ends it alone. */
export class Peer {
  /** It has said that it takes jobs. */
  isReadyDaemon = false;
  private stage: Stage = { name: 'new' };
  private openRequests = 0;
  /** From the welcome on. */
  private pieces?: Pieces;
  private awaitingWord?: Set<(isHeard: boolean) => void>;
  /** One for each time that it was told the master's keys and has not answered. */
  private awaitingTrust?: (() => void)[];
  private deadline?: NodeJS.Timeout;

  constructor(private readonly link: PeerLink) {
    const late = { reason: 'timeout', message: 'The sign-in took too long' };
    this.deadline = setTimeout(() => this.end(late), HANDSHAKE_TIMEOUT_MS).unref();
  }

  maxBytes(): number {
    return this.stage.name === 'proved' && this.stage.token ? MAX_MESSAGE_BYTES : MAX_HANDSHAKE_BYTES;
  }

  /** Throws for a message that is to be refused. */
  receive(frame: Buffer): void {
    if (this.stage.name === 'ended') return;
    if (frame.length > this.maxBytes()) throw new UserError('it is too long');
    if (this.awaitingWord) for (const tell of this.awaitingWord) tell(true);
    const message = messageIn(frame);
    if (!this.pieces?.take(message)) this.handle(message, frame.length);
  }

  refuse(error: unknown): void {
    const { stage, link } = this;
    const cause = error instanceof UserError ? error.message : 'it does not fit the protocol';
    if (stage.name === 'proved')
      link.log.warn(`Ended a session of ${stage.session.id} for a malformed message: ${cause}`);
    else link.log.debug(`Dropped a connection from ${link.address} for a malformed message: ${cause}`);
    this.end({ reason: 'malformed', message: `The master refused a message: ${cause}` });
  }

  /** Without a refusal, the connection is already gone. */
  end(refusal?: Refusal): void {
    const { stage } = this;
    if (stage.name === 'ended') return;
    if (refusal) this.link.socket.send(pack(['refused', refusal]));
    this.stage = { name: 'ended' };
    this.pieces = undefined;
    clearTimeout(this.deadline);
    this.link.socket.close();
    if (this.awaitingWord) for (const tell of this.awaitingWord) tell(false);
    if (stage.name === 'proved') this.link.listener.onEnded(stage.session);
  }

  private handle([kind, ...rest]: Value[], bytes: number): void {
    const { stage } = this;
    if (stage.name === 'new' && kind === 'hello') this.greet(rest[0]);
    else if (stage.name === 'challenged' && kind === 'proof') this.verify(stage, rest);
    else if (stage.name === 'proved' && stage.token && kind === 'request')
      this.serve(stage.session, stage.token, rest, bytes);
    else if (this.pieces && kind === 'ping') this.send(['pong']);
    else if (stage.name === 'proved' && kind === 'trusts' && this.awaitingTrust?.length) {
      stage.session.masterKey = masterPublicKey.parse(rest[0]);
      this.awaitingTrust.shift()?.();
    } else throw new UserError('it is out of turn');
  }

  private greet(body: Value | undefined): void {
    const version = agreeOnVersion(versionsOffered.parse(body), VERSIONS);
    if (typeof version !== 'number') {
      this.link.log.warn(`Turned a minion away. ${version.message}`);
      this.end(version);
      return;
    }
    const asked = { version, nonce: randomBytes(32) };
    const said = hello.parse(body);
    this.stage = { name: 'challenged', said, asked };
    const { salt } = this.link.listener;
    const wantsSaltProof = salt?.acceptedKeyOf(said.id) === undefined ? undefined : true;
    const { served } = this.link.keys;
    const masterKeys = served.length > 1 ? served.map((key) => key.public) : undefined;
    const endorsement = salt?.endorsement(this.link.socket.masterKey);
    this.send(['challenge', { ...asked, endorsement, wantsSaltProof, masterKeys, takesSuccession: true }]);
  }

  private verify({ said, asked }: Stage & { name: 'challenged' }, [signature, saltSignature, vouched]: Value[]): void {
    const text = proofText(said, asked, this.link.socket.masterKey, this.link.socket.routingId);
    if (!(signature instanceof Uint8Array && isSignedBy(said.publicKey, text, signature)))
      throw new UserError('its signature is wrong');
    const previous = vouched ? succession.parse(vouched) : undefined;
    if (previous && !isSignedBy(previous.publicKey, text, previous.signature))
      throw new UserError("its previous key's signature is wrong");
    const { salt } = this.link.listener;
    const saltKey = salt?.acceptedKeyOf(said.id);
    const holdsSaltKey =
      salt && saltKey && saltSignature instanceof Uint8Array && isSignedBySaltKey(saltKey, text, saltSignature);
    if (!holdsSaltKey) this.open(said, previous?.publicKey);
    // A `saltern call` beside a Salt minion is a trial, which must not lock that minion out.
    else if (said.role === 'call') this.open({ ...said, publicKey: saltKey });
    else {
      this.stage = { name: 'upgrading' };
      salt.upgrade(said.id, saltKey, said.publicKey).then(
        () => this.stage.name === 'upgrading' && this.open(said),
        () => this.end({ reason: 'busy', message: "The master could not store this minion's new key" }),
      );
    }
  }

  private tellMasterKeys(keys: Buffer[], onAnswer: () => void): void {
    this.awaitingTrust = [...(this.awaitingTrust ?? []), onAnswer];
    this.send(['masterKeys', keys]);
  }

  private open(said: Hello, previousKey?: string): void {
    clearTimeout(this.deadline);
    this.deadline = undefined;
    const session: Session = {
      id: said.id,
      publicKey: said.publicKey,
      role: said.role,
      previousKey,
      masterKey: this.link.socket.masterKey,
      tellMasterKeys: said.learnsKeys ? (keys, onAnswer) => this.tellMasterKeys(keys, onAnswer) : undefined,
      welcome: () => {
        if (this.stage.name !== 'proved') return;
        this.stage.token = randomBytes(16);
        this.link.onWelcome();
        this.send(['welcome', this.stage.token]);
        this.pieces = new Pieces(MASTER_PIECE_BYTES, {
          send: (frame) => this.link.socket.send(frame),
          onWhole: (frame) => this.handle(messageIn(frame), frame.length),
        });
      },
      keepWaiting: (message) => this.send(['waiting', message]),
      end: (refusal) => this.end(refusal),
      offer: (job) => this.sendFrame(frameOfOffer(job)),
      address: this.link.address,
      answersWithin: (timeoutMs) => this.answersWithin(timeoutMs),
    };
    this.stage = { name: 'proved', session };
    this.link.listener.onProved(session);
  }

  private serve(session: Session, token: Buffer, [shown, number, name, body]: Value[], bytes: number): void {
    // A copy in the pool costs less than V8's moving a small array out of its heap for the comparison.
    if (!(shown instanceof Uint8Array && timingSafeEqual(Buffer.from(shown), token)))
      throw new UserError('its token is wrong');
    if (typeof number !== 'number' || typeof name !== 'string' || !Object.hasOwn(REQUESTS, name))
      throw new UserError('it is no known request');
    if (this.openRequests >= MAX_OPEN_REQUESTS) throw new UserError(`${MAX_OPEN_REQUESTS} others are unanswered`);
    const request = REQUESTS[name as RequestName][0].parse(body);
    const handler = this.link.listener.requests[name as RequestName] as (
      request: unknown,
      session: Session,
    ) => Loose | Promise<Loose>;
    if (name === 'ready' && session.role === 'daemon') this.isReadyDaemon = true;
    this.link.log.trace(`Request '${name}' from ${session.id}`);
    // Nothing here holds on to the request: a whole fleet's may wait for an answer at once.
    const answered = this.answer(session, number, name, new Promise((resolve) => resolve(handler(request, session))));
    if (name === 'return' || name === 'ownReturn') countUnstored(bytes, answered);
  }

  private async answer(session: Session, number: number, name: string, reply: Promise<Loose>): Promise<void> {
    this.openRequests++;
    try {
      this.sendFrame(...partsOfReply(number, await reply));
    } catch (error) {
      if (!(error instanceof UserError))
        this.link.log.error(`A request '${name}' of ${session.id} failed: ${describeError(error)}`);
      this.send([
        'fault',
        number,
        error instanceof UserError ? describeError(error) : 'The master could not answer; its log says why',
      ]);
    } finally {
      this.openRequests--;
    }
  }

  private send(message: Loose): void {
    this.sendFrame(pack(message));
  }

  private sendFrame(...parts: Buffer[]): void {
    if (this.stage.name === 'ended') return;
    if (lengthOf(parts) > MAX_MESSAGE_BYTES)
      throw new UserError(`The answer is larger than ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`);
    if (!this.pieces) this.link.socket.send(Buffer.concat(parts));
    else if (this.pieces.waitingBytes > MAX_UNSENT_BYTES || !this.pieces.send(...parts))
      this.end({ reason: 'busy', message: 'This minion is too far behind' });
  }

  /** A message in pieces is the one thing that a minion answers unasked, with its receipt. */
  private answersWithin(timeoutMs: number): Promise<boolean> {
    if (!this.pieces?.sendAsPieces(pack(['pong']))) return Promise.resolve(false);
    return new Promise((resolve) => {
      const tell = (isHeard: boolean): void => {
        clearTimeout(timer);
        this.awaitingWord?.delete(tell);
        resolve(isHeard);
      };
      // After a stall, what has come meanwhile is read first.
      const timer = setTimeout(() => setImmediate(tell, false), timerMs(timeoutMs)).unref();
      this.awaitingWord ??= new Set();
      this.awaitingWord.add(tell);
    });
  }
}
