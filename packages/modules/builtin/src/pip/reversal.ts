import {
  CannotUndo,
  type Context,
  complaintOf,
  type Items,
  itemsReversal,
  linesOf,
  type ReadContext,
} from '@saltern/kit';
import { textWithoutLogins } from '@saltern/text';
import { UserError } from '@saltern/values';
import type { InstallRequest } from './arguments.ts';
import { canonicalName } from './requirement.ts';
import { askPip, findPip, runPip } from './tool.ts';

/** The line that installs each again, which for one from a URL is that URL and not an index's package of that name. */
async function frozen(place: InstallRequest, context: ReadContext): Promise<Items> {
  const lines = findPip(context, place) ? linesOf(await askPip(context, place, ['freeze', '--all'])) : [];
  const nameOf = (line: string): string =>
    /^\w/.test(line) ? canonicalName(line.replace(/[^\w.-].*/, '')) : textWithoutLogins(line);
  return Object.fromEntries(lines.filter((line) => /^(\w|-e )/.test(line)).map((line) => [nameOf(line), line]));
}

async function pip(context: Context, request: InstallRequest, ...command: string[]): Promise<void> {
  if (request.pkgs?.length === 0) return;
  const result = await runPip(context, request, command);
  if (result.status !== 0) throw new UserError(textWithoutLogins(complaintOf(result)));
}

/** Old versions come from where the state itself installs from. */
export const packagesReversal = <Args>(requestOf: (args: Args) => InstallRequest) =>
  itemsReversal<Args>({
    read: (args, context) => frozen(requestOf(args), context),
    obstacle(args) {
      const { target, editable } = requestOf(args);
      return target || editable ? "it installs outside pip's own folder" : undefined;
    },
    async put(due, args, context) {
      const request = requestOf(args);
      const editable = due.find(({ key }) => key.startsWith('-e '));
      if (editable || request.target)
        throw new CannotUndo(`${editable?.key ?? request.target} lies outside pip's own folder`);
      const { bin_env, pip_bin, user, cwd, env_vars } = request;
      const [surplus, pkgs] = [due.flatMap(({ key, was }) => (was ? [] : key)), due.flatMap(({ was }) => was ?? [])];
      await pip(context, { ...request, pkgs, requirements: undefined, no_deps: true }, 'install');
      await pip(context, { bin_env, pip_bin, user, cwd, env_vars, pkgs: surplus }, 'uninstall', '--yes');
    },
  });
