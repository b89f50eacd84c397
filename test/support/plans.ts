import { join } from 'node:path';
import { parseArguments } from '@saltern/arguments';
import { loadMinionConfig, silentLog } from '@saltern/config';
import { bytesOf, localHost, openAccounts, Secret } from '@saltern/host';
import { mapping, toPlain, toValue } from '@saltern/values';
import { expect, test } from 'vitest';
import { scratchFolder } from './scratch.ts';

function hostOf(machine) {
  const entries = Object.entries(machine);
  const root = scratchFolder(Object.fromEntries(entries.filter(([key]) => key.startsWith('/'))));
  const rooted = ([name, method]) => [name, (path, ...rest) => method(root + path, ...rest)];
  const files = Object.fromEntries(Object.entries(localHost.files).map(rooted));
  async function query(argv) {
    const answer = machine[argv.join(' ')];
    if (answer === undefined) throw new Error(`The table has no output for: ${argv.join(' ')}`);
    return { status: 0, stdout: '', stderr: '', ...(typeof answer === 'string' ? { stdout: answer } : answer) };
  }
  const which = (program) => (entries.some(([key]) => key.split(' ')[0] === program) ? `/bin/${program}` : undefined);
  const host = {
    ...localHost,
    files: { ...files, realPath: (path) => files.realPath(path).slice(root.length) || '/' },
    commands: { query, which },
    accounts: openAccounts(join(root, 'etc/passwd'), join(root, 'etc/group'), false),
  };
  return { root, host };
}

async function contextOf({ grains = {}, pillar = {}, ...machine }, name) {
  const { root, host } = hostOf(machine);
  const overrides = { id: 'minion1', root_dir: root };
  const { settings, opts } = await loadMinionConfig({ configDir: join(root, 'config'), overrides });
  const made = new Map();
  const context = {
    ...{ host, settings, opts, log: silentLog, saltenv: 'base' },
    grains: async () => mapping(grains),
    pillar: async () => mapping(pillar),
    shared: (create) => (made.has(create) ? made : made.set(create, create(context))).get(create),
    state: { id: name, name, triggers: [], holdsSecret: () => false, unseal: async (text) => text },
  };
  return context;
}

const shown = (text) => (text instanceof Secret ? `<secret ${text.reveal()}>` : String(text));

function lineOf(action) {
  if (action.do === 'edit') return `${action.rewrite.file.path}: ${bytesOf(action.rewrite)}`;
  if (action.do === 'write') return `${action.path}: ${shown(action.contents)}`;
  if (action.do !== 'run') return [action.do, action.path, action.target ?? []].flat().join(' ');
  const words = action.argv.map((word) => (word.contents ? (word.prefix ?? '') + shown(word.contents) : word));
  return `$ ${words.join(' ')}${action.stdin === undefined ? '' : ` < ${shown(action.stdin)}`}`;
}

const linesFor = ({ action, rewrite }) => (action || rewrite ? [lineOf(action ?? { do: 'edit', rewrite })] : []);

/**
 * What a state plans on a made-up machine. A key of `machine` is a file's path, or a command line with its output or
 * `{ status, stdout }`; `grains` and `pillar` are those. A step reads `$ COMMAND`, or `PATH: NEW CONTENTS`.
 * Steps that are chosen later are chosen on the machine as it was.
 */
export async function planOf(state, given, machine = {}) {
  const args = parseArguments(state.args, Object.fromEntries(mapping(given)));
  if (state.keywords) args[state.keywords] ??= new Map();
  const context = await contextOf(machine, args.name);
  const plan = state.plan(args, await state.inspect(args, context));
  const all = [];
  for (const step of plan.steps) all.push(step, ...((await step.later?.(context)) ?? []).filter(Boolean));
  const changes = all.flatMap((step) => (step.changes ? [toPlain(toValue(step.changes))] : []));
  return { ...plan, changes, steps: all.flatMap(linesFor) };
}

/** A test for each row: the rule, the arguments, the machine, the steps and, if wanted, other fields of the plan. */
export function testPlans(state, rows) {
  for (const [rule, args, machine, steps, fields] of rows)
    test(rule, async () => expect(await planOf(state, args, machine)).toMatchObject({ steps, ...fields }));
}
