import { CannotUndo, itemsReversal, perform, step } from '@saltern/kit';
import { type ActiveMount, activeSwaps, mountAt, mountDetails, realDevice } from './active.ts';
import { mount, remount, unmount } from './steps.ts';

/** `isWhole` is false for a part of a file system that is bound there. */
type PastMount = ActiveMount & { readonly isWhole: boolean };

const IN_MEMORY = /^(tmpfs|ramfs)$/;

/** The kernel's list lacks a share's password, a helper's options, and the file behind a loop device. */
const canBeMountedAgain = ({ device, fstype, isWhole }: PastMount): boolean =>
  isWhole && (/^nfs4?$/.test(fstype) || (/^\/dev\/(?!loop)/.test(device) && !fstype.startsWith('fuse')));

export const mountReversal = <Args>(placeOf: (args: Args) => { name: string; user?: string }) =>
  itemsReversal<Args>({
    read(args, { host: { files } }) {
      const { name } = placeOf(args);
      const active = mountAt(files, name);
      const isWhole = active && mountDetails(files).get(files.realPath(name))?.root === '/';
      return active ? { [name]: JSON.stringify({ ...active, isWhole }) } : {};
    },
    async put([due], args, context, isForced) {
      const { name, user } = placeOf(args);
      const [was, is] = [due?.was, due?.is].map((text): PastMount | undefined => text && JSON.parse(text));
      const old = was && { name, user, device: was.device, fstype: was.fstype, opts: was.opts.join() };
      if (old && is?.device === was.device && is.fstype === was.fstype && is.isWhole === was.isWhole)
        return perform(context, [
          remount(
            old,
            is.opts.filter((option) => !was.opts.includes(option)),
          ),
        ]);
      if (was && !canBeMountedAgain(was))
        throw new CannotUndo(`it is not known how to mount ${was.device} at ${name} again as it was`);
      if (is?.isWhole && IN_MEMORY.test(is.fstype) && context.host.files.list(name).length > 0 && !isForced)
        throw new CannotUndo(`${name} holds files in memory, which force=True unmounts with it`);
      return perform(context, [...(is ? unmount(name, user) : []), old && mount(old)]);
    },
  });

export const ofMountPoint = mountReversal((place: { name: string; user?: string }) => place);

export const swapReversal = itemsReversal<{ name: string }>({
  read: ({ name }, { host: { files } }) => (activeSwaps(files).has(realDevice(files, name)) ? { [name]: '' } : {}),
  put: (due, _, context) =>
    perform(
      context,
      due.map(({ key, was }) => step.run([was === undefined ? 'swapoff' : 'swapon', '--', key])),
    ),
});
