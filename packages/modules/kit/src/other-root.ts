import { isAbsolute, resolve } from 'node:path';
import { arg } from '@saltern/arguments';

/** Missing for the running system itself. */
export const rootArg = arg.text
  .refine(isAbsolute, 'must be an absolute path')
  .transform((path) => (resolve(path) === '/' ? undefined : resolve(path)))
  .meta({ type: 'text' })
  .optional()
  .describe('Work on the system that is mounted at this folder, not on the running one.');
