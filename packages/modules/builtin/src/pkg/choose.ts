import type { ReadContext } from '@saltern/kit';
import { str, UserError } from '@saltern/values';
import { replacementsIn } from '../replacements.ts';
import { withAssumptions } from './assumed.ts';
import { withKeptAnswers } from './kept-answers.ts';
import type { Inventory, PackageManager } from './manager.ts';

const SPELLINGS = { apt: /^(Debian|aptpkg|apt)$/, dnf: /^(RedHat|yumpkg|dnf)$/, zypper: /^(Suse|zypperpkg|zypper)$/ };

async function openOurs(context: ReadContext, chosen: string): Promise<PackageManager | undefined> {
  if (SPELLINGS.apt.test(chosen)) return (await import('./apt/apt.ts')).openApt(context);
  if (SPELLINGS.dnf.test(chosen)) return (await import('./dnf/dnf.ts')).openDnf(context);
  return SPELLINGS.zypper.test(chosen) ? (await import('./zypper/zypper.ts')).openZypper(context) : undefined;
}

const chosenIn = async (context: ReadContext): Promise<string> =>
  str(context.settings.providers.get('pkg') ?? (await context.grains()).get('os_family') ?? null);

export async function hasOurManager(context: ReadContext): Promise<boolean> {
  const chosen = await chosenIn(context);
  return Object.values(SPELLINGS).some((spelling) => spelling.test(chosen));
}

export async function packagesOf(context: ReadContext): Promise<PackageManager> {
  const [chosen, replacements] = [await chosenIn(context), replacementsIn(context)];
  const opened = await openOurs(context, chosen);
  const ours = opened && withKeptAnswers(opened, context);
  const manager = replacements ? (await import('./replaced.ts')).openReplaced(replacements, ours) : ours;
  if (manager) return withAssumptions(manager, context);
  throw new UserError(`Packages can be managed with apt, dnf and zypper only, not with those of '${chosen}'`, {
    hint: 'If this machine has one of them, set `providers: {pkg: aptpkg}`, `yumpkg` or `zypperpkg`. Else set `borrow_from`.',
  });
}

export async function requireManager(context: ReadContext, kind: PackageManager['kind']): Promise<void> {
  if ((await packagesOf(context)).kind !== kind) throw new UserError(`This function is only for ${kind}`);
}

export const inventoryOf = async (context: ReadContext): Promise<Inventory> => (await packagesOf(context)).inventory();
