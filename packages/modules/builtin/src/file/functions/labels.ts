import { arg, type ReadOnlyHost, runOrFail } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { setLabel } from '../managed/selinux.ts';
import { pathFunction } from './path-function.ts';

const part = (noun: string) => arg.text.default('').describe(`The label's ${noun}.`);

async function contextOf({ commands }: ReadOnlyHost, path: string): Promise<string> {
  const { status, stdout } = await commands.query(['stat', '-c', '%C', '--', path]);
  return status === 0 ? stdout.trim() : `No selinux context information is available for ${path}`;
}

export const functions = {
  get_selinux_context: pathFunction("A file's SELinux label.", {}, (path, { host }) => contextOf(host, path)),
  set_selinux_context: pathFunction(
    "Sets parts of a file's SELinux label, and returns the label.",
    {
      user: part('user'),
      role: part('role'),
      type: part('type'),
      range: part('range'),
      persist: arg.flag.default(false).describe('Put it into the policy too, so that a relabelling keeps it.'),
    },
    async (path, { host }, { user, role, type, range, persist }) => {
      if (!(user || role || type || range)) return false;
      const { warnings = [] } = await setLabel(host, path, [user, role, type, range], persist);
      if (warnings.length > 0) throw new UserError(warnings.join('\n'));
      return contextOf(host, path);
    },
  ),
  restorecon: pathFunction(
    'Gives a file the SELinux label that the policy has for it.',
    { recursive: arg.flag.default(false).describe('And all that is under it.') },
    async (path, { host }, { recursive }) => {
      await runOrFail(host.commands, ['restorecon', recursive ? '-FR' : '-F', '--', host.files.realPath(path)]);
      return true;
    },
  ),
};
