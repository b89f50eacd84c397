import { isMapping, type Value } from '@saltern/values';
import type { AdmittedMinions } from './admitted-minions.ts';
import { Daemon } from './daemon.ts';
import { Pace } from './pace.ts';
import type { GatewayParts } from './parts.ts';
import { question } from './questions.ts';
import type { SaltMinion } from './salt-minion.ts';
import { AesKey } from './wire/aes-key.ts';
import { encode } from './wire/msgpack.ts';
import type { Client } from './wire/port.ts';
import { ZmtpConnection } from './wire/zmtp.ts';

const FIRST_GUESSES = 16;
const MOST_GUESSES = 256;
const GUESSES_A_SECOND = 200;
const LONGEST_WAIT_MS = 60_000;
/** A prompt leaves an error in the minion's log, so those that may be behind a connection get time to answer first. */
const TIME_TO_ANSWER_MS = 2000;
const TIME_TO_START_MS = 30_000;

/** A connection whose minion is not known yet. */
interface Stranger extends Client {
  readonly connection: ZmtpConnection;
  /** The keys under which it has been asked. */
  readonly tried: Set<AesKey>;
  /** Whom each question was for, by job id. */
  readonly asked: Map<string, SaltMinion>;
}

/**
 * Serves `publish_port`. A subscriber never says who it is, so each minion that has come from its address is sent a
 * question there that only it can read. The answer shows whose connection it is, and from then on that minion's jobs
 * go there and nowhere else.
 */
export class PublishPort {
  private readonly strangers = new Map<string, Set<Stranger>>();
  private readonly askedAt = new Map<string, Stranger>();
  private readonly pace = new Pace(GUESSES_A_SECOND, LONGEST_WAIT_MS);
  /** When each signed in without a connection here, as one does that is starting. */
  private readonly startedAt = new WeakMap<SaltMinion, number>();
  private prompt?: Promise<Buffer>;

  constructor(
    private readonly parts: GatewayParts,
    private readonly admitted: AdmittedMinions,
  ) {}

  receive(client: Client): void {
    const { socket, address } = client;
    const connection = new ZmtpConnection(socket, 'PUB', {
      onReady: () => this.meet({ ...client, connection, tried: new Set(), asked: new Map() }),
      // Only subscriptions come this way, and they decide nothing.
      onMessage() {},
      onFault: (error) => this.parts.faultLog.dropped(address, error),
    });
  }

  onSignIn(minion: SaltMinion, address: string): void {
    if (!this.strangers.has(address)) this.startedAt.set(minion, performance.now());
    for (const stranger of this.strangers.get(address) ?? []) this.guess(stranger, minion);
  }

  onAnswer(minion: SaltMinion, jid: string, answer: Value): void {
    const stranger = this.askedAt.get(jid);
    if (stranger?.asked.get(jid) !== minion) return;
    this.forget(stranger);
    stranger.trust(minion.id);
    const said = (fun: string): Value | undefined => (isMapping(answer) ? answer.get(fun) : undefined);
    const [saltenv, pillarenv] = [said('config.get'), said('config.option')].map((name) =>
      typeof name === 'string' && name && !/\s/.test(name) ? name : undefined,
    );
    const grains = said('grains.items');
    const daemon = new Daemon(this.parts, minion, stranger.connection);
    stranger.socket.on('close', () => daemon.end());
    daemon.begin(isMapping(grains) ? { grains, saltenv, pillarenv, recompile: false } : undefined);
  }

  private meet(stranger: Stranger): void {
    const { address, socket } = stranger;
    this.strangers.set(address, (this.strangers.get(address) ?? new Set()).add(stranger));
    const likely = this.admitted.at(address).filter(({ daemon }) => !daemon);
    for (const minion of likely.slice(-FIRST_GUESSES)) this.guess(stranger, minion);
    const isStarting = likely.some(
      (each) => performance.now() - (this.startedAt.get(each) ?? -Infinity) < TIME_TO_ANSWER_MS,
    );
    const waitMs = isStarting ? TIME_TO_START_MS : likely.length > 0 ? TIME_TO_ANSWER_MS : 0;
    const timer = setTimeout(() => this.promptToSignIn(stranger), waitMs);
    socket.on('close', () => {
      clearTimeout(timer);
      this.forget(stranger);
    });
  }

  private isUnknown(stranger: Stranger): boolean {
    return this.strangers.get(stranger.address)?.has(stranger) === true;
  }

  private forget(stranger: Stranger): void {
    for (const jid of stranger.asked.keys()) this.askedAt.delete(jid);
    stranger.asked.clear();
    stranger.tried.clear();
    const here = this.strangers.get(stranger.address);
    if (here?.delete(stranger) && here.size === 0) this.strangers.delete(stranger.address);
  }

  private guess(stranger: Stranger, minion: SaltMinion): void {
    if (stranger.tried.has(minion.key) || stranger.tried.size >= MOST_GUESSES) return;
    stranger.tried.add(minion.key);
    this.pace
      .turn(stranger.address)
      .then(async (isInTime) => {
        if (!isInTime || !this.isUnknown(stranger)) return;
        // A minion that was running before this master did would not send its grains by itself.
        const job = question(['grains.items', 'config.get', 'config.option'], [[], ['saltenv'], ['pillarenv']]);
        stranger.asked.set(job.jid, minion);
        this.askedAt.set(job.jid, stranger);
        stranger.connection.send(await minion.publication(job));
      })
      .catch((error) => this.parts.faultLog.dropped(stranger.address, error));
  }

  /** A minion that has only reconnected, as after a restart of the master, signs in when it cannot open a publication. */
  private promptToSignIn(stranger: Stranger): void {
    if (!this.isUnknown(stranger)) return;
    const load = new AesKey().seal({});
    this.prompt ??= this.parts.pair.sign(load).then((sig) => encode({ enc: 'aes', load, sig }));
    this.prompt.then(
      (prompt) => stranger.connection.send([Buffer.from('broadcast'), prompt]),
      (error) => this.parts.faultLog.dropped(stranger.address, error),
    );
  }
}
