import { complaintIn, performAction } from '@saltern/host';
import { clone, isMapping, type Mapping, mapping } from '@saltern/values';
import type { ApplyContext, StateDefinition } from '../context.ts';
import { type Applied, type Changes, eachStep, type Step, type Transcript } from '../definitions/plan.ts';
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

/** `undefined` for a command that failed, and is left to `conclude`. */
async function applyStep(
  state: StateDefinition,
  step: Step,
  context: ApplyContext,
  said: Transcript,
): Promise<Applied | undefined> {
  if (step.action === undefined) return (await state.apply?.(step, context)) ?? {};
  try {
    said.output += await performAction(context.host, step.action);
    return {};
  } catch (error) {
    if (step.ifCommandFails === undefined) throw error;
    said.complaints.push(complaintIn(error));
    return undefined;
  }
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
      for (const step of plan.steps.filter(({ isQuiet }) => !isQuiet)) {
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
    if (plan.steps.length === 0) return ended(!plan.fails, plan.did);
    let comment = plan.did;
    const said: Transcript = { output: '', complaints: [] };
    for await (const step of eachStep(plan.steps, context)) {
      const applied = await changing(context, () => applyStep(state, step, context, said));
      if (applied === undefined && step.ifCommandFails === 'conclude') break;
      if (applied === undefined) continue;
      // A step that failed did not make the changes that it was planned to make.
      gather(changes, applied.changes ?? (applied.failed ? undefined : step.changes));
      gather(fields, applied.fields);
      warnings.push(...(applied.warnings ?? []));
      comment = applied.comment ?? step.finalComment ?? comment;
      if (applied.result !== undefined) return ended(applied.result, comment);
      if (applied.failed) return ended(false, comment);
    }
    if (state.conclude === undefined) return ended(!plan.fails, comment);
    const found = await state.conclude(args, context, facts, said);
    gather(changes, found.changes);
    warnings.push(...(found.warnings ?? []));
    return ended(!plan.fails && !found.failed, found.comment ?? comment);
  } catch (error) {
    forgetFacts(context);
    return ended(false, commentOn(error));
  }
}
