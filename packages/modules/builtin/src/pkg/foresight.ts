import type { Host, Plan, ReadContext, Step } from '@saltern/kit';
import { compareText, type LooseRecord, UserError } from '@saltern/values';
import { assumedIn, assumeEffects } from './assumed.ts';
import { packagesOf } from './choose.ts';
import type { Command, Effects, Installable, Wanted } from './manager.ts';
import { fetchFile, type InstallRequest, resolve, versionText } from './transactions.ts';
import { exactVersion } from './version-spec.ts';
import { namesOf } from './wanted.ts';

/** Stands for the version of a package that only the real run will find. */
const UNKNOWN_VERSION = '0';

/** All that a transaction would do. */
export interface Foreseen {
  readonly effects: Effects;
  readonly purged: readonly string[];
  /** Those of the effects that the state does not name itself. */
  readonly others: readonly (readonly [name: string, { readonly old: string; readonly new: string }])[];
}

/** What cannot be found out now, an earlier state may yet make possible. */
function leftOpen(error: unknown): undefined {
  if (error instanceof UserError) return undefined;
  throw error;
}

/** Nothing in a real run. `named` is what the state means to do, which is all that is known if the manager finds no way. */
export async function foresee(
  context: ReadContext,
  command: Command,
  named: Effects = new Map(command.packages.map(({ name }) => [name, ''])),
): Promise<Foreseen | undefined> {
  if (context.host.assumed === undefined || named.size === 0) return undefined;
  const { verb, packages, options } = command;
  if (verb !== 'remove' && (options.downloadonly || options.download_only)) return undefined;
  const manager = await packagesOf(context);
  const canAsk = verb === 'upgrade' || packages.length > 0;
  const simulated = canAsk
    ? await manager.simulate(command, assumedIn(context.host)?.versions).catch(leftOpen)
    : undefined;
  const { installed } = await manager.inventory();
  const others = [...(simulated ?? [])]
    .map(([name, version]) => [name, { old: versionText(installed, name), new: version }] as const)
    .filter(([name, change]) => !named.has(name) && change.old !== change.new)
    .sort(([one], [other]) => compareText(one, other));
  const effects = new Map([...named, ...(simulated ?? [])]);
  return { effects, others, purged: verb === 'remove' && options.purge ? [...effects.keys()] : [] };
}

export async function foreseeInstall(
  context: ReadContext,
  wanted: readonly Wanted[],
  options: InstallRequest,
): Promise<Foreseen | undefined> {
  if (context.host.assumed === undefined || wanted.length === 0) return undefined;
  const manager = await packagesOf(context);
  const named = new Map(wanted.map(({ name, spec }) => [name, (spec && exactVersion(spec)) ?? UNKNOWN_VERSION]));
  async function installables(): Promise<Installable[]> {
    if (manager.installAsAsked) return [];
    if (!wanted.some(({ source }) => source)) return resolve(manager, wanted, options);
    const files: Installable[] = [];
    for (const { name, source = '' } of wanted) {
      const file = await fetchFile(context, source, options);
      named.set(name, await manager.versionOfFile(file));
      files.push({ name, file });
    }
    return files;
  }
  const packages = (await installables().catch(leftOpen)) ?? [];
  return foresee(context, { verb: 'install', packages, options }, named);
}

const VERBS = {
  installed: ({ old }: { old: string }): boolean => old === '',
  updated: (change: { old: string; new: string }): boolean => change.old !== '' && change.new !== '',
  removed: (change: { new: string }): boolean => change.new === '',
};

/** The plan of one transaction, with what else would change. A package's files and scripts stay unknown. */
export function withForeseen<S extends Step>(foreseen: Foreseen | undefined, plan: Plan<S>): Plan<S> {
  const { effects = new Map(), others = [], purged = [] } = foreseen ?? {};
  const lines = Object.entries(VERBS).flatMap(([verb, fits]) => {
    const names = namesOf(others.flatMap(([name, change]) => (fits(change) ? { name } : [])));
    return names.length > 0 ? `The following packages would also be ${verb}: ${names.join(', ')}` : [];
  });
  const steps = plan.steps.map((step) => ({
    ...step,
    isOpaque: true,
    preview: { ...(step.preview as LooseRecord), ...Object.fromEntries(others) },
    pretend(host: Host): void {
      assumeEffects(host, effects, purged);
      step.pretend?.(host);
    },
  }));
  return { ...plan, steps, would: [plan.would, ...lines].join('\n') };
}
