// The pages of docs/reference/, made from the schemas that check arguments and settings.

import { parametersOf, TYPE_WORDS } from '@saltern/arguments';
import { masterSchema, minionSchema } from '@saltern/config';
import { COMMON_ARGUMENTS, wordsOnUndo, wordsOnWatch } from '@saltern/engine';
import { loadMaster } from '@saltern/master';
import { createBuiltInCatalog } from '@saltern/runtime';
import { repr } from '@saltern/values';
import { STREAMING_RUNNERS } from '../../packages/apps/cli/src/runner/run.ts';
import { apiPages } from './api.mjs';
import { commandsPages } from './commands.mjs';
import { languagePages } from './language.mjs';
import { fenced, page, table } from './markdown.mjs';

const KINDS = {
  states: { title: 'States', use: 'States stand in SLS files. `salt-call sys.state_doc NAME` prints the same text.' },
  functions: {
    title: 'Functions',
    use: 'Functions run on minions, by `salt`, `salt-call` or a template. `salt-call -d NAME` prints the same text.',
  },
  runners: {
    title: 'Runners',
    use: 'Runners run on the master, by `salt-run`. `salt-run -d NAME` prints the same text.',
  },
  wheel: {
    title: 'Wheel functions',
    use: 'Wheel functions manage the master itself. The API, reactors and orchestrations call them.',
  },
};

const COMMON_TASKS = {
  'Install packages': 'states pkg.installed pkg.removed pkgrepo.managed pip.installed',
  'Put files in place': 'states file.managed file.directory file.recurse file.symlink file.absent archive.extracted',
  'Edit part of a file': 'states file.replace file.blockreplace file.keyvalue ini.options_present',
  'Run services and commands': 'states service.running service.dead cmd.run cron.present',
  'Manage accounts': 'states user.present group.present ssh_auth.present',
  'Apply states': 'functions state.apply state.show_sls state.undo',
  'Look at a minion': 'functions test.ping grains.get pillar.get cmd.run pkg.version service.status',
  'Look at the fleet': 'runners manage.status jobs.list_jobs jobs.lookup_jid',
};

const linkTo = (kind, fullName, from = `${kind}/${fullName.split('.')[0]}.md`) =>
  `[\`${fullName}\`](${from}#${fullName.replace('.', '').toLowerCase()})`;

