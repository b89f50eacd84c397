// The pages of docs/reference/ for those who write modules, extensions and programs.
import { STAND_IN } from '@saltern/python';
import { KINDS, NEVER_BORROWED } from '@saltern/registry';
import * as moduleApi from '../../packages/modules/runtime/src/catalog/module-api.ts';
import { table } from './markdown.mjs';
import { commentOf, memberCommentOf } from './source.mjs';

const CATALOG = 'modules/runtime/src/catalog';
const ENGINE = 'language/engine/src';
const STEPS = 'modules/kit/src/steps.ts';
const SYNCED_BY = { all: 'Minions and the master', compiler: 'Whoever compiles pillar', master: 'The master' };

export const codes = (names) => names.map((name) => `\`${name}\``).join(', ');

/** Only the members named here are promised to users. The others serve the built-in modules, and may change. */
function members(heading, file, declaration, names, spelled = (name) => name) {
  const row = (name) => [`\`${spelled(name)}\``, memberCommentOf(file, declaration, name)];
  return table([heading, 'Meaning'], names.split(' ').map(row));
}

const stepCall = (name) => `step.${name}(${/\((.*?)\)/s.exec(String(moduleApi.step[name]))[1].replace(/ = \{\}/, '')})`;

export function moduleApiPage() {
  const helper = (file, name) => [`\`${name}\``, commentOf(file, name)];
  const parts = [
    'This is what a [module of your own](../own-modules.md) in TypeScript or JavaScript works with.',
    '## Imports',
    `\`saltern\` has ${codes(Object.keys(moduleApi).sort())}.`,
    `\`arg\` has ${codes(['text', 'flag', 'integer', 'number', 'value', 'mapping', 'list(item)'])}, which take values as YAML gives them.`,
    `\`z\` has these of zod: ${codes(Object.keys(moduleApi.z).sort())}.`,
    '## Context',
    members('Member', `${ENGINE}/read-context.ts`, 'ReadContext', 'grains pillar opts files saltenv'),
    'It also has `log`, `host.files`, `host.commands`, `host.accounts` and `functions.call(name, args, kwargs)`.',
    '## defineResource',
    members(
      'Field',
      'modules/kit/src/resource.ts',
      'ResourceDefinition',
      'noun identity attributes options read create update remove fixed confidential holdsData beyondUndo reversal examples',
    ),
    '## defineState',
    members('Field', `${ENGINE}/context.ts`, 'StateDefinition', 'doc args inspect plan apply reversal examples'),
    members('Field of a `reversal`', `${ENGINE}/definitions/reversal.ts`, 'ReversalIn', 'read restore'),
    '## Steps',
    members('Step', STEPS, 'step', Object.keys(moduleApi.step).join(' '), stepCall),
    members('Field of a step', `${ENGINE}/definitions/plan.ts`, 'Step', 'preview touches pretend'),
    '## Helpers',
    table(
      ['Helper', 'Meaning'],
      [
        helper(`${CATALOG}/module-api.ts`, 'defineGrains'),
        helper(STEPS, 'perform'),
        helper(STEPS, 'planned'),
        helper(`${ENGINE}/definitions/plan.ts`, 'settled'),
        helper(`${ENGINE}/definitions/plan.ts`, 'refused'),
        helper(`${ENGINE}/facts.ts`, 'defineFact'),
        helper(`${ENGINE}/definitions/reversal.ts`, 'transparent'),
        helper(`${ENGINE}/definitions/reversal.ts`, 'CannotUndo'),
        helper('modules/kit/src/reversals.ts', 'itemsReversal'),
        helper('base/values/src/lookup.ts', 'lookup'),
      ],
    ),
  ];
  return { path: 'module-api.md', title: 'What your modules can use', parts };
}

export function extensionsPage() {
  const kinds = Object.entries(KINDS).filter(([, { syncedBy }]) => syncedBy);
  const row = ([name, { syncedBy, keepsOurs, disabledBy, foldersIn }]) => [
    `\`_${name}/\``,
    SYNCED_BY[syncedBy],
    keepsOurs ? 'No' : 'Yes',
    disabledBy ? `\`${disabledBy}\`` : '',
    `\`${foldersIn}\``,
  ];
  const further = kinds.filter(([name, { definition }]) => definition && !['modules', 'states'].includes(name));
  const parts = [
    'A file of `_runners/` exports its runners by name. Any other extension has one default export, which takes the name of the file.',
    table(['Folder', 'Synced by', 'Can replace a built-in', 'Forbidden by', 'More Python in'], kinds.map(row)),
    ...further.flatMap(([name, { definition }]) => [
      `## _${name}: ${definition.maker}`,
      commentOf(`${CATALOG}/extensions.ts`, definition.maker),
    ]),
  ];
  return { path: 'extensions.md', title: 'Kinds of extension', parts };
}

export function pythonImportsPage() {
  const isPublic = (name) => !/^_(?!_)/.test(name);
  const modules = Object.entries(STAND_IN).filter(([name]) => name !== 'salt._bridge');
  const rows = modules.map(([name, all]) => [`\`${name}\``, codes([...new Set(all)].filter(isPublic))]);
  const parts = [
    "[Your Python](../python.md) can import these parts of Salt's library without Salt. Those below `salt.utils` are in `__utils__` too.",
    table(
      ['Module', 'Has'],
      rows.filter(([, names]) => names),
    ),
    '## Never borrowed',
    commentOf('base/registry/src/borrowed.ts', 'NEVER_BORROWED'),
    table(
      ['Kind', 'Modules'],
      Object.entries(NEVER_BORROWED).map(([kind, names]) => [kind, codes(names.split(' '))]),
    ),
  ];
  return { path: 'python-imports.md', title: "Salt's imports in Python", parts };
}

export function libraryPage() {
  const client = 'fleet/client/src/local-client.ts';
  const parts = [
    'These belong to [the library](../library.md).',
    '## Options of the constructors',
    members('Of `Caller`', 'fleet/minion/src/caller.ts', 'CallerOptions', 'configDir local settings'),
    members('Of `LocalClient`', client, 'ClientOptions', 'configDir login'),
    '## Options of a job',
    '`cmd`, `cmdIter` and `cmdAsync` of `LocalClient` take a target, a function, a list of arguments and these. `cmdAsync` gives `undefined` if no minion matched.',
    members('Option', client, 'JobOptions', 'targetType delimiter kwargs metadata timeoutSeconds healthCheck'),
    members(
      'Option of a rollout',
      'base/jobs/src/job-options.ts',
      'RolloutOptions',
      'batch batchWaitSeconds batchPer failhard maxFailures healthTimeoutSeconds soakSeconds queueOfflineSeconds subset undoOnFailure undoIfCutOffSeconds drain restore',
    ),
    "## A minion's result",
    'Each has `minion`, `jid`, `condition` and `retcode`, and these. With `undoOnFailure`, all results come when the job ends.',
    members('Field', client, 'MinionResult', 'return success undo isDrained'),
  ];
  return { path: 'library.md', title: 'Options and results of the library', parts };
}
