// The pages of docs/reference/ on the HTTP API, events, the audit log, beacons and returners.

import { parametersOf } from '@saltern/arguments';
import { silentLog } from '@saltern/config';
import { repr } from '@saltern/values';
import { STATUSES } from '../../packages/apps/api/src/failures.ts';
import { CLIENT_RESULTS, jobLowstate, runLowstate } from '../../packages/apps/api/src/lowstate.ts';
import { REQUEST_METRIC } from '../../packages/apps/api/src/routes/monitoring.ts';
import { buildServer } from '../../packages/apps/api/src/server.ts';
import { apiSchema } from '../../packages/apps/api/src/settings.ts';
import { AUDIT_FIELDS } from '../../packages/fleet/master/src/audit/fields.ts';
import { weightOf } from '../../packages/fleet/master/src/audit/runs.ts';
import { EVENT_TAGS } from '../../packages/fleet/master/src/event-tags.ts';
import { METRICS } from '../../packages/fleet/master/src/figures.ts';
import { RUNNERS } from '../../packages/fleet/master/src/runners/index.ts';
import { WHEEL } from '../../packages/fleet/master/src/wheel/index.ts';
import { commonOptions } from '../../packages/language/schedule/src/beacons/declaration.ts';
import { BEACON_DOCS } from '../../packages/language/schedule/src/beacons/docs.ts';
import { FILE_EVENTS, WATCH_FLAGS } from '../../packages/language/schedule/src/beacons/options.ts';
import { RECEIVERS } from '../../packages/modules/runtime/src/returners/deliver.ts';
import { fenced, table } from './markdown.mjs';

const code = (text) => `\`${text}\``;
const codes = (names) => names.map(code).join(', ');
const meanings = (headings, byName) =>
  table(
    headings,
    Object.entries(byName).map(([name, text]) => [code(name), text]),
  );

function keyTable(heading, args) {
  const defaultOf = (one) => (one.required ? 'required' : one.default === undefined ? '' : code(repr(one.default)));
  const row = (one) => [code(one.name), one.type, defaultOf(one), one.description];
  return table([heading, 'Type', 'Default', 'Meaning'], parametersOf({ args }).map(row));
}

/** From the OpenAPI document of a server that never listens. */
async function routeTable() {
  const settings = apiSchema.parse({ port: 8000 });
  const app = await buildServer({ master: {}, settings, log: silentLog, consoleDir: '/' });
  await app.ready();
  const rows = Object.entries(app.swagger().paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { summary, description = '', security }]) => [
      code(`${method.toUpperCase()} ${path}`),
      security.length === 0 ? 'No' : 'Yes',
      `${summary}. ${description}`.trim(),
    ]),
  );
  await app.close();
  return table(['Route', 'Needs a token', 'What it does'], rows);
}

const httpParts = async () => [
  '[The guide](../api.md) shows how to set the API up and call it.',
  '## Routes',
  await routeTable(),
  '## Clients',
  meanings(['Client', 'Its entry under `return`'], CLIENT_RESULTS),
  '## Keys of a job',
  "Salt's keys that do not change what runs, such as `verbose`, are named in the header `X-Ignored-Keys`. Any other is refused.",
  keyTable('Key', jobLowstate),
  '## Keys of a runner or wheel function',
  runLowstate.description,
  keyTable('Key', runLowstate),
  '## Errors',
  meanings(['Status', 'Cause'], STATUSES),
  '## Settings',
  'These are the keys of `rest_cherrypy`. Any other gets a warning.',
  keyTable('Key', apiSchema),
  '## Metrics',
  meanings(['Metric', 'Meaning'], {
    ...Object.fromEntries(Object.entries(METRICS).map(([name, help]) => [`saltern_${name}`, help])),
    [REQUEST_METRIC.name]: REQUEST_METRIC.help,
  }),
];

const eventParts = () => [
  "The data of every [event](../events.md) also has `_stamp`, the master's time in UTC. One that a minion sends under a tag of its own has `id`, `tag` and `data`, and `jid` if a job sent it.",
  'A user who may call the runner `state.event` sees all events. To control a minion is to be allowed `cmd.run` and `state.apply` on it with any arguments. An event under another tag is shown to whoever controls its sender, or the fleet.',
  table(
    ['Tag', 'When', 'Data', 'Shown to'],
    Object.entries(EVENT_TAGS).map(([tag, { when, data, shownTo }]) => [code(tag), when, codes(data), shownTo]),
  ),
];

function auditParts() {
  const weighing = (weight) => {
    const names = (kind, all) => [...all.keys()].filter((fun) => weightOf(kind, fun, {}) === weight).sort();
    return `Runners: ${codes(names('runner', RUNNERS))}.\n\nWheel functions: ${codes(names('wheel', WHEEL))}.`;
  };
  return [
    'A record of [the audit log](../audit.md) has those of these fields that apply.',
    meanings(['Field', 'Meaning'], AUDIT_FIELDS),
    '## Reads that are recorded',
    'The same call by the same caller is recorded once in 10 minutes.',
    weighing('read'),
    '## Calls that are not recorded',
    'All others are, and so are `manage.down` with `removekeys` and `overview.pillar` with `reveal`.',
    weighing(undefined),
  ];
}

const beaconParts = () => [
  'A [beacon](../scheduling.md) sends events whose tags begin with `salt/beacon/ID/NAME/`. Every kind takes these options.',
  keyTable('Option', commonOptions),
  ...Object.entries(BEACON_DOCS).flatMap(([kind, { doc, example }]) => [
    `## ${kind}`,
    doc,
    ...(kind === 'inotify'
      ? [`The masks are those of inotify(7): ${codes(Object.keys({ ...FILE_EVENTS, ...WATCH_FLAGS }))}.`]
      : []),
    fenced('yaml', `beacons:\n  ${kind}:\n${example.replace(/^/gm, '    ')}`),
  ]),
];

const returnerParts = () => [
  "Write a [returner's](../returners.md) settings as `NAME.setting`, or in a mapping under `NAME`.",
  ...Object.entries(RECEIVERS).flatMap(([name, { doc, settings }]) => [
    `## ${name}`,
    doc,
    keyTable('Setting', settings),
  ]),
];

export const apiPages = async () => [
  { path: 'http-api.md', title: 'The HTTP API', parts: await httpParts() },
  { path: 'events.md', title: 'Events', parts: eventParts() },
  { path: 'audit-records.md', title: 'Audit records', parts: auditParts() },
  { path: 'beacons.md', title: 'Beacons', parts: beaconParts() },
  { path: 'returners.md', title: 'Returners', parts: returnerParts() },
];
