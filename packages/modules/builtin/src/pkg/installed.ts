import {
  type Applied,
  arg,
  argsInOrder,
  type Context,
  defineState,
  type Plan,
  type ReadContext,
  type Step,
  settled,
} from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';
import type * as z from 'zod';
import { installArgs, packageArgs, sourcesArg } from './arguments.ts';
import { assumeHolds } from './assumed.ts';
import { packagesOf } from './choose.ts';
import { foreseeInstall, withForeseen } from './foresight.ts';
import { applyHolds, changesHold, type HoldReport, reviewHolds } from './holds.ts';
import { packageReversal } from './reversal.ts';
import { asRecord, fetchFile, installPackages, newerVersions, withReinstalled } from './transactions.ts';
import { alteredPackages, verifyArg } from './verify.ts';
import { satisfies } from './version-spec.ts';
import { labelOf, namesOf, type Wanted, wantedPackages } from './wanted.ts';

const ORDER = `name version refresh fromrepo skip_verify skip_suggestions pkgs sources allow_updates pkg_verify normalize
  ignore_epoch reinstall update_holds`;

const args = argsInOrder(ORDER, {
  ...packageArgs,
  sources: sourcesArg,
  ...installArgs,
  skip_suggestions: arg.ignored(false, true),
  pkg_verify: verifyArg,
  allow_updates: arg.flag.default(false).describe('A newer version than the one that is named will do.'),
  reinstall: arg.flag.default(false).describe('Install again what is installed already, on every run.'),
  hold: arg.flag.optional().describe('Hold the packages at their versions, or with False release them.'),
});

type Arguments = z.output<typeof args>;
type Facts = Awaited<ReturnType<typeof inspect>>;
type InstallStep = Step & { readonly args: Arguments; readonly facts: Facts };

/** Salt names packages only while their list is shorter than this, and counts them otherwise. */
const LONGEST_SUMMARY = 20;

async function missingOf(context: ReadContext, wanted: readonly Wanted[], options: Arguments): Promise<Wanted[]> {
  const manager = await packagesOf(context);
  const { installed } = await manager.inventory(namesOf(wanted));
  async function isSettled({ name, spec, source }: Wanted): Promise<boolean> {
    const versions = installed.get(name);
    if (versions === undefined)
      return options.only_upgrade || (options.resolve_capabilities && (await manager.providersOf(name)).length > 0);
    const exact = source === undefined ? spec : await manager.versionOfFile(await fetchFile(context, source, options));
    return exact === undefined || versions.some((actual) => satisfies(actual, exact, manager.order, options));
  }
  const missing: Wanted[] = [];
  for (const one of wanted) if (!(await isSettled(one))) missing.push(one);
  return missing;
}

async function inspect(options: Arguments, context: ReadContext) {
  const manager = await packagesOf(context);
  const asked = await wantedPackages(manager, options);
  const floating = namesOf(asked.filter(({ spec }) => spec === 'latest'));
  const newer = floating.length > 0 ? await newerVersions(context, floating, options) : new Map<string, string>();
  const { installed } = await manager.inventory(namesOf(asked));
  const wanted = asked.map((one) =>
    one.spec === 'latest' ? { ...one, spec: newer.get(one.name) ?? installed.get(one.name)?.at(-1) } : one,
  );
  const missing = await missingOf(context, wanted, options);
  const kept = wanted.filter((one) => !missing.includes(one) && installed.has(one.name));
  const altered = await alteredPackages(context, namesOf(kept), options.pkg_verify);
  return {
    wanted,
    missing,
    // Those that are installed, and are to be installed again.
    again: kept.filter(({ name }) => options.reinstall || altered.has(name)),
    altered,
    foreseen: await foreseeInstall(context, missing, options),
    holds: options.hold === undefined ? [] : await reviewHolds(context, namesOf(wanted), options.hold),
    // Those of which the repositories have no latest version.
    unknown: floating.filter((name) => !newer.has(name) && !installed.has(name)),
    refreshed: floating.length > 0,
  };
}

const holdChanges = (holds: readonly HoldReport[]): LooseRecord =>
  Object.fromEntries(holds.filter(changesHold).map((report) => [report.name, report.changes]));

const pretendHolds = ({ hold }: Arguments, { holds }: Facts) =>
  assumeHolds(namesOf(holds.filter(changesHold)), hold === true);

function planHoldsAlone(options: Arguments, facts: Facts): Plan<InstallStep> {
  const { wanted, holds } = facts;
  const done = `All specified packages are already installed${wanted.some(({ spec }) => spec) ? ' and are at the desired version' : ''}`;
  const did = [done, ...holds.map(({ comment }) => comment)].join('.\n');
  const pending = holds.filter(changesHold);
  if (pending.length === 0) return settled(did);
  const intentions = pending.map(({ name }) => `Package ${name} is set ${options.hold ? 'to' : 'not to'} be held.`);
  const steps = [
    { args: options, facts, changes: holdChanges(holds), preview: {}, pretend: pretendHolds(options, facts) },
  ];
  return { steps, would: [`${done}.`, ...intentions].join('\n'), did };
}

