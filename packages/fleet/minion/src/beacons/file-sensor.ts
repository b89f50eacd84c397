import type { BeaconOptions } from '@saltern/schedule';
import { Inotify } from './inotify.ts';
import { type PathChange, PathWatch } from './path-watch.ts';
import type { Sensor, SensorEvent } from './sensor.ts';
import type { StateRuns } from './state-runs.ts';

const MAX_CHANGES_AN_INTERVAL = 1000;
const RESTART_EVERY_MS = 10_000;

export interface FileSensorParts {
  readonly python: string;
  /** What changes during one of these is left out. */
  readonly stateRuns?: StateRuns;
  complain(message: string): void;
}

/** Gathers the changes to files between two intervals. */
export function fileSensor({ paths, coalesce }: BeaconOptions<'inotify'>, parts: FileSensorParts): Sensor {
  const { python, stateRuns, complain } = parts;
  const events: SensorEvent[] = [];
  const seen = new Set<string>();

  function onChange({ change, path, at, isFolder }: PathChange): void {
    const name = `IN_${change.toUpperCase()}${isFolder && !change.endsWith('_self') ? '|IN_ISDIR' : ''}`;
    const shown = path.toWellFormed();
    const last = events.at(-1)?.data;
    if (coalesce ? seen.has(`${name} ${shown}`) : last?.change === name && last.path === shown) return;
    if (events.length >= MAX_CHANGES_AN_INTERVAL) {
      complain(`More than ${MAX_CHANGES_AN_INTERVAL} files changed in one interval, and the rest were not told`);
      return;
    }
    seen.add(`${name} ${shown}`);
    events.push({ tag: at.toWellFormed(), data: { path: shown, change: name } });
  }

  function start() {
    const inotify = new Inotify(python);
    const isMuted = stateRuns?.followIn(inotify);
    const watches = paths.map(
      (watched) => new PathWatch(watched, inotify, (change) => isMuted?.() || onChange(change)),
    );
    return { inotify, watches };
  }

  let running = start();
  let restartedAtMs = Number.NEGATIVE_INFINITY;
  return {
    look(nowMs) {
      const { inotify, watches } = running;
      for (const fault of inotify.takeFaults()) complain(fault);
      for (const watch of inotify.isSound ? watches : []) watch.tend();
      if (!inotify.isSound && nowMs - restartedAtMs >= RESTART_EVERY_MS) {
        restartedAtMs = nowMs;
        inotify.close();
        running = start();
      }
      seen.clear();
      return events.splice(0);
    },
    close: () => running.inotify.close(),
  };
}
