import { randomBytes } from 'node:crypto';
import { pack, unpack } from '@saltern/codecs';
import { type Identity, signWith } from '@saltern/keys';
import { type Loose, messageOf, str, UserError, type Value } from '@saltern/values';
import { curveKeyPair, Dealer } from 'zeromq';
import { ConnectionError, UnsendableError } from './connection-error.ts';
import {
  type Challenge,
  challenge,
  type Hello,
  masterKeys,
  proofText,
  ROUTING_ID_BYTES,
  refusal,
  VERSIONS,
  type VersionRange,
} from './handshake.ts';
import {
  type JobOffer,
  jobOffer,
  MAX_MESSAGE_BYTES,
  REQUESTS,
  type ReplyOf,
  type RequestName,
  type RequestOf,
} from './messages.ts';
import { OpenRequests } from './open-requests.ts';
import { MINION_PIECE_BYTES, Pieces } from './pieces.ts';
import { endpointOf, isIPv6, receiveAll, SOCKET_OPTIONS, z85 } from './sockets.ts';

export interface SignIn {
  /** An IP address: ZeroMQ would resolve a name on its one I/O thread. */
  readonly address: string;
  readonly port: number;
  readonly masterKey: Buffer;
  readonly id: string;
  readonly identity: Identity;
  /** The key that the master may still have for this id, and is to replace. */
  readonly previous?: Identity;
  readonly role: Hello['role'];
  readonly timeoutMs: number;
  /** How long the master may say nothing while a request is open. Without it, for ever. */
  readonly requestTimeoutMs?: number;
  readonly versions?: VersionRange;
  /** How soon a master that has fallen silent counts as lost. */
  readonly heartbeat?: { readonly intervalMs: number; readonly timeoutMs: number };
  /** The key is not accepted yet. With this, the connection waits for that; without, it is refused. */
  readonly onWaiting?: (message: string) => void;
  readonly onJob?: (job: JobOffer) => void;
  /** Throws a `ConnectionError` unless the master is to be trusted. Nothing that it says counts before this. */
  readonly checkMaster?: (asked: Challenge) => void;
  /** The master has a newer key. Gives the one that the minion trusts from now on. */
  readonly onMasterKeys?: (keys: Buffer[]) => Buffer;
  /** Signs with the key of the host's Salt minion, if it has one. */
  readonly signAsSaltMinion?: (text: Buffer) => Buffer | undefined;
}

function frameOf(message: Loose): Buffer {
  let frame: Buffer;
  try {
    frame = pack(message);
  } catch (cause) {
    throw new UnsendableError(messageOf(cause), { cause });
  }
  if (frame.length <= MAX_MESSAGE_BYTES) return frame;
  throw new UnsendableError(`A message to the master can hold at most ${MAX_MESSAGE_BYTES / 2 ** 20} MiB`);
}

/** One session with a master. It never reconnects: a new attempt is a new connection, with a new secret routing id. */
export class Connection {
  /** Rejects with a `ConnectionError` when the master cannot be reached or turns the minion away. */
  readonly signedIn: Promise<void>;
  /** Resolves, to the reason, when the session has ended. */
  readonly closed: Promise<ConnectionError>;

  private readonly socket: Dealer;
  private readonly routingId = randomBytes((ROUTING_ID_BYTES * 3) / 4).toString('base64url');
  private readonly hello: Hello;
  private readonly open: OpenRequests;
  private readonly deadline: NodeJS.Timeout;
  private requests = 0;
  private isChallenged = false;
  private readonly pieces = new Pieces(MINION_PIECE_BYTES, {
    send: (frame) => this.send(frame),
    onWhole: (frame) => this.handle(unpack(frame) as Value[]),
  });
  private token?: Value;
  private ending?: ConnectionError;
  private onWelcome = (): void => {};
  private onClosed = (_reason: ConnectionError): void => {};

