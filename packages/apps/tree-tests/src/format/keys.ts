import { DEFAULT_SYSTEM, SYSTEM_NAMES } from '../systems.ts';

/** Other programs' files in a state tree are called `*.test.yml`. */
export const TEST_FILE = /\.salt-test\.ya?ml$/i;

// Every key that a test file may have. The reader refuses any other, and the command's help lists these.

export const DEFAULT_MINION = 'minion';

export const TEST_KEYS = {
  minion: `The minion's id, or a list to run the test for each. The default is "${DEFAULT_MINION}".`,
  system: `Whose grains it starts with, or a list: ${SYSTEM_NAMES.join(', ')}. The default is ${DEFAULT_SYSTEM}.`,
  grains: "Grains to lay over the system's. The tree's _grains/ are not run.",
  pillar: "Values to lay over the pillar that the tree gives this minion, as state.apply's pillar= does.",
  sls: 'The SLS files to compile, in place of the highstate.',
  saltenv: "The minion's saltenv.",
  pillarenv: "The minion's pillarenv.",
  answers:
    'What calls return that would ask the machine, the mine or the clock. A key is a function or a filter, and may go ' +
    "on with the call's first arguments and name=value pairs, quoted as for salt-call. The longest key that fits wins. " +
    'The key ext_pillar.NAME gives the data of an external pillar.',
  converge: 'False keeps --converge from applying this test.',
  expect: 'What must hold. A test needs at least one expectation, and fails if the tree does not compile.',
} as const;

export const EXPECT_KEYS = {
  compiles: 'True, for a test that expects nothing more.',
  error: 'Compiling fails with a message that contains this text. No other expectation may stand beside it.',
  top: 'All the SLS files that the top file and master_tops give, in any order: a list, or a list by environment.',
  pillar: 'Values by their keys, such as db:port. With {}, the pillar is empty.',
  no_pillar: 'Keys that the pillar lacks.',
  states: 'States by ID or name: a list, or a mapping to what is expected of each.',
  no_states: 'IDs, names or globs that no state has, nor lists in pkgs, or functions that none uses.',
  order: 'States that run in this order, whatever runs between them.',
  files:
    'What file.managed, file.recurse or file.serialize would write, by path. It fails if a later state edits the file. ' +
    'A sealed secret reads as <sealed>.',
  no_files: 'Paths, folders or globs that no file or ini state writes to.',
} as const;

export const ABSENT_KEYS = {
  unknown:
    'So that a slip cannot pass, an item of no_states, no_files, no_pillar or lacks fails unless the files of the ' +
    'states or the pillar spell it, or another test of the same file compiles to it. Write any other as {unknown: telnet}.',
} as const;

export const STATE_KEYS = {
  function: 'Such as pkg.installed.',
  arguments: 'Some of its arguments, each with its whole value. Null stands for one that is not given.',
  requisites: 'Some of the states that it names, by kind, such as watch: [config]. A watch_in counts as a watch here.',
} as const;

export const FILE_KEYS = {
  equals: 'The whole text.',
  contains: 'A text that it has, or a list of such.',
  lacks: 'A text that it does not have, or a list of such.',
  matches: 'A Python regular expression, or a list of such. ^ and $ match at each line.',
  yaml: 'It is YAML with these values, by keys such as server:port.',
  json: 'The same for JSON.',
} as const;
