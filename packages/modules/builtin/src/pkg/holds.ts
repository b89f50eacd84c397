import { arg, argsInOrder, type Context, defineState, type ReadContext, settled } from '@saltern/kit';
import type * as z from 'zod';
import { packageArgs } from './arguments.ts';
import { assumeHolds } from './assumed.ts';
import { packagesOf } from './choose.ts';
import { packageReversal } from './reversal.ts';
import { noteTouched } from './touched.ts';
import { satisfies } from './version-spec.ts';
import { labelOf, namesOf, wantedPackages } from './wanted.ts';

/** What `pkg.hold` and `pkg.unhold` say of one package. */
export type HoldReport = {
  readonly name: string;
  readonly result: boolean;
  readonly comment: string;
  readonly changes: { readonly old?: string; readonly new?: string };
};

export const changesHold = ({ changes }: HoldReport): boolean => changes.new !== undefined;

function holdReport(name: string, held: boolean, isHeld: boolean): HoldReport {
  const report = (words: string, changes = {}): HoldReport => ({
    name,
    changes,
    result: true,
    comment: `Package ${name} is ${words}.`,
  });
  if (held === isHeld) return report(held ? 'already set to be held' : 'already set not to be held');
  if (held) return report('now being held', { old: 'install', new: 'hold' });
  return report('no longer being held', { old: 'hold', new: 'install' });
}

/** What holding or releasing these packages would come to. */
export async function reviewHolds(
  context: ReadContext,
  names: readonly string[],
  held: boolean,
): Promise<HoldReport[]> {
  const holds = await (await packagesOf(context)).readHolds();
  return names.map((name) => holdReport(name, held, holds.has(name)));
}

export async function applyHolds(context: Context, reports: readonly HoldReport[], held: boolean): Promise<void> {
  const names = namesOf(reports.filter(changesHold));
  noteTouched(context, names);
  if (names.length > 0) await (await packagesOf(context)).setHold(context.host.commands, names, held);
}

function holdStep(names: readonly string[], held: boolean) {
  const reports = names.map((name) => holdReport(name, held, !held));
  return {
    held,
    reports,
    pretend: assumeHolds(names, held),
    changes: Object.fromEntries(reports.map((report) => [report.name, report])),
  };
}

function holdState(doc: string, held: boolean, others: Record<string, z.ZodType<boolean>>) {
  return defineState({
    doc,
    examples: [`nginx: pkg.${held ? 'held' : 'unheld'}`],
    args: argsInOrder(`name version pkgs ${Object.keys(others).join(' ')}`, { ...packageArgs, ...others }),
    async inspect(args, context) {
      const manager = await packagesOf(context);
      const wanted = await wantedPackages(manager, args);
      const { installed } = await manager.inventory();
      const astray = wanted.filter(
        ({ name, spec }) => spec && !installed.get(name)?.some((one) => satisfies(one, spec, manager.order, args)),
      );
      const names = namesOf(wanted.filter((one) => !astray.includes(one)));
      return { names, astray, holds: await manager.readHolds() };
    },
    plan(args, { names, astray, holds }) {
      if (held && astray.length > 0) {
        const labels = astray.map(labelOf).join(', ');
        const unmet = `Only the installed version can be held, and ${labels} is not installed`;
        return { steps: [], would: `The following package would be held: ${labels}`, did: unmet, unmet };
      }
      const sweeps = Object.entries<unknown>(args).some(([key, value]) => key in others && value === true);
      const toHold = held ? names.filter((name) => !holds.has(name)) : [];
      const toRelease = [...holds.keys()].filter((name) => (names.includes(name) ? !held : sweeps));
      if (toHold.length + toRelease.length === 0) return settled('No changes made');
      const steps = [holdStep(toHold, true), holdStep(toRelease, false)];
      const would = [
        ...toHold.map((name) => `The following package would be held: ${name}`),
        ...toRelease.map((name) => `The following package would be unheld: ${name}`),
      ];
      const did = [
        ...toHold.map((name) => `Package ${name} is now being held`),
        ...toRelease.map((name) => `Package ${name} is no longer being held.`),
      ];
      return { steps, would: would.join('\n'), did: did.join('\n') };
    },
    reversal: packageReversal,
    apply: (step, context) => applyHolds(context, step.reports, step.held),
  });
}

export const states = {
  held: holdState(
    `Ensures that packages are held at their versions.

On dnf 4 that needs the versionlock plugin. On zypper a hold is a lock.`,
    true,
    {
      replace: arg.flag.default(false).describe('Release every package that is not named.'),
    },
  ),
  unheld: holdState('Ensures that packages are not held.', false, {
    all: arg.flag.default(false).describe('Release every package.'),
  }),
};
