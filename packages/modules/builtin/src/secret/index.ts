import { arg, defineFunction } from '@saltern/kit';
import * as z from 'zod';

export const functions = {
  seal: defineFunction({
    doc:
      'A token that only this minion can open, when a state runs. No function opens one.\n\n' +
      'Sealing a value twice gives two different tokens. The value is never stored with the job, so a restart of the master stops such a job, and `batch.retry` refuses it.',
    examples: ['salt web1 secret.seal hunter2'],
    args: z.object({ value: arg.text.describe('The secret, taken as typed.') }),
    run: ({ value }, { secrets }) => secrets.seal(value),
  }),
};
