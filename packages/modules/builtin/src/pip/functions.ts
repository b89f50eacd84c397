import { arg, argsInOrder, type Context, defineFunction, linesOf } from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';
import * as z from 'zod';
import { type InstallRequest, installFunctionArgs, placeArgs, saltenv, uninstallArgs } from './arguments.ts';
import { canonicalName } from './requirement.ts';
import { askPip, type Distribution, listInstalled, listUpgrades, runPip } from './tool.ts';

const pkgname = arg.text.describe('The name of a package.');

async function change(context: Context, args: InstallRequest & { saltenv?: string }, ...command: string[]) {
  // `pkgs` may be `a,b`; a comma before an operator belongs to a range, and one in brackets to the extras.
  const pkgs = args.pkgs?.flatMap((one) => one.split(/,\s*(?=[A-Za-z])(?![^[]*\])/));
  const result = await runPip(context.derive({ saltenv: args.saltenv }), { ...args, pkgs }, command);
  if (result.status !== 0) context.setExitStatus(result.status);
  return { pid: result.pid, retcode: result.status, stdout: result.stdout.trimEnd(), stderr: result.stderr.trimEnd() };
}

const versionsOf = (all: Iterable<Distribution>): LooseRecord =>
  Object.fromEntries(Array.from(all, ({ name, version }) => [name, version]));

export const functions = {
  install: defineFunction({
    doc: "Runs `pip install`, and returns pip's `retcode`, `stdout` and `stderr`.",
    examples: ['salt web1 pip.install django bin_env=/srv/shop/venv'],
    args: installFunctionArgs,
    run: (args, context) => change(context, args, 'install'),
  }),
  uninstall: defineFunction({
    doc: "Runs `pip uninstall`, and returns pip's `retcode`, `stdout` and `stderr`.",
    args: argsInOrder('pkgs requirements bin_env log proxy timeout user cwd saltenv use_vt', {
      ...uninstallArgs,
      saltenv,
    }),
    run: (args, context) => change(context, args, 'uninstall', '--yes'),
  }),
  list: defineFunction({
    doc: 'Returns the installed packages with their versions.',
    args: z.object({ prefix: arg.text.default('').describe('Only the names that start with this.'), ...placeArgs }),
    async run(args, context) {
      const all = [...(await listInstalled(context, args))];
      return versionsOf(all.flatMap(([key, one]) => (key.startsWith(canonicalName(args.prefix)) ? one : [])));
    },
  }),
  is_installed: defineFunction({
    doc: 'Returns whether a package is installed.',
    args: z.object({ pkgname, ...placeArgs }),
    run: async (args, context) => (await listInstalled(context, args)).has(canonicalName(args.pkgname)),
  }),
  freeze: defineFunction({
    doc: 'Returns the lines of `pip freeze --all`.',
    args: argsInOrder('bin_env user cwd use_vt', { ...placeArgs, use_vt: uninstallArgs.use_vt }),
    run: async (args, context) => linesOf(await askPip(context, args, ['freeze', '--all'])),
  }),
  list_upgrades: defineFunction({
    doc: 'Returns the packages that can be upgraded, with their new versions.',
    args: z.object(placeArgs),
    run: async (args, context) => versionsOf((await listUpgrades(context, args)).values()),
  }),
  upgrade_available: defineFunction({
    doc: 'Returns whether a package can be upgraded.',
    args: z.object({ pkg: pkgname, ...placeArgs }),
    run: async (args, context) => (await listUpgrades(context, args)).has(canonicalName(args.pkg)),
  }),
  version: defineFunction({
    doc: "Returns pip's own version.",
    args: argsInOrder('bin_env cwd user', placeArgs),
    run: async (args, context) => /^pip (\S+)/.exec(await askPip(context, args, ['--version']))?.[1],
  }),
};
