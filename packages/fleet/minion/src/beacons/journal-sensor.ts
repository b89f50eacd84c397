import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { BeaconOptions } from '@saltern/schedule';
import { messageOf } from '@saltern/values';
import type { Sensor, SensorEvent } from './sensor.ts';

const MOST_WAITING = 1000;
const RESTART_AFTER_MS = 10_000;
/** The fields that Salt gives as numbers. */
const NUMERIC = /^(PRIORITY|SYSLOG_(FACILITY|PID)|_[PUG]ID|ERRNO|CODE_LINE|EXIT_STATUS|_AUDIT_(SESSION|LOGINUID))$/;

/** journalctl gives a list of bytes for what is not printable, and a list of values for a field that is repeated. */
function textsOf(value: unknown): string[] {
  if (!Array.isArray(value)) return typeof value === 'string' ? [value] : [];
  return typeof value[0] === 'number' ? [Buffer.from(value).toString()] : value.flatMap(textsOf);
}

function dataOf(entry: Record<string, unknown>): SensorEvent['data'] {
  const fields = Object.entries(entry).map(([name, value]) => {
    const values = textsOf(value).map((text) => (NUMERIC.test(name) && /^\d+$/.test(text) ? Number(text) : text));
    return [name, values.length > 1 ? values : (values[0] ?? null)];
  });
  return Object.fromEntries(fields);
}

/** One `journalctl` follows the journal for it, which ends when its output is closed. */
export function journalSensor(services: BeaconOptions<'journald'>, complain: (message: string) => void): Sensor {
  const waiting: SensorEvent[] = [];
  let reader: ChildProcess | undefined;
  let startedAtMs = -Infinity;
  let cursor: unknown;

  function take(line: string): void {
    const entry: Record<string, unknown> = JSON.parse(line);
    cursor = entry.__CURSOR;
    for (const [tag, fields] of services) {
      if (!fields.every(([name, value]) => textsOf(entry[name]).includes(value))) continue;
      if (waiting.length < MOST_WAITING) waiting.push({ tag, data: dataOf(entry) });
      else complain(`More than ${MOST_WAITING} entries came in one interval, and the rest are dropped`);
    }
  }

  function follow(): ChildProcess {
    const groups = services.map(([, fields]) => fields.map((field) => field.join('=')));
    const matches = groups.every(({ length }) => length > 0) ? groups.flatMap((group) => ['+', ...group]).slice(1) : [];
    const from = cursor ? ['--no-tail', `--after-cursor=${cursor}`] : ['--no-tail', `--since=@${sinceSeconds}`];
    const child = spawn('journalctl', ['--follow', '--quiet', '--output=json', ...from, ...matches], {
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    child.on('error', (error) => complain(`Cannot run journalctl: ${messageOf(error)}`));
    child.on('close', (status) => {
      if (!child.killed && child.pid) complain(`journalctl ended with status ${status}`);
      reader = undefined;
    });
    createInterface(child.stdout).on('line', (line) => {
      try {
        take(line);
      } catch (error) {
        complain(`Cannot read what journalctl printed: ${messageOf(error)}`);
      }
    });
    return child;
  }

  const sinceSeconds = (Date.now() / 1000).toFixed(3);
  return {
    look(nowMs) {
      if (!reader && nowMs - startedAtMs >= RESTART_AFTER_MS) [startedAtMs, reader] = [nowMs, follow()];
      return waiting.splice(0);
    },
    close: () => void reader?.kill(),
  };
}