function plan(options: Arguments, facts: Facts): Plan<InstallStep> {
  const { wanted, missing, again, altered, unknown } = facts;
  if (wanted.length === 0) return settled('No packages to install provided');
  if (missing.length + again.length === 0) return planHoldsAlone(options, facts);
  const reinstalls = options.reinstall && again.length > 0;
  const would = [
    missing.length > 0 && `The following packages would be installed/updated: ${namesOf(missing).join(', ')}`,
    reinstalls && `The following packages would be reinstalled: ${namesOf(again).join(', ')}`,
    ...Array.from(altered, ([name, paths]) =>
      [`Package '${name}' would be reinstalled because the following files have been altered:`, ...paths].join('\n'),
    ),
  ];
  const preview = Object.fromEntries([...missing, ...again].map(({ name }) => [name, { new: 'installed', old: '' }]));
  return withForeseen(facts.foreseen, {
    steps: [{ args: options, facts, preview, pretend: pretendHolds(options, facts) }],
    would: would.filter(Boolean).join('\n'),
    did: '',
    unmet: unknown.length > 0 ? `No information found for '${unknown.join("', '")}'.` : undefined,
  });
}

function summarize(packages: readonly Wanted[], what: string, stop: string): string[] {
  if (packages.length === 0) return [];
  const summary = packages.map(labelOf).join(', ');
  if (summary.length < LONGEST_SUMMARY) return [`The following packages were ${what}: ${summary}`];
  return [`${packages.length} targeted package${packages.length > 1 ? 's were' : ' was'} ${what}${stop}`];
}

async function reportFailure(context: Context, failed: readonly Wanted[], changes: LooseRecord): Promise<Applied> {
  const manager = await packagesOf(context);
  const warnings: string[] = [];
  for (const { name } of failed) {
    const [provider] = (await manager.providersOf(name)).filter((found) => found !== name);
    if (provider)
      warnings.push(`${name} is provided by ${provider}. Name that package, or set resolve_capabilities: True.`);
  }
  const comment = `The following packages failed to install/update: ${failed.map(labelOf).join(', ')}`;
  return { failed: true, changes, comment, warnings };
}

async function apply({ args: options, facts }: InstallStep, context: Context): Promise<Applied> {
  const { wanted, missing, again, altered, holds } = facts;
  const kept = wanted.filter((one) => !missing.includes(one) && !again.includes(one));
  if (missing.length + again.length === 0) {
    await applyHolds(context, holds, options.hold === true);
    return {};
  }
  const update_holds = options.update_holds ?? (options.hold === undefined ? undefined : true);
  const request = { ...options, update_holds, refresh: facts.refreshed ? false : options.refresh, reinstall: false };
  const first = await installPackages(context, missing, request);
  if (first.fault) return { failed: true, changes: asRecord(first.changes), comment: first.fault };
  const second = await installPackages(context, again, { ...request, reinstall: true });
  const changed = new Map(first.changes);
  for (const [name, change] of second.changes) changed.set(name, { ...change, old: (changed.get(name) ?? change).old });
  if (second.fault) return { failed: true, changes: asRecord(changed), comment: second.fault };

  const versions = asRecord(await withReinstalled(context, changed, namesOf(again)));
  const failed = await missingOf(context, missing, options);
  if (failed.length > 0) return reportFailure(context, failed, versions);
  const [unmended] = await alteredPackages(context, [...altered.keys()], options.pkg_verify);
  if (unmended) {
    const words = `Reinstall was not successful for package ${unmended[0]}. The following files could not be remediated:`;
    return { failed: true, changes: versions, comment: [words, ...unmended[1]].join('\n') };
  }
  await applyHolds(context, holds, options.hold === true);
  const comment = [
    ...summarize(missing, 'installed/updated', '.'),
    ...holds.filter(changesHold).map((report) => report.comment),
    ...summarize(kept, 'already installed', ''),
    ...holds.filter((report) => !changesHold(report)).map((report) => report.comment),
    ...again.flatMap(({ name }) => [
      `Package ${name} was reinstalled.${altered.has(name) ? ' The following files were remediated:' : ''}`,
      ...(altered.get(name) ?? []),
    ]),
  ];
  return { changes: { ...holdChanges(holds), ...versions }, comment: comment.join('\n') };
}

export const states = {
  installed: defineState({
    doc: `Ensures that packages are installed, at the versions that are named.

The manager is apt, dnf or zypper, as the grain \`os_family\` or the setting \`providers\` says. The changes include dependencies, and are reported even when the transaction fails. While another process holds the manager's lock, the state waits for up to \`pkg_lock_timeout\` seconds.

A preview names what else the manager would install, update or remove. Later states of the preview see those packages, but not their files. The lists are not refreshed for it, so for a package whose repository is yet to come it names only the state's own packages. apt is told what earlier states would have done, while dnf and zypper answer for the machine as it is.

An undo puts back the packages that changed, dependencies included, with their versions, holds and automatic marks. What was installed is removed and not purged, so its data stays. A version that no repository has cannot be put back, and a package that something else now needs stays. Of a run that was killed, only the packages that its states name are put back.

apt asks no questions, and keeps edited configuration files. zypper accepts licences, and takes names such as \`pattern:lamp_server\`, \`product:NAME\` and \`patch:NAME\`. A conflict fails the state with zypper's solutions, and no package is removed to solve it. A failing script of a package fails the state too, though the package is installed.

A minion that runs under systemd starts the manager in a scope of its own, so an upgrade that restarts the minion is not cut off.`,
    examples: [
      'web packages:\n  pkg.installed:\n    - pkgs:\n      - curl\n      - nginx: 1.22.*',
      'nginx:\n  pkg.installed:\n    - version: 1.22.1-9\n    - hold: True',
      'shop:\n  pkg.installed:\n    - sources:\n      - shop: salt://shop/shop_2.1_amd64.deb',
    ],
    args,
    inspect,
    plan,
    apply,
    reversal: packageReversal,
  }),
};
