import { isAbsolute } from 'node:path';
import { isDirectory, isFile, type ReadOnlyHost, type ShellCall, shellCall } from '@saltern/kit';
import { quoteShellWord } from '@saltern/text';
import { UserError } from '@saltern/values';
import type { RunArguments } from './arguments.ts';

/** In a mount namespace of its own, so the mounts end with the command, however that ends. */
const MOUNT_AND_RUN = `for folder in dev proc sys; do
  if [ -d "$0/$folder" ] && [ ! -L "$0/$folder" ]; then mount --rbind "/$folder" "$0/$folder" || exit; fi
done
exec chroot "$@"`;

/** Runs a command line with the shell, the accounts and the folders of a chroot. */
export function chrootCall(
  { files, commands }: ReadOnlyHost,
  { root, runas, group, cwd }: RunArguments & { readonly root: string },
  line: string,
  isSecret: boolean,
): ShellCall {
  if (!isAbsolute(root) || !isDirectory(files, root)) throw new UserError(`The root '${root}' is not a folder`);
  const shell = isFile(files, `${root}/bin/bash`) ? '/bin/bash' : '/bin/sh';
  const inner = shellCall(commands, shell, cwd ? `cd ${quoteShellWord(cwd)} || exit; ${line}` : line, isSecret);
  const account = runas || group ? [`--userspec=${runas ?? ''}${group ? `:${group}` : ''}`] : [];
  const outer = ['unshare', '--mount', '--', '/bin/sh', '-c', MOUNT_AND_RUN, root];
  return { ...inner, argv: [...outer, ...account, '--', root, ...inner.argv] };
}
