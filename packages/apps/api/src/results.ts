import type { JobUpdate, MasterSocket, RunReport, TargetUpdate } from '@saltern/client';
import { CompactMapping } from '@saltern/codecs';
import { dropSources, withoutSecrets } from '@saltern/jobs';
import { isMapping, type Loose, type LooseRecord, mapping } from '@saltern/values';
import type { Command, JobCommand, RunCommand } from './commands.ts';

type OnHalted = (jid: string) => void;

/**
 * Each minion's return, in the order in which they came, and then `false` for each that was meant to run the job and
 * has none. Every client's result is made from this, which is why a return is the same in all of them.
 */
async function returnsOf(
  updates: AsyncIterable<JobUpdate>,
  isFull: boolean,
  onHalted: OnHalted,
): Promise<CompactMapping> {
  const returns = new CompactMapping();
  const drained = new Set<string>();
  const conditions = new Map<string, TargetUpdate['condition']>();
  let jid: string | undefined;
  let isUndone = false;
  for await (const update of updates) {
    if (update.type === 'accepted') {
      jid = update.jid;
      for (const minion of [...update.minions, ...(update.leftOut ?? [])]) conditions.set(minion, 'not_connected');
    }
    if (update.type === 'status' && jid && (update.status === 'halted' || (update.status === 'complete' && isUndone)))
      onHalted(jid);
    if (update.type !== 'target') continue;
    const { minion, condition, value, retcode, outputter, undo, isDrained } = update;
    conditions.set(minion, condition);
    isUndone ||= undo !== undefined;
    // Clients bind a state's result to Salt's keys (the case local-batch-has-the-shape-of-local).
    if (value !== undefined)
      returns.set(minion, isFull ? mapping({ ret: value, out: outputter, retcode, jid }) : dropSources(value));
    const full = isFull && (undo || isDrained || drained.has(minion)) ? returns.get(minion) : undefined;
    if (!isMapping(full)) continue;
    if (undo) full.set('undo', undo);
    if (isDrained) full.set('drained', true);
    else full.delete('drained');
    if (isDrained) drained.add(minion);
    returns.set(minion, full);
  }
  for (const [minion, condition] of conditions) {
    if (!returns.has(minion) && condition !== 'skipped') returns.set(minion, false);
  }
  return returns;
}

async function jobResults(
  master: MasterSocket,
  { client, job, isFull }: JobCommand,
  onHalted: OnHalted,
): Promise<Loose[]> {
  if (client === 'local_async') {
    const accepted = await master.ask('submit', { job, watch: false });
    return [accepted.type === 'accepted' && accepted.jid ? { jid: accepted.jid, minions: accepted.minions } : {}];
  }
  const returns = await returnsOf(master.follow(job), isFull, onHalted);
  returns.isSpread = client === 'local_batch';
  return returns.isSpread && !returns.isLarge ? [...returns].map((entry) => new Map([entry])) : [returns];
}

function runResult({ run, isFull }: RunCommand, { jid, tag, user, value = null, success }: RunReport): Loose {
  if (run.isAsync) return { tag, jid };
  if (run.kind === 'runner' && !isFull) return value;
  const data: LooseRecord = {
    fun: `${run.kind}.${run.fun}`,
    jid,
    user,
    _stamp: new Date().toISOString().replace('Z', '000'),
    return: value,
    success,
  };
  if (run.kind === 'wheel') return { tag, data: { ...data, tag } };
  const { args, kwargs } = withoutSecrets(run);
  return { tag: `${tag}/ret`, data: { ...data, fun_args: kwargs.size > 0 ? [...args, kwargs] : args } };
}

/** What a command adds to the list under `return`: one entry or, from `local_batch`, one for each minion. */
export async function resultsOf(master: MasterSocket, command: Command, onHalted: OnHalted): Promise<Loose[]> {
  if ('job' in command) return jobResults(master, command, onHalted);
  return [runResult(command, await master.ask('run', { ...command.run, user: '' }))];
}
