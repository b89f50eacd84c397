import { arg, defineState, readTextFile, refused, step } from '@saltern/kit';
import * as z from 'zod';
import { activeSwaps, mountAt, realDevice } from './active.ts';
import * as fstab from './fstab.ts';
import { fstabPart, joinParts, type Part } from './parts.ts';
import { ofMountPoint, swapReversal } from './reversal.ts';
import { unmount } from './steps.ts';

const { configArg: config, mountPointArg: name, userArg: user, persistArg: persist } = fstab;

const unmounted = defineState({
  doc: 'Unmounts a file system.',
  examples: ['/mnt/old:\n  mount.unmounted:\n    - persist: true'],
  reversal: ofMountPoint,
  undoable: 'partly',
  args: z.object({
    name,
    device: fstab.fieldArg.nullish().describe('Only an fstab entry with this device is removed.'),
    config,
    persist: arg.flag.default(false).describe('Remove its entry from fstab too.'),
    user,
  }),
  inspect: (args, { host }) => ({
    file: readTextFile(host.files, args.config),
    active: mountAt(host.files, args.name),
  }),
  plan(args, { file, active }) {
    if (args.device === null && !args.name.startsWith('/'))
      return refused("'device' is empty: leave it out to remove all swap");
    const [edit, steps] = [fstab.removeEntry(file, args.name, args.device ?? undefined), unmount(args.name, args.user)];
    const stillMounted = `Mount point ${args.name} is mounted but should not be`;
    const unmounting: Part = active
      ? { steps, would: stillMounted, did: 'Target was successfully unmounted' }
      : { steps: [], did: 'Target was already unmounted' };
    const would = active
      ? undefined
      : `Mount point ${args.name} is unmounted but needs to be purged from ${args.config} to be made persistent`;
    const unlisting: Part = edit
      ? { steps: [{ ...edit, changes: { persist: 'purged' } }], would, did: 'Removed target from fstab' }
      : { steps: [], did: 'fstab entry not found' };
    return joinParts(unmounting, ...(args.persist ? [unlisting] : []));
  },
});

const swap = defineState({
  doc: 'Turns a swap device or file on.\n\n' + 'It is not tested with a real swap area.',
  examples: ['/swapfile:\n  mount.swap: []'],
  reversal: swapReversal,
  args: z.object({ name: fstab.fieldArg.describe('The device or file.'), persist, config }),
  inspect(args, { host: { files } }) {
    const [file, device] = [readTextFile(files, args.config), realDevice(files, args.name)];
    const entries = fstab.entriesIn(file);
    const isListed = entries.some((entry) => entry.fstype === 'swap' && realDevice(files, entry.device) === device);
    return { file, isListed, isOn: activeSwaps(files).has(device) };
  },
  plan(args, { file, isListed, isOn }) {
    const [subject, device] = [`Swap ${args.name}`, args.name];
    const steps = [{ ...step.run(['swapon', '--', device]), changes: { swap: true } }];
    const turning: Part = isOn
      ? { steps: [], did: `${subject} already active` }
      : { steps, would: `${subject} is set to be activated`, did: `${subject} activated` };
    const entry = { device, name: 'none', fstype: 'swap', opts: 'defaults', dump: '0', pass_num: '0' };
    return joinParts(turning, ...(args.persist && !isListed ? [fstabPart(device, fstab.setEntry(file, entry))] : []));
  },
});

export const states = { unmounted, swap };
