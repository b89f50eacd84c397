import { isMapping, type Value } from '@saltern/values';
import type { AdmittedMinions } from './admitted-minions.ts';
import { Daemon } from './daemon.ts';
import { Pace } from './pace.ts';
import type { GatewayParts } from './parts.ts';
import { publicationOf } from './publication.ts';
import { question } from './questions.ts';
import type { SaltMinion } from './salt-minion.ts';
import { AesKey } from './wire/aes-key.ts';
import type { Client } from './wire/port.ts';
import { ZmtpConnection } from './wire/zmtp.ts';

const MOST_GUESSES = 256;
const GUESSES_A_SECOND = 200;
const LONGEST_WAIT_MS = 60_000;
/** From a sign-in to the connection that follows it, or from a prompt to the sign-in. */
const TIME_TO_REACT_MS = 2000;
const TIME_TO_ANSWER_MS = 10_000;
const TIME_TO_START_MS = 30_000;

/** A connection whose minion is not known yet. */
interface Stranger extends Client {
  readonly connection: ZmtpConnection;
  /** The keys under which it has been asked. */
  readonly tried: Set<AesKey>;
  /** Whom each question was for, by job id. */
  readonly asked: Map<string, SaltMinion>;
}

interface Prompt {
  readonly stranger: Stranger;
  readonly key: AesKey;
  readonly jid: string;
  readonly sentAt: number;
}

/** What is under way at one address. */
interface Meeting {
  readonly strangers: Set<Stranger>;
  /** Minions that have just signed in, the first first, each with the timer that ends the wait for its connection. */
  readonly expected: Map<SaltMinion, NodeJS.Timeout>;
  /** They are prompted one at a time, so that a sign-in can be told to follow from one prompt. */
  readonly toPrompt: Set<Stranger>;
  prompt?: Prompt;
}

/** A minion that was running before this master did would not send its grains by itself. */
const whoIsThere = (): ReturnType<typeof question> =>
  question(['grains.items', 'config.get', 'config.option'], [[], ['saltenv'], ['pillarenv']]);

/**
 * Serves `publish_port`. A subscriber never says who it is, so it is sent a question that only one minion can read. The
 * answer shows whose connection it is, and from then on that minion's jobs go there and nowhere else.
 *
 * A minion logs an error for a question that was for another, so the likeliest is tried first:
 * 1. One that starts connects after it has signed in, and is asked under its key.
 * 2. One that has only reconnected is prompted: asked under a new key. It signs in to get that, and is given it.
 * 3. If a sign-in leads to neither, its minion is asked for on every unknown connection from its address.
 */
export class PublishPort {
  private readonly meetings = new Map<string, Meeting>();
  private readonly askedAt = new Map<string, Stranger>();
  private readonly pace = new Pace(GUESSES_A_SECOND, LONGEST_WAIT_MS);

  /** The keys under which some connection has been asked. */
  private readonly used = new WeakSet<AesKey>();

  constructor(
    private readonly parts: GatewayParts,
    private readonly admitted: AdmittedMinions,
  ) {}

  receive(client: Client): void {
    const { socket, address } = client;
    const connection = new ZmtpConnection(socket, 'PUB', {
      onSubscribed: () => this.meet({ ...client, connection, tried: new Set(), asked: new Map() }),
      onMessage() {},
      onFault: (error) => this.parts.faultLog.dropped(address, error),
    });
  }

