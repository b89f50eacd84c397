import { toYaml } from '@saltern/codecs';
import { arg, defineFunction, type FunctionDefinition } from '@saltern/kit';
import { beaconEntries, beaconsOf } from '@saltern/schedule';
import { equals } from '@saltern/values';
import * as z from 'zod';
import { type Answer, test } from '../schedule/items.ts';
import {
  asList,
  beaconName,
  diffOf,
  findBeacon,
  objectionFrom,
  pillarsOwn,
  sectionOf,
  setBeacon,
} from './declarations.ts';

const common = { test, timeout: arg.number.optional().describe('Nothing is waited for.') };
const return_yaml = arg.flag.default(true).describe('Off, the data itself.');
const declaration = z.object({
  name: beaconName,
  beacon_data: arg.of('list of mappings').describe('Its options, as a list of mappings.'),
  ...common,
});

const done = (comment: string): Answer => ({ comment, result: true });
const failed = (comment: string): Answer => ({ comment, result: false });

const switchOne = (verb: 'enable' | 'disable', past: string): FunctionDefinition =>
  defineFunction({
    doc: `Switches one beacon ${verb === 'enable' ? 'on' : 'off'}, until the daemon ends or \`beacons.save\` keeps it so.`,
    examples: [`salt web1 beacons.${verb}_beacon inotify`],
    args: z.object({ name: beaconName, ...common }),
    async run({ name, ...args }, context) {
      const found = await findBeacon(context, name);
      if (!found) return failed(`Beacon ${name} is not currently configured.`);
      if (found.isPillars) return failed(pillarsOwn(verb, name));
      if (args.test) return done(`Beacon ${name} would be ${verb}d.`);
      await setBeacon(context, name, asList(found.options.set('enabled', verb === 'enable')));
      return done(`${past} beacon ${name} on minion.`);
    },
  });

const switchAll = (verb: 'enable' | 'disable', past: string): FunctionDefinition =>
  defineFunction({
    doc: `Switches all beacons ${verb === 'enable' ? 'on' : 'off'}, the pillar's included.`,
    examples: [`salt web1 beacons.${verb}`],
    args: z.object(common),
    async run(args, context) {
      if (args.test) return done(`Beacons would be ${verb}d.`);
      await setBeacon(context, 'enabled', verb === 'enable');
      return done(`${past} beacons on minion.`);
    },
  });

export const functions: Record<string, FunctionDefinition> = {
  list: defineFunction({
    doc: 'The beacons, as YAML text unless told otherwise.',
    examples: ['salt web1 beacons.list'],
    args: z.object({
      return_yaml,
      include_pillar: arg.flag.default(true).describe("Whether the pillar's are among them."),
      include_opts: arg.flag.default(true).describe("Whether the minion's own are."),
      ...common,
    }),
    async run(args, context) {
      const section = sectionOf(context);
      const fromPillar = args.include_pillar ? section.partOf(await context.pillar()) : [];
      const beacons = new Map([...fromPillar, ...(args.include_opts ? section.current() : [])]);
      return args.return_yaml ? toYaml({ beacons }) : beacons;
    },
  }),

  list_available: defineFunction({
    doc: 'The kinds of beacon that there are.',
    examples: ['salt web1 beacons.list_available'],
    args: z.object({ return_yaml, ...common }),
    run(args, { settings }) {
      const beacons = beaconsOf(settings).names();
      return args.return_yaml ? toYaml({ beacons }) : beacons;
    },
  }),

  add: defineFunction({
    doc: 'Starts a beacon, which lasts until the daemon ends unless `beacons.save` keeps it.',
    examples: ["salt web1 beacons.add memusage '[{percent: 90%}, {interval: 60}]'"],
    args: declaration,
    async run({ name, beacon_data, ...args }, context) {
      if (await findBeacon(context, name)) return done(`Beacon ${name} is already configured.`);
      const objection = await objectionFrom(context, name, beacon_data, 'adding');
      if (objection) return failed(objection);
      if (args.test) return done(`Beacon: ${name} would be added.`);
      await setBeacon(context, name, beacon_data);
      return done(`Added beacon: ${name}.`);
    },
  }),

  modify: defineFunction({
    doc: "Replaces a beacon's options.",
    examples: ["salt web1 beacons.modify memusage '[{percent: 95%}, {interval: 60}]'"],
    args: declaration,
    async run({ name, beacon_data, ...args }, context) {
      const found = await findBeacon(context, name);
      if (!found) return done(`Beacon ${name} is not configured.`);
      const objection = found.isPillars
        ? pillarsOwn('modify', name)
        : await objectionFrom(context, name, beacon_data, 'modifying');
      if (objection) return failed(objection);
      const wanted = beaconEntries(beacon_data);
      if (equals(wanted, found.options)) return done(`Job ${name} in correct state`);
      if (args.test) return done(`Beacon: ${name} would be modified.`);
      await setBeacon(context, name, beacon_data);
      return { ...done(`Modified beacon: ${name}.`), changes: { diff: diffOf(found.options, wanted) } };
    },
  }),

  delete: defineFunction({
    doc: 'Stops a beacon and removes it.',
    examples: ['salt web1 beacons.delete memusage'],
    args: z.object({ name: beaconName, ...common }),
    async run({ name, ...args }, context) {
      const found = await findBeacon(context, name);
      if (found?.isPillars) return failed(pillarsOwn('delete', name));
      if (args.test) return done(`Beacon: ${name} would be deleted.`);
      if (found) await setBeacon(context, name, null);
      return done(`Deleted beacon: ${name}.`);
    },
  }),

  reset: defineFunction({
    doc: "Removes all beacons but the pillar's.",
    examples: ['salt web1 beacons.reset'],
    args: z.object(common),
    async run(args, context) {
      if (args.test) return done('Beacons would be reset.');
      await sectionOf(context).change(false, (current) => new Map([...current.keys()].map((name) => [name, null])));
      return done('Beacon configuration reset.');
    },
  }),

  save: defineFunction({
    doc: "Writes all beacons but the pillar's to `minion.d/beacons.conf`.",
    examples: ['salt web1 beacons.save'],
    args: z.object(common),
    async run(args, context) {
      const section = sectionOf(context);
      if (args.test) return done('Beacons would be saved.');
      await section.saveAll();
      return done(`Beacons saved to ${section.savedFile}.`);
    },
  }),

  enable_beacon: switchOne('enable', 'Enabled'),
  disable_beacon: switchOne('disable', 'Disabled'),
  enable: switchAll('enable', 'Enabled'),
  disable: switchAll('disable', 'Disabled'),
};
