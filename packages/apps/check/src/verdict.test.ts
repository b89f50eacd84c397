import { execFileSync } from 'node:child_process';
import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { checkSetup } from './check.ts';
import { reportAsJson, reportAsText } from './report.ts';

const nearby = vi.hoisted(() => []);
vi.mock('@saltern/registry', async (real) => ({ ...(await real()), saltsNearby: () => nearby }));

/** A virtual environment with a package of Salt's shape. */
function installSalt() {
  const root = scratchFolder({
    'salt/__init__.py': '',
    'salt/modules/test.py': '',
    'salt/states/hg.py': 'def latest(name): pass',
    'salt/renderers/toml.py': '',
    'salt/pillar/consul.py': '',
    'salt/beacons/adb.py': '',
    'salt/runners/cloud.py': 'def query(): pass',
    'salt/utils/napalm.py': 'def call(): pass',
  });
  execFileSync('python3', ['-m', 'venv', '--without-pip', join(root, 'venv')]);
  const asked = ['-c', 'import site; print(site.getsitepackages()[0])'];
  const folder = join(String(execFileSync(join(root, 'venv/bin/python3'), asked)).trim(), 'salt');
  mkdirSync(dirname(folder), { recursive: true });
  renameSync(join(root, 'salt'), folder);
  return join(root, 'venv');
}

async function reportOf(files, master = '', borrowFrom = undefined) {
  const root = scratchFolder({ master: `file_roots: {base: [ROOT/salt]}\npillar_roots: {}\n${master}`, ...files });
  const findings = await checkSetup({ configDir: root, borrowFrom });
  return { ...JSON.parse(reportAsJson(findings)), text: reportAsText(findings, false).replaceAll(`${root}/`, '') };
}

const HG = { 'salt/a.sls': 'a: hg.latest' };

test('lists what is borrowed, of every kind', { tags: 'python3' }, async () => {
  const salt = installSalt();
  const files = {
    ...HG,
    'salt/b.sls': '#!toml\n[b]',
    'salt/_modules/c.py': "from salt.utils.napalm import call\n__salt__['saltutil.runner']('cloud.query')",
    minion: 'beacons: {adb: []}',
  };
  expect(await reportOf(files, `borrow_from: ${salt}\next_pillar: [consul: x]`)).toMatchObject({
    verdict: 'runs-with-borrow-from',
    borrow_from: salt,
    borrowed: ['adb', 'cloud.query', 'consul', 'hg.latest', 'salt.utils.napalm', 'toml'],
    errors: 0,
  });
  expect(await reportOf({ 'salt/a.sls': 'a: hg.latest\nb: hg.gone' }, '', salt)).toMatchObject({
    verdict: 'does-not-run',
    borrowed: ['hg.latest'],
    causes: [{ kind: 'state', errors: 1, subjects: ['hg.gone'] }],
  });

  nearby.push({ borrowFrom: salt });
  const { text } = await reportOf(HG).finally(() => nearby.pop());
  expect(text.split('\n')).toEqual([
    "salt/a.sls:1: error: Saltern has no state function 'hg.latest'. The installed Salt has it. [state]",
    '1 error, 0 warnings.',
    `To borrow from ${salt}: hg.latest`,
    `Verdict: runs with 'borrow_from: ${salt}' in the config of each machine that needs these.`,
    '',
  ]);
});

test('promises nothing of a Salt or a tree that it has not seen', async () => {
  expect((await reportOf(HG)).text).toContain(
    'Verdict: does not run in full, because of\n  1 state error: hg.latest\nNo installed Salt was found',
  );
  const sound = { 'salt/a.sls': 'a: test.nop' };
  expect(await reportOf(sound)).toMatchObject({ verdict: 'runs' });
  expect(await reportOf(sound, 'borrow_from: /no/salt')).toMatchObject({ causes: [{ subjects: ['borrow_from'] }] });
  const inGit = 'fileserver_backend: [gitfs]\ngitfs_remotes: [file://ROOT/none.git]';
  expect(await reportOf(sound, inGit)).toMatchObject({ verdict: 'undecided' });
});
