import type * as z from 'zod';
import { kind } from './kinds.ts';

/** How commands print results. */
export const outputSettings = {
  output: kind.text.optional().describe('The outputter to use when `--out` names none.'),
};

export type OutputSettings = z.output<z.ZodObject<typeof outputSettings>>;
