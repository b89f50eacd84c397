import { arg } from '@saltern/arguments';
import type { Targeting } from '@saltern/client';
import * as z from 'zod';

export const jidArgument = arg.text
  .pipe(z.string().regex(/^\d{20}$/, 'must be a job id of 20 digits'))
  .describe("The job's id.");

export const targetArgument = z.union([arg.text, z.array(arg.text)], 'must be a target').meta({ type: 'target' });

export const targetType = arg.text
  .default('glob')
  .describe('How the target is read: `glob`, `list`, `grain`, `compound` and so on.');

export const targetArguments = { tgt: targetArgument.default('*').describe('The minions.'), tgt_type: targetType };

export const targetingOf = ({ tgt, tgt_type }: { tgt: string | string[]; tgt_type: string }): Targeting => ({
  target: tgt,
  targetType: tgt_type,
});
