import type { Context } from '@saltern/engine';
import { absolutePath, canonical } from '@saltern/host';
import type { LooseRecord } from '@saltern/values';
import { realName } from '../journal/prints.ts';
import { type PastRun, PastRuns, type PastTurn } from './past-run.ts';

function summaryOf(run: PastRun, runs: PastRuns): LooseRecord {
  const { head, file, damage } = run;
  return {
    jid: file.jid,
    time: new Date(head?.timeMs ?? run.lastWrittenMs).toISOString(),
    user: head?.user ?? null,
    function: head?.fun ?? null,
    states: [...new Set(run.turns.map((turn) => turn.head.id))],
    undone: runs.isUndone(run),
    undoes: head?.undoes,
    unfinished: file.ending === 'done' ? undefined : true,
    damaged: damage,
  };
}

export async function history(context: Context): Promise<LooseRecord[]> {
  const runs = await PastRuns.read(context, false);
  return runs.all.map((run) => summaryOf(run, runs));
}

/** The runs that changed a path, or what it leads to, each with the last of its states that did. */
export async function blame(context: Context, name: string): Promise<LooseRecord[]> {
  const { files } = context.host;
  const path = canonical(absolutePath(name, context.host));
  const names = [path, realName(files, path), files.realPath(path, 'any')];
  const touches = ({ kept }: PastTurn): boolean => kept.some((one) => names.includes(one.path));
  const runs = await PastRuns.read(context, false);
  return runs.all.flatMap((run) => {
    const head = run.turns.findLast(touches)?.head;
    return head ? { ...summaryOf(run, runs), sls: head.sls ?? null, state: head.id } : [];
  });
}
