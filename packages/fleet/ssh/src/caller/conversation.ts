import type { Readable, Writable } from 'node:stream';
import {
  type JobReturn,
  jobReturn,
  MAX_MESSAGE_BYTES,
  REQUESTS,
  type ReplyOf,
  type RequestName,
  type RequestOf,
} from '@saltern/bus';
import { FrameReader, framed } from '@saltern/channel';
import { pack, unpack } from '@saltern/codecs';
import { type Logger, SEVERITIES } from '@saltern/config';
import { describeError, type Loose, UserError, type Value } from '@saltern/values';
import type { Order } from '../order.ts';

export type Handlers = {
  readonly [Name in RequestName]?: (request: RequestOf<Name>) => ReplyOf<Name> | Promise<ReplyOf<Name>>;
};

export interface HostListener {
  readonly requests: Handlers;
  /** With the key that its values are to be sealed to. */
  onKey(publicKey: string): void;
  readonly log: Logger;
}

/** Nothing more is read from a host while it has this many answers to come, which bounds what it can make us hold. */
const MOST_OPEN_REQUESTS = 8;
const MOST_LOG_LINES = 10_000;
const LONGEST_LOG_LINE = 4000;

async function answerTo(name: RequestName, body: unknown, { requests, log }: HostListener): Promise<[string, Loose]> {
  try {
    const handle = requests[name] as ((request: unknown) => Promise<Loose>) | undefined;
    if (!handle) throw new UserError('This needs a master and its minions, and salt-ssh has neither');
    return ['reply', await handle(body)];
  } catch (error) {
    if (error instanceof UserError) return ['fault', describeError(error)];
    log.error(`A request '${name}' failed: ${describeError(error)}`);
    return ['fault', 'salt-ssh could not answer; its log says why'];
  }
}

/** Gives a host its order and answers its requests. Nothing if the connection ends before its return. */
export async function converse(
  { stdin, stdout }: { readonly stdin: Writable; readonly stdout: Readable },
  order: Order,
  listener: HostListener,
): Promise<JobReturn | undefined> {
  const send = (...message: Loose[]) => new Promise((resolve) => stdin.write(framed(pack(message)), resolve));
  const open = new Set<Promise<unknown>>();
  let logLines = 0;

  function take(frame: Buffer): JobReturn | undefined {
    const [kind, first, second, body] = unpack(frame) as Value[];
    const severity = SEVERITIES.find((known) => known === first);
    if (kind === 'return') return jobReturn.parse(first);
    if (kind === 'key' && typeof first === 'string') listener.onKey(first);
    else if (kind === 'log' && severity && typeof second === 'string') {
      const line = second.slice(0, LONGEST_LOG_LINE).replace(/\p{Cc}/gu, ' ');
      if (++logLines <= MOST_LOG_LINES) listener.log[severity](line);
    } else if (kind === 'request' && typeof first === 'number' && Object.hasOwn(REQUESTS, second as string)) {
      const name = second as RequestName;
      const answering: Promise<unknown> = answerTo(name, REQUESTS[name][0].parse(body), listener)
        .then(([outcome, answer]) => send(outcome, first, answer))
        .catch((error) => send('fault', first, describeError(error)))
        .finally(() => open.delete(answering));
      open.add(answering);
    } else throw new UserError('it is of no known kind');
    return undefined;
  }

  void send('reply', 0, order);
  const frames = new FrameReader(MAX_MESSAGE_BYTES);
  try {
    for await (const chunk of stdout.iterator({ destroyOnReturn: false })) {
      for (const frame of frames.take(chunk)) {
        const result = take(frame);
        if (result) return result;
        while (open.size >= MOST_OPEN_REQUESTS) await Promise.race(open);
      }
    }
    return undefined;
  } catch (error) {
    const cause = error instanceof UserError ? error.message : 'it does not fit the protocol';
    throw new UserError(`The host sent a malformed message: ${cause}`);
  }
}
