import { call, fields } from '@saltern/bus';
import type { Call, JobRequest } from '@saltern/client';
import { parseFunctionArguments } from '@saltern/jobs';
import { splitShellWords } from '@saltern/text';
import { isMapping, type Mapping, repr, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { telling } from '../jobs/health-verdict.ts';

// The options of a rollout that drain its minions and undo its run.

const errandSchema = fields({ target: z.string(), call });

/** A job on other minions. `{id}` stands in its arguments as `ID`. */
export type Errand = z.output<typeof errandSchema>;

export const safeguardFields = {
  undoesOnFailure: z.boolean().optional(),
  cutOffMs: z.number().optional(),
  drain: errandSchema.optional(),
  restore: errandSchema.optional(),
};

type Safeguards = z.output<z.ZodObject<typeof safeguardFields>>;

const RUNS_STATES = /^state\.(apply|highstate|sls|sls_id|top|single|high|low|template|template_str|run_request)$/;
/** A character for private use. YAML would read `{id}` as a mapping. */
const ID = '\ue000';
const PLAIN_ID = /^[\p{L}\p{N}_][\p{L}\p{N}_.@:-]*$/u;
/** Any other function may hand its arguments to a shell, or write them into a URL or a request. */
const KEEPS_TEXT_AS_TEXT = /^(file|grains|event|test)\./;

function errandOf(flag: string, line: string | undefined): Errand | undefined {
  if (line === undefined) return undefined;
  const [target, fun, ...words] = splitShellWords(line.replaceAll('{id}', ID));
  if (!target || !fun?.includes('.'))
    throw new UserError(`${flag} takes a target, a function and its arguments, not ${repr(line)}`, {
      hint: `For example: ${flag} 'lb* haproxy.disable_server {id} web'`,
    });
  if ((target + fun).includes(ID)) throw new UserError(`In ${flag}, {id} can stand only in an argument`);
  const told = telling({ fun, ...parseFunctionArguments(fun, words) }, `The job of ${flag}`);
  return { target, call: { ...told, args: [...told.args] } };
}

/** An errand's call for one minion, whose id becomes a part of texts that are parsed already. */
export function callFor({ call }: Errand, minion: string): Call {
  function filled(value: Value): Value {
    if (Array.isArray(value)) return value.map(filled);
    if (isMapping(value)) return new Map([...value].map(([key, item]) => [filled(key), filled(item)]));
    if (typeof value !== 'string' || !value.includes(ID)) return value;
    if (!PLAIN_ID.test(minion) && !KEEPS_TEXT_AS_TEXT.test(call.fun))
      throw new UserError(`The id ${repr(minion)} is not given to ${call.fun}, which could take it for code`);
    return value.split(ID).join(minion);
  }
  return { fun: call.fun, args: call.args.map(filled), kwargs: filled(call.kwargs) as Mapping };
}

export const undoCall = (jid: string): Call => ({
  fun: 'state.undo',
  args: [jid],
  kwargs: new Map([
    ['missing_ok', true],
    ['test', false],
    ['queue', true],
  ]),
});

export const runsStates = ({ calls }: Pick<JobRequest, 'calls'>): boolean =>
  calls.length === 1 && calls.every(({ fun }) => RUNS_STATES.test(fun));

/** Other functions take `test` for an argument like any, and run. */
const onlyPreviews = ({ fun, kwargs }: Call): boolean =>
  (RUNS_STATES.test(fun) || fun === 'state.undo') && kwargs.get('test') === true;

export function safeguardsOf({ calls, undoOnFailure, undoIfCutOffSeconds, ...request }: JobRequest): Safeguards {
  const undoes = undoOnFailure || undoIfCutOffSeconds !== undefined;
  if (undoes && !runsStates({ calls })) {
    const flag = undoOnFailure ? '--undo-on-failure' : '--undo-if-cut-off';
    throw new UserError(`${flag} needs one run of states, such as state.apply: nothing else can be undone`);
  }
  if (undoIfCutOffSeconds !== undefined && undoIfCutOffSeconds < 1)
    throw new UserError('--undo-if-cut-off takes at least one second');
  const safeguards = {
    undoesOnFailure: undoOnFailure || undefined,
    cutOffMs: undoIfCutOffSeconds && Math.round(undoIfCutOffSeconds * 1000),
    drain: errandOf('--drain', request.drain),
    restore: errandOf('--restore', request.restore),
  };
  return calls.every(onlyPreviews) ? {} : safeguards;
}

export const mustBeUndoable = ({ undoesOnFailure, cutOffMs }: Safeguards): boolean =>
  undoesOnFailure === true || cutOffMs !== undefined;
