import { type Applied, attempt, type Context, type Secret, type Step, step } from '@saltern/kit';

/** A run of one of shadow-utils' tools. Passwords and hashes go in `stdin`, where no other user can see them. */
export const tool = (argv: readonly string[], stdin?: Secret, pretend?: Step['pretend']): Step => ({
  ...step.run(argv, { stdin }),
  pretend,
  ifCommandFails: 'conclude',
});

export const option = (name: string, value: string | number | undefined): string[] =>
  value === undefined ? [] : [name, String(value)];

export const toggle = (name: string, isOn: boolean | undefined): string[] => (isOn ? [name] : []);

/** For the functions, which in Salt return False when their tool fails. */
export async function succeeds(context: Context, ...steps: Step[]): Promise<boolean> {
  const complaint = await attempt(context, steps);
  if (complaint !== undefined) context.log.error(complaint);
  return complaint === undefined;
}

/** Scripts match Salt's comment, which gives no cause, so the tool's own words come as a warning. */
export const failure = (comment: string, complaint: string, changes: Applied['changes'] = {}): Applied => ({
  failed: true,
  comment,
  changes,
  warnings: [complaint],
});
