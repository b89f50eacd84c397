import { arg, defineState, type Module, type Plan, type ReadContext, settled } from '@saltern/engine';
import * as z from 'zod';
import { changesFile, readTextFile, type TextFile } from '../file/edit/text-file.ts';
import { applyMountStep as apply, type MountStep, mountCommand, remountCommand, unmountCommand } from './actions.ts';
import { type ActiveMount, activeSwaps, isMountedFrom, mountAt, optionsNotInForce, realDevice } from './active.ts';
import * as fstab from './fstab.ts';
import { fstabAbsent, fstabPresent } from './fstab-states.ts';

const { configArg: config, mountPointArg: name, matchOnArg: match_on } = fstab;
const user = arg.text.optional().describe('The user that runs the command.');
const persist = arg.flag.default(true).describe('Keep an entry in fstab too.');

const mountedArgs = z.object({
  name,
  device: fstab.fieldArg.describe('What is mounted: a path, `UUID=...`, `host:/export` and so on.'),
  fstype: fstab.fieldArg.describe('The type of the file system.'),
  mkmnt: arg.flag.default(false).describe('Create the mount point.'),
  opts: fstab.optionsArg,
  dump: fstab.dumpArg,
  pass_num: fstab.passNumberArg,
  config,
  persist,
  mount: arg.flag.default(true).describe('With False, only keep the entry in fstab.'),
  user,
  match_on,
  extra_mount_invisible_options: arg.list(arg.text).default([]).describe('Options that are never a reason to remount.'),
});

type MountedArgs = z.output<typeof mountedArgs>;
type Facts = Readonly<{ file: TextFile; active?: ActiveMount; isSameDevice: boolean; exists: boolean }>;
/** Some steps, with their part of the comments. */
type Part = Readonly<{ steps: MountStep[]; would?: string; did: string }>;

function inspect(args: MountedArgs, { host }: ReadContext): Facts {
  const active = mountAt(host.files, args.name);
  const isSameDevice = active !== undefined && isMountedFrom(host, args, active);
  return {
    file: readTextFile(host.files, args.config),
    active,
    isSameDevice,
    exists: host.files.status(args.name) !== undefined,
  };
}

function joinParts(...parts: Part[]): Plan<MountStep> {
  const steps = parts.flatMap((part) => part.steps).map((step) => ({ ...step, preview: {} }));
  const did = parts.map((part) => part.did).join('. ');
  return { steps, would: parts.flatMap(({ would }) => would ?? []).join('. ') || did, did };
}

function fstabPart(file: TextFile, entry: fstab.FstabEntry, matchOn?: readonly fstab.FstabField[]): Part {
  const { outcome, rewrite } = fstab.setEntry(file, entry, matchOn);
  if (outcome === 'present') return { steps: [], did: 'Entry already exists in the fstab.' };
  const isNew = outcome === 'new';
  return {
    steps: [{ rewrite, changes: { persist: isNew ? 'new' : 'update' } }],
    would: `${entry.fstype === 'swap' ? entry.device : entry.name} needs to be ${isNew ? 'written to' : 'updated in'} the fstab`,
    did: isNew ? 'Added new entry to the fstab.' : 'Updated the entry in the fstab.',
  };
}

function mountPart(args: MountedArgs, { active, isSameDevice, exists }: Facts): Part {
  const folder = args.mkmnt && !exists ? args.name : undefined;
  if (!args.mount) {
    const steps = folder ? [{ folder, changes: { mkmnt: true } }] : [];
    return {
      steps,
      would: folder && `${folder} would be created, but not mounted`,
      did: `${args.name} ${folder ? 'was created, ' : ''}not mounted`,
    };
  }
  if (active === undefined) {
    const steps = [{ folder, commands: [mountCommand(args)], user: args.user, changes: { mount: true } }];
    return {
      steps,
      would: `${args.name} would be ${folder ? 'created and ' : ''}mounted`,
      did: 'Target was successfully mounted',
    };
  }
  if (!isSameDevice) {
    const reason = `because devices don't match. Wanted: ${args.device}, current: ${active.device}`;
    const commands = [unmountCommand(args.name), mountCommand(args)];
    const steps = [{ commands, user: args.user, changes: { umount: `Forced unmount ${reason}`, mount: true } }];
    return { steps, would: `An umount would have been forced ${reason}`, did: 'Target was successfully mounted' };
  }
  const stale = optionsNotInForce(args.opts, active).filter(
    (option) => !args.extra_mount_invisible_options.includes(option),
  );
  if (stale.length === 0) return { steps: [], did: 'Target was already mounted' };
  const reason = `because options (${stale.join(',')}) changed`;
  const steps = [
    { commands: [remountCommand(args)], user: args.user, changes: { umount: `Forced remount ${reason}` } },
  ];
  return { steps, would: `Remount would be forced ${reason}`, did: 'Target was already mounted' };
}

