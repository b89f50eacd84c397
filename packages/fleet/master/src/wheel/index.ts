import { Registry, tableSource } from '@saltern/registry';
import * as z from 'zod';
import { type RunnerDefinition, runnersNeeding } from '../runners/define.ts';
import { errorRunners } from '../runners/error.ts';
import { configFunctions } from './config.ts';
import { keyChanges } from './key-changes.ts';
import { keyMaking } from './key-making.ts';
import { keyViews } from './key-views.ts';
import { rootsFunctions } from './roots.ts';

const defineRunner = runnersNeeding('keys', 'presence');

const connected = defineRunner({
  doc: 'The minions that are connected.',
  args: z.object({}),
  run: (_args, { keys, presence }) => keys.acceptedMinions().filter((minion) => presence.isConnected(minion)),
});

/** The functions that manage the master itself. They are declared as runners are, and permitted apart from them. */
export const WHEEL: ReadonlyMap<string, RunnerDefinition> = new Map(
  Object.entries({
    ...keyViews,
    ...keyChanges,
    ...keyMaking,
    ...configFunctions,
    ...rootsFunctions('file_roots'),
    ...rootsFunctions('pillar_roots'),
    ...errorRunners,
    'minions.connected': connected,
  }),
);

export const wheel = new Registry('wheel', { ours: tableSource(WHEEL) });
