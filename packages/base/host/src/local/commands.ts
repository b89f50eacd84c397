import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import type { Readable } from 'node:stream';
import { errorCode, messageOf, timerMs, UserError } from '@saltern/values';
import { type CommandOptions, type CommandResult, type CommandRunner, OUTPUT_LIMIT_BYTES } from '../commands.ts';
import { Capture, type Decoder, decoderFor, openInput, openPipe } from './command-streams.ts';
import { statusOfFileTest } from './file-test.ts';
import { type Invocation, prepareInvocation } from './invocation.ts';
import { adoptProcessGroup, endingWithUs, signalProcessGroup } from './process-groups.ts';
import { findProgram } from './programs.ts';

/** How long output may still arrive from what a command left behind. */
const LINGER_MS = 1000;

type Output = number | 'pipe' | 'ignore';
type Started = ChildProcess & { readonly pid: number };

/** Detached, which gives the command a session and a process group of its own. */
async function start(invocation: Invocation, options: CommandOptions, outputs: Output[]): Promise<Started> {
  const { file, args, ...rest } = invocation;
  const { stdin, privateInput, umask } = options;
  const input = stdin === undefined ? 'ignore' : openInput(stdin);
  const further = privateInput === undefined ? [] : [openInput(privateInput)];
  try {
    const ownUmask = umask === undefined ? undefined : process.umask(umask);
    let child: ChildProcess;
    try {
      child = spawn(file, args, { ...rest, detached: true, stdio: [input, ...outputs, ...further] });
    } finally {
      if (ownUmask !== undefined) process.umask(ownUmask);
    }
    if (child.pid === undefined) await once(child, 'spawn');
    return child as Started;
  } catch (cause) {
    const reason = errorCode(cause) === 'ENOENT' ? 'the interpreter on its #! line is missing' : messageOf(cause);
    throw new UserError(`Unable to run '${file}': ${reason}`, { cause });
  } finally {
    for (const descriptor of [input, ...further]) if (typeof descriptor === 'number') closeSync(descriptor);
  }
}

async function supervise(
  child: Started,
  streams: Readable[],
  decode: Decoder,
  timeoutMs?: number,
): Promise<CommandResult> {
  const release = adoptProcessGroup(child.pid);
  const captures = streams.map((stream) => new Capture(stream));
  let timedOut = false;
  const expire = (): void => {
    timedOut = true;
    signalProcessGroup(child.pid, 'SIGKILL');
  };
  let timer = timeoutMs === undefined ? undefined : setTimeout(expire, timerMs(timeoutMs));
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  clearTimeout(timer);
  await new Promise((resolve) => {
    // One more turn of the loop, as a process that was busy meets its timers before it reads its pipes.
    timer = setTimeout(() => setImmediate(resolve, undefined), LINGER_MS);
    void Promise.all(captures.map(({ ended }) => ended)).then(resolve);
  });
  clearTimeout(timer);
  release();
  const [stdout = '', stderr = ''] = captures.map((capture) => capture.finish(decode));
  const truncated = captures.some((capture) => capture.truncated);
  return { pid: child.pid, status: code ?? -constants.signals[signal], stdout, stderr, timedOut, truncated };
}

async function run(argv: readonly string[], options: CommandOptions = {}): Promise<CommandResult> {
  const decode = await decoderFor(options.encoding);
  const invocation = prepareInvocation(argv, options);
  // On a mount that hangs, only another process can be given up.
  const status = options.needsOnlyStatus && options.timeoutMs === undefined ? statusOfFileTest(invocation) : undefined;
  if (status !== undefined) return { pid: 0, status, stdout: '', stderr: '', timedOut: false, truncated: false };
  const out = openPipe();
  const err = options.mergeOutput ? out : openPipe();
  const pipes = [...new Set([out, err])];
  let child: Started;
  try {
    child = await start(invocation, options, [out.write, err.write]);
  } catch (error) {
    for (const { read } of pipes) closeSync(read);
    throw error;
  } finally {
    for (const { write } of pipes) closeSync(write);
  }
  // Only now, while the command is at work on another core.
  const streams = pipes.map(({ read }) => new Socket({ fd: read, readable: true, writable: false }));
  return supervise(child, streams, decode, options.timeoutMs);
}

/** Queries are the system's own tools, which are content with Node's sockets, and those cost less than pipes. */
async function runOnSockets(argv: readonly string[], options: CommandOptions): Promise<CommandResult> {
  const decode = await decoderFor(options.encoding);
  const child = await start(prepareInvocation(argv, options), options, ['pipe', 'pipe']);
  return supervise(child, [child.stdout, child.stderr] as Readable[], decode, options.timeoutMs);
}

export const localCommands: CommandRunner = {
  which: (program) => findProgram(program),
  run: (argv, options) => endingWithUs(() => run(argv, options)),
  async query(argv, options = {}) {
    const result = await endingWithUs(() => (options.mergeOutput ? run : runOnSockets)(argv, options));
    if (result.truncated) throw new UserError(`'${argv[0]}' printed more than ${OUTPUT_LIMIT_BYTES / 2 ** 20} MiB`);
    return result;
  },
  async launch(argv, options = {}) {
    const child = await start(prepareInvocation(argv, options), options, ['ignore', 'ignore']);
    child.unref();
    return child.pid;
  },
};
