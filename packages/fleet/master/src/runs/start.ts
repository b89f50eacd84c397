import { ArgumentError, bindArguments } from '@saltern/arguments';
import type { Call } from '@saltern/client';
import type { Logger } from '@saltern/config';
import { nextJid } from '@saltern/jobs';
import { describeError, type LooseRecord, type Mapping, str, toValue, UserError } from '@saltern/values';
import { recordRun, runAttempt } from '../audit/runs.ts';
import type { MasterParts, Parts } from '../parts.ts';
import { withoutKeys } from '../private-keys.ts';
import { targetingOf } from '../runners/arguments.ts';
import { type RunnerContext, type RunnerDefinition, RunnerResult } from '../runners/define.ts';
import { RUNNERS, runnersOf } from '../runners/index.ts';
import { wheel } from '../wheel/index.ts';
import { ORCHESTRATION_KEYWORD } from './causes.ts';
import { type Entries, gather } from './gathering.ts';
import { type Announced, announcedOf, recordEnd, recordStart } from './records.ts';
import type { Run, RunOutcome, RunRequest } from './run.ts';

const MAX_RUNS_UNDER_WAY = 20_000;

/** Counted apart, so that runs which reactions have piled up cannot keep an operator from deleting their minion's key. */
const underWay = { awaited: 0, unawaited: 0 };

function bind(definition: RunnerDefinition, { fun, args, kwargs }: Call): Record<string, unknown> {
  try {
    return bindArguments(definition, args, kwargs);
  } catch (error) {
    if (!(error instanceof ArgumentError)) throw error;
    throw new UserError(`Passed invalid arguments to ${fun}: ${error.message}`, { hint: error.hint });
  }
}

async function perform(
  definition: RunnerDefinition,
  args: Record<string, unknown>,
  context: RunnerContext<keyof MasterParts>,
  log: Logger,
): Promise<RunOutcome> {
  try {
    const result = await definition.run(args, context);
    const { value, more } = result instanceof RunnerResult ? result : new RunnerResult(result, {});
    const { retcode = 0, outputter = definition.outputter } = more;
    return { value: toValue(value), retcode, success: retcode === 0, outputter };
  } catch (cause) {
    if (!(cause instanceof UserError)) log.error(describeError(cause));
    const error = cause instanceof UserError ? cause : new UserError('The master failed; its log says why', { cause });
    return { value: describeError(error), retcode: 1, success: false, error };
  }
}

async function storedJid(parts: MasterParts, announced: Announced): Promise<string> {
  for (;;) {
    const jid = nextJid('run');
    if (await recordStart(parts, jid, announced)) return jid;
  }
}

/** As in Salt, keywords that begin with two underscores are the caller's notes, and no arguments. */
const ownKeywords = (kwargs: Mapping): Mapping => new Map([...kwargs].filter(([name]) => !str(name).startsWith('__')));

interface Admitted {
  readonly call: Call;
  readonly definition: RunnerDefinition;
  readonly args: Record<string, unknown>;
}

async function admit(
  { kind, call: asked, requester, isAsync }: RunRequest,
  { settings }: Parts<'settings'>,
): Promise<Admitted> {
  const call = { ...asked, kwargs: ownKeywords(asked.kwargs) };
  const checksRights = kind === 'runner' && requester.peer === undefined && RUNNERS.get(call.fun)?.checksRights;
  if (!checksRights) requester.assertMayCall(kind, call);
  const definition = (kind === 'wheel' ? wheel : runnersOf(settings)).require(
    call.fun,
    `'${call.fun}' is not available.`,
  );
  if (isAsync && definition.isQuiet) throw new UserError(`${call.fun} gives its result only to a caller that waits`);
  const args = bind(definition, call);
  if (args.tgt !== undefined) await requester.assertMayTarget(targetingOf(args as Parameters<typeof targetingOf>[0]));
  return { call, definition, args };
}

/** Throws as `startRun` would, and does nothing but record a refusal. */
export const admitRun = (request: RunRequest, parts: Parts<'audit' | 'settings'>): Promise<Admitted> =>
  parts.audit.witness(admit(request, parts), () => runAttempt(request, 'refused'));

/**
 * The one way in which a runner or a wheel function is called. It rejects, with nothing done, for a refusal, an unknown
 * function or arguments that do not fit.
 */
export async function startRun(parts: MasterParts, request: RunRequest): Promise<Run> {
  const { kind, requester, isAsync = false, timeoutSeconds = parts.settings.timeout } = request;
  const { call, definition, args } = await admitRun(request, parts);
  // So that it sees the keys and grains that were just changed through another master.
  await parts.cluster.catchUp();
  const lane = isAsync ? 'unawaited' : 'awaited';
  if (underWay[lane] >= MAX_RUNS_UNDER_WAY)
    throw new UserError(`The master already has ${MAX_RUNS_UNDER_WAY} runs under way`);

  const announced = announcedOf(kind, call, requester.user);
  const isStored = isAsync || definition.isRecorded;
  underWay[lane]++;
  const leave = (): void => void underWay[lane]--;
  let jid = '';
  let recordRunsEnd: (outcome: RunOutcome) => void;
  try {
    jid = isStored ? await storedJid(parts, announced) : nextJid('run');
    const isBuiltIn = kind === 'wheel' || RUNNERS.has(call.fun);
    recordRunsEnd = await recordRun(parts, { ...request, args, isBuiltIn }, jid);
  } catch (error) {
    if (jid && isStored) void recordEnd(parts, jid, { value: describeError(error), retcode: 1 });
    leave();
    throw error;
  }
  const tag = `salt/${kind === 'wheel' ? 'wheel' : 'run'}/${jid}`;
  const parent = request.call.kwargs.get(ORCHESTRATION_KEYWORD);
  const orchestrationJid = typeof parent === 'string' ? parent : undefined;
  const facts = { ...announced, jid, tag: kind === 'wheel' ? tag : undefined, orchestration_jid: orchestrationJid };
  const log = parts.log.child({ jid });
  request.onAccepted?.(jid);
  const announce = (stage: string, more: LooseRecord = {}): void => {
    try {
      if (!definition.isQuiet) parts.events.emit(`${tag}/${stage}`, () => ({ ...facts, ...more }));
    } catch (error) {
      log.error(`The event ${tag}/${stage} was not sent: ${describeError(error)}`);
    }
  };
  announce('new');

  const needed = Object.fromEntries(definition.needs.map((name) => [name, parts[name]])) as unknown as MasterParts;
  const { user, peer } = requester;
  const context = {
    ...needed,
    requester,
    user,
    call,
    peer,
    timeoutSeconds,
    jid,
    orchestrationJid,
    gather: (entries: Entries) => gather(entries, jid, request),
  };
  const finished = perform(definition, args, context, log).then(async (outcome) => {
    recordRunsEnd(outcome);
    // Only the caller that waits gets a private key.
    const value = definition.isQuiet ? outcome.value : withoutKeys(outcome.value);
    if (isStored) await recordEnd(parts, jid, { ...outcome, value });
    announce('ret', { return: value, success: outcome.success });
    leave();
    return outcome;
  });
  return { jid, tag, fun: announced.fun, finished };
}
