import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMapping, type Mapping, messageOf, parseJson, parseYaml, str, UserError, type Value } from '@saltern/data';
import { arg, type Context } from '@saltern/engine';
import * as z from 'zod';
import { type HttpRequest, sendRequest } from './client.ts';
import { basicLogin } from './proxy.ts';

const LARGEST_BODY_BYTES = 100 * 1024 * 1024;

export const requestArgs = {
  method: arg.text.default('GET').describe('The HTTP method.'),
  params: arg.mapping.optional().describe("Names and values for the URL's query."),
  data: arg.value.optional().describe('The body. A mapping is sent as a form.'),
  data_file: arg.text.optional().describe('A file on the minion to send as the body.'),
  header_dict: arg.mapping.optional().describe('Headers, by name.'),
  header_list: arg.list(arg.text).default([]).describe('Headers, each as `Name: value`.'),
  username: arg.text.optional().describe('The user for basic authentication.'),
  password: arg.text.optional().describe("That user's password."),
  agent: arg.text.optional().describe('The User-Agent header.'),
  verify_ssl: arg.flag.default(true).describe("Check an HTTPS server's certificate."),
  ca_bundle: arg.text.optional().describe('A file of the authorities to check it against.'),
  cert: arg.list(arg.text).optional().describe('The file of a client certificate, and that of its key if apart.'),
  timeout: arg.number.optional().describe('The seconds that the request may take; else `http_request_timeout`.'),
  decode: arg.flag.default(false).describe('Also give the body as data, under `dict`.'),
  decode_type: z
    .enum(['auto', 'json', 'yaml', 'plain'], 'must be auto, json, yaml or plain')
    .default('auto')
    .describe('How to read it.'),
  headers: arg.flag.default(false).describe("Also give the response's headers."),
  raise_error: arg.flag.default(true).describe('A status of 300 or more gives an `error` in place of the body.'),
};

export const waitingArgs = {
  wait_for: arg.number.default(300).describe('The seconds to keep trying.'),
  request_interval: arg.number.default(1).describe('The seconds between two tries.'),
};

export type RequestArgs = z.output<z.ZodObject<typeof requestArgs>>;

export interface Answer {
  /** 0 if no response came. */
  readonly status: number;
  readonly error?: string;
  readonly body?: string;
  readonly headers?: Mapping;
  readonly dict?: Value;
}

function asForm(fields: Mapping): string {
  const pairs = [...fields].flatMap(([key, value]) =>
    (Array.isArray(value) ? value : [value]).map((item): [string, string] => [str(key), str(item)]),
  );
  return new URLSearchParams(pairs).toString();
}

function bodyOf({ data = null, data_file }: RequestArgs, { host }: Context): HttpRequest['body'] {
  if (data_file !== undefined) {
    const bytes = host.files.read(data_file);
    if (bytes === undefined) throw new UserError(`The file ${data_file} does not exist`);
    return bytes;
  }
  if (data === null || data instanceof Uint8Array) return data ?? undefined;
  return isMapping(data) ? asForm(data) : str(data);
}

function requestFor(url: string, args: RequestArgs, context: Context): HttpRequest {
  const [method, body] = [args.method.toUpperCase(), bodyOf(args, context)];
  const headers = new Map<string, string>();
  if (method === 'POST' || isMapping(args.data)) headers.set('content-type', 'application/x-www-form-urlencoded');
  if (args.agent !== undefined) headers.set('user-agent', args.agent);
  if (args.username !== undefined) {
    headers.set('authorization', basicLogin(args.username, args.password ?? ''));
  }
  for (const line of args.header_list) {
    const [name = '', ...value] = line.split(':');
    headers.set(name.trim().toLowerCase(), value.join(':').trim());
  }
  for (const [name, value] of args.header_dict ?? []) headers.set(str(name).toLowerCase(), str(value));
  const query = args.params?.size ? `${url.includes('?') ? '&' : '?'}${asForm(args.params)}` : '';
  return {
    url: url.replace(/#.*/s, '') + query,
    method,
    body,
    headers: Object.fromEntries(headers),
    verifyTls: args.verify_ssl,
    caBundle: args.ca_bundle,
    certificate: args.cert,
    timeoutSeconds: args.timeout,
  };
}

async function textOf(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > LARGEST_BODY_BYTES) throw new UserError('The response is larger than 100 MiB');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function decoded(body: string, type: RequestArgs['decode_type'], contentType = ''): Value | undefined {
  const format = type === 'auto' ? /json|yaml/.exec(contentType)?.[0] : type;
  if (format === 'json') return parseJson(body);
  return format === 'yaml' ? parseYaml(body) : undefined;
}

function headersOf({ headers }: IncomingMessage): Mapping {
  const titled = (name: string): string => name.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
  return new Map(Object.entries(headers).map(([name, value]) => [titled(name), [value ?? ''].flat().join(',')]));
}

/** As in Salt, a request that fails is an answer with an `error`. */
export async function query(url: string, args: RequestArgs, context: Context): Promise<Answer> {
  const request = requestFor(url, args, context);
  let status = 0;
  try {
    const response = await sendRequest(request, context);
    status = response.statusCode ?? 0;
    const body = await textOf(response);
    if (status >= 300 && args.raise_error) return { status, error: `HTTP ${status}: ${response.statusMessage}` };
    const dict = args.decode ? decoded(body, args.decode_type, response.headers['content-type']) : undefined;
    return { status, body, headers: args.headers ? headersOf(response) : undefined, dict };
  } catch (error) {
    return { status, error: messageOf(error) };
  }
}

/** Tries until a result is good or the time is up, and gives the last result. */
export async function keepTrying<T>(
  { wait_for, request_interval }: z.output<z.ZodObject<typeof waitingArgs>>,
  attempt: () => Promise<T>,
  isGood: (result: T) => boolean,
): Promise<T> {
  const deadlineMs = performance.now() + wait_for * 1000;
  for (;;) {
    const result = await attempt();
    const leftMs = deadlineMs - performance.now();
    if (isGood(result) || leftMs <= 0) return result;
    await sleep(Math.min(leftMs, request_interval * 1000));
  }
}
