import { arg } from '@saltern/arguments';
import { AccessError, type BusEvent } from '@saltern/client';
import { toJson } from '@saltern/codecs';
import { UserError } from '@saltern/values';
import type { FastifyRequest } from 'fastify';
import * as z from 'zod';
import type { App, Site } from '../app.ts';
import { addressOf, callerOf, masterFor } from '../callers.ts';
import { HttpError } from '../http-error.ts';
import { writeWith } from '../writing.ts';

/** A reader that is this far behind is dropped. */
const MAX_UNREAD_BYTES = 16 * 2 ** 20;
const MAX_STREAMS = 1000;
const MAX_STREAMS_A_USER = 100;
const KEEP_ALIVE_MS = 30_000;
const [POLICY_VIOLATION, TRY_AGAIN_LATER] = [1008, 1013];

const query = z.object({
  token: z.string().optional().describe('For a client that can send no header.'),
  tag: arg.list(arg.text).optional().describe('Only events whose tag fits one of these globs.'),
  data: arg.flag.default(true).describe('With false, each event comes with its tag alone.'),
});

type StreamRequest = FastifyRequest<{ Querystring: z.output<typeof query> }>;

const dataLine = (event: BusEvent): string => `data: ${writeWith(toJson, event)}\n\n`;

/** The master decides which events a user sees, and ends a stream when its token ends. */
export function eventRoutes(app: App, site: Site): void {
  const readers = new Map<FastifyRequest, { user: string; events: AsyncGenerator<BusEvent> }>();

  /** Before the answer begins, so that a caller who has it misses nothing of what they then start. */
  async function subscribe(request: StreamRequest): Promise<void> {
    const { credentials, login } = callerOf(request);
    const own = [...readers.values()].filter(({ user }) => user === login.user);
    if (readers.size >= MAX_STREAMS || own.length >= MAX_STREAMS_A_USER)
      throw new HttpError(429, 'Too many streams of events are open');
    if (request.socket.destroyed) throw new UserError('The caller has gone');
    const closing = new AbortController();
    const asked = { tags: request.query.tag, withoutData: !request.query.data, greet: true };
    const events = masterFor(site, credentials, closing.signal).stream('events', asked);
    readers.set(request, { user: login.user, events });
    request.socket.setKeepAlive(true, KEEP_ALIVE_MS).once('close', () => {
      readers.delete(request);
      closing.abort();
    });
    await events.next().catch((error) => {
      readers.delete(request);
      throw error;
    });
  }

  /** Gives why the stream ended. */
  async function relay(request: FastifyRequest, write: (event: BusEvent) => void): Promise<unknown> {
    const { socket } = request;
    try {
      for await (const event of readers.get(request)?.events ?? []) {
        if (socket.writableLength > MAX_UNREAD_BYTES) {
          site.log.warn(`Dropped a reader of events at ${addressOf(request)}, which did not keep up`);
          return socket.destroy();
        }
        write(event);
      }
      return undefined;
    } catch (error) {
      return error;
    }
  }

  const config = { entry: 'stream', hasOwnFormat: true } as const;
  const frames = z.string().describe('For each event: a line `tag:`, and a line `data:` with JSON `{tag, data}`.');

  app.get(
    '/events',
    {
      config,
      exposeHeadRoute: false,
      preHandler: subscribe,
      schema: {
        summary: "The master's events, as server-sent events",
        description:
          'Each is `tag: TAG` and `data: {"tag": ..., "data": ...}`. `?tag=GLOB`, which may be repeated, picks ' +
          'events, and `?data=false` leaves their data out. The token may be given as `?token=`. No event is missed ' +
          'once the headers have come. A stream ends with its token or the master, and is cut when its reader is 16 ' +
          'MiB behind. A user can have 100 streams, and all users 1,000.',
        querystring: query,
        produces: ['text/event-stream'],
        response: { 200: frames },
      },
    },
    async (request, reply) => {
      const { raw } = reply.hijack();
      raw.writeHead(200, {
        'Content-Type': 'text/event-stream',
        'Cache-Control': 'no-store',
        'X-Accel-Buffering': 'no',
        Connection: 'close',
      });
      raw.write('retry: 400\n');
      // A minion chooses its events' tags, and a line break in one would let it forge another event.
      await relay(request, (event) => raw.write(`tag: ${event.tag.replace(/[\r\n]/g, ' ')}\n${dataLine(event)}`));
      raw.end();
    },
  );

  for (const url of ['/ws', '/ws/:token']) {
    app.route({
      method: 'GET',
      url,
      config,
      exposeHeadRoute: false,
      schema: {
        summary: "The master's events, over a WebSocket",
        description:
          'As `/events`, with each `data:` line as a text message. It closes with 1008 when the token ends, and ' +
          '1013 when the master stops.',
        querystring: query.extend({ format_events: z.never('is not implemented').optional() }),
        response: { 101: z.string().describe('A text message for each event: `data: ` and JSON `{tag, data}`.') },
      },
      preHandler: async (request) => (request.ws ? subscribe(request as StreamRequest) : undefined),
      handler() {
        throw new HttpError(426, 'This route takes only a WebSocket');
      },
      async wsHandler(webSocket, request) {
        const cause = await relay(request, (event) => webSocket.send(dataLine(event)));
        if (cause instanceof AccessError) webSocket.close(POLICY_VIOLATION, 'The token has ended');
        else webSocket.close(TRY_AGAIN_LATER, 'The master has gone');
      },
    });
  }
}
