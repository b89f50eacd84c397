import { arg, defineState, holdsSecret, type InspectContext, type Plan, readTextFile, settled } from '@saltern/kit';
import { compileRegex } from '@saltern/text';
import { str } from '@saltern/values';
import * as z from 'zod';
import { applyMountStep as apply, type MountStep } from './actions.ts';
import { type ActiveMount, isMountedFrom, mountAt } from './active.ts';
import * as fstab from './fstab.ts';
import { isSwitch, keyOf, splitOptions, staleOptions } from './options.ts';
import { fstabPart, joinParts, type Part } from './parts.ts';
import { isPassword, optionsForFstab, type PrivateFile, unlessWritten } from './passwords.ts';

/** Their options are settled with the server or the helper when they are mounted, and a remount changes none. */
const CANNOT_REMOUNT = /^(nfs4?|cvfs|fuse.*)$/;

const texts = (doc: string) => arg.list(arg.text).default([]).describe(doc);

const mountedArgs = z.object({
  name: fstab.mountPointArg,
  device: fstab.fieldArg.describe('What is mounted: a path, `UUID=...`, `host:/export` and so on.'),
  fstype: fstab.fieldArg.describe('The type of the file system.'),
  mkmnt: arg.flag.default(false).describe('Create the mount point.'),
  opts: fstab.optionsArg,
  dump: fstab.dumpArg,
  pass_num: fstab.passNumberArg,
  config: fstab.configArg,
  persist: arg.flag.default(true).describe('Keep an entry in fstab too.'),
  mount: arg.flag.default(true).describe('With False, only keep the entry in fstab.'),
  user: arg.text.optional().describe('The user that runs the command.'),
  match_on: fstab.matchOnArg,
  device_name_regex: texts('A mounted device that fits one of these patterns counts as `device`.'),
  extra_mount_invisible_options: texts('Options that are never a reason to remount.'),
  extra_mount_invisible_keys: texts('Options that are never a reason to remount, whatever their value.'),
  extra_mount_ignore_fs_keys: arg.mapping.optional().describe('Such keys for each type of file system.'),
  extra_mount_translate_options: arg.mapping.optional().describe('Options, each with how the kernel lists it.'),
  hidden_opts: texts('As `extra_mount_invisible_options`.'),
  bind_mount_copy_active_opts: arg.flag
    .default(true)
    .describe('A bind mount that is remounted keeps switches such as `nosuid`, which it has from its source.'),
});

type MountedArgs = z.output<typeof mountedArgs>;

interface Facts {
  /** The arguments, with a sealed password moved from `opts` into a file. */
  readonly args: MountedArgs;
  /** The password's file and the note of the options, if they have to be written. */
  readonly passwordFile?: PrivateFile;
  readonly note?: PrivateFile;
  readonly listing: fstab.FstabEdit;
  /** The options that were asked for last time, where that is known. */
  readonly before?: string;
  readonly active?: ActiveMount;
  readonly isSameDevice: boolean;
  readonly exists: boolean;
  readonly isTriggered: boolean;
}

function inspect(given: MountedArgs, context: InspectContext): Facts {
  const { host, settings } = context;
  const { opts, file: passwordFile } = given.persist ? optionsForFstab(context, given) : { opts: given.opts };
  const args = { ...given, opts };
  const listing = fstab.setEntry(readTextFile(host.files, args.config), args, args.match_on);
  // Without an entry in fstab, only a note can tell an option that was taken out from one of the machine's own.
  const path = `${settings.cachedir}/mounts/${encodeURIComponent(args.name)}`;
  const text = splitOptions(args.opts)
    .filter((option) => !isPassword(option) && !holdsSecret(context, option))
    .join();
  const active = mountAt(host.files, args.name);
  const isNamed = (device: string): boolean =>
    args.device_name_regex.some((pattern) => compileRegex(pattern).match(device));
  return {
    args,
    passwordFile,
    note: args.persist || !args.mount ? undefined : unlessWritten(host, { path, text }),
    listing,
    before: args.persist ? listing.old?.opts : host.files.read(path)?.toString(),
    active,
    isSameDevice: active !== undefined && (isNamed(active.device) || isMountedFrom(host, args, active)),
    exists: host.files.status(args.name) !== undefined,
    isTriggered: context.state.isTriggered,
  };
}

