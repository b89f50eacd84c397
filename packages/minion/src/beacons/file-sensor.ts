import { describeError } from '@saltern/data';
import type { BeaconOptions } from '@saltern/schedule';
import { type PathChange, PathWatch } from './path-watch.ts';
import type { Sensor, Sighting } from './sensor.ts';

const MAX_CHANGES_AN_INTERVAL = 1000;

export interface FileSensorHooks {
  /** Whether the change that is being noticed is to be left out. */
  isMuted(): boolean;
  complain(message: string): void;
}

/** Gathers the changes to files between two intervals. */
export function fileSensor({ paths, coalesce }: BeaconOptions<'inotify'>, hooks: FileSensorHooks): Sensor {
  const sightings: Sighting[] = [];
  const seen = new Set<string>();

  function onChange({ change, path, at, isFolder }: PathChange): void {
    const name = `IN_${change.toUpperCase()}${isFolder && change !== 'delete_self' ? '|IN_ISDIR' : ''}`;
    const last = sightings.at(-1)?.data;
    const isRepeat = coalesce ? seen.has(`${name} ${path}`) : last?.change === name && last.path === path;
    if (isRepeat || hooks.isMuted()) return;
    if (sightings.length >= MAX_CHANGES_AN_INTERVAL) {
      hooks.complain(`More than ${MAX_CHANGES_AN_INTERVAL} files changed in one interval, and the rest were not told`);
      return;
    }
    seen.add(`${name} ${path}`);
    sightings.push({ tag: at, data: { path, change: name } });
  }

  const watches = paths.map((watched) => new PathWatch(watched, onChange));
  return {
    look() {
      for (const watch of watches) {
        try {
          watch.tend();
        } catch (error) {
          hooks.complain(describeError(error));
        }
      }
      seen.clear();
      return sightings.splice(0);
    },
    close() {
      for (const watch of watches) watch.close();
    },
  };
}
