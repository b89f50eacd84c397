import { basename, join } from 'node:path';
import {
  type FileReader,
  indentOf,
  isDirectory,
  isFile,
  readTextFile,
  type Step,
  step,
  type TextFile,
} from '@saltern/kit';
import { splitShellWords } from '@saltern/text';
import { type Mapping, UserError, type Value } from '@saltern/values';

/** True is a directive without an argument, and False one that is not there. */
export type Setting = string | number | boolean;

interface Directive {
  readonly file: TextFile;
  readonly name: string;
  readonly value: Setting;
  /** Its first line, and the one after its last. */
  readonly start: number;
  readonly end: number;
}

interface Block {
  readonly file: TextFile;
  readonly logs: readonly string[];
  readonly directives: Directive[];
  /** The line of the closing brace. */
  end: number;
}

export interface Config {
  readonly main: TextFile;
  readonly included: TextFile[];
  /** In the order in which logrotate reads them, so that the last one counts. */
  readonly globals: Directive[];
  readonly blocks: Block[];
}

const SCRIPTS = ['prerotate', 'postrotate', 'firstaction', 'lastaction', 'preremove'];
const PERIODS = ['hourly', 'daily', 'weekly', 'monthly', 'yearly'];
/** The files of an included folder that logrotate passes over. */
const TABOO =
  /(,v|~|\.(bak|cfsaved|disabled|dpkg-(bak|del|dist|new|old|tmp)|rhn-cfg-tmp-.*|rpm(new|orig|save)|swp|ucf-(dist|new|old)))$/;

export const numberOrText = (text: string): string | number => (/^-?\d+$/.test(text) ? Number(text) : text);

