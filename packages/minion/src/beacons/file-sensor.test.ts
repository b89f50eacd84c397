import { appendFileSync, chmodSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type LooseRecord, toValue } from '@saltern/data';
import { tryLock } from '@saltern/disk';
import { type BeaconOptions, readBeacon } from '@saltern/schedule';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { fileSensor } from './file-sensor.ts';
import type { Sighting } from './sensor.ts';
import { StateRuns } from './state-runs.ts';

function watching(path: string, options: LooseRecord = {}) {
  const root = scratchFolder({ 'etc/old': 'old', 'etc/sub/deep': 'deep', 'marks/first': '' });
  const files = { [join(root, path)]: options, [join(root, 'marks')]: { mask: ['create'] } };
  const stateRuns = new StateRuns(root);
  const sensor = fileSensor(
    readBeacon('inotify', toValue([{ files }]), expect.fail).options as BeaconOptions<'inotify'>,
    {
      isMuted: () => stateRuns.wasUnderWay(),
      complain: expect.fail,
    },
  );
  onTestFinished(() => [sensor.close?.(), stateRuns.close()][0]);
  let marks = 0;

  /** Notices keep their order, so once that of a further file is there, all are. */
  async function after(change: (at: (name: string) => string) => unknown): Promise<string[]> {
    await change((name) => join(root, 'etc', name));
    writeFileSync(join(root, 'marks', String(marks++)), '');
    const seen: string[] = [];
    await vi.waitFor(() => {
      for (const { data } of sensor.look(0) as Sighting[])
        seen.push(`${data.change} ${data.path}`.replace(`${root}/`, ''));
      expect(seen.join()).toContain(' marks/');
    }, 60_000);
    return seen.filter((line) => !line.includes(' marks/'));
  }
  return { root, after };
}

test('tells what happens in a folder', async () => {
  const { after } = watching('etc', { mask: ['create', 'delete', 'modify', 'attrib'], exclude: ['*.swp'] });
  expect(await after((at) => writeFileSync(at('empty'), ''))).toEqual(['IN_CREATE etc/empty']);
  expect(await after((at) => writeFileSync(at('new'), 'x'))).toEqual(['IN_CREATE etc/new', 'IN_MODIFY etc/new']);
  expect(await after((at) => appendFileSync(at('old'), 'x'))).toEqual(['IN_MODIFY etc/old']);
  expect(await after((at) => chmodSync(at('old'), 0o400))).toEqual(['IN_ATTRIB etc/old']);
  expect(await after((at) => renameSync(at('new'), at('old')))).toEqual(['IN_DELETE etc/new', 'IN_MODIFY etc/old']);
  expect(await after((at) => mkdirSync(at('dir')))).toEqual(['IN_CREATE|IN_ISDIR etc/dir']);
  expect(await after((at) => [writeFileSync(at('brief'), ''), rmSync(at('brief'))])).toEqual([
    'IN_CREATE etc/brief',
    'IN_DELETE etc/brief',
  ]);
  expect(
    await after((at) => [writeFileSync(at('a.swp'), 'x'), rmSync(at('sub/deep')), chmodSync(at(''), 0o700)]),
  ).toEqual(['IN_ATTRIB|IN_ISDIR etc']);
});

test('follows folders that come and go', async () => {
  const { after } = watching('etc', { mask: ['create', 'delete'], recurse: true, auto_add: true });
  expect(await after((at) => [mkdirSync(at('a/b'), { recursive: true }), writeFileSync(at('a/b/c'), '')])).toEqual([
    'IN_CREATE|IN_ISDIR etc/a',
    'IN_CREATE|IN_ISDIR etc/a/b',
    'IN_CREATE etc/a/b/c',
  ]);
  expect(await after((at) => rmSync(at('a/b/c')))).toEqual(['IN_DELETE etc/a/b/c']);
  expect(await after((at) => rmSync(at('sub'), { recursive: true }))).toEqual([
    'IN_DELETE etc/sub/deep',
    'IN_DELETE|IN_ISDIR etc/sub',
  ]);
});

test('a watched file is still watched after an editor has replaced it', async () => {
  const { after } = watching('etc/old');
  const replace = (at: (name: string) => string) => [writeFileSync(at('tmp'), 'x'), renameSync(at('tmp'), at('old'))];
  expect(await after(replace)).toEqual(['IN_MODIFY etc/old']);
  expect(await after((at) => appendFileSync(at('old'), 'x'))).toEqual(['IN_MODIFY etc/old']);
  expect(await after((at) => rmSync(at('old')))).toEqual(['IN_DELETE etc/old']);
  expect(await after((at) => writeFileSync(at('old'), ''))).toEqual(['IN_CREATE etc/old']);
});

test('what a state run changes is left out, even if the run has ended before the notice is read', async () => {
  const { root, after } = watching('etc');
  const seen = await after(async (at) => {
    const lock = await tryLock(join(root, 'state-run'));
    appendFileSync(at('old'), 'x');
    if ('release' in lock) lock.release();
    writeFileSync(at('later'), '');
  });
  expect(seen).toEqual(['IN_CREATE etc/later']);
});

test('a mask that cannot be told truthfully is refused by name', () => {
  const declared = toValue([{ files: { '/etc': { mask: ['create', 'close_write', 'open'] } } }]);
  expect(() => readBeacon('inotify', declared, expect.fail)).toThrow("The mask 'close_write', 'open' is not supported");
});
