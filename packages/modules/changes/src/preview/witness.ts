import {
  type ApplyContext,
  type CarryOut,
  type Context,
  changing,
  commentOn,
  type Planned,
  type StateResult,
  type Step,
  type Witness,
} from '@saltern/engine';
import { type Host, performAction } from '@saltern/host';
import { type Mapping, messageOf, type Value } from '@saltern/values';
import { isSeenThrough } from '../steps.ts';
import { withDiffOnDisk } from './disk-diff.ts';
import { type PreviewHosts, previewHosts } from './hosts.ts';
import { PretendFault } from './tree.ts';

const ABSENCE = /not (found|present|exist|available|installed)|n't exist|no such|missing|cannot be loaded/i;
const MAY_COME = 'An earlier state may bring what is missing. Only a real run would tell.';

/** Lets each state of a preview see what the earlier ones would have done. */
class Preview implements Witness {
  readonly hosts: PreviewHosts;
  readonly #disk: Host;
  #hasPretended = false;
  /** An earlier state would do what cannot be pretended, and so may bring anything. */
  #isUncertain = false;
  /** What the present state has looked for in vain. */
  #looks = { missing: new Set<string>(), wasBlind: false, wasRefused: false };
  /** The job's grains, and those of them that were pretended as they were before. */
  #grains?: { readonly all: Mapping; readonly before: Map<Value, Value | undefined> };

  constructor(
    context: Context,
    private readonly isExact: boolean,
  ) {
    this.#disk = context.host;
    this.hosts = previewHosts(context.host, {
      missed: (name) => void this.#looks.missing.add(name),
      wasBlind: () => {
        this.#looks.wasBlind = true;
      },
      wasRefused: () => {
        this.#looks.wasRefused = true;
      },
    });
  }

  async planned(planned: Planned, carryOut: CarryOut): Promise<StateResult> {
    const { plan, context } = planned;
    const result = await carryOut(context);
    if (result.result !== null && result.changes.size === 0) return result;
    const wasUncertain = this.#isUncertain;
    const shown = this.#hasPretended && !this.isExact ? await withDiffOnDisk(result, planned, this.#disk) : result;
    const failure = plan.unmet ?? (await changing(context, () => this.#pretend(planned)));
    if (failure === undefined || wasUncertain) return shown;
    // As in Salt, a missing owner or parent folder leaves a preview open: they are often another run's work.
    if (plan.unmet !== undefined && !this.isExact) return shown;
    return { ...result, result: false, comment: failure, changes: new Map(), wouldChange: false };
  }

  ended(result: StateResult, hadPlan: boolean): StateResult {
    const { missing, wasBlind, wasRefused } = this.#looks;
    this.#looks = { missing: new Set(), wasBlind: false, wasRefused: false };
    if (result.result !== false) return result;
    const lacksSomething = this.#isUncertain && tellsOfMissing(result.comment, missing);
    const couldNotAsk = wasRefused && !hadPlan && (this.#isUncertain || this.#hasPretended);
    if (!(wasBlind || lacksSomething || couldNotAsk)) return result;
    this.#isUncertain = true;
    return { ...result, result: null, comment: `${result.comment.trimEnd()}\n${MAY_COME}` };
  }

  /** A real run may follow in the same job. */
  end(): void {
    if (this.#grains) layOver(this.#grains.all, this.#grains.before);
  }

  /** Gives the comment of a step that the file system would refuse. */
  async #pretend({ plan, state, context }: Planned): Promise<string | undefined> {
    const host = this.hosts.pretending;
    const within: ApplyContext = {
      ...context.derive({ host }),
      origin: context.origin,
      state: context.state,
      changeGrains: async (decide) => this.#changeGrains(await context.grains(), decide),
    };
    const pretend = async (step: Step): Promise<void> => {
      this.#isUncertain ||= step.isOpaque === true || !(step.pretend || isSeenThrough(step, state));
      if (step.pretend) step.pretend(host);
      else if (!isSeenThrough({ ...step, isOpaque: false }, state)) return;
      else if (step.action) await performAction(host, step.action);
      else await state.apply?.(step, within);
      this.#hasPretended = true;
    };
    try {
      for (const step of plan.steps) if (!step.isQuiet) await pretend(step);
    } catch (error) {
      if (!this.#isUncertain && isRefusal(error)) return commentOn(error);
      context.log.debug(`Later states will not see all that '${context.state.id}' would do: ${messageOf(error)}`);
      this.#isUncertain = true;
    }
    return undefined;
  }

  #changeGrains(all: Mapping, decide: Parameters<Context['changeGrains']>[0]): void {
    this.#grains ??= { all, before: new Map() };
    const changes = decide(all);
    for (const name of changes.keys()) if (!this.#grains.before.has(name)) this.#grains.before.set(name, all.get(name));
    layOver(all, changes);
  }
}

/** Whether a comment says that one of these is not there. Much is looked for that need not exist, as a new file is. */
function tellsOfMissing(comment: string, missing: ReadonlySet<string>): boolean {
  const words = new Set(comment.split(/[\s'"`:,()]+/).map((word) => word.replace(/\.$/, '')));
  const isNamed = (name: string): boolean => words.has(name) || (name.startsWith('/') && comment.includes(name));
  return ABSENCE.test(comment) && [...missing].some(isNamed);
}

const isRefusal = (error: unknown): boolean =>
  error instanceof PretendFault || (error instanceof Error && isRefusal(error.cause));

function layOver(grains: Mapping, changes: ReadonlyMap<Value, Value | undefined>): void {
  for (const [name, value] of changes) value === undefined ? grains.delete(name) : grains.set(name, value);
}

/** With `isExact`, as a stored plan needs it: each diff is the one that the run will report, and what is unmet fails. */
export function openPreview(context: Context, isExact = false): { context: Context; witness: Witness; end(): void } {
  const preview = new Preview(context, isExact);
  return { context: context.derive({ host: preview.hosts.looking }), witness: preview, end: () => preview.end() };
}
