import { arg } from '@saltern/arguments';
import { UserError } from '@saltern/values';
import * as z from 'zod';
import { type Runners, runnersNeeding } from './define.ts';

/** It is a wheel function too. */
export const errorRunners: Runners = {
  'error.error': runnersNeeding()({
    doc: 'Fails, to try out how a caller takes that.',
    worksIdle: true,
    args: z.object({
      name: arg.text.optional().describe("The error's name. Without one, nothing fails."),
      message: arg.text.default('').describe('Its message.'),
    }),
    run({ name, message }) {
      if (name !== undefined) throw new UserError(`${name}: ${message}`);
      return {};
    },
  }),
};
