import { type Mapping, str, UserError } from '@saltern/values';
import type { InstallOptions, RepoChoice } from '../manager.ts';

/** The options that say how a transaction is done, which dnf 5 takes from no command that only lists. */
const OF_TRANSACTIONS = /^(allowerasing|skip-.*|(no-?)?best|download.*|destdir|offline|store|(no-)?allow-downgrade)$/;

/** Each value is joined to its flag, so that none can pass for another flag. */
const repeated = (flag: string, values: readonly string[] = []): string[] => values.map((one) => `--${flag}=${one}`);

export function repoFlags(choice: RepoChoice): string[] {
  const { fromrepo = choice.repo, disableexcludes } = choice;
  // dnf 5 has the setting but not the flag, and says `*` where dnf 4 says `all`.
  const unexcluded = disableexcludes && `disable_excludes=${disableexcludes === 'all' ? 'all,*' : disableexcludes}`;
  if (choice.exclude?.length && /\b(all|main)\b/.test(disableexcludes ?? '')) {
    throw new UserError(`With 'disableexcludes: ${disableexcludes}', dnf would not obey 'exclude'`);
  }
  return [
    ...repeated('disablerepo', fromrepo ? ['*'] : choice.disablerepo),
    ...repeated('enablerepo', fromrepo ? [fromrepo] : choice.enablerepo),
    ...repeated('exclude', choice.exclude),
    ...repeated('setopt', [...(unexcluded ? [unexcluded] : []), ...(choice.setopt ?? [])]),
  ];
}

function ownFlags(options: Mapping = new Map(), isWanted = (_name: string) => true): string[] {
  return [...options].flatMap(([key, value]) => {
    const name = str(key);
    if (value === false || !isWanted(name)) return [];
    if (value === true) return `--${name}`;
    const values = [value].flat().map((one) => str(one ?? ''));
    // Without its filter, dnf would upgrade everything.
    if (values.length === 0 || values.includes('')) throw new UserError(`The option '${name}' for dnf has no value`);
    return repeated(name, values);
  });
}

const obsoleteFlags = ({ obsoletes }: InstallOptions): string[] =>
  obsoletes === false ? ['--setopt=obsoletes=False'] : [];

/** For a command that lists what an upgrade with these options would take. */
export const listingFlags = (options: InstallOptions): string[] => [
  ...repoFlags(options),
  ...obsoleteFlags(options),
  ...ownFlags(options.options, (name) => !OF_TRANSACTIONS.test(name)),
];

export function installFlags(options: InstallOptions): string[] {
  const { install_recommends: weak } = options;
  return [
    ...repoFlags(options),
    ...obsoleteFlags(options),
    ...(options.skip_verify ? ['--nogpgcheck'] : []),
    ...(weak === undefined ? [] : [`--setopt=install_weak_deps=${weak}`]),
    ...(options.downloadonly || options.download_only ? ['--downloadonly'] : []),
    ...ownFlags(options.options),
  ];
}