  /** Before the sign-in is answered, since this may choose the minion's key. */
  onSignIn(minion: SaltMinion, address: string): void {
    const meeting = this.meetingAt(address);
    const { prompt, expected } = meeting;
    // Anyone can send a sign-in, so it never ends a key that is in use.
    if (prompt && !minion.daemon && !minion.areKeysOut) {
      meeting.prompt = undefined;
      minion.replaceKeys(prompt.key);
      this.noteQuestion(prompt.stranger, prompt.jid, minion);
      this.promptNext(address);
      setTimeout(() => minion.daemon ?? this.guessEverywhere(minion, address), TIME_TO_ANSWER_MS).unref();
    } else if (!expected.has(minion)) {
      const giveUp = (): void => {
        expected.delete(minion);
        this.guessEverywhere(minion, address);
        this.dropIfOver(address);
      };
      expected.set(minion, setTimeout(giveUp, TIME_TO_REACT_MS).unref());
    }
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

  private meetingAt(address: string): Meeting {
    const meeting = this.meetings.get(address) ?? { strangers: new Set(), expected: new Map(), toPrompt: new Set() };
    this.meetings.set(address, meeting);
    return meeting;
  }

  private dropIfOver(address: string): void {
    const meeting = this.meetings.get(address);
    if (meeting?.strangers.size === 0 && meeting.expected.size === 0) this.meetings.delete(address);
  }

  private meet(stranger: Stranger): void {
    const { address, socket } = stranger;
    const { strangers, expected, toPrompt } = this.meetingAt(address);
    strangers.add(stranger);
    const signedIn = [...expected.keys()];
    const likely =
      signedIn.find(({ daemon }) => !daemon) ??
      this.admitted
        .at(address)
        .findLast(({ daemon, areKeysOut, key }) => !daemon && areKeysOut && !this.used.has(key)) ??
      // Its host may have restarted without closing the old connection.
      signedIn[0];
    if (likely) {
      clearTimeout(expected.get(likely));
      expected.delete(likely);
      this.guess(stranger, likely);
    }
    const askForPrompt = (): void => {
      if (strangers.has(stranger)) toPrompt.add(stranger);
      this.promptNext(address);
    };
    const timer = setTimeout(askForPrompt, likely ? TIME_TO_START_MS : 0);
    socket.on('close', () => {
      clearTimeout(timer);
      this.forget(stranger);
    });
  }

  private forget(stranger: Stranger): void {
    for (const jid of stranger.asked.keys()) this.askedAt.delete(jid);
    stranger.asked.clear();
    stranger.tried.clear();
    const meeting = this.meetings.get(stranger.address);
    if (!meeting?.strangers.delete(stranger)) return;
    meeting.toPrompt.delete(stranger);
    if (meeting.prompt?.stranger === stranger) meeting.prompt = undefined;
    this.promptNext(stranger.address);
    this.dropIfOver(stranger.address);
  }

  private noteQuestion(stranger: Stranger, jid: string, minion: SaltMinion): void {
    stranger.asked.set(jid, minion);
    this.askedAt.set(jid, stranger);
  }

  private guessEverywhere(minion: SaltMinion, address: string): void {
    for (const stranger of this.meetings.get(address)?.strangers ?? []) this.guess(stranger, minion);
  }

  private guess(stranger: Stranger, minion: SaltMinion): void {
    const { address, tried, connection } = stranger;
    if (tried.has(minion.key) || tried.size >= MOST_GUESSES) return;
    tried.add(minion.key);
    this.used.add(minion.key);
    this.pace
      .turn(address)
      .then(async (isInTime) => {
        if (!isInTime || !this.meetings.get(address)?.strangers.has(stranger)) return;
        const job = whoIsThere();
        this.noteQuestion(stranger, job.jid, minion);
        connection.publish(minion.topic, await minion.publication(job));
      })
      .catch((error) => this.parts.faultLog.dropped(address, error));
  }

  private promptNext(address: string): void {
    const meeting = this.meetings.get(address);
    const [stranger] = meeting?.toPrompt ?? [];
    if (!meeting || !stranger || performance.now() - (meeting.prompt?.sentAt ?? -Infinity) < TIME_TO_REACT_MS) return;
    meeting.toPrompt.delete(stranger);
    const [key, job] = [new AesKey(), whoIsThere()];
    meeting.prompt = { stranger, key, jid: job.jid, sentAt: performance.now() };
    stranger.tried.add(key);
    this.used.add(key);
    // A timer may fire a little early.
    setTimeout(() => this.promptNext(address), TIME_TO_REACT_MS + 50).unref();
    publicationOf(this.parts, key.seal({ ret: '', ...job, tgt: '*', tgt_type: 'glob', serial: 1 })).then(
      (publication) => stranger.connection.publish('broadcast', publication),
      (error) => this.parts.faultLog.dropped(address, error),
    );
  }
}