/** The options that count, as the kernel would list them. */
function compared(options: string, args: MountedArgs): string[] {
  const invisible = [...args.extra_mount_invisible_options, ...args.hidden_opts].flatMap(splitOptions);
  const keys = [
    ...args.extra_mount_invisible_keys,
    ...[args.extra_mount_ignore_fs_keys?.get(args.fstype) ?? []].flat(),
  ];
  return splitOptions(options)
    .filter((option) => !invisible.includes(option) && !keys.includes(keyOf(option)) && !isPassword(option))
    .map((option) => str(args.extra_mount_translate_options?.get(option) ?? option));
}

function remountOf(args: MountedArgs, active: ActiveMount | undefined, stale: readonly string[]): MountStep['remount'] {
  const startsBare = !args.bind_mount_copy_active_opts && /(^|,)r?bind(,|$)/.test(args.opts);
  const wanted = compared(args.opts, args);
  return {
    ...args,
    dropped: startsBare ? active?.opts.filter(isSwitch) : stale.filter((option) => !wanted.includes(option)),
  };
}

function mountPart({ args, active, isSameDevice, exists, before }: Facts): Part {
  const { name, user } = args;
  const folder = args.mkmnt && !exists && name.startsWith('/') ? name : undefined;
  const did = 'Target was successfully mounted';
  if (!args.mount) {
    return {
      steps: folder ? [{ folder, changes: { mkmnt: true } }] : [],
      would: folder && `${folder} would be created, but not mounted`,
      did: `${name} ${folder ? 'was created, ' : ''}not mounted`,
    };
  }
  if (active === undefined) {
    const steps = [{ folder, mount: args, user, changes: { mount: true } }];
    return { steps, would: `${name} would be ${folder ? 'created and ' : ''}mounted`, did };
  }
  if (!isSameDevice) {
    const reason = `because devices don't match. Wanted: ${args.device}, current: ${active.device}`;
    const steps = [{ unmount: name, mount: args, user, changes: { umount: `Forced unmount ${reason}`, mount: true } }];
    return { steps, would: `An umount would have been forced ${reason}`, did };
  }
  const stale = staleOptions(compared(args.opts, args), active, compared(before ?? args.opts, args));
  if (stale.length === 0) return { steps: [], did: 'Target was already mounted' };
  const reason = `because options (${stale.join(',')}) changed`;
  // The kernel itself keeps switches such as `ro`, so those need no new mount.
  const step: MountStep =
    CANNOT_REMOUNT.test(active.fstype) && !stale.every(isSwitch)
      ? { unmount: name, mount: args, user, changes: { umount: `Forced unmount and mount ${reason}` } }
      : { remount: remountOf(args, active, stale), user, changes: { umount: `Forced remount ${reason}` } };
  return { steps: [step], would: `Remount would be forced ${reason}`, did: 'Target was already mounted' };
}

function plan(_: MountedArgs, facts: Facts): Plan<MountStep> {
  const { args, passwordFile, note, active } = facts;
  const mounting = mountPart(facts);
  const subject = args.fstype === 'swap' ? args.device : args.name;
  const joined = joinParts(mounting, ...(args.persist ? [fstabPart(subject, facts.listing)] : []));
  const steps: MountStep[] = [
    ...(passwordFile ? [{ privateFile: passwordFile, changes: { credentials: passwordFile.path } }] : []),
    ...joined.steps,
  ];
  // A change of fstab alone would keep the engine from calling the reaction.
  if (facts.isTriggered && args.mount && steps.length > 0 && mounting.steps.length === 0) {
    steps.push({ remount: remountOf(args, active, []), user: args.user, changes: { remount: true } });
  }
  if (note) steps.push({ privateFile: note });
  const remount = mounting.steps[0]?.remount;
  if (remount) steps.push({ expected: { ...remount, options: compared(args.opts, args) } });
  const lacksFolder = args.mount && !facts.exists && !(args.mkmnt && args.name.startsWith('/'));
  return {
    ...joined,
    steps,
    would: mounting.would ?? joined.would,
    unmet: lacksFolder ? 'Mount directory is not present' : undefined,
  };
}

const remounted = defineState({
  doc: 'Mounts a file system again.',
  args: mountedArgs,
  inspect,
  plan(_, { args, active }): Plan<MountStep> {
    if (!args.mount) return settled(`${args.name} not mounted`);
    const steps = [{ remount: remountOf(args, active, []), user: args.user, changes: { remount: true } }];
    return { steps, would: `${args.name} would be remounted`, did: `${args.name} remounted` };
  },
  apply,
});

export const mounted = defineState({
  doc: 'Mounts a file system and lists it in fstab. When a watched state changes, it is remounted.',
  args: mountedArgs,
  inspect,
  plan,
  // The note of the options is no change to the machine.
  rehearse: async ({ changes }) => (changes ? undefined : {}),
  apply,
  onWatch: remounted,
});
