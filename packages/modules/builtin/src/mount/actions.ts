import { dirname } from 'node:path';
import type { Applied, Context, FileReader, Rewrite, Step } from '@saltern/kit';
import { makeFolders, runOrFail, saveSystemFile } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { mountAt } from './active.ts';
import { unescapeField } from './fstab.ts';
import { lingering, remountOptions, splitOptions, staleOptions } from './options.ts';
import { type Mount, mountCall, type PrivateFile } from './passwords.ts';

/** What is given is done, in this order. */
export interface MountStep extends Step {
  readonly folder?: string;
  readonly privateFile?: PrivateFile;
  /** A mount point. */
  readonly unmount?: string;
  readonly mount?: Mount;
  /** `dropped` are the options, such as `noexec`, that are to end. */
  readonly remount?: Mount & { readonly dropped?: readonly string[] };
  readonly swapOn?: string;
  readonly user?: string;
  readonly rewrite?: Rewrite;
  /** Fails unless this holds afterwards. Without options, nothing is to be mounted there. */
  readonly expected?: {
    readonly name: string;
    readonly options?: readonly string[];
    readonly dropped?: readonly string[];
  };
}

async function mountOnce({ host }: Context, mount: Mount, user: string | undefined): Promise<void> {
  const { argv, ...secret } = mountCall(host, { ...mount, device: mount.device && unescapeField(mount.device) });
  await runOrFail(host.commands, argv, { user, ...secret });
}

/** A file system may pass over an option in a remount, and one mount may lie over another. */
function shortfall(
  files: FileReader,
  { name, options, dropped = [] }: NonNullable<MountStep['expected']>,
): string | undefined {
  const active = mountAt(files, name);
  if (active === undefined) return undefined;
  if (options === undefined) return `${name} was unmounted, but ${active.device} is mounted there too`;
  const left = [...staleOptions(options, active), ...lingering(dropped, active)].join();
  return left && `The options (${left}) cannot change while ${name} is mounted. Unmount it, or reboot.`;
}

export async function applyMountStep(step: MountStep, context: Context): Promise<Applied | undefined> {
  const { folder, privateFile, unmount, mount, remount, swapOn, user, rewrite } = step;
  const { files, commands } = context.host;
  // A mount that would be refused must not cost the one that is there.
  if (mount) mountCall(context.host, mount);
  if (folder) makeFolders(files, folder);
  if (privateFile) {
    makeFolders(files, dirname(privateFile.path), { mode: 0o700 });
    files.write(privateFile.path, privateFile.text, { mode: 0o600 });
  }
  // mount and umount follow any link, and `realPath` refuses one that a user planted.
  if (unmount) await runOrFail(commands, ['umount', '--', files.realPath(unmount)], { user });
  if (mount) {
    await mountOnce(context, { ...mount, name: files.realPath(mount.name) }, user).catch(async (error) => {
      // fstab is not yet changed, so it has what was there.
      if (unmount) await commands.run(['mount', '--', files.realPath(unmount)], { user });
      throw error;
    });
    // With `nofail`, mount succeeds even when there is no such device.
    if (!mountAt(files, mount.name)) throw new UserError(`mount succeeded, but nothing is mounted at ${mount.name}`);
  }
  if (remount) {
    const [wanted, active] = [splitOptions(remount.opts), mountAt(files, remount.name)];
    const options = active ? remountOptions(wanted, active, remount.dropped ?? []) : wanted;
    await mountOnce(context, { ...remount, opts: [...options, 'remount'].join() }, user);
  }
  if (swapOn) await runOrFail(commands, ['swapon', '--', swapOn]);
  if (rewrite) saveSystemFile({ rewrite }, context);
  const comment = step.expected && shortfall(files, step.expected);
  return comment ? { failed: true, comment } : undefined;
}
