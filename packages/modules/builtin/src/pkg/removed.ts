import { defineState, type ReadContext, type StateDefinition, settled } from '@saltern/kit';
import { matchesGlob } from '@saltern/text';
import { compareText, UserError } from '@saltern/values';
import * as z from 'zod';
import { envArg, packageArgs } from './arguments.ts';
import { packagesOf } from './choose.ts';
import { foresee, withForeseen } from './foresight.ts';
import type { Installable } from './manager.ts';
import { packageReversal } from './reversal.ts';
import { removePackages } from './transactions.ts';
import { type SpecOptions, satisfies } from './version-spec.ts';
import { namesOf, type Wanted, wantedPackages } from './wanted.ts';

const isPattern = (name: string): boolean => name.includes('*');

function namesMatching(name: string, known: Iterable<string>): string[] {
  if (!isPattern(name)) return [name];
  // What is left of `{{ prefix }}*` or `{{ prefix }}-*` when the prefix renders empty.
  if (!/[a-z0-9]/i.test(name))
    throw new UserError(`The pattern '${name}' names no package, and would remove nearly all`);
  return [...known].filter((one) => matchesGlob(name, one));
}

/** Those of the packages that are there to remove, each at a version that its spec names. */
export async function removable(
  context: ReadContext,
  wanted: readonly Wanted[],
  options: SpecOptions & { readonly purge: boolean },
): Promise<Installable[]> {
  const manager = await packagesOf(context);
  const { installed, unfinished, remnants } = await manager.inventory(namesOf(wanted));
  const present = new Map([...(options.purge ? remnants : []), ...unfinished, ...installed]);
  const named = wanted.flatMap(({ name, spec }) =>
    namesMatching(name, present.keys()).map((one) => ({ name: one, spec })),
  );
  return named.flatMap(({ name, spec }): Installable[] => {
    const versions = present.get(name) ?? [];
    if (spec === undefined) return versions.length > 0 ? [{ name }] : [];
    return versions
      .filter((version) => satisfies(version, spec, manager.order, options))
      .map((version) => ({ name, version }));
  });
}

/** The journal keeps them, as they were edited. One that it cannot learn of does not stop a removal. */
async function configFilesOf(context: ReadContext, targets: readonly Installable[], purge: boolean) {
  if (targets.length === 0 || context.host.assumed) return undefined;
  const paths = await (await packagesOf(context)).configFilesOf(namesOf(targets), purge).catch(() => []);
  return paths.length > 0 ? paths : undefined;
}

const listOf = (names: readonly string[]): string => [...new Set(names)].sort(compareText).join(', ');

function removalState(doc: string, purge: boolean): StateDefinition {
  const done = purge ? 'purged' : 'removed';
  return defineState({
    doc,
    examples: [`old servers:\n  pkg.${done}:\n    - pkgs: [telnetd, rsh-server]`],
    args: z.object({ ...packageArgs, env: envArg }),
    async inspect(args, context) {
      const wanted = await wantedPackages(await packagesOf(context), args);
      const targets = await removable(context, wanted, { ...args, purge });
      const foreseen = await foresee(context, { verb: 'remove', packages: targets, options: { purge } });
      return { wanted, targets, foreseen, touches: await configFilesOf(context, targets, purge) };
    },
    plan({ env }, { wanted, targets, foreseen, touches }) {
      if (targets.length === 0) {
        const qualifier = wanted.some(({ spec }) => spec) ? ' (matching specified versions)' : '';
        if (purge) return settled('None of the targeted packages are installed or partially installed');
        return settled(`All specified packages${qualifier} are already absent`);
      }
      const names = namesOf(targets);
      const absent = namesOf(wanted).filter((name) => !names.some((one) => matchesGlob(name, one)));
      const some = `The following packages were not installed: ${listOf(absent)} The following packages were ${done}: ${listOf(names)}.`;
      const preview = Object.fromEntries(names.map((name) => [name, { new: done, old: '' }]));
      return withForeseen(foreseen, {
        steps: [{ targets, options: { purge, env }, preview, touches }],
        would: `The following packages will be ${done}: ${listOf(names)}.`,
        did: absent.length > 0 ? some : `All targeted packages were ${done}.`,
      });
    },
    reversal: packageReversal,
    async apply({ targets, options }, context) {
      const transaction = await removePackages(context, targets, options);
      const asked = targets.map(({ name, version }) => ({ name, spec: version }));
      const left = namesOf(await removable(context, asked, { purge }));
      const stayed = `The following packages failed to ${purge ? 'purge' : 'remove'}: ${listOf(left)}.`;
      const comment = transaction.fault ?? (left.length > 0 ? stayed : undefined);
      return { changes: transaction.reported, comment, failed: comment !== undefined };
    },
  });
}

export const states = {
  removed: removalState(
    `Ensures that packages are not installed.

An undo installs them again, with their configuration files as they were edited. Data that a package's scripts have deleted does not come back.`,
    false,
  ),
  purged: removalState(
    `Ensures that packages are gone, with their configuration files.

An undo installs them again, with their configuration files as they were edited. Data that a package's scripts have deleted does not come back.`,
    true,
  ),
};
