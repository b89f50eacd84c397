import { defineResource } from '@saltern/kit';
import { aliasArg, hasTarget, readAliases, setTarget, targetArg, targetsOf } from '../aliases/table.ts';

const change = (name: string, would: string, did: string) => ({ would, did, changes: { alias: name }, preview: {} });

export const states = defineResource({
  noun: 'Alias',
  docs: {
    present:
      'Sets a mail alias in /etc/aliases, and runs `newaliases` if there is one.\n\n' +
      "If `newaliases` fails, the file is put back, so that the next run tries again. The minion's setting " +
      '`aliases.file` names another file.',
    absent: 'Removes a mail alias from /etc/aliases, and runs `newaliases` if there is one.',
  },
  examples: ['root:\n  alias.present:\n    - target: ops@example.com', 'news:\n  alias.absent: []'],
  identity: { name: aliasArg },
  attributes: { target: targetArg },
  from: (_, context) => readAliases(context),
  read: ({ name }, file) => (targetsOf(file).has(name) ? { target: targetsOf(file).get(name) } : undefined),
  matches: ({ name, target }, _, file) => hasTarget(file, name, target),
  create: ({ name, target }, file) => setTarget(file, name, target),
  remove: ({ name }, _, file) => setTarget(file, name),
  wording: {
    kept: ({ name }) => `Alias ${name} already present`,
    created: ({ name, target }) =>
      change(name, `Alias ${name} -> ${target} is set to be added`, `Set email alias ${name} -> ${target}`),
    removed: ({ name }) => change(name, `Alias ${name} is set to be removed`, `Removed alias ${name}`),
    missing: ({ name }) => `Alias ${name} already absent`,
  },
});
