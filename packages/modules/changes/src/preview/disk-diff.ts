import { changing, type Planned, type StateResult } from '@saltern/engine';
import type { Host } from '@saltern/host';
import { type LooseRecord, mapping } from '@saltern/values';

const changedLines = (diff: string): string =>
  diff
    .split('\n')
    .filter((line) => /^[-+]/.test(line))
    .join('\n');

/**
 * An edit that changes the same lines whether or not earlier states have edited the file shows them among the lines
 * that the file has now, as in Salt, so that its diff can be read against the file on the disk.
 */
export async function withDiffOnDisk(
  result: StateResult,
  { state, args, plan, context }: Planned,
  disk: Host,
): Promise<StateResult> {
  const diff = result.changes.get('diff');
  if (typeof diff !== 'string' || !plan.steps.some((step) => 'rewrite' in step)) return result;
  const onDisk = { ...context, host: disk };
  try {
    const { steps } = state.plan(args, await changing(context, () => state.inspect(args, onDisk)));
    const other = steps.map((step) => mapping((step.preview ?? step.changes) as LooseRecord).get('diff')).find(Boolean);
    if (typeof other !== 'string' || changedLines(other) !== changedLines(diff)) return result;
    return { ...result, changes: new Map(result.changes).set('diff', other) };
  } catch {
    // The edit rests on an earlier state.
    return result;
  }
}
