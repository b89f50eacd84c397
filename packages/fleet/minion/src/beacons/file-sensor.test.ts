/** @module-tag python3 */
import {
  appendFileSync,
  chmodSync,
  closeSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { tryLock } from '@saltern/disk';
import { type BeaconOptions, FILE_EVENTS, readBeacon } from '@saltern/schedule';
import { type LooseRecord, toValue } from '@saltern/values';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { type FileSensorParts, fileSensor } from './file-sensor.ts';
import type { SensorEvent } from './sensor.ts';
import { StateRuns } from './state-runs.ts';

type Change = (at: (name: string) => string) => unknown;

function sensorOf(files: LooseRecord, parts: Partial<FileSensorParts>) {
  const options = readBeacon('inotify', toValue([{ files }]), expect.fail).options as BeaconOptions<'inotify'>;
  const sensor = fileSensor(options, { python: 'python3', complain: expect.fail, ...parts });
  onTestFinished(() => sensor.close?.());
  return sensor;
}

async function watching(path: string, options: LooseRecord = {}) {
  const root = scratchFolder({ 'etc/old': 'old', 'etc/sub/deep': 'deep', 'marks/first': '' });
  const files = { [join(root, path)]: options, [join(root, 'marks')]: { mask: ['create'] } };
  const sensor = sensorOf(files, { stateRuns: new StateRuns(root) });
  let marks = 0;

  /** Events keep their order, so once that of a further file is there, all are. */
  async function untilMark(): Promise<string[]> {
    const [seen, first]: [string[], number] = [[], marks];
    await vi.waitFor(
      () => {
        for (const { data } of sensor.look(0) as SensorEvent[])
          seen.push(`${data.change} ${data.path}`.replace(`${root}/`, ''));
        if (seen.some((line) => Number(line.split(' marks/')[1]) >= first)) return;
        writeFileSync(join(root, 'marks', String(marks++)), '');
        throw new Error('No mark yet');
      },
      { timeout: 60_000, interval: 10 },
    );
    return seen.filter((line) => !line.includes(' marks/'));
  }

  /** Each level of new folders takes a round to be watched. */
  async function after(change: Change): Promise<string[]> {
    await change((name) => join(root, 'etc', name));
    const seen: string[] = [];
    for (let round = 0; round < 5; round++) seen.push(...(await untilMark()));
    return seen;
  }
  expect(await after(() => {})).toEqual([]);
  return { root, after };
}

const replace: Change = (at) => [writeFileSync(at('tmp'), 'x'), renameSync(at('tmp'), at('old'))];

test("tells the kernel's events in a folder, and none of its own making", async () => {
  const { after } = await watching('etc', { mask: Object.keys(FILE_EVENTS), recurse: true, exclude: ['*.swp'] });
  const on = (name: string, ...changes: string[]) => changes.map((change) => `IN_${change} etc/${name}`);
  expect(await after((at) => writeFileSync(at('new'), 'x'))).toEqual(
    on('new', 'CREATE', 'OPEN', 'MODIFY', 'CLOSE_WRITE'),
  );
  expect(await after((at) => readFileSync(at('sub/deep')))).toEqual(on('sub/deep', 'OPEN', 'ACCESS', 'CLOSE_NOWRITE'));
  expect(await after((at) => chmodSync(at('old'), 0o400))).toEqual(on('old', 'ATTRIB'));
  expect(await after((at) => renameSync(at('new'), at('old')))).toEqual([
    ...on('new', 'MOVED_FROM'),
    ...on('old', 'MOVED_TO'),
  ]);
  expect(await after((at) => [writeFileSync(at('a.swp'), 'x'), rmSync(at('old'))])).toEqual(on('old', 'DELETE'));
  expect(await after((at) => renameSync(at(''), at('../away')))).toEqual(['IN_MOVE_SELF etc']);
});

test('close_write waits for the close', async () => {
  const { root, after } = await watching('etc/old', { mask: ['close_write'] });
  const file = openSync(join(root, 'etc/old'), 'w');
  expect(await after(() => writeSync(file, 'half'))).toEqual([]);
  expect(await after(() => closeSync(file))).toEqual(['IN_CLOSE_WRITE etc/old']);
  expect(await after((at) => [rmSync(at('old')), writeFileSync(at('old'), 'x')])).toEqual(['IN_CLOSE_WRITE etc/old']);
  expect(await after(replace)).toEqual(['IN_CLOSE_WRITE etc/old']);
});

test('follows folders that come, move and go', async () => {
  const mask = ['create', 'delete', 'delete_self', 'close_write'];
  const { after } = await watching('etc', { mask, recurse: true, auto_add: true });
  expect(await after((at) => [mkdirSync(at('a/b'), { recursive: true }), writeFileSync(at('a/b/c'), '')])).toEqual([
    'IN_CREATE|IN_ISDIR etc/a',
    'IN_CREATE|IN_ISDIR etc/a/b',
    'IN_CREATE etc/a/b/c',
    'IN_CLOSE_WRITE etc/a/b/c',
  ]);
  expect(await after((at) => renameSync(at('a'), at('z')))).toEqual([]);
  expect(await after((at) => rmSync(at('z/b/c')))).toEqual(['IN_DELETE etc/z/b/c']);
  expect(await after((at) => rmSync(at('sub'), { recursive: true }))).toEqual([
    'IN_DELETE etc/sub/deep',
    'IN_DELETE_SELF etc/sub',
    'IN_DELETE|IN_ISDIR etc/sub',
  ]);
});

test('a watched file is still watched after an editor has replaced it', async () => {
  const { after } = await watching('etc/old');
  expect(await after(replace)).toEqual(['IN_MODIFY etc/old']);
  expect(await after((at) => appendFileSync(at('old'), 'x'))).toEqual(['IN_MODIFY etc/old']);
  expect(await after((at) => rmSync(at('old')))).toEqual(['IN_DELETE etc/old']);
  expect(await after((at) => closeSync(openSync(at('old'), 'a')))).toEqual(['IN_CREATE etc/old']);
});

test('a path may come later, as a link in a folder that comes later', async () => {
  const { after } = await watching('etc/later/link');
  expect(await after((at) => [mkdirSync(at('later')), symlinkSync('../old', at('later/link'))])).toEqual([
    'IN_CREATE etc/later/link',
  ]);
  expect(await after((at) => appendFileSync(at('old'), 'x'))).toEqual(['IN_MODIFY etc/later/link']);
});

test('what a state run changes is left out, even if the run has ended before the event is read', async () => {
  const { root, after } = await watching('etc');
  const seen = await after(async (at) => {
    const lock = await tryLock(join(root, 'state-run'));
    appendFileSync(at('old'), 'x');
    if ('release' in lock) lock.release();
    mkdirSync(at('later'));
  });
  expect(seen).toEqual(['IN_CREATE|IN_ISDIR etc/later']);
});

test('without Python, it says what it needs', async () => {
  const complain = vi.fn();
  const sensor = sensorOf({ [scratchFolder()]: {} }, { python: 'no-such-python', complain });
  await vi.waitFor(() => {
    sensor.look(0);
    expect(complain).toHaveBeenCalledWith(expect.stringContaining("It needs Python 3, and 'no-such-python'"));
  }, 60_000);
});

test('a misspelt mask is refused by name', () => {
  const declared = toValue([{ files: { '/etc': { mask: ['create', 'close_wirte'] } } }]);
  expect(() => readBeacon('inotify', declared, expect.fail)).toThrow("There is no mask 'close_wirte'");
});
