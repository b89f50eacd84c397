import { defineResource } from '@saltern/kit';
import { change, nothingToRemove } from '../database-servers.ts';
import { createLanguage, dropLanguage, languageArgs, readLanguages } from '../postgres/languages.ts';
import { lookInside, serverArgs } from '../postgres/psql.ts';
import { removal } from '../postgres/wording.ts';

export const states = defineResource({
  noun: 'Language',
  docs: { present: 'Ensures that a database has a procedural language.' },
  examples: [
    'plperl:\n  postgres_language.present:\n    - maintenance_db: shop',
    'plperl:\n  postgres_language.absent:\n    - maintenance_db: shop',
  ],
  identity: { ...languageArgs, ...serverArgs },
  from: (args, context) => lookInside(context, args, (server) => readLanguages(context, server)),
  read: ({ name }, { found }) => (found?.includes(name) ? {} : undefined),
  create: ({ name }, { server }) => [createLanguage(server, name)],
  remove: ({ name }, _, { server }) => [dropLanguage(server, name)],
  wording: {
    kept: ({ name }) => `Language ${name} is already installed`,
    created: ({ name }, seen) =>
      change(
        `Language ${name} is set to be installed`,
        `Language ${name} has been installed`,
        { [name]: 'Present' },
        seen,
      ),
    removed: ({ name }) => removal('Language', name),
    missing: ({ name }, { gone }) => nothingToRemove(`Language ${name} is not present so it cannot be removed`, gone),
  },
});