  constructor(private readonly signIn: SignIn) {
    const { address, port, masterKey, id, identity, role, timeoutMs, heartbeat, versions = VERSIONS } = signIn;
    this.closed = new Promise((resolve) => {
      this.onClosed = resolve;
    });
    this.signedIn = new Promise((resolve, reject) => {
      this.onWelcome = resolve;
      void this.closed.then(reject);
    });
    const { publicKey, secretKey } = curveKeyPair();
    this.socket = new Dealer({
      ...SOCKET_OPTIONS,
      ...(heartbeat && { heartbeatInterval: heartbeat.intervalMs, heartbeatTimeout: heartbeat.timeoutMs }),
      ipv6: isIPv6(address),
      routingId: this.routingId,
      reconnectInterval: -1,
      curveServerKey: z85(masterKey),
      curvePublicKey: publicKey,
      curveSecretKey: secretKey,
    });
    const lose = (message: string) => () => this.close(new ConnectionError('unreachable', message));
    this.socket.events.on('disconnect', lose(`The connection to the master at ${address}:${port} was lost`));
    this.socket.events.on('close', lose(`No master answers at ${address}:${port}`));
    this.deadline = setTimeout(lose(`The master at ${address}:${port} did not answer in time`), timeoutMs);
    const { requestTimeoutMs = 0 } = signIn;
    this.open = new OpenRequests({
      timeoutMs: requestTimeoutMs,
      send: (frame) => this.pieces.send(frame),
      ping: () => this.pieces.send(pack(['ping'])),
      onSilence: lose(`The master at ${address}:${port} has answered nothing for ${requestTimeoutMs / 1000} seconds`),
    });
    this.socket.connect(endpointOf(address, port));
    this.hello = { ...versions, id, publicKey: identity.publicKey, role, learnsKeys: signIn.onMasterKeys && true };
    this.send(pack(['hello', this.hello]));
    void receiveAll(this.socket, (frames) => this.receive(frames));
  }

  /** Rejects with a `ConnectionError` when the session ends first, and a `UserError` when the answer is no, or overdue. */
  async request<Name extends RequestName>(name: Name, body: RequestOf<Name>): Promise<ReplyOf<Name>> {
    if (this.ending) throw this.ending;
    const number = ++this.requests;
    const reply = this.open.add(number, name, frameOf(['request', this.token ?? null, number, name, body as Loose]));
    return REQUESTS[name][1].parse(await reply) as ReplyOf<Name>;
  }

  close(reason = new ConnectionError('closed', 'The connection to the master was closed')): void {
    if (this.ending) return;
    this.ending = reason;
    clearTimeout(this.deadline);
    this.socket.close();
    this.open.rejectAll(reason);
    this.onClosed(reason);
  }

  private send(frame: Buffer): void {
    if (this.ending) return;
    const { address, port } = this.signIn;
    this.socket
      .send(frame)
      .catch(() => this.close(new ConnectionError('unreachable', `No master answers at ${address}:${port}`)));
  }

  private receive([frame]: Buffer[]): void {
    try {
      const message = unpack(frame as Buffer) as Value[];
      const isPiece = this.isChallenged && this.pieces.take(message);
      this.open.hear({ isPiece });
      if (!isPiece) this.handle(message);
    } catch (cause) {
      const message = 'The master sent a message that does not fit the protocol';
      this.close(cause instanceof ConnectionError ? cause : new ConnectionError('unreadable', message, cause));
    }
  }

  private handle([kind, first = null, second = null]: Value[]): void {
    const { onWaiting, onJob, onMasterKeys } = this.signIn;
    if (kind === 'challenge') this.prove(challenge.parse(first));
    else if (!this.isChallenged && kind !== 'refused') throw new Error('a message before the challenge');
    else if (kind === 'welcome') {
      clearTimeout(this.deadline);
      this.token = first;
      this.onWelcome();
    } else if (kind === 'waiting') {
      clearTimeout(this.deadline);
      if (onWaiting) onWaiting(str(first));
      else this.close(new ConnectionError('pending', str(first)));
    } else if (kind === 'refused') {
      const { reason, message } = refusal.parse(first);
      this.close(new ConnectionError(reason, message));
    } else if (kind === 'job') onJob?.(jobOffer.parse(first));
    else if (kind === 'masterKeys' && onMasterKeys) this.send(pack(['trusts', onMasterKeys(masterKeys.parse(first))]));
    else if (kind === 'reply') this.answered(first)?.resolve(second);
    else if (kind === 'fault') this.answered(first)?.reject(new UserError(str(second)));
    else if (kind !== 'pong') throw new Error('unknown kind of message');
  }

  private prove(asked: Challenge): void {
    const { identity, previous, masterKey, checkMaster, signAsSaltMinion } = this.signIn;
    checkMaster?.(asked);
    this.isChallenged = true;
    const text = proofText(this.hello, asked, masterKey, Buffer.from(this.routingId));
    const saltSignature = asked.wantsSaltProof ? signAsSaltMinion?.(text) : undefined;
    const succession = previous && { publicKey: previous.publicKey, signature: signWith(previous, text) };
    this.send(pack(['proof', signWith(identity, text), saltSignature ?? null, succession ?? null]));
  }

  private answered(number: Value): ReturnType<OpenRequests['take']> {
    if (typeof number !== 'number' || number > this.requests) throw new Error('an answer to no request');
    return this.open.take(number);
  }
}
