import { arg, defineState, refused, settled } from '@saltern/kit';
import { repr } from '@saltern/values';
import * as z from 'zod';
import { type Accumulator, accumulatorsOf } from './accumulators.ts';

const accumulatedState = defineState({
  doc:
    "Gathers text for a file's `file.blockreplace`, or for the `accumulator` variable of its template. " +
    'It must come before that state, by `require_in` or `watch_in`.',
  examples: [
    'motd-web:\n  file.accumulated:\n    - filename: /etc/motd\n    - text: Serves the shop\n    - require_in: [file: /etc/motd]\n/etc/motd:\n  file.blockreplace',
  ],
  undoable: 'needless',
  args: z.object({
    name: arg.text.describe('The name of the accumulator, which several states may share.'),
    filename: arg.text.describe('The `name` of the state that uses the text.'),
    text: arg
      .list(arg.value)
      .describe('A text or a mapping, or a list of them. One that is already there is not added again.'),
  }),
  // Gathering changes nothing on the machine, and a preview of the file needs the text as well.
  inspect({ name, filename, text }, context) {
    const { id, sls } = context.state;
    const dependents = context.state.dependents();
    if (dependents.length === 0) return { orphan: `${sls}:${id}` };
    const accumulators = accumulatorsOf(context, filename);
    const accumulator: Accumulator = accumulators.get(name) ?? { items: new Map(), consumers: new Set() };
    accumulators.set(name, accumulator);
    for (const item of text) accumulator.items.set(repr(item), item);
    for (const dependent of dependents) accumulator.consumers.add(dependent.id);
    accumulator.holdsSecret ||= context.state.holdsSecret();
    return {};
  },
  plan: ({ name, filename }, { orphan }) =>
    orphan === undefined
      ? settled(`Accumulator ${name} for file ${filename} was charged by text`)
      : refused(`Orphaned accumulator ${name} in ${orphan}`),
});

export const states = { accumulated: accumulatedState };
