import { arg, parseOptions, type Warn } from '@saltern/arguments';
import { isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';
import * as z from 'zod';
import { percentOf } from './options.ts';

export function readUsageLimit(given: Mapping, warn: Warn): number {
  return percentOf(parseOptions(z.object({ percent: arg.value }), given, warn).percent, "'percent'");
}

export function readProcessStates(given: Mapping, warn: Warn): Map<string, 'running' | 'stopped'> {
  const processes = z.map(arg.text, arg.oneOf('running', 'stopped'), 'must map names to running or stopped');
  return parseOptions(z.object({ processes }), given, warn).processes;
}

const COUNTERS = 'bytes_sent bytes_recv packets_sent packets_recv errin errout dropin dropout'.split(' ');

interface InterfaceLimits {
  readonly name: string;
  readonly type: 'equal' | 'greater';
  readonly limits: readonly [counter: string, limit: number][];
}

export function readInterfaceLimits(given: Mapping, warn: Warn): InterfaceLimits[] {
  const counters = Object.fromEntries(COUNTERS.map((name) => [name, arg.integer.optional()]));
  const each = z.object({ ...counters, type: arg.oneOf('equal', 'greater').default('equal') });
  return [...parseOptions(z.object({ interfaces: arg.mapping }), given, warn).interfaces].map(([name, own]) => {
    const { type, ...limits } = parseOptions(each, own, warn);
    return { name: str(name), type, limits: Object.entries<number>(limits) };
  });
}

export const readPackages = (given: Mapping, warn: Warn): { pkgs: string[]; refresh: boolean } =>
  parseOptions(z.object({ pkgs: arg.list(arg.text), refresh: arg.flag.default(false) }), given, warn);

const USUAL_STATUS = ['loadavg', 'cpustats', 'meminfo', 'vmstats', 'time'];

/** For each function of `status`, the parts of its result to tell. */
export function readStatusParts(given: Mapping): [fun: string, parts: string[]][] {
  if (given.size === 0) return USUAL_STATUS.map((fun) => [fun, ['all']]);
  return [...given].map(([fun, parts]) => [str(fun), [parts ?? 'all'].flat().map(str)]);
}

export function readCertificates(given: Mapping, warn: Warn): { path: string; notifyDays: number }[] {
  const days = (fallback: number) => ({ notify_days: arg.integer.default(fallback) });
  const { files, notify_days } = parseOptions(z.object({ files: arg.list(arg.value), ...days(45) }), given, warn);
  return files
    .flatMap((file): [Value, Value][] => (isMapping(file) ? [...file] : [[file, null]]))
    .map(([path, own]) => {
      if (!str(path).startsWith('/')) throw new UserError(`'${str(path)}' is not an absolute path`);
      return { path: str(path), notifyDays: parseOptions(z.object(days(notify_days)), own, warn).notify_days };
    });
}
