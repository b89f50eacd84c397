import {
  arg,
  argsInOrder,
  defineState,
  linesOf,
  operand,
  queryOrFail,
  type ReadContext,
  refused,
  settled,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import { commaList, installArgs } from '../arguments.ts';
import { packagesOf } from '../choose.ts';
import { foreseeInstall, withForeseen } from '../foresight.ts';
import type { RepoChoice } from '../manager.ts';
import { packageReversal } from '../reversal.ts';
import { asRecord, installPackages } from '../transactions.ts';
import { namesOf } from '../wanted.ts';
import { repoFlags } from './flags.ts';

type Member = { readonly role: string; readonly name: string; readonly isGroup: boolean };

/** dnf 4 lists them below a heading, and dnf 5 after it, each behind a colon. */
export function parseGroup(output: string): Member[] {
  const members: Member[] = [];
  let heading: RegExpExecArray | null = null;
  for (const line of linesOf(output)) {
    const [, label, name = line.trim()] = /^\s*([^:]*?)\s*:\s*(.*)$/.exec(line) ?? [];
    if (label) heading = /^(mandatory|required|default|optional) (packages|groups)$/.exec(label.toLowerCase());
    if (heading && name)
      members.push({ role: `${heading[1]}`.replace('required', 'mandatory'), name, isGroup: heading[2] === 'groups' });
  }
  return members;
}

async function membersOf(context: ReadContext, group: string, choice: RepoChoice): Promise<Member[]> {
  const output = await queryOrFail(context.host.commands, [
    'dnf',
    '--assumeyes',
    '--quiet',
    'group',
    'info',
    ...repoFlags(choice),
    operand(group),
  ]);
  if (output.trim() === '') throw new UserError(`Group '${group}' not found`);
  const members: Member[] = [];
  for (const member of parseGroup(output)) {
    if (!member.isGroup) members.push(member);
    else if (member.role !== 'optional') members.push(...(await membersOf(context, member.name, choice)));
  }
  return members;
}

export const states = {
  group_installed: defineState({
    doc: "dnf: ensures that a group's mandatory and default packages are installed.",
    examples: ['Development Tools:\n  pkg.group_installed:\n    - skip: [git]'],
    args: argsInOrder('name skip include', {
      ...installArgs,
      name: arg.text.describe("The group's name or id."),
      skip: commaList.describe('Default packages to leave out.'),
      include: commaList.describe('Further packages to install.'),
    }),
    async inspect(args, context) {
      const manager = await packagesOf(context);
      if (manager.kind !== 'dnf') throw new UserError('pkg.group_install not available for this platform');
      const [members, { installed }] = [await membersOf(context, args.name, args), await manager.inventory()];
      const isSkipped = ({ name }: Member): boolean => args.skip?.includes(name) === true;
      const wanted = namesOf(members.filter((member) => member.role !== 'optional' && !isSkipped(member)));
      const targets = [...new Set([...wanted, ...(args.include ?? [])])].flatMap((name) =>
        installed.has(name) ? [] : { name },
      );
      return {
        targets,
        indispensable: namesOf(members.filter((member) => member.role === 'mandatory' && isSkipped(member))),
        isPartial: members.some(({ name }) => installed.has(name)),
        foreseen: await foreseeInstall(context, targets, args),
      };
    },
    plan(args, { targets, indispensable, isPartial, foreseen }) {
      const group = `Group '${args.name}'`;
      if (indispensable.length > 0)
        return refused(`The following mandatory packages cannot be skipped: ${indispensable.join(', ')}`);
      if (targets.length === 0) return settled(`${group} is already installed`);
      const preview = Object.fromEntries(targets.map(({ name }) => [name, { old: '', new: 'installed' }]));
      return withForeseen(foreseen, {
        steps: [{ targets, request: args, preview }],
        would: `${group} ${isPartial ? 'is partially installed and will be updated' : 'will be installed'}`,
        did: `${group} was ${isPartial ? 'updated' : 'installed'}`,
      });
    },
    async apply({ targets, request }, context) {
      const { changes, fault } = await installPackages(context, targets, request);
      const failed = namesOf(targets)
        .filter((name) => !changes.has(name))
        .join(', ');
      const comment = fault ?? (failed ? `Failed to install the following packages: ${failed}` : undefined);
      return { changes: asRecord(changes), comment, failed: comment !== undefined };
    },
    reversal: packageReversal,
  }),
};
