import { buffer } from 'node:stream/consumers';
import { type Context, defineFact, type HttpExchange, type HttpResponse, type ReadContext } from '@saltern/kit';
import { errorCode, type Loose, type Mapping, messageOf, str, UserError } from '@saltern/values';

/** The newest version of the Engine API that this code knows. An engine that lacks it is asked in its nearest. */
const MINOR_VERSION = 44;
const ANSWER_SECONDS = 120;
/** For a pull, a build or a container's run. */
export const LONG_SECONDS = 24 * 3600;

export type Json = { readonly [key: string]: Loose | undefined };

export interface Request {
  readonly method?: 'POST' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly json?: unknown;
  readonly archive?: HttpExchange['body'];
  readonly headers?: Readonly<Record<string, string>>;
  readonly seconds?: number;
}

/** Nothing listens, which an earlier state may put right. */
class EngineDown extends UserError {}

class EngineRefusal extends UserError {
  constructor(
    readonly status: number,
    words: string,
  ) {
    super(`Error ${status}: ${words}`);
  }
}

export function unlessMissing(error: unknown): undefined {
  if (error instanceof EngineRefusal && error.status === 404) return undefined;
  throw error;
}

/** For a state's `inspect`: the words of an engine that is down, in place of the facts. */
export function orWhyDown(error: unknown): string {
  if (error instanceof EngineDown) return error.message;
  throw error;
}

/** A name as part of a path, which it cannot leave. Only an image's has slashes. */
export function pathOf(kind: 'containers' | 'images' | 'networks' | 'volumes', name: string, action?: string): string {
  const pattern = kind === 'images' ? /^\w[\w.:@-]*(\/\w[\w.:@-]*)*$/ : /^\w[\w.-]*$/;
  if (!pattern.test(name)) throw new UserError(`'${name}' is not a valid name for Docker's ${kind}`);
  return `/${kind}/${name}${action ? `/${action}` : ''}`;
}

