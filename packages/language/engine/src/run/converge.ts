import { complaintIn, performAction } from '@saltern/host';
import { clone, isMapping, type Mapping, mapping } from '@saltern/values';
import type { ApplyContext, StateDefinition } from '../context.ts';
import { type Applied, type Changes, eachStep, type Plan, type Step, type Transcript } from '../definitions/plan.ts';
import { changing, forgetFacts } from '../facts.ts';
import { commentOn, type StateResult } from './result.ts';
import type { CarryOut } from './witness.ts';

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

/** What a state has to report so far. */
class Account {
  readonly changes: Mapping = new Map();
  readonly fields: Mapping = new Map();
  readonly warnings: string[] = [];

  constructor(private readonly name: string) {}

  add(changes: Changes | undefined, { fields, warnings }: Pick<Applied, 'fields' | 'warnings'> = {}): void {
    gather(this.changes, changes);
    gather(this.fields, fields);
    if (warnings) this.warnings.push(...warnings);
  }

  ended(result: boolean | null, comment: string): StateResult {
    const { name, changes, warnings, fields } = this;
    return { name, result, comment, changes, warnings, fields };
  }
}

interface Work {
  readonly state: StateDefinition;
  readonly args: Record<string, unknown>;
  readonly facts: unknown;
  readonly plan: Plan<Step>;
  readonly account: Account;
}

async function preview({ state, plan, account }: Work, context: ApplyContext): Promise<StateResult> {
  let [comment, isPending] = [plan.would, false];
  for (const step of plan.steps.filter(({ isQuiet }) => !isQuiet)) {
    const rehearsed =
      plan.unmet === undefined ? await changing(context, () => state.rehearse?.(step, context)) : undefined;
    account.add(rehearsed ? rehearsed.changes : (step.preview ?? step.changes), rehearsed);
    comment = rehearsed?.comment ?? comment;
    if (rehearsed?.result !== undefined) return account.ended(rehearsed.result, comment);
    if (rehearsed?.failed) return account.ended(false, comment);
    isPending ||= rehearsed === undefined || account.changes.size > 0;
  }
  if (plan.unmet !== undefined) return account.ended(null, comment);
  return isPending ? { ...account.ended(null, comment), wouldChange: true } : account.ended(!plan.fails, comment);
}

async function apply({ state, args, facts, plan, account }: Work, context: ApplyContext): Promise<StateResult> {
  if (plan.unmet !== undefined) return account.ended(false, plan.unmet);
  if (plan.steps.length === 0) return account.ended(!plan.fails, plan.did);
  let comment = plan.did;
  const said: Transcript = { output: '', complaints: [] };
  for await (const step of eachStep(plan.steps, context)) {
    const applied = await changing(context, () => applyStep(state, step, context, said));
    if (applied === undefined && step.ifCommandFails === 'conclude') break;
    if (applied === undefined) continue;
    // A step that failed did not make the changes that it was planned to make.
    account.add(applied.changes ?? (applied.failed ? undefined : step.changes), applied);
    comment = applied.comment ?? step.finalComment ?? comment;
    if (applied.result !== undefined) return account.ended(applied.result, comment);
    if (applied.failed) return account.ended(false, comment);
  }
  if (state.conclude === undefined) return account.ended(!plan.fails, comment);
  const found = await state.conclude(args, context, facts, said);
  account.add(found.changes, { warnings: found.warnings });
  return account.ended(!plan.fails && !found.failed, found.comment ?? comment);
}

export type Around = (facts: unknown, plan: Plan<Step>, carryOut: CarryOut) => Promise<StateResult>;

/** Inspects, plans and, unless this is a preview, applies. A throw fails the state and keeps the changes made. */
export async function converge(
  state: StateDefinition,
  args: Record<string, unknown>,
  context: ApplyContext,
  isPreview: boolean,
  judgeUnused: (names: readonly string[]) => string[] = () => [],
  around?: Around,
): Promise<StateResult> {
  const account = new Account(context.state.name);
  const fail = (error: unknown): StateResult => {
    forgetFacts(context);
    return account.ended(false, commentOn(error));
  };
  try {
    const facts = await state.inspect(args, context);
    const plan = state.plan(args, facts);
    if (plan.unused?.length) account.warnings.push(...judgeUnused(plan.unused));
    account.add(plan.changes, plan);
    const work = { state, args, facts, plan, account };
    const carryOut: CarryOut = (within) => (isPreview ? preview : apply)(work, within).catch(fail);
    return await (around ? around(facts, plan, carryOut) : carryOut(context));
  } catch (error) {
    return fail(error);
  }
}
