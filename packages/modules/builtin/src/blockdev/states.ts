import { argsInOrder, defineState, planned, refused, settled, step } from '@saltern/kit';
import * as z from 'zod';
import * as devices from '../disk/devices.ts';

/** A file system on a whole disk may come with one of these, or start with what looks like one. */
const PARTITION_TABLES = ['dos', 'gpt', 'PMBR', 'atari'];
const signatureOf = (type: string): string => (type === 'fat' || type === 'msdos' ? 'vfat' : type);

const formatted = defineState({
  doc:
    'Makes a file system on a device that holds nothing.\n\n' +
    'A device that holds another file system, a partition table or the like is formatted only with ' +
    '`force`. Data without a signature, such as a plain dm-crypt volume, looks like an empty device.\n\n' +
    'Even with `force`, the state fails for a device that cannot be read, or that has both the wanted file ' +
    'system and the signature of another.',
  examples: ['/dev/sdb1:\n  blockdev.formatted:\n    - fs_type: xfs'],
  undoable: 'no',
  args: argsInOrder('name fs_type force', { name: devices.deviceArg, ...devices.formatArgs }),
  async inspect({ name, fs_type }, { host }) {
    if (!host.files.status(name)) return { path: name, found: [], unmet: `${name} does not exist` };
    const unmet = host.commands.which(`mkfs.${fs_type}`) ? undefined : `Invalid fs_type: ${fs_type}`;
    return { path: host.files.realPath(name), found: await devices.signaturesOn(host, name), unmet };
  },
  plan(args, { path, found, unmet }) {
    const { name, fs_type } = args;
    const signature = signatureOf(fs_type);
    if (found.includes(signature)) {
      const others = found.filter((one) => one !== signature && !PARTITION_TABLES.includes(one));
      if (others.length === 0) return settled(`${name} already formatted with ${fs_type}`);
      return refused(`${name} looks like ${fs_type}, but also like ${others.join(' and ')}. See what wipefs lists.`);
    }
    if (found.length > 0 && !args.force) return refused(devices.wouldDestroy(name, found));
    const check = step.verify(
      async ({ host }) => !(await devices.signaturesOn(host, path)).includes(signature) && `Failed to format ${name}`,
    );
    return planned([...devices.format(path, found, args), check], {
      would: `Changes to ${name} will be applied `,
      did: `${name} has been formatted with ${fs_type}`,
      changes: { new: fs_type, old: found.join(', ') },
      unmet,
    });
  },
});

const tuned = defineState({
  doc:
    "Sets a device's read-ahead, or makes it read-only, until the next boot.\n\n" +
    'It is tested only as far as the commands that it plans.',
  examples: ['/dev/sdb:\n  blockdev.tuned:\n    - read-ahead: 4096'],
  undoable: 'no',
  args: z.object({ name: devices.deviceArg, ...devices.tuningArgs }),
  async inspect(args, { host }) {
    if (!host.files.status(args.name)) return undefined;
    return devices.askBlockdev(
      host,
      args.name,
      devices.settingsOf(args).map(({ get }) => get),
    );
  },
  plan(args, now) {
    const words = {
      would: `Changes to ${args.name} will be applied `,
      did: `Block device ${args.name} successfully modified `,
    };
    if (!now) return { steps: [], ...words, unmet: `${args.name} does not exist` };
    const steps = devices
      .settingsOf(args)
      .filter(({ get, wanted }) => now[get] !== wanted)
      .map(({ name, get, wanted, set }) => {
        const [from, to] = get !== 'getro' ? [now[get], wanted] : args[name] ? ['False', 'True'] : ['True', 'False'];
        return { ...step.run(['blockdev', ...set, args.name]), changes: { [name]: `Changed from ${from} to ${to}` } };
      });
    return steps.length > 0 ? { steps, ...words } : settled(`Block device ${args.name} already in correct state`);
  },
});

export const states = { formatted, tuned };
