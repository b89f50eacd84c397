import { defineResource } from '@saltern/kit';
import { change, nothingToRemove } from '../database-servers.ts';
import {
  grantArgs,
  grantOptionArg,
  grantSteps,
  isGranted,
  noSuchObject,
  readHolding,
  reversal,
  revokeSteps,
  shownPrivileges,
} from '../postgres/acl.ts';
import { lookInside, stateLoginArgs } from '../postgres/psql.ts';

const LOGIN = 'prepend maintenance_db user db_password db_host db_port db_user';
const EXAMPLE =
  '\n    - object_name: orders\n    - object_type: table\n    - privileges: [SELECT]\n    - maintenance_db: shop';

export const states = defineResource({
  noun: 'Privilege',
  docs: {
    present:
      'Ensures that a role has privileges on an object, or is in a group. Others that it has are left alone.\n\n' +
      '`object_name: ALL` is compared table by table, so a second run changes nothing.',
    absent:
      'Ensures that a role has none of these privileges on an object, or is not in a group.\n\n' +
      'Whichever of them the role holds are revoked.',
  },
  examples: [`readers:\n  postgres_privileges.present:${EXAMPLE}`, `readers:\n  postgres_privileges.absent:${EXAMPLE}`],
  identity: { ...grantArgs, ...stateLoginArgs },
  attributes: { grant_option: grantOptionArg },
  order: {
    present: `name object_name object_type privileges grant_option ${LOGIN}`,
    absent: `name object_name object_type privileges ${LOGIN}`,
  },
  from: (args, context) => lookInside(context, args, (server) => readHolding(context, server, args)),
  read: (_, { found }) => (found?.hasAny || found?.hasAll ? found : undefined),
  matches: (wanted, found) => isGranted(wanted, found),
  create: (wanted, { server, found }) => grantSteps(server, wanted, found ?? { objects: [] }),
  remove: (unwanted, found, { server }) => (found.hasAny ? revokeSteps(server, unwanted, found) : []),
  reversal,
  wording: {
    kept: () => 'The requested privilege(s) are already set',
    created(wanted, seen) {
      const [subject, { name }] = [`The privilege(s): ${shownPrivileges(wanted)}`, wanted];
      const obstacle = seen.found?.isMissing ? { unmet: noSuchObject(wanted) } : seen;
      return change(
        `${subject} are set to be granted to ${name}`,
        `${subject} have been granted to ${name}`,
        { [name]: 'Present' },
        obstacle,
      );
    },
    removed(unwanted) {
      const [subject, { name }] = [`The privilege(s): ${shownPrivileges(unwanted)}`, unwanted];
      return change(`${subject} are set to be revoked from ${name}`, `${subject} have been revoked from ${name}`, {
        [name]: 'Absent',
      });
    },
    missing: (_, { gone }) => nothingToRemove('The requested privilege(s) are not set so cannot be revoked', gone),
  },
});
