import { type Call, MasterDownError, type MasterSocket } from '@saltern/client';
import type { OrchestrationMaster } from '@saltern/orchestration';
import { isMapping, type Mapping, mapping, UserError, type Value } from '@saltern/values';
import { ORCHESTRATION_ENTRY, ORCHESTRATION_KEYWORD } from '../runs/causes.ts';
import { JobTally } from './job-outcome.ts';

/** In whose name a process asks, and for which run. */
export interface Signature {
  readonly user: string;
  /** It is read at each call. */
  jid: string;
}

/** Without its master a run must not go on to its `onfail` steps: nobody would learn what they did. */
function endWithMaster(error: unknown): never {
  if (error instanceof MasterDownError) process.exit(1);
  throw error;
}

export async function runnerValue(master: OrchestrationMaster, call: Call): Promise<Value> {
  const { value, success } = await master.call('runner', call);
  if (!success && typeof value === 'string') throw new UserError(value);
  return value;
}

export function masterOver(socket: MasterSocket, signature: Signature): OrchestrationMaster {
  const { user } = signature;
  const ask = (fun: string, ...args: Value[]): Promise<Value> => runnerValue(master, { fun, args, kwargs: new Map() });
  const master: OrchestrationMaster = {
    async runJob(job) {
      const metadata = mapping({ [ORCHESTRATION_ENTRY]: signature.jid });
      const tally = new JobTally();
      try {
        for await (const update of socket.follow({ ...job, compound: false, user, metadata })) tally.take(update);
      } catch (error) {
        endWithMaster(error);
      }
      return tally.outcome();
    },

    async call(kind, call, { isAsync = false } = {}) {
      const kwargs = new Map(call.kwargs).set(ORCHESTRATION_KEYWORD, signature.jid);
      const report = await socket.ask('run', { ...call, kwargs, kind, user, isAsync }).catch(endWithMaster);
      return { jid: report.jid, value: report.value ?? null, success: report.success ?? true };
    },

    async *events(tag) {
      try {
        yield* socket.stream('events', { tags: [tag] });
      } catch (error) {
        endWithMaster(error);
      }
    },

    sendEvent: async (tag, data) => void (await ask('event.send', tag, isMapping(data) ? data : mapping({ data }))),

    async readMine({ target, type, names }) {
      const entries: Mapping = new Map();
      for (const name of names) entries.set(name, await ask('mine.get', target, name, type));
      return entries;
    },

    changeMine: () => Promise.reject(new UserError('The master has no entries in the mine')),
    publish: () => Promise.reject(new UserError('The master is no peer', { hint: 'Use salt.function.' })),
    runner: async ({ call }) => master.call('runner', call),
    push: () => Promise.reject(new UserError('The master cannot push a file to itself')),
    revokeKey: () => Promise.reject(new UserError('The master cannot revoke its own key')),
    runnerDocs: async () => (await ask('doc.runner')) as Mapping,
    reportProgress() {},
  };
  return master;
}
