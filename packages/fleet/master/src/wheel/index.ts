import { didYouMean, UserError } from '@saltern/values';
import * as z from 'zod';
import { type RunnerDefinition, runnersNeeding } from '../runners/define.ts';
import { keyChanges } from './key-changes.ts';
import { keyMaking } from './key-making.ts';
import { keyViews } from './key-views.ts';

const defineRunner = runnersNeeding('keys', 'presence');

const connected = defineRunner({
  doc: 'The minions that are connected.',
  args: z.object({}),
  run: (_args, { keys, presence }) => keys.acceptedMinions().filter((minion) => presence.isConnected(minion)),
});

/** The functions that manage the master itself. They are declared as runners are, and permitted apart from them. */
export const WHEEL: ReadonlyMap<string, RunnerDefinition> = new Map(
  Object.entries({ ...keyViews, ...keyChanges, ...keyMaking, 'minions.connected': connected }),
);

export function requireWheel(name: string): RunnerDefinition {
  const definition = WHEEL.get(name);
  if (!definition) throw new UserError(`'${name}' is not available.`, { hint: didYouMean(name, WHEEL.keys()) });
  return definition;
}