const summaryOf = (doc) => /^.*?\.(?=\s+[A-Z`]|\s*$)/s.exec(doc)?.[0] ?? doc;

const byName = ([left], [right]) => (left < right ? -1 : 1);

function defaultOf({ required, default: value }) {
  if (required) return 'required';
  return value === undefined ? '' : `\`${repr(value)}\``;
}

function parameterTable(heading, parameters) {
  const row = (one) => [`\`${one.collects ?? ''}${one.name}\``, one.type, defaultOf(one), one.description];
  return table([heading, 'Type', 'Default', 'Meaning'], parameters.map(row));
}

/** The examples of wheel functions are orchestration steps, since no command calls them. */
function examplesOf(kind, { examples = [] }) {
  if (kind === 'states' || kind === 'wheel') return examples.map((text) => fenced('yaml', text));
  return examples.length > 0 ? [fenced('sh', examples.join('\n'))] : [];
}

function sectionOf(kind, definition) {
  const parameters = parametersOf(definition);
  const notes = kind === 'states' ? [wordsOnWatch(definition) ?? [], wordsOnUndo(definition)].flat() : [];
  const tables = parameters.length > 0 ? [parameterTable('Argument', parameters)] : [];
  return [definition.doc, ...notes, ...examplesOf(kind, definition), ...tables];
}

function modulePage(kind, module, definitions) {
  const entries = definitions.map(([name, definition]) => {
    const [firstName] = definitions.find(([, other]) => other === definition);
    const alias = firstName === name ? undefined : `The same as ${linkTo(kind, `${module}.${firstName}`, '')}.`;
    const parts = alias ? [alias] : sectionOf(kind, definition);
    return { fullName: `${module}.${name}`, summary: alias ?? summaryOf(definition.doc), parts };
  });
  const rows = entries.map(({ fullName, summary }) => [linkTo(kind, fullName, ''), summary]);
  const links = [
    '[Index](../README.md)',
    '[Types](../README.md#types)',
    ...(kind === 'states' ? ['[Arguments of every state](../state-arguments.md)'] : []),
  ];
  return page(
    `${KINDS[kind].title}: ${module}`,
    links.join(' | '),
    ...(rows.length > 2 ? [table(['Name', 'Summary'], rows)] : []),
    ...entries.flatMap(({ fullName, parts }) => [`## ${fullName}`, ...parts]),
  );
}

function commonArgumentsPage() {
  const parts = COMMON_ARGUMENTS.flatMap(({ title, doc, args }) => [
    `## ${title}`,
    ...(doc ? [doc] : []),
    ...args.flatMap(({ name, type, doc, example }) => [
      `### ${name}`,
      `Type: ${type}.`,
      doc,
      ...(example ? [fenced('yaml', example)] : []),
    ]),
  ]);
  const rows = COMMON_ARGUMENTS.map(({ title, args }) => [
    title,
    args.map(({ name }) => `[\`${name}\`](#${name})`).join(', '),
  ]);
  return {
    path: 'state-arguments.md',
    title: 'Arguments of every state',
    parts: [
      'Any state takes these beside its own arguments. Where a state lists one of them as its own, its page says what it means.',
      "Salt's `aggregate` and `runas_password` have no effect, and get a warning. An ID or an argument whose name starts with `__` is ignored, so it can hold YAML anchors.",
      table(['Group', 'Arguments'], rows),
      ...parts,
    ],
  };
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

function indexPage(topics, modulesByKind) {
  const tasks = Object.entries(COMMON_TASKS).map(([task, words]) => {
    const [kind, ...names] = words.split(' ');
    return [task, KINDS[kind].title, names.map((name) => linkTo(kind, name)).join(', ')];
  });
  const listings = [...modulesByKind].flatMap(([kind, modules]) => {
    const rows = [...modules].map(([module, definitions]) => [
      `[${module}](${kind}/${module}.md)`,
      definitions.map(([name]) => `\`${name}\``).join(', '),
    ]);
    return [`## ${KINDS[kind].title}`, KINDS[kind].use, table(['Module', 'Has'], rows)];
  });
  const anchors = Object.values(KINDS).map(({ title }) => `[${title}](#${title.toLowerCase().replace(' ', '-')})`);
  return page(
    'Reference',
    'These pages are made from the code. What Salt has and Saltern lacks is among the [differences](../differences.md).',
    [
      `- ${anchors.join(', ')}`,
      '- Settings of a [master](master.md) and of a [minion](minion.md)',
      ...topics.map(({ path, title }) => `- [${title}](${path})`),
    ].join('\n'),
    '## Common tasks',
    table(['Task', 'Kind', 'Names'], tasks),
    ...listings,
    '## Types',
    'Any other word in a type, such as `keep`, stands for itself. `*args` collects further positional arguments, and `**kwargs` further keywords.',
    table(['Type', 'Meaning'], Object.entries(TYPE_WORDS)),
  );
}

/** Each page's text by its path in docs/reference/. */
export async function referencePages() {
  const pages = new Map([
    ['master.md', settingsPage('master', masterSchema)],
    ['minion.md', settingsPage('minion', minionSchema)],
  ]);
  const topics = [commonArgumentsPage(), ...(await commandsPages()), ...(await languagePages()), ...(await apiPages())];
  for (const { path, title, parts } of topics) pages.set(path, page(title, ...parts));
  const modulesByKind = new Map();
  for (const kind of Object.keys(KINDS)) {
    modulesByKind.set(kind, await definitionsOf(kind));
    for (const [module, definitions] of modulesByKind.get(kind))
      pages.set(`${kind}/${module}.md`, modulePage(kind, module, definitions));
  }
  return pages.set('README.md', indexPage(topics, modulesByKind));
}
