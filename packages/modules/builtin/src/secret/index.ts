import { arg, defineFunction } from '@saltern/kit';
import * as z from 'zod';

export const functions = {
  seal: defineFunction({
    doc: 'A token that only this minion can open, when a state runs. No function opens one.',
    args: z.object({ value: arg.text.describe('The secret, taken as typed.') }),
    run: ({ value }, { secrets }) => secrets.seal(value),
  }),
};
