// The pages of docs/reference/, made from the schemas that check arguments and settings.

import { parametersOf } from '@saltern/arguments';
import { masterSchema, minionSchema } from '@saltern/config';
import { wordsOnUndo } from '@saltern/engine';
import { loadMaster } from '@saltern/master';
import { createBuiltInCatalog } from '@saltern/runtime';
import { repr } from '@saltern/values';
import { STREAMING_RUNNERS } from '../../packages/apps/cli/src/runner/run.ts';
import { apiPages } from './api.mjs';
import { commandsPages } from './commands.mjs';
import { languagePages } from './language.mjs';
import { fenced, page, table } from './markdown.mjs';

const KINDS = { functions: 'Functions', states: 'States', runners: 'Runners', wheel: 'Wheel functions' };

const byName = ([left], [right]) => (left < right ? -1 : 1);

function defaultOf({ required, default: value }) {
  if (required) return 'required';
  return value === undefined ? '' : `\`${repr(value)}\``;
}

function parameterTable(heading, parameters) {
  const row = (one) => [`\`${one.collects ?? ''}${one.name}\``, one.type, defaultOf(one), one.description];
  return table([heading, 'Type', 'Default', 'Meaning'], parameters.map(row));
}

function modulePage(kind, module, definitions) {
  const firstNames = new Map();
  const sections = definitions.flatMap(([name, definition]) => {
    const heading = `## ${module}.${name}`;
    if (firstNames.has(definition)) return [heading, `The same as \`${module}.${firstNames.get(definition)}\`.`];
    firstNames.set(definition, name);
    const parameters = parametersOf(definition);
    const watching = definition.onWatch ? [`When a watched state changes: ${definition.onWatch.doc}`] : [];
    const undoing = kind === 'states' ? [wordsOnUndo(definition)] : [];
    const examples = (definition.examples ?? []).map((text) => fenced(kind === 'states' ? 'yaml' : 'sh', text));
    const tables = parameters.length > 0 ? [parameterTable('Argument', parameters)] : [];
    return [heading, definition.doc, ...watching, ...undoing, ...examples, ...tables];
  });
  return page(`${KINDS[kind]}: ${module}`, ...sections);
}

function settingsPage(role, schema) {
  const parameters = parametersOf(schema.declared()).sort((left, right) => byName([left.name], [right.name]));
  const where = `They are read from \`/etc/salt/${role}\` and \`/etc/salt/${role}.d/*.conf\`. Any other setting of Salt's gets a warning.`;
  return page(`Settings of a ${role}`, where, parameterTable('Setting', parameters));
}

/** The definitions of one kind by module, and within each by the rest of their names. */
export async function definitionsOf(kind) {
  const modules = new Map();
  if (kind === 'runners' || kind === 'wheel') {
    const { RUNNERS, WHEEL } = await loadMaster();
    const all = kind === 'wheel' ? [...WHEEL] : [...RUNNERS, ...Object.entries(STREAMING_RUNNERS)];
    for (const [fullName, runner] of all.sort(byName)) {
      const [module, name] = fullName.split('.');
      modules.set(module, [...(modules.get(module) ?? []), [name, runner]]);
    }
    return modules;
  }
  const catalog = createBuiltInCatalog();
  for (const module of await catalog.moduleNames()) {
    const definitions = Object.entries((await catalog.module(module))[kind]).sort(byName);
    if (definitions.length > 0) modules.set(module, definitions);
  }
  return modules;
}

/** Each page's text by its path in docs/reference/. */
export async function referencePages() {
  const pages = new Map([
    ['master.md', settingsPage('master', masterSchema)],
    ['minion.md', settingsPage('minion', minionSchema)],
  ]);
  const topics = [...(await commandsPages()), ...(await languagePages()), ...(await apiPages())];
  for (const { path, title, parts } of topics) pages.set(path, page(title, ...parts));
  const contents = [topics.map(({ path, title }) => `- [${title}](${path})`).join('\n')];
  for (const [kind, title] of Object.entries(KINDS)) {
    const rows = ['| Module | Has |', '| --- | --- |'];
    for (const [module, definitions] of await definitionsOf(kind)) {
      pages.set(`${kind}/${module}.md`, modulePage(kind, module, definitions));
      rows.push(`| [${module}](${kind}/${module}.md) | ${definitions.map(([name]) => `\`${name}\``).join(', ')} |`);
    }
    contents.push(`## ${title}`, rows.join('\n'));
  }
  const introduction = [
    'Settings: [master](master.md), [minion](minion.md). What is not here: [what Salt has and Saltern lacks](../missing.md).',
    '`salt-call -d NAME` and `salt-call sys.state_doc NAME` print the same on a minion, with your own modules too.',
  ];
  return pages.set('README.md', page('Reference', introduction.join('\n'), ...contents));
}
