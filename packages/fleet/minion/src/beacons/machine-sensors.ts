import { readdir, readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { joinArguments } from '@saltern/jobs';
import type { BeaconOptions } from '@saltern/schedule';
import {
  equals,
  isMapping,
  lookupParts,
  type Mapping,
  mapping,
  type Numeric,
  repr,
  toNumber,
  type Value,
} from '@saltern/values';
import type { Ask, Sensor, SensorEvent } from './sensor.ts';

export function usageSensor(kind: 'memusage' | 'swapusage', limit: number, ask: Ask): Sensor {
  return {
    async look() {
      const usage = (await ask(kind === 'memusage' ? 'ps.virtual_memory' : 'ps.swap_memory')) as Mapping;
      const percent = usage.get('percent') as Numeric;
      return toNumber(percent) >= limit ? [{ data: { [kind]: percent } }] : [];
    },
  };
}

/** The kernel keeps only this much of a process's name. */
const NAME_LENGTH = 15;

/** Unlike `ps.pgrep`, it reads one file of each process, and not in the daemon's thread. */
async function processNames(): Promise<Set<string>> {
  const read = (path: string): Promise<string> => readFile(`/proc/${path}`, 'utf8').catch(() => '');
  const names = new Set<string>();
  for (const pid of (await readdir('/proc')).filter(Number)) {
    const [, name, state] = /\((.*)\) (.)/s.exec(await read(`${pid}/stat`)) ?? [];
    if (name === undefined || state === 'Z') continue;
    const program = name.length < NAME_LENGTH ? '' : basename((await read(`${pid}/cmdline`)).split('\0')[0] ?? '');
    names.add(program.startsWith(name) ? program : name);
  }
  return names;
}

export function processSensor(wanted: BeaconOptions<'ps'>): Sensor {
  return {
    async look() {
      const names = await processNames();
      return [...wanted]
        .filter(([name, state]) => names.has(name) === (state === 'running'))
        .map(([name, state]) => ({ data: { [name]: state === 'running' ? 'Running' : 'Stopped' } }));
    },
  };
}

export function networkSensor(interfaces: BeaconOptions<'network_info'>, ask: Ask): Sensor {
  return {
    async look() {
      const present = (await ask('status.netdev')) as Mapping;
      const events: SensorEvent[] = [];
      for (const { name, type, limits } of interfaces.filter(({ name }) => present.has(name))) {
        const counters = (await ask('ps.network_io_counters', name)) as Mapping;
        const excesses = limits.map(([counter, limit]) => Number(counters.get(counter)) - limit);
        if (excesses.some((excess) => (type === 'greater' ? excess > 0 : excess === 0)))
          events.push({ data: { interface: name, network_info: counters } });
      }
      return events;
    },
  };
}

const REFRESH_EVERY_MS = 5 * 60_000;

export function packageSensor({ pkgs, refresh }: BeaconOptions<'pkg'>, ask: Ask): Sensor {
  const statuses = new Map<string, string>();
  let refreshedAtMs = -Infinity;
  return {
    async look(nowMs) {
      const kwargs = mapping({ refresh: refresh && nowMs - refreshedAtMs >= REFRESH_EVERY_MS });
      if (kwargs.get('refresh')) refreshedAtMs = nowMs;
      const installed = await ask('pkg.version', ...pkgs);
      const latest = await ask('pkg.latest_version', ...joinArguments({ args: pkgs, kwargs }));
      // A package that came or went between the two would read as an upgrade.
      if (!equals(installed, await ask('pkg.version', ...pkgs))) return [];
      return pkgs.flatMap((pkg) => {
        const [has, newer] = [installed, latest].map((found) => (isMapping(found) ? found.get(pkg) : found));
        const status = has ? (newer ? 'upgrade' : 'installed') : 'not-installed';
        const before = statuses.get(pkg) ?? status;
        statuses.set(pkg, status);
        return before === status ? [] : { data: { pkg, version: has ? newer || has : null, status } };
      });
    },
  };
}

function partsOf(whole: Value, parts: readonly string[]): Value {
  if (parts.includes('all')) return whole;
  const found = new Map(parts.map((part) => [part, lookupParts(whole, [part])]));
  const missing = parts.find((part) => found.get(part) === undefined);
  return missing === undefined ? (found as Mapping) : `Status beacon is incorrectly configured: ${repr(missing)}`;
}

export function statusSensor(wanted: BeaconOptions<'status'>, ask: Ask): Sensor {
  return {
    async look() {
      const data: Mapping = new Map();
      for (const [fun, parts] of wanted) data.set(fun, partsOf(await ask(`status.${fun}`), parts));
      return [{ tag: new Date().toISOString().replace('Z', '000'), data: { data } }];
    },
  };
}
