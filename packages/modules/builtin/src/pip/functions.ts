import { arg, argsInOrder, type Context, complaintOf, defineFunction, linesOf } from '@saltern/kit';
import { textWithoutLogins } from '@saltern/text';
import { type LooseRecord, UserError } from '@saltern/values';
import * as z from 'zod';
import {
  type InstallRequest,
  installArgs,
  installFunctionArgs,
  placeArgs,
  saltenv,
  uninstallArgs,
} from './arguments.ts';
import { canonicalName, splitRequirements } from './requirement.ts';
import { askPip, type Distribution, listInstalled, listUpgrades, runPip, upgradeAll } from './tool.ts';

const pkgname = arg.text.describe('The name of a package.');

async function change(context: Context, args: InstallRequest & { saltenv?: string }, ...command: string[]) {
  const pkgs = args.pkgs?.flatMap(splitRequirements);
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
    examples: ["salt '*' pip.uninstall django bin_env=/srv/shop/venv"],
    args: argsInOrder('pkgs requirements bin_env log proxy timeout user cwd saltenv use_vt', {
      ...uninstallArgs,
      saltenv,
    }),
    run: (args, context) => change(context, args, 'uninstall', '--yes'),
  }),
  list: defineFunction({
    doc: 'Returns the installed packages with their versions.',
    examples: ["salt '*' pip.list django bin_env=/srv/shop/venv"],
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
    examples: ['salt web1 pip.freeze bin_env=/srv/shop/venv'],
    args: argsInOrder('bin_env user cwd use_vt', { ...placeArgs, use_vt: uninstallArgs.use_vt }),
    run: async (args, context) => linesOf(await askPip(context, args, ['freeze', '--all'])),
  }),
  list_upgrades: defineFunction({
    doc: 'Returns the packages that can be upgraded, with their new versions.',
    examples: ["salt '*' pip.list_upgrades bin_env=/srv/shop/venv"],
    args: z.object(placeArgs),
    run: async (args, context) => versionsOf((await listUpgrades(context, args)).values()),
  }),
  upgrade_available: defineFunction({
    doc: 'Returns whether a package can be upgraded.',
    args: z.object({ pkg: pkgname, ...placeArgs }),
    run: async (args, context) => (await listUpgrades(context, args)).has(canonicalName(args.pkg)),
  }),
  upgrade: defineFunction({
    doc: 'Upgrades all packages, and returns the `changes`, a `result` and a `comment`.',
    args: argsInOrder('bin_env user cwd use_vt', { ...placeArgs, use_vt: uninstallArgs.use_vt }),
    run: (args, context) => upgradeAll(context, args),
  }),
  list_all_versions: defineFunction({
    doc: 'Returns the versions of a package that the index has, the oldest first. It needs pip 21.2.',
    args: argsInOrder('pkg bin_env include_alpha include_beta include_rc user cwd index_url extra_index_url', {
      pkg: pkgname,
      ...placeArgs,
      include_alpha: arg.flag.default(false).describe('Give alpha versions too.'),
      include_beta: arg.flag.default(false).describe('Give beta versions too.'),
      include_rc: arg.flag.default(false).describe('Give release candidates too.'),
      index_url: installArgs.index_url,
      extra_index_url: installArgs.extra_index_url,
    }),
    async run(args, context) {
      const result = await runPip(context, { ...args, pkgs: [args.pkg], pre_releases: true }, ['index', 'versions']);
      if (result.status !== 0 && !result.stderr.includes('No matching distribution'))
        throw new UserError(textWithoutLogins(complaintOf(result)));
      const allowed = { a: args.include_alpha, b: args.include_beta, rc: args.include_rc, dev: false };
      const isWanted = (version: string) =>
        Object.entries(allowed).every(([phase, isAllowed]) => isAllowed || !version.split('+')[0]?.includes(phase));
      const versions = /^Available versions: (.*)/m.exec(result.stdout)?.[1]?.split(', ').filter(isWanted).reverse();
      return versions?.length ? versions : null;
    },
  }),
  version: defineFunction({
    doc: "Returns pip's own version.",
    args: argsInOrder('bin_env cwd user', placeArgs),
    run: async (args, context) => /^pip (\S+)/.exec(await askPip(context, args, ['--version']))?.[1],
  }),
};
