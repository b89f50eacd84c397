import {
  arg,
  defineState,
  holdsSecret,
  type InspectContext,
  type Plan,
  readTextFile,
  type Step,
  settled,
  step,
  stepsIn,
} from '@saltern/kit';
import { compileRegex } from '@saltern/text';
import { str } from '@saltern/values';
import * as z from 'zod';
import { type ActiveMount, isMountedFrom, mountAt } from './active.ts';
import * as fstab from './fstab.ts';
import { isSwitch, keyOf, staleOptions } from './options.ts';
import { fstabPart, joinParts, type Part } from './parts.ts';
import { isPassword, keepPrivately, optionsForFstab } from './passwords.ts';
import { ofMountPoint } from './reversal.ts';
import { mount, remount, verifyOptions } from './steps.ts';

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
  persist: fstab.persistArg,
  mount: arg.flag.default(true).describe('With False, only keep the entry in fstab.'),
  user: fstab.userArg,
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

type Facts = ReturnType<typeof inspect>;

function inspect(given: MountedArgs, context: InspectContext) {
  const { host, settings } = context;
  const listed = given.persist ? optionsForFstab(context, given) : undefined;
  const args = { ...given, opts: listed?.opts ?? given.opts };
  const listing = fstab.setEntry(readTextFile(host.files, args.config), args, args.match_on);
  // Without an entry in fstab, only a note can tell an option that was taken out from one of the machine's own.
  const path = `${settings.cachedir}/mounts/${encodeURIComponent(args.name)}`;
  const text = fstab
    .splitOptions(args.opts)
    .filter((option) => !isPassword(option) && !holdsSecret(context, option))
    .join();
  const active = mountAt(host.files, args.name);
  const isNamed = (device: string): boolean =>
    args.device_name_regex.some((pattern) => compileRegex(pattern).match(device));
  return {
    args,
    credentials: listed?.hiding.length ? [...listed.hiding, { changes: { credentials: listed.path } }] : [],
    note: args.persist || !args.mount ? [] : keepPrivately(host, path, text),
    listing,
    // The options that were asked for last time, where that is known.
    before: args.persist ? listing.old?.opts : host.files.read(path)?.toString(),
    active,
    isSameDevice: active !== undefined && (isNamed(active.device) || isMountedFrom(host, args, active)),
    exists: host.files.status(args.name) !== undefined,
    isTriggered: context.state.isTriggered,
  };
}

/** The options that count, as the kernel would list them. */
function compared(options: string, args: MountedArgs): string[] {
  const invisible = [...args.extra_mount_invisible_options, ...args.hidden_opts].flatMap(fstab.splitOptions);
  const ofType = args.extra_mount_ignore_fs_keys?.get(args.fstype) ?? [];
  const keys = [args.extra_mount_invisible_keys, ofType].flat();
  return fstab
    .splitOptions(options)
    .filter((option) => !invisible.includes(option) && !keys.includes(keyOf(option)) && !isPassword(option))
    .map((option) => str(args.extra_mount_translate_options?.get(option) ?? option));
}

function droppedOptions(args: MountedArgs, active: ActiveMount | undefined, stale: readonly string[] = []): string[] {
  const startsBare = !args.bind_mount_copy_active_opts && /(^|,)r?bind(,|$)/.test(args.opts);
  const wanted = compared(args.opts, args);
  return startsBare ? (active?.opts.filter(isSwitch) ?? []) : stale.filter((option) => !wanted.includes(option));
}

const reaction = ({ args, active }: Facts): Step => ({
  ...remount(args, droppedOptions(args, active)),
  changes: { remount: true },
});

