import {
  arg,
  argsInOrder,
  type CommandResult,
  type Context,
  defineFunction,
  type FunctionDefinition,
  linesOf,
} from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';
import * as z from 'zod';
import { installFunctionArgs, placeArgs, saltenv, uninstallArgs } from './arguments.ts';
import { canonicalName } from './requirement.ts';
import { askPip, type Distribution, listInstalled, listUpgrades, runPip } from './tool.ts';

const pkgname = arg.text.describe('The name of a package.');

/** On the command line, `pkgs` may be `a,b`; a comma before an operator belongs to a range, and one in brackets to the extras. */
const spread = <A extends { pkgs?: string[] }>(args: A): A => ({
  ...args,
  pkgs: args.pkgs?.flatMap((one) => one.split(/,\s*(?=[A-Za-z])(?![^[]*\])/)),
});

function report(context: Context, { pid, status, stdout, stderr }: CommandResult): LooseRecord {
  if (status !== 0) context.setExitStatus(status);
  return { pid, retcode: status, stdout: stdout.trimEnd(), stderr: stderr.trimEnd() };
}

const versionsOf = (all: Iterable<Distribution>): LooseRecord =>
  Object.fromEntries(Array.from(all, ({ name, version }) => [name, version]));

export const functions: Record<string, FunctionDefinition> = {
  install: defineFunction({
    doc: "Runs `pip install`, and returns pip's `retcode`, `stdout` and `stderr`.",
    args: installFunctionArgs,
    run: async (args, context) =>
      report(context, await runPip(context.derive({ saltenv: args.saltenv }), spread(args), ['install'])),
  }),
  uninstall: defineFunction({
    doc: "Runs `pip uninstall`, and returns pip's `retcode`, `stdout` and `stderr`.",
    args: argsInOrder('pkgs requirements bin_env log proxy timeout user cwd saltenv use_vt', {
      ...uninstallArgs,
      saltenv,
    }),
    run: async (args, context) =>
      report(context, await runPip(context.derive({ saltenv: args.saltenv }), spread(args), ['uninstall', '--yes'])),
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
