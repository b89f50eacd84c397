import { resolve } from 'node:path';
import {
  arg,
  argsInOrder,
  defineFunction,
  defineState,
  defineStepFunction,
  isDirectory,
  itemsReversal,
  perform,
  planned,
  type ReadContext,
  settled,
  textOrNothing,
} from '@saltern/kit';
import { type Mapping, str } from '@saltern/values';
import * as z from 'zod';
import { installing, isBootstrapped, listPackages, type Place, placeArgs, placeOf, uninstalling } from './tool.ts';

const pkg = arg.text.describe('A package, as `name` or `name@version`.');
const pkgs = arg.list(arg.text).optional().describe('Several packages, each as `name` or `name@version`.');
const registry = textOrNothing.describe('The URL of the registry to install from.');
const { dir, user, env } = placeArgs;
const silent = arg.ignored(true, false);

/** What keeps npm from being asked, and may be put right by an earlier state. */
function obstacle({ host }: ReadContext, place: Place): string | undefined {
  if (!host.commands.which('npm')) return 'npm is not installed';
  const isMissing = place.dir !== undefined && !isDirectory(host.files, place.dir);
  return isMissing ? `The directory ${place.dir} does not exist` : undefined;
}

/** `name@version` of what is installed for a spec. npm judges a range; a tag or a URL is content with the name. */
async function satisfierOf(context: ReadContext, place: Place, installed: Mapping, spec: string) {
  const [, name = spec, wanted = ''] = /^(@?[^@]+)@(.*)$/.exec(spec) ?? [];
  const entry = installed.get(name) as Mapping | undefined;
  const version = entry && str(entry.get('version') ?? '');
  const isRange = /^(v?\d|[~^<>=])/.test(wanted) && wanted !== version;
  if (version === undefined || (isRange && !(await listPackages(context, place, [spec])).has(name))) return undefined;
  return `${name}@${version}`;
}

export const functions = {
  install: defineFunction({
    doc: "Installs packages, or with none the project's own dependencies, and returns npm's report as text.",
    examples: ['salt web1 npm.install pm2@5'],
    args: z.object({
      pkg: pkg.optional().describe('One package.'),
      pkgs,
      dir,
      runas: user,
      registry,
      env,
      dry_run: arg.flag.default(false).describe('Only report what would be installed.'),
      silent,
    }),
    run: (args, context) =>
      perform(context, installing(placeOf(context, args), args.pkgs ?? (args.pkg ? [args.pkg] : []), args)),
  }),
  uninstall: defineStepFunction({
    doc: 'Removes a package.',
    examples: ["salt '*' npm.uninstall pm2"],
    args: z.object({ pkg, dir, runas: user, env }),
    steps: (args, context) => uninstalling(placeOf(context, args), args.pkg),
  }),
  list: defineFunction({
    doc: 'Returns the top-level packages that are installed, each with its `version`.',
    examples: ['salt web1 npm.list dir=/srv/shop'],
    args: z.object({
      pkg: pkg.optional().describe('Only this package.'),
      dir,
      runas: user,
      env,
      depth: arg.integer.default(0).describe('How many levels of dependencies to give too.'),
    }),
    run: (args, context) => listPackages(context, placeOf(context, args), args.pkg ? [args.pkg] : [], args.depth),
  }),
};

/** Old versions come from the state's own registry. */
const reversal = itemsReversal<Place & { registry?: string }>({
  async read(args, context) {
    const installed = await listPackages(context, placeOf(context, args));
    return Object.fromEntries(
      Array.from(installed, ([name, entry]) => [name, str((entry as Mapping).get('version') ?? '')]),
    );
  },
  put(due, args, context) {
    const place = placeOf(context, args);
    const steps = due.flatMap(({ key, was }) =>
      was === undefined ? uninstalling(place, key) : installing(place, [`${key}@${was}`], args),
    );
    return perform(context, steps);
  },
});

export const states = {
  installed: defineState({
    doc: `Ensures that npm packages are installed, globally or in a project.

npm judges whether a version fits a range. For a tag or \`name@URL\`, any installed version will do. A URL without a name is installed on every run.

A login in the address of a registry or a package is on no command line. Unless \`user\` names somebody else, a link that another user planted in \`dir\` fails the state.`,
    examples: ['pm2@5: npm.installed'],
    reversal,
    args: argsInOrder('name pkgs dir user force_reinstall registry env', {
      name: pkg,
      pkgs,
      ...placeArgs,
      registry,
      force_reinstall: arg.flag.default(false).describe('Install them on every run.'),
    }),
    async inspect(args, context) {
      const [place, unmet] = [placeOf(context, args), obstacle(context, args)];
      const installed: Mapping = unmet || args.force_reinstall ? new Map() : await listPackages(context, place);
      const satisfiers = new Map<string, string | undefined>();
      for (const spec of args.pkgs ?? [args.name])
        satisfiers.set(spec, await satisfierOf(context, place, installed, spec));
      return { place, unmet, satisfiers };
    },
    plan(args, { place, unmet, satisfiers }) {
      const specs = [...satisfiers.keys()];
      const missing = specs.filter((spec) => satisfiers.get(spec) === undefined);
      if (missing.length === 0)
        return settled(`Package(s) '${specs.join(', ')}' satisfied by ${[...satisfiers.values()].join(', ')}`);
      const touches =
        place.dir === undefined
          ? []
          : ['package.json', 'package-lock.json'].map((file) => resolve(place.dir as string, file));
      return planned(
        installing(place, missing, args).map((one) => ({ ...one, touches })),
        {
          changes: { old: [], new: missing },
          would: `NPM package(s) '${missing.join(', ')}' are set to be installed`,
          did: `Package(s) '${missing.join(', ')}' successfully installed`,
          unmet,
        },
      );
    },
  }),
  removed: defineState({
    doc: 'Ensures that an npm package is not installed.',
    examples: ['left-pad:\n  npm.removed:\n    - dir: /srv/shop'],
    undoable: 'no',
    args: z.object({ name: arg.text.describe('The name of the package.'), ...placeArgs }),
    async inspect(args, context) {
      const place = placeOf(context, args);
      return { place, isInstalled: !obstacle(context, place) && (await listPackages(context, place)).has(args.name) };
    },
    plan(args, { place, isInstalled }) {
      const subject = `Package '${args.name}'`;
      if (!isInstalled) return settled(`${subject} is not installed`);
      const words = { would: `${subject} is set to be removed`, did: `${subject} was successfully removed` };
      return planned(uninstalling(place, args.name), { ...words, changes: { [args.name]: 'Removed' }, preview: {} });
    },
  }),
  bootstrap: defineState({
    doc: "Ensures that the dependencies in a project's package.json are installed.",
    examples: ['/srv/shop:\n  npm.bootstrap:\n    - user: shop'],
    undoable: 'no',
    args: z.object({ name: arg.text.describe("The project's folder."), user, silent, env }),
    async inspect(args, context) {
      const place = placeOf(context, { ...args, dir: args.name });
      const unmet = obstacle(context, place);
      return { place, unmet, isDone: unmet === undefined && (await isBootstrapped(context, place)) };
    },
    plan({ name }, { place, unmet, isDone }) {
      if (isDone) return settled('Directory is already bootstrapped');
      const words = { would: `${name} is set to be bootstrapped`, did: 'Directory was successfully bootstrapped' };
      return planned(installing(place, []), { ...words, changes: { [name]: 'Bootstrapped' }, unmet });
    },
  }),
};
