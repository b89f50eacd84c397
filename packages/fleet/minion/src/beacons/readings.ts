import { existsSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { loadavg } from 'node:os';
import type { BeaconOptions } from '@saltern/schedule';
import { float, type Mapping, str } from '@saltern/values';
import type { Ask, Sensor, SensorEvent } from './sensor.ts';

interface ChangeRule {
  readonly onchangeonly: boolean;
  readonly emitatstartup: boolean;
  readonly delay?: number;
}

/** Says of each reading whether it differs from the last that was told, and has done so for the delay. */
export function changeFilter({ emitatstartup, delay = 0 }: ChangeRule): (reading: string, nowMs: number) => boolean {
  let told: string | undefined;
  let differsSinceMs: number | undefined;
  return (reading, nowMs) => {
    const isFirst = told === undefined;
    differsSinceMs = reading === told ? undefined : (differsSinceMs ?? nowMs);
    if (!isFirst && (differsSinceMs === undefined || nowMs - differsSinceMs < delay * 1000)) return false;
    [told, differsSinceMs] = [reading, undefined];
    return !isFirst || emitatstartup;
  };
}

export function serviceSensor(services: BeaconOptions<'service'>, ask: Ask): Sensor {
  const watched = services.map((service) => ({ ...service, hasChanged: changeFilter(service) }));
  return {
    async look(nowMs) {
      const events: SensorEvent[] = [];
      const statuses: boolean[] = [];
      // All are asked first, so that a failure cannot lose a change that was already noted.
      for (const { name } of watched) statuses.push((await ask('service.status', name)) === true);
      for (const [index, { name, onchangeonly, hasChanged, uncleanshutdown: pidFile }] of watched.entries()) {
        const running = statuses[index];
        if (onchangeonly && !hasChanged(String(running), nowMs)) continue;
        const uncleanshutdown = running || pidFile === undefined ? undefined : existsSync(pidFile);
        events.push({ tag: name, data: { [name]: { running, uncleanshutdown }, service_name: name } });
      }
      return events;
    },
  };
}

const SPANS = ['1m', '5m', '15m'] as const;

export function loadSensor(options: BeaconOptions<'load'>, read: () => number[] = loadavg): Sensor {
  const hasChanged = changeFilter(options);
  return {
    look(nowMs) {
      const loads = read();
      const sides = SPANS.map((span, index) => {
        const [load = 0, [least, most] = [0, Infinity]] = [loads[index], options.averages[span]];
        return Number(load > most) - Number(load < least);
      });
      const isTold = options.onchangeonly ? hasChanged(sides.join(), nowMs) : sides.some((side) => side !== 0);
      return isTold ? [{ data: Object.fromEntries(SPANS.map((span, index) => [span, float(loads[index] ?? 0)])) }] : [];
    },
  };
}

export function diskSensor(limits: BeaconOptions<'diskusage'>, ask: Ask): Sensor {
  return {
    async look() {
      const mounts = (await ask('ps.disk_partitions', true)) as Mapping[];
      const events: SensorEvent[] = [];
      for (const mount of new Set(mounts.map((entry) => str(entry.get('mountpoint') ?? '')))) {
        const own = limits.filter(({ matches }) => matches(mount));
        // Not in this thread: a network file system that hangs must not take the daemon with it.
        const space = own.length > 0 ? await statfs(mount).catch(() => undefined) : undefined;
        if (!space) continue;
        const used = space.blocks - space.bfree;
        const percent = used === 0 ? 0 : Math.round((used / (used + space.bavail)) * 1000) / 10;
        if (own.some((limit) => percent >= limit.percent)) events.push({ data: { diskusage: float(percent), mount } });
      }
      return events;
    },
  };
}
