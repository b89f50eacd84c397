import { spawnSync } from 'node:child_process';
import type { EventEmitter } from 'node:events';
import { existsSync, lstatSync, readFileSync, type Stats, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type ConfigSource, parseSettingsFile } from '@saltern/config';
import { decodeText, isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';
import type { Command, Option } from 'commander';

/** Salt's keys that are not their flag's name. */
const FLAG_OF_KEY = new Map([
  ['state_output_diff', 'output-diff'],
  ['log_level_logfile', 'log-file-level'],
  ['cli_summary', 'summary'],
  ['list_hosts', 'hosts'],
  ['refresh_cache', 'refresh'],
  ['eauth', 'auth'],
  ['mktoken', 'make-token'],
  ['print_metadata', 'metadata'],
  ['grains_run', 'grains'],
  ['ssh_options', 'ssh-option'],
]);

/** The key under which a Saltfile has this command's flags. */
export function sectionOf(command: Command): string | undefined {
  const name = command.name() === 'saltern enroll' ? 'salt-ssh' : command.name();
  return /^salt(-(call|cp|key|master|minion|run|ssh))?$/.test(name) ? name : undefined;
}

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** Many systems give each user a group of their own, and let that write to their files. */
function isOwnersAlone({ uid, gid }: Stats): boolean {
  const entryOf = (kind: string, id: number): string[] =>
    (spawnSync('getent', [kind, String(id)], { encoding: 'utf8' }).stdout ?? '').trim().split(':');
  const [[user], [group, , , members]] = [entryOf('passwd', uid), entryOf('group', gid)];
  return group === user && (members === '' || members === user);
}

const letsOthersWrite = (status: Stats): boolean =>
  (status.mode & 0o002) !== 0 || ((status.mode & 0o020) !== 0 && !isOwnersAlone(status));

/** A Saltfile can name a config, and so code to run. The user behind sudo has become root already. */
function isOpenToOthers(file: string): boolean {
  const trusted = [0, process.geteuid?.(), Number(process.env.SUDO_UID)];
  const [target, folder] = [statSync(file), statSync(dirname(file))];
  const hasOtherOwner = [lstatSync(file), target, folder].some(({ uid }) => !trusted.includes(uid));
  const isSticky = (folder.mode & 0o1000) !== 0;
  return hasOtherOwner || letsOthersWrite(target) || (!isSticky && letsOthersWrite(folder));
}

/** Without its section a command falls back on /etc/salt, which may lead to other hosts. */
function assertNotAstray(whole: Mapping, name: string, file: string): void {
  for (const [written, value] of whole) {
    const key = str(written);
    if (key !== name && key.toLowerCase().replaceAll('_', '-') === name)
      throw new UserError(`'${key}' is not a command`, { place: { file }, hint: `Write '${name}'.` });
    if (whole.has(name) && value !== null && !isMapping(value))
      throw new UserError(`'${key}' belongs to no command`, { place: { file }, hint: `Indent it under '${name}'.` });
  }
}

function sectionIn(file: string, name: string): Mapping | undefined {
  const whole = parseSettingsFile(decodeText(readFileSync(file), file), file);
  if (isMapping(whole) && !whole.get(name)) assertNotAstray(whole, name, file);
  const section = isMapping(whole) ? (whole.get(name) ?? undefined) : whole;
  if (section === undefined || isMapping(section)) return section;
  throw new UserError(`A Saltfile must be a mapping of commands, such as ${name}, to their flags`, { place: { file } });
}

function optionFor({ options }: Command, key: string): Option | undefined {
  const name = FLAG_OF_KEY.get(key) ?? key.replace(/^ssh_/, '').replaceAll('_', '-');
  return options.find(({ long, hidden }) => !hidden && (long === `--${name}` || long === `--${key}`));
}

function setOption(command: Command & EventEmitter, option: Option, key: string, value: Value, file: string): void {
  const event = `option:${option.name()}`;
  const items = [value].flat().map(str);
  // A flag that cannot be repeated takes its list with commas.
  if (option.required) for (const one of option.parseArg ? items : [items.join()]) command.emit(event, one);
  else if (typeof value !== 'boolean') throw new UserError(`'${key}' must be True or False`, { place: { file } });
  else if (value) command.emit(event);
  else if (!option.negate) command.setOptionValue(option.attributeName(), false);
}

/** Gives a parsed command the flags of its Saltfile that were not typed. The keys that are left over are settings. */
export function applySaltfile(command: Command): ConfigSource['further'] {
  const name = sectionOf(command);
  if (!name) return undefined;
  const named: string | undefined = command.opts().saltfile ?? process.env.SALT_SALTFILE;
  const found = named ?? ['Saltfile', `${process.env.HOME ?? ''}/.salt/Saltfile`].find(isFile);
  if (!found) return undefined;
  if (!isFile(found)) command.error(`error: '${found}' file does not exist.`);
  const file = resolve(found);
  const section = sectionIn(file, name);
  if (!section) return undefined;
  if (named === undefined && isOpenToOthers(file)) {
    const hint = `If you trust it, add --saltfile ${found}. To do without it, add --saltfile ''.`;
    throw new UserError('Another user can change this Saltfile', { place: { file }, hint });
  }
  const isTyped = (attribute: string): boolean => command.getOptionValueSource(attribute) === 'cli';
  const typed = command.options.filter((option) => isTyped(option.attributeName()));
  const values: Mapping = new Map();
  for (const [key, value] of section) {
    const option = optionFor(command, str(key));
    if (!option) values.set(key, value);
    else if (value !== null && !typed.some((one) => excludes(one, option)))
      setOption(command as Command & EventEmitter, option, str(key), value, file);
  }
  return { values, file };
}

/** Commander's types leave out with which flags one conflicts. */
const excludes = (typed: Option, other: Option): boolean =>
  [typed.attributeName(), ...(typed as Option & { conflictsWith: string[] }).conflictsWith].includes(
    other.attributeName(),
  );