function planMounted(args: MountedArgs, facts: Facts): Plan<MountStep> {
  const [mounting, listing] = [mountPart(args, facts), fstabPart(facts.file, args, args.match_on)];
  const plan = joinParts(mounting, ...(args.persist ? [listing] : []));
  const lacksFolder = args.mount && !facts.exists && !args.mkmnt;
  return {
    ...plan,
    would: mounting.would ?? plan.would,
    unmet: lacksFolder ? 'Mount directory is not present' : undefined,
  };
}

const remounted = defineState({
  doc: 'Mounts a file system again.',
  args: mountedArgs,
  inspect: () => undefined,
  plan(args): Plan<MountStep> {
    if (!args.mount) return settled(`${args.name} not mounted`);
    const steps = [{ commands: [remountCommand(args)], user: args.user, changes: { remount: true } }];
    return { steps, would: `${args.name} would be remounted`, did: `${args.name} remounted` };
  },
  apply,
});

const unmounted = defineState({
  doc: 'Unmounts a file system.',
  args: z.object({
    name,
    device: fstab.fieldArg.optional().describe('Only an fstab entry with this device is removed.'),
    config,
    persist: arg.flag.default(false).describe('Remove its entry from fstab too.'),
    user,
  }),
  inspect: (args, { host }) => ({
    file: readTextFile(host.files, args.config),
    active: mountAt(host.files, args.name),
  }),
  plan(args, { file, active }) {
    const rewrite = fstab.withoutEntry(file, args.name, args.device);
    const steps = [{ commands: [unmountCommand(args.name)], user: args.user, changes: { umount: true } }];
    const unmounting: Part = active
      ? {
          steps,
          would: `Mount point ${args.name} is mounted but should not be`,
          did: 'Target was successfully unmounted',
        }
      : { steps: [], did: 'Target was already unmounted' };
    const would = active
      ? undefined
      : `Mount point ${args.name} is unmounted but needs to be purged from ${args.config} to be made persistent`;
    const unlisting: Part = changesFile(rewrite)
      ? { steps: [{ rewrite, changes: { persist: 'purged' } }], would, did: 'Removed target from fstab' }
      : { steps: [], did: 'fstab entry not found' };
    return joinParts(unmounting, ...(args.persist ? [unlisting] : []));
  },
  apply,
});

const swap = defineState({
  doc: 'Turns a swap device or file on.',
  args: z.object({ name: fstab.fieldArg.describe('The device or file.'), persist, config }),
  inspect(args, { host: { files } }) {
    const [file, device] = [readTextFile(files, args.config), realDevice(files, args.name)];
    const entries = file.lines.flatMap(({ text }) => fstab.parseEntry(text) ?? []);
    const isListed = entries.some((entry) => entry.fstype === 'swap' && realDevice(files, entry.device) === device);
    return { file, isListed, isOn: activeSwaps(files).has(device) };
  },
  plan(args, { file, isListed, isOn }) {
    const [subject, device] = [`Swap ${args.name}`, args.name];
    const steps = [{ commands: [['swapon', '--', device]], changes: { swap: true } }];
    const turning: Part = isOn
      ? { steps: [], did: `${subject} already active` }
      : { steps, would: `${subject} is set to be activated`, did: `${subject} activated` };
    const entry = { device, name: 'none', fstype: 'swap', opts: 'defaults', dump: '0', pass_num: '0' };
    return joinParts(turning, ...(args.persist && !isListed ? [fstabPart(file, entry)] : []));
  },
  apply,
});

export const states: Module['states'] = {
  mounted: defineState({
    doc: 'Mounts a file system and lists it in fstab. When a watched state changes, it is remounted.',
    args: mountedArgs,
    inspect,
    plan: planMounted,
    apply,
    onWatch: remounted,
  }),
  unmounted,
  swap,
  fstab_present: fstabPresent,
  fstab_absent: fstabAbsent,
};
