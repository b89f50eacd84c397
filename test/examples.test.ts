import { bindArguments } from '@saltern/arguments';
import {
  argumentWarnings,
  buildGraph,
  COMMON_ARGUMENTS,
  refuseIdleProtections,
  SlsLoader,
  verifyHighData,
} from '@saltern/engine';
import { parseFunctionArguments } from '@saltern/jobs';
import { createBuiltInCatalog } from '@saltern/runtime';
import { renderData } from '@saltern/template';
import { splitShellWords } from '@saltern/text';
import { expect, test } from 'vitest';
import { runnerCommand } from '../packages/apps/cli/src/runner/run.ts';
import { bindStateArguments } from '../packages/language/engine/src/run/state-arguments.ts';
import { definitionsOf } from '../scripts/reference/pages.mjs';
import { renderEnvironment } from './support/render-environment.ts';

const catalog = createBuiltInCatalog();

/** A row for each example: the full name, the text and the definition. */
async function examplesOf(kind) {
  return [...(await definitionsOf(kind))].flatMap(([module, definitions]) =>
    definitions.flatMap(([name, one]) => (one.examples ?? []).map((text) => [`${module}.${name}`, text, one])),
  );
}

/** The states of an SLS text, each with its definition. It throws for whatever a run would refuse or warn of before it looks at the host. */
async function statesUsedBy(source) {
  const loader = new SlsLoader({}, true);
  const file = { path: 'example.sls', saltenv: 'base', sls: 'example' };
  await loader.addFile({ ...file, ...(await renderData({ ...file, source }, renderEnvironment())) });
  const high = loader.finish();
  verifyHighData(high);
  const used = [];
  for (const { chunk } of buildGraph(high).states) {
    const state = await catalog.findState(`${chunk.module}.${chunk.fun}`);
    if (state === undefined) throw new Error(`There is no state ${chunk.module}.${chunk.fun}`);
    refuseIdleProtections(state, chunk);
    bindStateArguments(state, chunk, chunk.args);
    for (const warning of argumentWarnings(state, chunk)) throw new Error(warning);
    used.push({ state, chunk });
  }
  return used;
}

const strictLog = { warn: (warning) => expect.fail(warning) };

function bindWords(definition, fun, words) {
  const { args, kwargs } = parseFunctionArguments(fun, words);
  bindArguments(definition, args, kwargs, strictLog);
}

/** The function that `salt TARGET FUNCTION ...` or `salt-call FUNCTION ...` calls. It throws as `statesUsedBy` does. */
async function functionCalledBy(line) {
  const [program, ...words] = splitShellWords(line);
  if (program !== 'salt' && program !== 'salt-call') throw new Error('It must start with salt or salt-call');
  while (words[0]?.startsWith('-')) words.shift();
  const [fun, ...given] = words.slice(program === 'salt' ? 1 : 0);
  const definition = await catalog.findFunction(fun);
  if (definition === undefined) throw new Error(`There is no function ${fun}`);
  bindWords(definition, fun, given);
  return definition;
}

test.each(await examplesOf('states'))('an example of the state %s compiles', async (_name, text, state) => {
  // A matcher would print the state by calling its `inspect`.
  const usesIt = (await statesUsedBy(text)).some((used) => used.state === state);
  expect(usesIt, 'It must use its own state').toBe(true);
});

test.each(await examplesOf('functions'))('an example of the function %s calls it', async (_name, line, definition) => {
  expect(await functionCalledBy(line)).toBe(definition);
});

test.each(await examplesOf('runners'))('an example of the runner %s calls it', (name, line, definition) => {
  const [program, ...words] = splitShellWords(line.replace(/ >\S+$/, ''));
  const [fun, ...given] = runnerCommand().parseOptions(words).operands;
  expect([program, fun]).toEqual(['salt-run', name]);
  bindWords(definition, fun, given);
});

test.each(await examplesOf('wheel'))('an example of the wheel function %s calls it', async (name, text, definition) => {
  const [{ state, chunk }] = await statesUsedBy(text);
  expect([chunk.module, chunk.fun, chunk.name]).toEqual(['salt', 'wheel', name]);
  bindArguments(definition, [], bindStateArguments(state, chunk, chunk.args)[state.keywords], strictLog);
});

test.each(COMMON_ARGUMENTS.flatMap(({ args }) => args).filter(({ example }) => example))(
  'the example of $name compiles',
  async ({ name, example }) => {
    expect(example).toContain(`- ${name}:`);
    await statesUsedBy(example);
  },
);

test.each([
  ['a: {service.runing: []}', 'no state'],
  ['a: {service.running: [relaod: True]}', 'no argument "relaod"'],
  ['a: {service.running: [enable: soon]}', "'enable'"],
  ['a: {git.latest: []}', 'Missing parameter target'],
  ['a:\n  service.running:\n    enable: True', 'not formed as a list'],
])('%j would not pass as an example', (text, fault) => expect(statesUsedBy(text)).rejects.toThrow(fault));

test.each([
  ['salt service.start nginx', 'no function nginx'],
  ["salt '*' service.start", 'Missing arguments: name'],
  ['salt-call service.start nginx block=False', 'not valid: block'],
])('%j would not pass as an example', (line, fault) => expect(functionCalledBy(line)).rejects.toThrow(fault));
