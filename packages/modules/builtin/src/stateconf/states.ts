import { arg, defineState, settled } from '@saltern/kit';
import * as z from 'zod';

const set = defineState({
  doc: 'Does nothing. The renderer `stateconf` gives its arguments to the rest of the file.',
  examples: ['.settings:\n  stateconf.set:\n    - port: 8080'],
  undoable: 'needless',
  args: z.object({
    name: arg.text.describe('Any text.'),
    kwargs: arg.mapping.describe('The settings.'),
  }),
  keywords: 'kwargs',
  inspect: () => undefined,
  plan: () => settled(''),
});

export const states = { set, context: set };
