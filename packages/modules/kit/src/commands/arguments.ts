import { arg } from '@saltern/arguments';
import { isMapping, isTruthy, str, type Value } from '@saltern/values';
import * as z from 'zod';

function variablesOf(input: Value, context: z.RefinementCtx): Record<string, string> {
  const groups = Array.isArray(input) ? input : [input].filter(isTruthy);
  if (!groups.every(isMapping)) {
    context.addIssue("Invalidly-formatted 'env' parameter. See documentation.");
    return z.NEVER;
  }
  return Object.fromEntries(
    groups.flatMap((group) => [...group].map(([name, value]) => [str(name), str(value ?? '')])),
  );
}

/** Environment variables, as a mapping or a list of mappings. */
export const variablesArg = arg.of('mapping', 'list of mappings').transform(variablesOf);

/** Trees write `runas: ''` or `cwd: {{ folder }}` with nothing in it, and mean the default. */
export const textOrNothing = z
  .preprocess((input) => (input === '' || input === false ? undefined : input), arg.text.optional())
  .meta({ type: 'text' })
  .optional();

export const umaskArg = arg.text
  .refine((text) => /^(0o)?0*[0-7]{1,3}$/.test(text), 'must be an octal number such as 022')
  .transform((text) => Number.parseInt(text.replace('o', ''), 8))
  .meta({ type: 'text' });
