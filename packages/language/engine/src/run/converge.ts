import { performAction } from '@saltern/host';
import { clone, isMapping, type Mapping, mapping } from '@saltern/values';
import type { Applied, ApplyContext, Changes, StateDefinition, Step } from '../definitions/state.ts';
import { changing, forgetFacts } from '../facts.ts';
import { commentOn, type StateResult } from './result.ts';

function layOver(target: Mapping, changes: Mapping): void {
  for (const [key, value] of changes) {
    const earlier = target.get(key);
    if (isMapping(earlier) && isMapping(value)) layOver(earlier, value);
    else target.set(key, clone(value));
  }
}

/** Copies as it merges, so that nothing a state later does to its own data can change what it reported. */
function gather(target: Mapping, changes: Changes | undefined): void {
  if (changes !== undefined) layOver(target, isMapping(changes) ? changes : mapping(changes));
}

async function applyStep(state: StateDefinition, step: Step, context: ApplyContext): Promise<Applied> {
  if (step.action === undefined) return (await state.apply?.(step, context)) ?? {};
  await performAction(context.host, step.action);
  return {};
}

/** Inspects, plans and, unless this is a preview, applies. A throw fails the state and keeps the changes made. */
export async function converge(
  state: StateDefinition,
  args: Record<string, unknown>,
  context: ApplyContext,
  isPreview: boolean,
  judgeUnused: (names: readonly string[]) => string[] = () => [],
): Promise<StateResult> {
  const changes: Mapping = new Map();
  const fields: Mapping = new Map();
  const warnings: string[] = [];
  const ended = (result: boolean | null, comment: string): StateResult => ({
    name: context.state.name,
    result,
    comment,
    changes,
    warnings,
    fields,
  });
  try {
    const facts = await state.inspect(args, context);
    const plan = state.plan(args, facts);
    if (plan.unused?.length) warnings.push(...judgeUnused(plan.unused));
    if (plan.warnings) warnings.push(...plan.warnings);
    gather(fields, plan.fields);
    gather(changes, plan.changes);
    if (isPreview) {
      let [comment, isPending] = [plan.would, plan.unmet !== undefined];
      for (const step of plan.steps) {
        const rehearsed =
          plan.unmet === undefined ? await changing(context, () => state.rehearse?.(step, context)) : undefined;
        gather(changes, rehearsed ? rehearsed.changes : (step.preview ?? step.changes));
        gather(fields, rehearsed?.fields);
        warnings.push(...(rehearsed?.warnings ?? []));
        comment = rehearsed?.comment ?? comment;
        if (rehearsed?.result !== undefined) return ended(rehearsed.result, comment);
        if (rehearsed?.failed) return ended(false, comment);
        isPending ||= rehearsed === undefined || changes.size > 0;
      }
      return ended(isPending ? null : !plan.fails, comment);
    }
    if (plan.unmet !== undefined) return ended(false, plan.unmet);
    let comment = plan.did;
    for (const step of plan.steps) {
      const applied = await changing(context, () => applyStep(state, step, context));
      // A step that failed did not make the changes that it was planned to make.
      gather(changes, applied.changes ?? (applied.failed ? undefined : step.changes));
      gather(fields, applied.fields);
      warnings.push(...(applied.warnings ?? []));
      comment = applied.comment ?? comment;
      if (applied.result !== undefined) return ended(applied.result, comment);
      if (applied.failed) return ended(false, comment);
    }
    if (state.conclude === undefined || plan.steps.length === 0) return ended(!plan.fails, comment);
    const found = await state.conclude(args, context, facts);
    gather(changes, found.changes);
    warnings.push(...(found.warnings ?? []));
    return ended(!plan.fails && !found.failed, found.comment ?? comment);
  } catch (error) {
    forgetFacts(context);
    return ended(false, commentOn(error));
  }
}
