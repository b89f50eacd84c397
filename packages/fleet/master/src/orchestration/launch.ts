import { Child, ChildEndedError } from '@saltern/channel';
import type { MasterSettings } from '@saltern/config';
import { str, UserError, type Value } from '@saltern/values';
import PQueue from 'p-queue';
import type { RunnerContext } from '../runners/define.ts';
import { masterIdOf } from '../runs/master-id.ts';
import type { MasterCall, OrchestrationCalls } from './process.ts';

type Context = RunnerContext<'config' | 'ownCommand' | 'settings'>;

interface Answer {
  /** The master's id. */
  readonly id: string;
  readonly value: Value;
  readonly retcode: number;
  readonly outputter?: string;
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

async function launch(call: MasterCall, { settings, config, ownCommand, user, peer, jid }: Context): Promise<Answer> {
  const id = await masterIdOf(settings);
  const child = new Child<OrchestrationCalls>(ownCommand('orchestration-process'));
  try {
    const { value, retcode, outputter, fault } = await child.call('orchestrate', [
      { given: config.given, id, user, jid, call: { ...call, peer } },
    ]);
    if (fault !== undefined) throw new UserError(str(value));
    return { id, value, retcode, outputter };
  } catch (error) {
    if (!(error instanceof ChildEndedError)) throw error;
    throw new UserError(
      `The orchestration's process ${error.message}${error.cause ? '' : '. It may have run in part'}`,
    );
  } finally {
    child.close();
  }
}

/**
 * Calls an execution function as the master's own minion, in a process of its own. An urgent call, which steers an
 * orchestration, never waits behind one. Nor does a call that an orchestration makes: since its parent holds a slot
 * meanwhile, waiting could last for ever, so past its limit it fails.
 */
export async function callOnMaster(call: MasterCall, context: Context, { isUrgent = false } = {}): Promise<Answer> {
  const { ordinary, nested, urgent } = lanesOf(context.settings);
  const start = (): Promise<Answer> => launch(call, context);
  if (isUrgent) return urgent.add(start);
  if (context.orchestrationJid === undefined) return ordinary.add(start);
  if (nested.pending < nested.concurrency) return nested.add(start);
  const hint = 'Does one of them start itself? If not, raise max_orchestrations.';
  throw new UserError(`The master already runs ${nested.concurrency} orchestrations within others`, { hint });
}
