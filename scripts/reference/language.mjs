// The pages of docs/reference/ on Jinja, renderers, sources of data, outputters and their limits.
import { repr } from '@saltern/values';
import { REQUIRED } from '../../packages/language/template/src/filter-definition.ts';
import { tablesOf } from '../../packages/language/template/src/inspection.ts';
import { GLOBALS } from '../../packages/language/template/src/jinja/builtins/globals.ts';
import { grouped, LIMITS } from '../../packages/language/template/src/jinja/limits.ts';
import { standardVariables } from '../../packages/language/template/src/jinja/runtime/variables.ts';
import { DEFAULT_OPTIONS } from '../../packages/language/template/src/jinja/syntax/options.ts';
import { TAGS } from '../../packages/language/template/src/jinja/syntax/tags.ts';
import { combinationFilters } from '../../packages/language/template/src/salt-filters/combinations.ts';
import { dateFilters } from '../../packages/language/template/src/salt-filters/dates.ts';
import { dictFilters } from '../../packages/language/template/src/salt-filters/dicts.ts';
import { hashingFilters } from '../../packages/language/template/src/salt-filters/hashing.ts';
import { hostFilters } from '../../packages/language/template/src/salt-filters/host.ts';
import { listFilters } from '../../packages/language/template/src/salt-filters/lists.ts';
import { networkFilters } from '../../packages/language/template/src/salt-filters/network.ts';
import { patternFilters } from '../../packages/language/template/src/salt-filters/patterns.ts';
import { randomFilters } from '../../packages/language/template/src/salt-filters/random.ts';
import { serializerFilters } from '../../packages/language/template/src/salt-filters/serializers.ts';
import { textFilters } from '../../packages/language/template/src/salt-filters/text.ts';
import { codes, extensionsPage, libraryPage, moduleApiPage, pythonImportsPage } from './extending.mjs';
import { table } from './markdown.mjs';
import { commentOf, constantOf, entriesOf, memberCommentOf } from './source.mjs';

const TEMPLATE = 'language/template/src';

const FILTER_FAMILIES = [
  ['Formats', 'serializers', { serializerFilters }],
  ['Text', 'text', { textFilters }],
  ['Regular expressions', 'patterns', { patternFilters }],
  ['Lists', 'lists', { listFilters }],
  ['Combinations', 'combinations', { combinationFilters }],
  ['Mappings', 'dicts', { dictFilters }],
  ['Hashes and secrets', 'hashing', { hashingFilters }],
  ['Chance', 'random', { randomFilters }],
  ['Dates', 'dates', { dateFilters }],
  ['Addresses', 'network', { networkFilters }],
  ['The machine', 'host', { hostFilters }],
];

const OTHER_LIMITS = [
  ['MiB in a file that is read as text', 'base/values/src/text.ts', 'LARGEST_TEXT_MIB'],
  ['Characters in a YAML or JSON document', 'base/values/src/document-limits.ts', 'MAX_DOCUMENT_LENGTH'],
  ['Levels in such a document', 'base/values/src/document-limits.ts', 'MAX_NESTING'],
  ['Levels in a message on the bus', 'base/codecs/src/msgpack/inspect.ts', 'MAX_MESSAGE_NESTING'],
  ["Characters that a document's aliases would add", 'base/codecs/src/yaml/document.ts', 'MAX_ALIAS_EXPANSION'],
  ['Characters in a number. In YAML a longer one is text', 'base/codecs/src/yaml/scalar-types.ts', 'LONGEST_NUMBER'],
  ['Items that a filter such as `product` makes', `${TEMPLATE}/salt-filters/operands.ts`, 'MAX_GENERATED'],
  ['Calls and files in a Nunjucks render, each of which costs a pass', `${TEMPLATE}/nunjucks/render.ts`, 'MOST_WAITS'],
  ['Levels of includes in pillar', 'language/pillar/src/sls.ts', 'DEEPEST_INCLUDE'],
  ['Includes in one pillar', 'language/pillar/src/sls.ts', 'MOST_INCLUDES'],
  ['Levels of saltclass references', 'language/pillar/src/saltclass/references.ts', 'LONGEST_CHAIN'],
  ['Bytes that saltclass references add', 'language/pillar/src/saltclass/references.ts', 'MOST_ADDED'],
  ['Parts in a grain or pillar target', 'language/targeting/src/matchers/data.ts', 'MOST_PARTS'],
  ['Words in a compound target', 'language/targeting/src/matchers/compound.ts', 'MOST_WORDS'],
  ['Levels in a compound target', 'language/targeting/src/matchers/compound.ts', 'DEEPEST_NESTING'],
  ["Characters in a target's pattern", 'language/targeting/src/matchers/patterns.ts', 'LONGEST_PATTERN'],
  ['Python processes for `parallel` states', 'modules/python/src/interpreter.ts', 'MOST_PROCESSES'],
  ['Levels of calls between Saltern and Python', 'modules/python/src/interpreter.ts', 'DEEPEST_NESTING'],
  ['Milliseconds for one search with a regular expression', 'base/text/src/regex/regex.ts', 'DEFAULT_TIMEOUT_MS'],
  [
    'Milliseconds for the patterns of a target from a minion or a restricted user',
    'language/targeting/src/time-limit.ts',
    'limitMs',
  ],
  [
    'Milliseconds for a pillar compile on the master, beside those of its external sources',
    'fleet/master/src/render/pool.ts',
    'TASK_TIMEOUT_MS',
  ],
  ['MiB in a value from Python', 'modules/python/src/child/channel.py', 'LARGEST_MESSAGE_MIB'],
  ['Bytes in a module of your own', 'base/registry/src/local-code.ts', 'LARGEST_CODE_BYTES'],
  ["Entries in one minion's mine", 'fleet/master/src/fleet/mine.ts', 'MAX_ENTRIES_A_MINION'],
  ['Bytes in an entry of the mine', 'fleet/master/src/fleet/mine.ts', 'MAX_ENTRY_BYTES'],
  ['Bytes in its name', 'fleet/master/src/fleet/mine.ts', 'MAX_NAME_BYTES'],
];