/** The engine also takes any name as the start of an ID, so that `db` could be another container. */
export const isCalled = (found: { Id: string; Name: string }, name: string): boolean =>
  found.Name.replace(/^\//, '') === name || (name.length >= 12 && found.Id.startsWith(name));

export const settingStores = async (context: ReadContext): Promise<Mapping[]> => [
  context.opts,
  await context.grains(),
  await context.pillar(),
];

type Address = Pick<HttpExchange, 'socketPath' | 'tls'> & { readonly origin: string };

function addressOf({ host }: ReadContext, url: string): Address {
  const [, scheme, rest = ''] = /^(unix|tcp|https?):\/\/(.+?)\/?$/.exec(url) ?? [];
  if (scheme === undefined) throw new UserError(`Docker's address must start with unix://, tcp:// or https://`);
  if (scheme === 'unix') return { origin: 'http://docker', socketPath: rest.replace(/^\/*/, '/') };
  const { DOCKER_TLS_VERIFY, DOCKER_CERT_PATH } = host.process.env;
  if (scheme !== 'https' && !DOCKER_TLS_VERIFY && !DOCKER_CERT_PATH)
    return { origin: `http://${rest}${/:\d+$/.test(rest) ? '' : ':2375'}` };
  const read = (name: string) => host.files.read(`${DOCKER_CERT_PATH || `${host.process.home()}/.docker`}/${name}.pem`);
  const tls = { rejectUnauthorized: true, ca: read('ca'), cert: read('cert'), key: read('key') };
  return { origin: `https://${rest}${/:\d+$/.test(rest) ? '' : ':2376'}`, tls };
}

async function exchange(context: ReadContext, address: Address, request: Request): Promise<HttpResponse> {
  const { method, json, archive, query = {}, seconds = ANSWER_SECONDS } = request;
  const url = new URL(address.origin + request.path);
  for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, String(value));
  const headers = { 'content-type': archive ? 'application/x-tar' : 'application/json', ...request.headers };
  const sent = { ...address, url, headers, connectSeconds: 20, timeoutSeconds: seconds };
  const body = archive ?? JSON.stringify(json);
  const { network } = (context as Context).host;
  const response = await (method ? network.send({ ...sent, method, body }) : network.get(sent)).catch((cause) => {
    const Failure = ['ENOENT', 'ECONNREFUSED'].includes(errorCode(cause) ?? '') ? EngineDown : UserError;
    throw new Failure(`Cannot reach Docker at ${address.socketPath ?? url.host}: ${messageOf(cause)}`, { cause });
  });
  const status = response.statusCode ?? 0;
  // 304 says that a container already was started or stopped.
  if (status < 300 || status === 304) return response;
  const words = (await bytesIn(response)).toString().trim();
  const isJson = response.headers['content-type']?.includes('json') && words.startsWith('{');
  throw new EngineRefusal(status, (isJson && messagesIn(words)[0]?.message) || words);
}

const bytesIn = (response: HttpResponse): Promise<Buffer> =>
  buffer(response).catch((cause: unknown) => {
    throw new UserError(`Docker's answer broke off: ${messageOf(cause)}`, { cause });
  });

function parse<T>(text: string): T {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new UserError("Docker's answer is not JSON", { cause });
  }
}

export type Progress = Readonly<Partial<Record<'id' | 'status' | 'stream' | 'error' | 'message', string>>> & {
  readonly errorDetail?: { message?: string };
};

const messagesIn = (text: string): Progress[] =>
  text.split('\n').flatMap((line) => (line.trim() ? parse<Progress>(line) : []));

/** It has no stamp, since a step may upgrade the engine to one that refuses this version. */
const agreedVersion = defineFact({
  async read(context, url: string) {
    const answer = await bytesIn(await exchange(context, addressOf(context, url), { path: '/version' }));
    const known = parse<{ ApiVersion: string; MinAPIVersion?: string }>(answer.toString());
    const minor = (text = '1.0') => Number(text.split('.')[1]);
    return `1.${Math.max(minor(known.MinAPIVersion), Math.min(minor(known.ApiVersion), MINOR_VERSION))}`;
  },
});

async function connect<C extends ReadContext>(context: C) {
  const stores = await settingStores(context);
  const setting = (key: string) => stores.map((store) => store.get(key)).find(Boolean);
  const url = str(setting('docker.url') ?? (context.host.process.env.DOCKER_HOST || 'unix:///var/run/docker.sock'));
  const address = addressOf(context, url);
  const given = str(setting('docker.version') ?? 'auto');
  const version = given === 'auto' ? await agreedVersion(context, url) : given;
  // YAML reads the version 1.40 as the number 1.4.
  const prefix = `/v${version.padEnd(4, '0')}`;
  const bytes = async (request: Request) =>
    bytesIn(await exchange(context, address, { ...request, path: prefix + request.path }));
  const call = async <T = Json>(request: Request): Promise<T> =>
    parse((await bytes(request)).toString().trim() || '{}');
  return {
    context,
    bytes,
    call,
    get: <T = Json>(path: string, query?: Request['query']) => call<T>({ path, query }),
    post: <T = Json>(path: string, rest?: Omit<Request, 'path'>) => call<T>({ method: 'POST', path, ...rest }),
    /** The status is 200 as soon as the work has begun, and a failure comes as one of the messages. */
    async follow(request: Request): Promise<Progress[]> {
      const messages = messagesIn((await bytes({ method: 'POST', seconds: LONG_SECONDS, ...request })).toString());
      const failure = messages.find(({ error, errorDetail }) => error || errorDetail);
      if (failure) throw new UserError((failure.errorDetail?.message ?? failure.error ?? 'It failed').trim());
      return messages;
    },
  };
}

export type Engine = Awaited<ReturnType<typeof connect<Context>>>;
export type EngineReader = Pick<Engine, 'get'>;

export const engineOf = (context: Context): Promise<Engine> => connect(context);
export const readerOf = (context: ReadContext): Promise<EngineReader> => connect(context);

/** Without a terminal, output comes in frames: a byte for the stream, three of padding, and a length of four. */
export function splitOutput(bytes: Buffer, hasTerminal = false): Record<'stdout' | 'stderr' | 'both', string> {
  const frames: { isError: boolean; data: Buffer }[] = hasTerminal ? [{ isError: false, data: bytes }] : [];
  for (let at = 0; !hasTerminal && at + 8 <= bytes.length; ) {
    const end = at + 8 + bytes.readUInt32BE(at + 4);
    frames.push({ isError: bytes.readUInt8(at) > 1, data: bytes.subarray(at + 8, end) });
    at = end;
  }
  const without = (isError?: boolean) =>
    Buffer.concat(frames.flatMap((one) => (one.isError === isError ? [] : [one.data]))).toString();
  return { stdout: without(true), stderr: without(false), both: without() };
}
