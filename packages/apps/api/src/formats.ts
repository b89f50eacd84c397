import { Readable } from 'node:stream';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { parseJson, parseYaml, textInParts, toJson, toYaml } from '@saltern/codecs';
import { append, decodeText, type Loose, type Mapping, UserError, type Value } from '@saltern/values';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { App } from './app.ts';
import { HttpError } from './http-error.ts';
import { assertNotSwollen, isLight, MAX_UNCHECKED_BYTES } from './weight.ts';
import { writeWith } from './writing.ts';

export const JSON_TYPE = 'application/json';
export const YAML_TYPES = ['application/x-yaml', 'application/yaml', 'text/yaml'];
export const FORM_TYPE = 'application/x-www-form-urlencoded';

const BODY = { file: 'The body' };

/** A name that comes more than once has a list. */
function parseForm(text: string): Mapping {
  const lists = new Map<string, string[]>();
  for (const [name, value] of new URLSearchParams(text)) {
    append(lists, name, value);
  }
  return new Map([...lists].map(([name, values]) => [name, values.length > 1 ? values : (values[0] as string)]));
}

/** Senders of webhooks call their JSON plain text, and some send text that is just that. */
function parsePlain(text: string): Value {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof UserError) return text;
    throw error;
  }
}

/** Bodies are read by Saltern's own codecs, which keep the order of keys, `1.0` and long integers. */
export function readBodies(app: App, maxBytes: number): void {
  const readYaml = (text: string, { caller }: FastifyRequest): Value => {
    if (!caller && !isLight(text))
      throw new HttpError(413, `Before a login, YAML can have ${MAX_UNCHECKED_BYTES / 1024} KiB. Send JSON.`);
    const value = parseYaml(text, BODY);
    assertNotSwollen(value, caller ? maxBytes : Math.min(maxBytes, MAX_UNCHECKED_BYTES));
    return value;
  };
  const parsers: [string[], (text: string, request: FastifyRequest) => Value][] = [
    [[JSON_TYPE], (text) => parseJson(text, BODY)],
    [YAML_TYPES, readYaml],
    [[FORM_TYPE], parseForm],
    [['text/plain'], parsePlain],
  ];
  app.removeAllContentTypeParsers();
  app.decorateRequest('bodyText', '');
  for (const [types, parse] of parsers) {
    app.addContentTypeParser(types, { parseAs: 'buffer' }, async (request: FastifyRequest, bytes: Buffer) => {
      request.bodyText = decodeText(bytes, BODY.file);
      return request.bodyText.trim() === '' ? new Map() : parse(request.bodyText, request);
    });
  }
}

export const isForm = (request: FastifyRequest): boolean =>
  request.headers['content-type']?.toLowerCase().startsWith(FORM_TYPE) === true;

const formatFor = (request: FastifyRequest): string | false =>
  request.accepts().type([JSON_TYPE, ...YAML_TYPES]) as string | false;

/** Before anything is run, so that no job is started whose result cannot be given. */
export function assertAcceptable(request: FastifyRequest): void {
  if (!formatFor(request)) throw new HttpError(406, `Accept must allow ${JSON_TYPE} or ${YAML_TYPES[0]}`);
}

/** A large answer is written as fast as its caller reads it. */
async function* inTurns(...texts: Iterable<string>[]): AsyncGenerator<string> {
  for (const pieces of texts) {
    for (const piece of pieces) {
      yield piece;
      await letOthersRun();
    }
  }
}

export function answer(reply: FastifyReply, value: Loose): FastifyReply {
  const type = formatFor(reply.request) || JSON_TYPE;
  const isJson = type === JSON_TYPE;
  const pieces = textInParts(value, (part) => writeWith(isJson ? toJson : toYaml, part), {
    isJson,
    sortsKeys: !isJson,
  });
  const [first, second] = [pieces.next().value, pieces.next().value];
  // As bytes, so that Fastify adds no charset: both codecs write ASCII.
  return reply
    .header('Content-Type', type)
    .header('Cache-Control', 'no-store')
    .send(
      second === undefined
        ? Buffer.from(first)
        : Readable.from(inTurns([first, second], pieces), { objectMode: false }),
    );
}
