import { ifFails, type ReadOnlyHost, type Step, step } from '@saltern/kit';
import { mountAt } from './active.ts';
import { splitOptions } from './fstab.ts';
import { lingering, remountOptions, staleOptions } from './options.ts';
import { type Mount, runMount } from './passwords.ts';

// mount and umount follow any link. `realPath` refuses one that a user planted, and is asked at the last moment.

type Request = Mount & { readonly user?: string };

const umount = ({ files }: ReadOnlyHost, name: string, user?: string): Step =>
  step.run(['umount', '--', files.realPath(name)], { user });

export const mount = ({ user, ...wanted }: Request, { makesFolder = false, replaces = false } = {}): Step =>
  step.later(({ host }) => {
    const name = host.files.realPath(wanted.name);
    // fstab is not yet changed, so it has what was there.
    const takeBack = replaces ? step.run(['mount', '--', name], { user }) : undefined;
    return [
      makesFolder && step.folder(wanted.name),
      replaces && umount(host, name, user),
      ifFails(runMount(host, { ...wanted, name }, user), { takeBack }),
      // With `nofail`, mount succeeds even when there is no such device.
      step.verify(
        () => !mountAt(host.files, wanted.name) && `mount succeeded, but nothing is mounted at ${wanted.name}`,
      ),
    ];
  });

/** `dropped` are the options, such as `noexec`, that are to end. */
export const remount = ({ user, ...wanted }: Request, dropped: readonly string[] = []): Step =>
  step.later(({ host }) => {
    const [given, active] = [splitOptions(wanted.opts), mountAt(host.files, wanted.name)];
    const options = active ? remountOptions(given, active, dropped) : given;
    return [runMount(host, { ...wanted, opts: [...options, 'remount'].join() }, user)];
  });

/** A file system may pass over an option in a remount. */
export const verifyOptions = (name: string, options: readonly string[], dropped: readonly string[]): Step =>
  step.verify(({ host }) => {
    const active = mountAt(host.files, name);
    const left = active && [...staleOptions(options, active), ...lingering(dropped, active)].join();
    return left && `The options (${left}) cannot change while ${name} is mounted. Unmount it, or reboot.`;
  });

export const unmount = (name: string, user?: string): Step[] => [
  { ...step.later(({ host }) => [umount(host, name, user)]), changes: { umount: true } },
  step.verify(({ host }) => {
    const beneath = mountAt(host.files, name);
    return beneath && `${name} was unmounted, but ${beneath.device} is mounted there too`;
  }),
];
