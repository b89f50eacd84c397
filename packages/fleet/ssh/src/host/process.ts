import { Socket } from 'node:net';
import { join } from 'node:path';
import { type JobReturn, REQUESTS, type RequestName } from '@saltern/bus';
import { FrameReader, framed } from '@saltern/channel';
import { pack, unpack } from '@saltern/codecs';
import { type Logger, loadMinionConfig, loggerOf } from '@saltern/config';
import { loadOverLink } from '@saltern/minion';
import { storedKinds } from '@saltern/registry';
import { createContext, runCall, type Upstream } from '@saltern/runtime';
import { describeError, type Loose, type Mapping, messageOf, str, UserError, type Value } from '@saltern/values';
import { type Order, order } from '../order.ts';

/** Not standard input and output, which users' code may use. */
const [FROM_CALLER, TO_CALLER] = [3, 4];

interface Folders {
  /** For what may be wiped. */
  readonly base: string;
  readonly lasting: string;
}

/** The host's end of the connection. A job whose caller has gone runs on, as far as it can without files and pillar. */
class CallerLink {
  readonly order: Promise<Value>;
  private readonly input = new Socket({ fd: FROM_CALLER, readable: true, writable: false });
  private readonly output = new Socket({ fd: TO_CALLER, readable: false, writable: true });
  private readonly open = new Map<number, { resolve(body: Value): void; reject(error: Error): void }>();
  private lastNumber = 0;

  constructor(mark: string) {
    const frames = new FrameReader();
    this.order = this.replyTo(0);
    this.output.on('error', () => {}).write(`${mark} ready\n`);
    this.input.on('error', () => {});
    this.input.on('data', (chunk: Buffer) => {
      for (const frame of frames.take(chunk)) this.settle(...(unpack(frame) as [string, number, Value]));
    });
    this.input.on('close', () => {
      for (const number of this.open.keys()) this.settle('fault', number, 'The connection to salt-ssh was lost');
    });
  }

  send(...message: Loose[]): Promise<unknown> {
    return new Promise((resolve) => this.output.write(framed(pack(message)), resolve));
  }

  readonly request = async (name: RequestName, body: unknown): Promise<never> => {
    if (this.input.destroyed) throw new UserError('The connection to salt-ssh was lost');
    void this.send('request', ++this.lastNumber, name, body as Loose);
    return REQUESTS[name][1].parse(await this.replyTo(this.lastNumber)) as never;
  };

  private replyTo(number: number): Promise<Value> {
    this.input.ref();
    return new Promise((resolve, reject) => this.open.set(number, { resolve, reject }));
  }

  private settle(kind: string, number: number, body: Value): void {
    const request = this.open.get(number);
    this.open.delete(number);
    // A job that waits for what can never come must end the process, and not hang.
    if (this.open.size === 0) this.input.unref();
    if (kind === 'fault') request?.reject(new UserError(str(body)));
    else request?.resolve(body);
  }
}

/** Apart from a minion daemon's, and from those of any other id that leads to this host. */
function placesOf(id: string, { base, lasting }: Folders) {
  const name = `id-${encodeURIComponent(id)}`;
  const own = join(lasting, name);
  return {
    configDir: join(own, 'etc'),
    root_dir: '/',
    pki_dir: join(own, 'pki'),
    data_dir: join(own, 'data'),
    cachedir: join(base, 'cache', name),
    // Locks in memory, so that a full disk can be cleared.
    sock_dir: process.geteuid?.() === 0 ? join('/run/saltern-ssh', name) : join(own, 'run'),
  };
}

async function runOrder(job: Order, folders: Folders, link: CallerLink, log: Logger): Promise<JobReturn> {
  const { assembleMinion, remoteOver, returnOf, sendable, surviveStrayErrors } = await loadOverLink();
  const { configDir, ...places } = placesOf(job.id, folders);
  const config = await loadMinionConfig({
    configDir,
    further: { values: job.settings, file: 'minion_opts' },
    overrides: { ...places, id: job.id, thin_dir: folders.base, file_client: 'remote', __cli: 'salt-call' },
  });
  if (config.settings.user !== undefined)
    throw new UserError("minion_opts cannot set 'user'", { hint: "Use 'sudo' and 'sudo_user' in the roster." });
  for (const warning of config.warnings) log.warn(warning);
  surviveStrayErrors(log);

  const remote = remoteOver({ config, link });
  async function publishGrains(grains: Mapping): Promise<void> {
    try {
      void link.send('key', (await import('@saltern/keys')).loadIdentity(places.pki_dir).publicKey);
    } catch (error) {
      log.warn(`No values can be sealed for this host: ${messageOf(error)}`);
    }
    await remote.publishGrains(grains);
  }
  function upstream(syncGrains: () => Promise<void>): Upstream {
    const { master, ...rest } = remote.upstream(syncGrains);
    // It would trust whichever machine answers to the name `salt`.
    return { ...rest, master: master && { ...master, signInAnew: undefined } };
  }
  const parts = assembleMinion({ config, log, hasHandedConfig: true, remote: { upstream, publishGrains } });
  const { call, jid, user, mustBeUndoable } = job;
  const mustSync = job.mayHaveCode || storedKinds(config.settings).length > 0;
  if (mustSync && !call.fun.startsWith('saltutil.sync_'))
    await createContext(parts, { jid, fun: 'saltutil.sync_all', args: [] }).syncCode({ kinds: ['all'] });
  const outcome = await runCall(parts, { ...call, user, mustBeUndoable }, jid);
  await parts.catalog.python?.rest();
  return sendable(returnOf(outcome, call.fun));
}

/** The process that salt-ssh starts on a host, for one job. */
export async function serveCaller(mark: string, folders: Folders): Promise<void> {
  process.on('SIGHUP', () => {});
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const link = new CallerLink(mark);
  const job = order.parse(await link.order);
  const log = loggerOf((severity, message) => {
    // What is logged as an error, such as a failed state, is in the return too.
    if (job.isVerbose || severity === 'warn') void link.send('log', severity, message);
  });
  const result = await runOrder(job, folders, link, log).catch(
    (error): JobReturn => ({ value: `ERROR: ${describeError(error)}`, retcode: 1 }),
  );
  await link.send('return', result);
}