function mountPart({ args, active, isSameDevice, exists, before }: Facts): Part & { verification?: Step } {
  const { name } = args;
  const folder = args.mkmnt && !exists && name.startsWith('/') ? name : undefined;
  const did = 'Target was successfully mounted';
  if (!args.mount) {
    return {
      steps: folder ? [{ ...step.folder(folder), changes: { mkmnt: true } }] : [],
      would: folder && `${folder} would be created, but not mounted`,
      did: `${name} ${folder ? 'was created, ' : ''}not mounted`,
    };
  }
  if (active === undefined) {
    const steps = [{ ...mount(args, { makesFolder: folder !== undefined }), changes: { mount: true } }];
    return { steps, would: `${name} would be ${folder ? 'created and ' : ''}mounted`, did };
  }
  const replacing = mount(args, { replaces: true });
  if (!isSameDevice) {
    const reason = `because devices don't match. Wanted: ${args.device}, current: ${active.device}`;
    const steps = [{ ...replacing, changes: { umount: `Forced unmount ${reason}`, mount: true } }];
    return { steps, would: `An umount would have been forced ${reason}`, did };
  }
  const stale = staleOptions(compared(args.opts, args), active, compared(before ?? args.opts, args));
  if (stale.length === 0) return { steps: [], did: 'Target was already mounted' };
  const reason = `because options (${stale.join(',')}) changed`;
  const comments = { would: `Remount would be forced ${reason}`, did: 'Target was already mounted' };
  // The kernel itself keeps switches such as `ro`, so those need no new mount.
  if (CANNOT_REMOUNT.test(active.fstype) && !stale.every(isSwitch)) {
    return { steps: [{ ...replacing, changes: { umount: `Forced unmount and mount ${reason}` } }], ...comments };
  }
  const dropped = droppedOptions(args, active, stale);
  const steps = [{ ...remount(args, dropped), changes: { umount: `Forced remount ${reason}` } }];
  return { steps, ...comments, verification: verifyOptions(name, compared(args.opts, args), dropped) };
}

function plan(_: MountedArgs, facts: Facts): Plan<Step> {
  const { args, credentials, note } = facts;
  const mounting = mountPart(facts);
  const subject = args.fstype === 'swap' ? args.device : args.name;
  const joined = joinParts(mounting, ...(args.persist ? [fstabPart(subject, facts.listing)] : []));
  const changing = [...credentials, ...joined.steps];
  // A change of fstab alone would keep the engine from calling the reaction.
  const reacts = facts.isTriggered && args.mount && changing.length > 0 && mounting.steps.length === 0;
  const noting = note.map((one) => ({ ...one, isQuiet: true }));
  const steps = stepsIn([...changing, reacts && reaction(facts), ...noting, mounting.verification]);
  const lacksFolder = args.mount && !facts.exists && !(args.mkmnt && args.name.startsWith('/'));
  const unmet = lacksFolder ? 'Mount directory is not present' : undefined;
  return { steps, would: mounting.would ?? joined.would, did: joined.did, unmet };
}

const remounted = defineState({
  doc: 'Mounts a file system again.',
  reversal: ofMountPoint,
  args: mountedArgs,
  inspect,
  plan({ name, mount: mounts }, facts) {
    if (!mounts) return settled(`${name} not mounted`);
    return { steps: [reaction(facts)], would: `${name} would be remounted`, did: `${name} remounted` };
  },
});

const mounted = defineState({
  doc:
    'Mounts a file system and lists it in fstab. When a watched state changes, it is remounted.\n\n' +
    'When `opts` change, it is remounted, and the state fails if a switch such as `ro` or an amount is ' +
    'still not in force. NFS and FUSE are unmounted and mounted again, unless only switches changed. A ' +
    'switch that `opts` never had stays on. The state learns what was taken out of `opts` from fstab or, ' +
    "with `persist: False`, from a note in the minion's cache.\n\n" +
    'Another device at the mount point is unmounted, unless it is an automount point, FUSE or Ceph, or ' +
    'fits `device_name_regex`. A `mount` that succeeds and mounts nothing, as it does with `nofail`, fails ' +
    'the state.\n\n' +
    'A password in `opts` is on no command line. CIFS gets it through the environment, and Ceph or the ' +
    'kernel through a descriptor. For any other mount helper it is refused. Every user can read fstab, so ' +
    'a sealed password goes into a private file under `/etc/mount-credentials`.\n\n' +
    'It is tested with tmpfs, bind mounts and a stand-in for `mount.cifs`, and not with block devices, NFS ' +
    'or Ceph.',
  examples: ['/srv:\n  mount.mounted:\n    - device: /dev/sdb1\n    - fstype: ext4\n    - mkmnt: true'],
  reversal: ofMountPoint,
  undoable: 'partly',
  args: mountedArgs,
  inspect,
  plan,
  onWatch: remounted,
});

export const states = { mounted };
