import type { Changes, Context, Plan, Step } from '@saltern/engine';
import {
  type EditedLines,
  type FileAttributes,
  type PrivateFile,
  performAction,
  type RunOptions,
  type Secret,
  type TextFile,
  withLines,
} from '@saltern/host';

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
  edit: (file: TextFile, lines: EditedLines): Step => ({ action: { do: 'edit', rewrite: withLines(file, lines) } }),
  /** A folder and its missing parents. */
  folder: (path: string, attributes: FileAttributes = {}): Step => ({ action: { do: 'folders', path, attributes } }),
  symlink: (path: string, target: string): Step => ({ action: { do: 'symlink', path, target } }),
  remove: (path: string): Step => ({ action: { do: 'remove', path } }),
};

/** A step, or nothing where a condition before `&&` does not hold. */
export type Steps = readonly (Step | false | undefined)[];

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
export async function perform({ host }: Context, steps: Steps): Promise<string> {
  let output = '';
  for (const { action } of stepsIn(steps)) if (action) output += await performAction(host, action);
  return output;
}
