import { setTimeout as sleep } from 'node:timers/promises';
import { parseJson, parseYaml } from '@saltern/codecs';
import { type Context, type HttpResponse, sendRequest } from '@saltern/kit';
import { type Mapping, messageOf, str, timerMs, UserError, type Value } from '@saltern/values';
import type { RequestArgs, WaitingArgs } from './arguments.ts';
import { requestFor } from './request.ts';

const LARGEST_BODY_BYTES = 100 * 1024 * 1024;

export interface Answer {
  /** 0 if no response came. */
  readonly status: number;
  readonly error?: string;
  readonly body?: string;
  readonly bytes?: Uint8Array;
  readonly headers?: Mapping;
  readonly dict?: Value;
}

async function bytesOf(response: HttpResponse): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > LARGEST_BODY_BYTES) throw new UserError('The response is larger than 100 MiB');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function decoded(body: string, type: RequestArgs['decode_type'], contentType = ''): Value | undefined {
  const format = type === 'auto' ? /json|yaml/.exec(contentType)?.[0] : type;
  if (format === 'json') return parseJson(body);
  return format === 'yaml' ? parseYaml(body) : undefined;
}

function headersOf({ headers }: HttpResponse): Mapping {
  const titled = (name: string): string => name.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
  return new Map(Object.entries(headers).map(([name, value]) => [titled(name), [value ?? ''].flat().join(',')]));
}

/** As in Salt, a request that fails is an answer with an `error`. */
async function query(url: string, args: RequestArgs, context: Context): Promise<Answer> {
  const request = await requestFor(url, args, context);
  let status = 0;
  try {
    const response = await sendRequest(request, context);
    status = response.statusCode ?? 0;
    const bytes = await bytesOf(response);
    const body = bytes.toString();
    if (status >= 300 && args.raise_error) return { status, error: `HTTP ${status}: ${response.statusMessage}` };
    const dict = args.decode ? decoded(body, args.decode_type, response.headers['content-type']) : undefined;
    const { files } = context.host;
    const headers = headersOf(response);
    const lines = Array.from(headers, ([name, value]) => `${str(name)}: ${str(value)}\n`);
    if (args.text_out) files.write(args.text_out, bytes);
    if (args.headers_out) files.write(args.headers_out, lines.join(''));
    if (args.decode_out && dict !== undefined) files.write(args.decode_out, bytes);
    const raw = args.decode_body ? undefined : bytes;
    return { status, body, bytes: raw, headers: args.headers ? headers : undefined, dict };
  } catch (error) {
    return { status, error: messageOf(error) };
  }
}

/** Asks until an answer is good or the time is up, and gives the last one. Without `wait_for` it asks once. */
export async function queryUntil(
  url: string,
  args: RequestArgs & Partial<WaitingArgs>,
  context: Context,
  isGood: (answer: Answer) => boolean,
): Promise<Answer> {
  const { wait_for = 0, request_interval = 0 } = args;
  const deadlineMs = performance.now() + wait_for * 1000;
  for (;;) {
    const answer = await query(url, args, context);
    const leftMs = deadlineMs - performance.now();
    if (leftMs <= 0 || isGood(answer)) return answer;
    await sleep(timerMs(Math.min(leftMs, request_interval * 1000)));
  }
}
