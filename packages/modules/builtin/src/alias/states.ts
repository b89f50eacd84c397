import { defineState, type Module, settled } from '@saltern/kit';
import * as z from 'zod';
import { aliasArg, hasTarget, readAliases, saveAliases, targetArg, targetsOf, withTarget } from '../aliases/table.ts';

export const states: Module['states'] = {
  present: defineState({
    doc: 'Sets a mail alias in /etc/aliases, and runs `newaliases` if there is one.',
    args: z.object({ name: aliasArg, target: targetArg }),
    inspect: (_, context) => readAliases(context),
    plan({ name, target }, file) {
      if (hasTarget(file, name, target)) return settled(`Alias ${name} already present`);
      return {
        steps: [{ rewrite: withTarget(file, name, target), changes: { alias: name }, preview: {} }],
        would: `Alias ${name} -> ${target} is set to be added`,
        did: `Set email alias ${name} -> ${target}`,
      };
    },
    apply: saveAliases,
  }),
  absent: defineState({
    doc: 'Removes a mail alias from /etc/aliases, and runs `newaliases` if there is one.',
    args: z.object({ name: aliasArg }),
    inspect: (_, context) => readAliases(context),
    plan({ name }, file) {
      if (!targetsOf(file).has(name)) return settled(`Alias ${name} already absent`);
      const steps = [{ rewrite: withTarget(file, name), changes: { alias: name }, preview: {} }];
      return { steps, would: `Alias ${name} is set to be removed`, did: `Removed alias ${name}` };
    },
    apply: saveAliases,
  }),
};