function signatures(definitions) {
  const spelled = ([name, value]) => {
    if (name.startsWith('*')) return `${name}${name === '*' ? 'args' : 'kwargs'}`;
    return value === REQUIRED ? name : `${name}=${repr(value)}`;
  };
  const line = ([name, { parameters }]) => {
    const list = Object.entries(parameters).map(spelled).join(', ');
    return `- \`${name}${list && `(${list})`}\``;
  };
  return Object.entries(definitions).map(line).sort().join('\n');
}

function jinjaPage() {
  const [filters, tests] = [tablesOf('filter'), tablesOf('test')];
  const jinjasOwn = ({ jinja, salt }) =>
    codes(
      jinja
        .flatMap(Object.keys)
        .filter((name) => !salt[name])
        .sort(),
    );
  const variables = (request) =>
    standardVariables({ path: 'web/files/site.conf', ...request }, { functions: {} }, false);
  const [ofAll, ofSls] = [variables({}), variables({ path: 'web/tls/init.sls', sls: 'web.tls', saltenv: 'base' })];
  const variableRow = ([name, value]) => [
    `\`${name}\``,
    typeof value === 'string' ? `\`${value}\`` : '',
    ofAll.has(name) ? '' : 'Yes',
  ];
  const parts = [
    '[Templates](../templates.md) is the guide. [Jinja](https://jinja.palletsprojects.com/en/stable/templates/) documents its own names.',
    '## Variables',
    table(['Variable', 'In `web/tls/init.sls`', 'Only in SLS files'], [...ofSls].map(variableRow)),
    '## Tags',
    codes([...TAGS.keys()]),
    '## Functions',
    codes([...GLOBALS.keys()]),
    "## Jinja's filters",
    jinjasOwn(filters),
    "## Salt's filters",
    ...FILTER_FAMILIES.flatMap(([title, file, named]) =>
      Object.entries(named).flatMap(([name, family]) => [
        `### ${title}`,
        commentOf(`${TEMPLATE}/salt-filters/${file}.ts`, name),
        signatures(family),
      ]),
    ),
    '## Tests',
    jinjasOwn(tests),
    signatures(tests.salt),
    '## Options',
    table(
      ['Option', 'Default'],
      Object.entries(DEFAULT_OPTIONS).map(([name, value]) => [`\`${name}\``, `\`${repr(value)}\``]),
    ),
  ];
  const unlisted = Object.keys(filters.salt).filter((name) => !parts.some((part) => part.includes(`- \`${name}`)));
  if (unlisted.length > 0) throw new Error(`FILTER_FAMILIES lacks ${unlisted.join(', ')}`);
  return { path: 'jinja.md', title: 'Jinja: variables, tags, filters and tests', parts };
}

function limitsPage() {
  const ofRender = Object.entries(LIMITS).map(([name, most]) => [
    memberCommentOf(`${TEMPLATE}/jinja/limits.ts`, 'LIMITS', name),
    grouped(most),
  ]);
  const others = OTHER_LIMITS.map(([what, file, name]) => [`${what}.`, grouped(constantOf(file, name))]);
  const parts = ['## Jinja', table(['What', 'At most'], ofRender), '## Others', table(['What', 'At most'], others)];
  return { path: 'limits.md', title: 'Limits of templates, data and targets', parts };
}

const sections = (file, name) => entriesOf(file, name).flatMap((entry) => [`## ${entry.name}`, entry.description]);

export async function languagePages() {
  const sdbRow = (name) => [`\`${name}\``, commentOf('modules/builtin/src/sdb/drivers.ts', name)];
  const vaultRow = ({ name, otherNames, description }) => [`\`${name}\``, codes(otherNames), description];
  const outputterRow = ({ name, description }) => [`\`${name}\``, description];
  return [
    jinjaPage(),
    { path: 'renderers.md', title: 'Renderers', parts: sections(`${TEMPLATE}/renderers/registry.ts`, 'OURS') },
    {
      path: 'external-pillars.md',
      title: 'External pillars',
      parts: sections('language/pillar/src/external/sources.ts', 'OURS'),
    },
    {
      path: 'sdb.md',
      title: 'Drivers of sdb',
      parts: [table(['Driver', 'Meaning'], ['env', 'yaml', 'vault'].map(sdbRow))],
    },
    {
      path: 'vault.md',
      title: 'Settings under `vault`',
      parts: [
        table(['Setting', 'In Salt 3006', 'Meaning'], entriesOf('modules/vault/src/config.ts', 'OBEYED').map(vaultRow)),
      ],
    },
    {
      path: 'outputters.md',
      title: 'Outputters',
      parts: [
        table(['`--out`', 'Prints'], entriesOf('apps/cli/src/output/printer.ts', 'OUTPUTTERS').map(outputterRow)),
      ],
    },
    limitsPage(),
    moduleApiPage(),
    extensionsPage(),
    pythonImportsPage(),
    libraryPage(),
  ];
}
