import type { Context, Step } from '@saltern/engine';
import { saveSystemFile } from '../file/edit/system-file.ts';
import type { Rewrite } from '../file/edit/text-file.ts';
import { makeFolders } from '../file/paths.ts';
import { runOrFail } from '../host/checked-commands.ts';
import { type FstabEntry, unescapeField } from './fstab.ts';

export interface MountStep extends Step {
  readonly folder?: string;
  readonly commands?: readonly (readonly string[])[];
  readonly user?: string;
  readonly rewrite?: Rewrite;
}

type Mount = Pick<FstabEntry, 'device' | 'name' | 'fstype' | 'opts'>;

export const mountCommand = ({ device, name, fstype, opts }: Mount): string[] => [
  ...['mount', '-o', opts, ...(fstype ? ['-t', fstype] : [])],
  ...['--', unescapeField(device), name],
];

export const remountCommand = (mount: Mount): string[] => mountCommand({ ...mount, opts: `${mount.opts},remount` });

export const unmountCommand = (name: string): string[] => ['umount', '--', name];

export async function applyMountStep(
  { folder, commands = [], user, rewrite }: MountStep,
  context: Context,
): Promise<void> {
  if (folder) makeFolders(context.host.files, folder);
  for (const argv of commands) await runOrFail(context.host.commands, argv, { user });
  if (rewrite) saveSystemFile({ rewrite }, context);
}