function readInto(config: Config, files: FileReader, file: TextFile): void {
  const lines = file.lines.map(({ text }) => text.trim());
  let logs: string[] = [];
  let block: Block | undefined;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] as string;
    if (line === '' || line.startsWith('#')) continue;
    const [, name, rest = ''] = /^([A-Za-z]+)(?:[\s=]+(.*))?$/.exec(line) ?? [];
    if (name !== undefined) {
      const start = at;
      if (SCRIPTS.includes(name)) at = lines.indexOf('endscript', at);
      if (at < 0) throw new UserError(`${file.path}:${start + 1}: ${name} has no endscript`);
      const value = at > start ? lines.slice(start + 1, at).join('\n') : rest === '' || numberOrText(rest);
      (block?.directives ?? config.globals).push({ file, name, value, start, end: at + 1 });
      if (name === 'include' && !block) include(config, files, rest);
    } else if (block && line.startsWith('}')) {
      block.end = at;
      block = undefined;
    } else if (block) throw new UserError(`${file.path}:${at + 1}: expected a directive or '}'`);
    else {
      const [, names = '', brace] = /^(.*?)(\{\s*(?:#.*)?)?$/.exec(line) ?? [];
      logs.push(...splitShellWords(names));
      if (brace === undefined) continue;
      block = { file, logs, directives: [], end: at };
      config.blocks.push(block);
      logs = [];
    }
  }
  if (block || logs.length > 0) throw new UserError(`${file.path}: a block lacks a brace at the end of its line`);
}

function include(config: Config, files: FileReader, path: string): void {
  const names = isDirectory(files, path) ? files.list(path).filter((name) => !TABOO.test(name)) : undefined;
  for (const one of names?.map((name) => join(path, name)) ?? [path]) {
    if (!isFile(files, one) || [config.main, ...config.included].some((seen) => seen.path === one)) continue;
    const file = readTextFile(files, one);
    config.included.push(file);
    readInto(config, files, file);
  }
}

export function readConfig(files: FileReader, path: string): Config {
  const config: Config = { main: readTextFile(files, path), included: [], globals: [], blocks: [] };
  readInto(config, files, config.main);
  return config;
}

const valuesOf = (directives: readonly Directive[]): Mapping => new Map(directives.map((one) => [one.name, one.value]));

export function asMapping({ included, globals, blocks }: Config): Mapping {
  const all = valuesOf(globals);
  for (const { logs, directives } of blocks) for (const log of logs) all.set(log, valuesOf(directives));
  const keysIn = (file: TextFile): Value[] => [
    ...globals.flatMap((one) => (one.file === file ? one.name : [])),
    ...blocks.flatMap((one) => (one.file === file ? one.logs : [])),
  ];
  if (all.has('include'))
    all.set('include files', new Map(included.map((file) => [basename(file.path), keysIn(file)])));
  return all;
}

const blockOf = ({ blocks }: Config, log: string): Block | undefined =>
  blocks.findLast(({ logs }) => logs.includes(log) || logs.join(' ') === log);

/** Those of the block for a log, or else the global ones. */
const directivesOf = (config: Config, log: string | undefined): readonly Directive[] =>
  log === undefined ? config.globals : (blockOf(config, log)?.directives ?? []);

export const settingOf = (config: Config, log: string | undefined, name: string): Setting =>
  directivesOf(config, log).findLast((one) => one.name === name)?.value ?? false;

const contradicts = (one: string, other: string): boolean =>
  one === `no${other}` || other === `no${one}` || (PERIODS.includes(one) && PERIODS.includes(other));

function linesFor(name: string, value: Setting, indent: string): string[] {
  if (!/^[A-Za-z]+$/.test(name)) throw new UserError(`'${name}' is not the name of a logrotate directive`);
  if (value === false) return [];
  const lines = value === true ? [] : String(value).split('\n');
  if (SCRIPTS.includes(name) && !lines.some((line) => /^\s*endscript/.test(line)))
    return [name, ...lines.map((line) => `    ${line}`), 'endscript'].map((line) => indent + line);
  if (lines.length > 1 || SCRIPTS.includes(name)) throw new UserError(`The value of ${name} would end the directive`);
  return [indent + [name, ...lines].join(' ')];
}

const splice = (file: TextFile, start: number, end: number, lines: string[]): Step =>
  step.edit(file, [...file.lines.slice(0, start), ...lines, ...file.lines.slice(end)]);

/** Changes only the lines of the directive, in the file that has them. */
export function setting(config: Config, log: string | undefined, name: string, value: Setting): Step[] {
  if (log === undefined && blockOf(config, name))
    throw new UserError(`Error: ${name} includes a dict, and a specific setting inside the dict was not declared`);
  if (log !== undefined && /^[A-Za-z]+$/.test(log))
    throw new UserError('Error: A setting for a dict was declared, but the configuration line given is not a dict');
  const all = directivesOf(config, log);
  if (value === false) {
    const gone = all.filter((one) => one.name === name);
    const isKept = (file: TextFile, at: number) =>
      !gone.some((one) => one.file === file && at >= one.start && at < one.end);
    const without = (file: TextFile) => file.lines.filter((_, at) => isKept(file, at));
    return Array.from(new Set(gone.map(({ file }) => file)), (file) => step.edit(file, without(file)));
  }
  const indentAt = (one?: Directive): string => (one ? indentOf(one.file.lines[one.start]?.text ?? '') : '    ');
  const old = all.findLast((one) => one.name === name || contradicts(one.name, name));
  if (old) return [splice(old.file, old.start, old.end, linesFor(name, value, indentAt(old)))];
  // A global directive counts only for the blocks that follow it.
  if (log === undefined) return [splice(config.main, 0, 0, linesFor(name, value, ''))];
  const [block, lines] = [blockOf(config, log), linesFor(name, value, indentAt(all[0]))];
  if (block) return [splice(block.file, block.end, block.end, lines)];
  if (/[\r\n{}#]/.test(log)) throw new UserError(`'${log}' is not the path of a log`);
  return [step.edit(config.main, [...config.main.lines, `${log} {`, ...lines, '}'])];
}
