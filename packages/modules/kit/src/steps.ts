import type { ArgumentsSchema } from '@saltern/arguments';
import {
  type Changes,
  type Context,
  defineFunction,
  eachStep,
  type FunctionDefinition,
  type Plan,
  type Step,
  type Steps,
} from '@saltern/engine';
import {
  complaintIn,
  type EditedLines,
  type FileAttributes,
  type PrivateFile,
  performAction,
  type RunOptions,
  type Secret,
  type TextFile,
  withLines,
} from '@saltern/host';
import type * as z from 'zod';

/** Steps that the engine applies by itself, so that a state made of them needs no `apply`. */
export const step = {
  /** A status other than 0 fails the state with the command's own words. */
  run: (argv: readonly (string | PrivateFile)[], options?: RunOptions): Step => ({
    action: { do: 'run', argv, ...options },
  }),
  /** Whole or not at all. A secret makes the file private, unless a mode is given. */
  write: (path: string, contents: string | Uint8Array | Secret, attributes?: FileAttributes): Step => ({
    action: { do: 'write', path, contents, attributes },
  }),
  /** Gives a file from `readTextFile` these lines. It fails if something else has changed the file since. */
  edit: (file: TextFile, lines: EditedLines, whenNew?: FileAttributes): Step => ({
    action: { do: 'edit', rewrite: withLines(file, lines), whenNew },
  }),
  /** A folder and its missing parents. */
  folder: (path: string, attributes: FileAttributes = {}): Step => ({ action: { do: 'folders', path, attributes } }),
  symlink: (path: string, target: string): Step => ({ action: { do: 'symlink', path, target } }),
  remove: (path: string): Step => ({ action: { do: 'remove', path } }),
  /** Looks at what the earlier steps have done. A text fails the state, which then goes no further. */
  verify: (verify: Step['verify']): Step => ({ verify }),
  /** For what cannot be known while planning. A preview does not see these steps, so plan all that can be planned. */
  later: (later: Step['later']): Step => ({ later }),
};

/** The step, with the words that go before the cause if it fails, or with a step that then takes back an earlier one. */
export function ifFails({ action, ...rest }: Step, { say, takeBack }: { say?: string; takeBack?: Step }): Step {
  return { ...rest, action: action && { ...action, failure: say ?? action.failure, onFailure: takeBack?.action } };
}

export type { Steps };

export const stepsIn = (steps: Steps): Step[] => steps.filter((one): one is Step => Boolean(one));

/** What a state says of a change. */
export interface Wording extends Pick<Plan, 'would' | 'did' | 'unmet' | 'warnings'> {
  readonly changes?: Changes;
  /** What `test=True` reports, where that is not `changes`. */
  readonly preview?: Changes;
}

/** A plan whose changes are reported once all of its steps are done. */
export function planned(steps: Steps, { changes, preview, ...comments }: Wording): Plan<Step> {
  return { steps: [...stepsIn(steps), { changes, preview }], ...comments };
}

/** For a function, which shares its steps with a state. Gives what the commands printed. */
export async function perform(context: Context, steps: Steps): Promise<string> {
  let output = '';
  for await (const { action } of eachStep(steps, context))
    if (action) output += await performAction(context.host, action);
  return output;
}

interface StepFunction<Schema extends ArgumentsSchema> extends Omit<FunctionDefinition<Schema>, 'args' | 'run'> {
  readonly args?: Schema;
  steps(args: z.output<Schema>, context: Context): Steps | Promise<Steps>;
}

/** A function that only does steps, and returns True. */
export function defineStepFunction<Schema extends ArgumentsSchema>({
  steps,
  ...declared
}: StepFunction<Schema>): FunctionDefinition<Schema> {
  return defineFunction<Schema>({
    ...declared,
    run: async (args, context) => perform(context, await steps(args, context)).then(() => true),
  });
}

/** As `perform`, but gives the words of a command that fails, and otherwise nothing. */
export const attempt = (context: Context, steps: Steps): Promise<string | undefined> =>
  perform(context, steps).then(() => undefined, complaintIn);
