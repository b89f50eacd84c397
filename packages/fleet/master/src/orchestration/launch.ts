import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fields, value } from '@saltern/bus';
import type { Call } from '@saltern/client';
import { pack, unpack } from '@saltern/codecs';
import type { MasterSettings } from '@saltern/config';
import { messageOf, str, UserError, type Value } from '@saltern/values';
import PQueue from 'p-queue';
import * as z from 'zod';
import type { RunnerContext } from '../runners/define.ts';
import { masterIdOf } from '../runs/master-id.ts';

const answerSchema = fields({ value, retcode: z.number(), fault: z.string().optional() });

interface Answer {
  /** The master's id. */
  readonly id: string;
  readonly value: Value;
  readonly retcode: number;
}

/** Each holds up to `max_orchestrations` processes. */
type Lanes = Readonly<Record<'ordinary' | 'nested' | 'urgent', PQueue>>;

const lanesByMaster = new WeakMap<MasterSettings, Lanes>();

function lanesOf(settings: MasterSettings): Lanes {
  const lane = (): PQueue => new PQueue({ concurrency: settings.max_orchestrations });
  const lanes = lanesByMaster.get(settings) ?? { ordinary: lane(), nested: lane(), urgent: lane() };
  lanesByMaster.set(settings, lanes);
  return lanes;
}

function answerOf(child: ChildProcess): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    const fail = (cause: string): void => reject(new UserError(`The orchestration's process ${cause}`));
    child.once('message', resolve);
    child.on('error', (error) => fail(`could not run: ${messageOf(error)}`));
    // Only the closed channel says that no answer is still on its way.
    Promise.all([once(child, 'exit'), once(child, 'disconnect')]).then(
      ([[status, signal]]) => fail(`ended with ${signal ?? `status ${status}`}. It may have run in part`),
      () => {},
    );
  });
}

async function launch(call: Call, { settings, config, ownCommand, user, jid }: RunnerContext): Promise<Answer> {
  const id = await masterIdOf(settings);
  const order = pack({ given: config.given, id, user, jid, call });
  const [program = '', ...args] = ownCommand('orchestration-process');
  // In a session of its own, so that Ctrl-C reaches only the master. It ends when its channel to the master closes.
  const child = spawn(program, args, {
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    serialization: 'advanced',
    detached: true,
  });
  const answered = answerOf(child);
  child.send?.(order);
  const { fault, ...answer } = answerSchema.parse(unpack(await answered));
  if (fault !== undefined) throw new UserError(str(answer.value));
  return { id, ...answer };
}

/**
 * Calls an execution function as the master's own minion, in a process of its own. An urgent call, which steers an
 * orchestration, never waits behind one. Nor does a call that an orchestration makes: since its parent holds a slot
 * meanwhile, waiting could last for ever, so past its limit it fails.
 */
export async function callOnMaster(call: Call, context: RunnerContext, { isUrgent = false } = {}): Promise<Answer> {
  const { ordinary, nested, urgent } = lanesOf(context.settings);
  const start = (): Promise<Answer> => launch(call, context);
  if (isUrgent) return urgent.add(start);
  if (context.orchestrationJid === undefined) return ordinary.add(start);
  if (nested.pending < nested.concurrency) return nested.add(start);
  const hint = 'Does one of them start itself? If not, raise max_orchestrations.';
  throw new UserError(`The master already runs ${nested.concurrency} orchestrations within others`, { hint });
}
