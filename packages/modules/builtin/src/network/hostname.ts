import { arg, defineFunction } from '@saltern/kit';
import * as z from 'zod';

export const functions = {
  mod_hostname: defineFunction({
    doc: 'Changes the host name, as `system.set_computer_name` does.',
    examples: ['salt web1 network.mod_hostname shop.example.com'],
    args: z.object({ hostname: arg.strictText.describe('The new host name.') }),
    run: ({ hostname }, context) => context.functions.call('system.set_computer_name', [hostname], new Map()),
  }),
};
