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
  /**
   * Runs a command without a shell, with the options `stdin`, `env` and `user`. A status other than 0 fails the state
   * with the command's message, from which secrets are cut.
   */
  run: (argv: readonly (string | PrivateFile)[], options?: RunOptions): Step => ({
    action: { do: 'run', argv, ...options },
  }),
  /** Writes a file, whole or not at all. A secret makes it private, unless the attributes have a `mode`. */
  write: (path: string, contents: string | Uint8Array | Secret, attributes?: FileAttributes): Step => ({
    action: { do: 'write', path, contents, attributes },
  }),
  /**
   * Gives a file from `readTextFile(host.files, path)` these lines, and keeps its line ends. It fails if something else
   * has changed the file since.
   */
  edit: (file: TextFile, lines: EditedLines, whenNew?: FileAttributes): Step => ({
    action: { do: 'edit', rewrite: withLines(file, lines), whenNew },
  }),
  /** Makes a folder and its missing parents. */
  folder: (path: string, attributes: FileAttributes = {}): Step => ({ action: { do: 'folders', path, attributes } }),
  /** Makes a symbolic link. */
  symlink: (path: string, target: string): Step => ({ action: { do: 'symlink', path, target } }),
  /** Removes a file, a link or a folder. */
  remove: (path: string): Step => ({ action: { do: 'remove', path } }),
  /**
   * Calls a function with the context once the earlier steps are done. If that gives a text, the state fails with it.
   */
  verify: (verify: Step['verify']): Step => ({ verify }),
  /** Calls a function that chooses further steps. A preview does not see them, so plan all that can be planned. */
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

/** `perform(context, steps)` does steps in a function, and gives what the commands printed. */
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
