import { bindArguments } from '@saltern/arguments';
import { parseFunctionArguments } from '@saltern/jobs';
import { loadMaster } from '@saltern/master';
import { createBuiltInCatalog } from '@saltern/runtime';
import { splitShellWords } from '@saltern/text';
import { Command } from 'commander';
import { expect, test, vi } from 'vitest';
import { COMMANDS } from '../../packages/apps/cli/src/commands.ts';
import { STREAMING_RUNNERS } from '../../packages/apps/cli/src/runner/run.ts';
import { blocksOf, PAGES } from './pages.ts';

const catalog = createBuiltInCatalog();

/** A command's flags, taken from it as it is about to read its arguments, so that it never runs. */
async function declarationOf(name) {
  if (!Object.hasOwn(COMMANDS, name)) throw new Error(`There is no command ${name}`);
  const parse = vi.spyOn(Command.prototype, 'parse').mockImplementation(function () {
    throw this;
  });
  const command = await (await COMMANDS[name].load()).run(['--help']).catch((thrown) => thrown);
  parse.mockRestore();
  return command.configureOutput({
    writeOut() {},
    outputError: (text) => expect.fail(text),
  });
}

/** The words of each call of one of our commands in a script, up to a pipe, a redirection or a comment. */
function callsIn(script) {
  const lines = script.replaceAll('\\\n', ' ').split('\n');
  const calls = lines.flatMap((line) => /(?:^\s*|\$\(|[|&] |sudo )(salt(?:ern|-[a-z]+)? .*)/.exec(line)?.[1] ?? []);
  const untilTheEnd = /^(?:'[^']*'|"[^"]*"|[^'"|<>&;#)])*/;
  return calls.map((call) => splitShellWords(untilTheEnd.exec(call)[0].replace(/ 2$/, '')));
}

async function bind(find, [names, ...words], own) {
  if (names === undefined || names.includes(',') || own.includes(names.split('.')[0])) return;
  const definition = await find(names);
  if (definition === undefined) throw new Error(`There is no ${names}`);
  const { args, kwargs } = parseFunctionArguments(names, words);
  bindArguments(definition, args, kwargs, { warn: (warning) => expect.fail(warning) });
}

/** Throws unless the command has the flags, and the function the arguments. `own` are the modules that the page defines. */
async function check([program, ...words], own = []) {
  if (program === 'saltern' && words[0].startsWith('-')) return;
  const name = program === 'saltern' ? words.shift() : program.replace('salt-', '');
  if (words.includes('--help') || words.includes('--version')) return;
  const command = (await declarationOf(name)).parse(words, { from: 'user' });
  const { doc, raw, rawShell } = command.opts();
  if (doc || raw || rawShell) return;
  const findFunction = (fun) => catalog.findFunction(fun);
  if (name === 'call') await bind(findFunction, command.args, own);
  if (name === 'salt' || name === 'ssh') await bind(findFunction, command.args.slice(1), own);
  if (name === 'run') {
    const { RUNNERS } = await loadMaster();
    await bind((fun) => RUNNERS.get(fun) ?? STREAMING_RUNNERS[fun], command.args, own);
  }
}

const CALLS = PAGES.flatMap((page) => {
  const blocks = blocksOf(page);
  const own = blocks.flatMap(({ path = '' }) => /_(?:modules|runners)\/(\w+)/.exec(path)?.[1] ?? []);
  const scripts = blocks.filter(({ language }) => language === 'sh');
  return scripts.flatMap(({ text, place }) => callsIn(text).map((words) => [place, words.join(' '), words, own]));
});

test.each(CALLS)('%s: %s', (_place, _line, words, own) => expect(check(words, own)).resolves.toBeUndefined());

test.each([
  ['saltern chekc', 'no command'],
  ['salt --bacth 2 web1 test.ping', 'unknown option'],
  ['salt -b 2 web1 test.pong | jq .', 'no test.pong'],
  ['salt-run jobs.lookup_jid # the id is missing', 'Missing'],
])('%j would not pass as an example', (line, fault) => expect(check(callsIn(line)[0])).rejects.toThrow(fault));
