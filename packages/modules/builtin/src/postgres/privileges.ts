import { arg } from '@saltern/kit';
import { UserError } from '@saltern/values';
import {
  grantArgs,
  grantOptionArg,
  grantSteps,
  isGranted,
  noSuchObject,
  objectTypeArg,
  prependArg,
  readAcls,
  readHolding,
  revokeSteps,
} from './acl.ts';
import { defineServerFunction, done } from './define.ts';

const LOGIN = 'prepend maintenance_db user host port password runas';
const granting = {
  args: { ...grantArgs, grant_option: grantOptionArg },
  order: `name object_name object_type privileges grant_option ${LOGIN}`,
};

export const functions = {
  privileges_list: defineServerFunction({
    doc: 'By role, its privileges on an object and whether it may grant each. For a group, whether each member is an admin.',
    examples: ["salt '*' postgres.privileges_list orders table maintenance_db=shop"],
    args: { name: arg.text.describe('The object.'), object_type: objectTypeArg, prepend: prependArg },
    order: `name object_type ${LOGIN}`,
    async run(args, server, context) {
      const entries = (await readAcls(context, server, { ...args, object_name: args.name })).flatMap(
        (acl) => acl.entries,
      );
      if (args.object_type === 'group') return new Map(entries.map(({ role, grantable }) => [role, grantable]));
      const byRole = new Map<string, Map<string, boolean>>();
      for (const { role, privilege, grantable } of entries) {
        const own = byRole.get(role) ?? new Map<string, boolean>();
        byRole.set(role, own.set(privilege, grantable || own.get(privilege) === true));
      }
      return byRole;
    },
  }),
  has_privileges: defineServerFunction({
    doc: 'Whether a role has been granted all these privileges.',
    examples: ['salt db1 postgres.has_privileges readers orders table SELECT maintenance_db=shop'],
    ...granting,
    run: async (grant, server, context) => isGranted(grant, await readHolding(context, server, grant)),
  }),
  privileges_grant: defineServerFunction({
    doc: 'Grants privileges. False if the role has them.',
    examples: ["salt '*' postgres.privileges_grant readers orders table SELECT maintenance_db=shop"],
    ...granting,
    async run(grant, server, context) {
      const holding = await readHolding(context, server, grant);
      if (holding.isMissing) throw new UserError(noSuchObject(grant));
      return !isGranted(grant, holding) && done(context, grantSteps(server, grant, holding));
    },
  }),
  privileges_revoke: defineServerFunction({
    doc: 'Revokes privileges. False if the role has none of them.',
    examples: ['salt db1 postgres.privileges_revoke readers orders table SELECT maintenance_db=shop'],
    args: grantArgs,
    order: `name object_name object_type privileges ${LOGIN}`,
    async run(grant, server, context) {
      const holding = await readHolding(context, server, grant);
      return holding.hasAny && done(context, revokeSteps(server, grant, holding));
    },
  }),
};
