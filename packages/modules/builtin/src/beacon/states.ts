import {
  type ApplyContext,
  arg,
  defineState,
  type InspectContext,
  type Plan,
  refused,
  type StateDefinition,
  type Step,
  settled,
} from '@saltern/kit';
import { beaconEntries, beaconsOf } from '@saltern/schedule';
import { equals, type Mapping, type Value } from '@saltern/values';
import * as z from 'zod';
import {
  asList,
  beaconName,
  diffOf,
  type Found,
  findBeacon,
  isEnabled,
  objectionTo,
  pillarsOwn,
  sectionOf,
  setBeacon,
} from '../beacons/declarations.ts';

interface Setting extends Step {
  readonly name: string;
  readonly declared: Value;
  readonly save: boolean;
}

interface Facts {
  readonly found?: Found;
  readonly saved?: Mapping;
}

const save = arg.flag.default(false).describe('Also in `minion.d/beacons.conf`, so that it outlasts the daemon.');

async function inspect({ name }: { name: string }, context: InspectContext): Promise<Facts> {
  const saved = sectionOf(context).saved().get(name);
  return { found: await findBeacon(context, name), saved: saved === undefined ? undefined : beaconEntries(saved) };
}

const apply = (step: Setting, context: ApplyContext): Promise<void> =>
  setBeacon(context, step.name, step.declared, step.save);

const planOf = (step: Setting, would: string, did: string): Plan<Setting> => ({
  steps: [step],
  would: step.save ? `${would}\nBeacon ${step.name} would be saved` : would,
  did: step.save ? `${did}\nBeacon ${step.name} saved` : did,
});

const switched = (
  verb: 'enable' | 'disable',
  absent: (name: string) => string,
  did: (name: string) => string,
): StateDefinition =>
  defineState({
    doc: `Ensures that a beacon, if there is one of this name, is ${verb}d.`,
    examples: [`inotify: beacon.${verb}d`],
    undoable: 'no',
    args: z.object({ name: beaconName }),
    inspect,
    plan({ name }, { found }) {
      if (!found) return settled(absent(name));
      if (isEnabled(found) === (verb === 'enable')) return settled(did(name));
      if (found.isPillars) return refused(pillarsOwn(verb, name));
      const declared = asList(new Map(found.options).set('enabled', verb === 'enable'));
      return planOf({ name, declared, save: false }, `Beacon ${name} would be ${verb}d.`, did(name));
    },
    apply,
  });

export const states: Record<string, StateDefinition> = {
  present: defineState({
    doc: 'Ensures that a beacon runs with these options and no others.',
    examples: [
      `inotify:
  beacon.present:
    - files:
        /etc/nginx: {recurse: True, auto_add: True}
    - disable_during_state_run: True
    - save: True`,
    ],
    undoable: 'no',
    args: z.object({
      name: beaconName,
      save,
      enable: arg.flag.optional().describe('Another name of the option `enabled`.'),
      options: arg.mapping.describe("Any other argument is one of the beacon's options."),
    }),
    keywords: 'options',
    inspect: async (args, context) => ({ ...(await inspect(args, context)), kinds: beaconsOf(context.settings) }),
    plan({ name, enable, ...args }, { found, saved, kinds }) {
      const options = enable === undefined ? args.options : new Map(args.options).set('enabled', enable);
      const step = { name, declared: asList(options), save: args.save };
      const objection = objectionTo(kinds, name, step.declared, found ? 'modifying' : 'adding');
      if (objection) return refused(objection);
      if (!found) return planOf(step, `Beacon: ${name} would be added.`, `Adding ${name} to beacons`);
      if (equals(options, found.options)) {
        const comment = `Job ${name} in correct state`;
        const isUnsaved = args.save && !found.isPillars && !equals(options, saved ?? null);
        return isUnsaved ? planOf(step, comment, comment) : settled(comment);
      }
      if (found.isPillars) return refused(pillarsOwn('modify', name));
      const changes = { diff: diffOf(found.options, options) };
      return planOf({ ...step, changes }, `Beacon: ${name} would be modified.`, `Modifying ${name} in beacons`);
    },
    apply,
  }),

  absent: defineState({
    doc: 'Ensures that there is no beacon of this name.',
    examples: [
      `inotify:
  beacon.absent:
    - save: True`,
    ],
    undoable: 'no',
    args: z.object({ name: beaconName, save }),
    inspect,
    plan({ name, ...args }, { found, saved }) {
      const step = { name, declared: null, save: args.save };
      const comment = `${name} not configured in beacons`;
      if (!found) return args.save && saved ? planOf(step, comment, comment) : settled(comment);
      if (found.isPillars) return refused(pillarsOwn('delete', name));
      return planOf(step, `Beacon: ${name} would be deleted.`, `Removed ${name} from beacons`);
    },
    apply,
  }),

  enabled: switched(
    'enable',
    (name) => `${name} not a configured beacon`,
    (name) => `Enabled ${name} from beacons`,
  ),
  disabled: switched(
    'disable',
    (name) => `Job ${name} is not configured.`,
    (name) => `Disabled beacon ${name}.`,
  ),
};
