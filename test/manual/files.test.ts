import { join } from 'node:path';
import { checkSetup } from '@saltern/check';
import { parseYaml } from '@saltern/codecs';
import { expect, test } from 'vitest';
import { scratchMinion } from '../support/scratch-minion.ts';
import { blocksOf, PAGES } from './pages.ts';

const NEED_A_PATH = ['yaml', 'jinja'];
const OTHERS = ['sh', 'text', 'json', 'ts', 'python', 'lua', 'toml'];
/** These tell of the machine that reads the manual, or of a file that the page does not show. */
const BESIDE_THE_POINT = /is not on this machine|borrow_from/;

const slsOf = (path, root) =>
  new RegExp(`^/srv/${root}/([^_].*?)(?:/init)?\\.sls$`).exec(path)?.[1].replaceAll('/', '.');

/** Lays a page's files out as a site, and gives what `saltern check` and a real compile have against `block`. */
async function faultsOf(block, siblings) {
  const files = { 'etc/salt/master': '', 'srv/salt/.keep': '', 'srv/pillar/.keep': '' };
  const isConfig = ({ path }) => path.startsWith('/etc/');
  for (const one of [...siblings.filter((other) => !isConfig(other)), block])
    files[one.path.replace(/^\//, '')] = isConfig(one) ? one.text.replaceAll('/srv/', 'ROOT/srv/') : one.text;
  if (block.path.startsWith('/srv/reactor/')) files['etc/salt/master'] = `reactor: [any: [ROOT${block.path}]]`;
  const roots = { file_roots: { base: ['ROOT/srv/salt'] }, pillar_roots: { base: ['ROOT/srv/pillar'] } };
  const classes = block.path.startsWith('/srv/saltclass/') ? [{ saltclass: [{ path: 'ROOT/srv/saltclass' }] }] : [];
  // An example's templates run no command here.
  files['etc/minion'] = JSON.stringify({
    ...roots,
    ext_pillar: classes,
    cmd_whitelist_glob: ['none'],
    grains: { roles: ['web'] },
  });
  const { root, run } = await scratchMinion(files, { id: 'web1', file_roots: undefined, pillar_roots: undefined });
  const file = join(root, block.path);
  const [fileRoots, pillarRoots] = [[join(root, 'srv/salt')], [join(root, 'srv/pillar')]];
  const faults = (await checkSetup({ configDir: join(root, 'etc/salt'), fileRoots, pillarRoots }))
    .filter((found) => found.file === file && found.severity !== 'undecided' && found.kind !== 'source')
    .flatMap(({ message }) => (BESIDE_THE_POINT.test(message) ? [] : message));

  const compile = async (...call) => {
    const { value, retcode } = await run(...call);
    if (retcode || value?._errors) faults.push(JSON.stringify(value));
  };
  const sls = slsOf(block.path, 'salt');
  if (sls === 'top') await compile('state.show_top');
  else if (sls) await compile('state.show_low_sls', sls);
  else if (slsOf(block.path, 'pillar') || classes.length > 0) await compile('pillar.items');
  else if (block.language === 'yaml' && !/\{[{%]/.test(block.text)) parseYaml(block.text);
  return faults;
}

const FILES = PAGES.flatMap((page) => {
  const files = blocksOf(page).filter(({ language, path }) => path && !['sh', 'text'].includes(language));
  return files.map((block) => [block.place, block.path, block, files]);
});

for (const [place, path, block, siblings] of FILES) {
  test(`${place}: ${path} compiles`, { tags: block.language === 'python' ? ['python3'] : [] }, async () => {
    expect((await faultsOf(block, siblings)).join('\n')).toBe('');
  });
}

test.each(PAGES)('each example of %s says what it is', (page) => {
  const isClear = ({ language, path }) => (NEED_A_PATH.includes(language) ? path : OTHERS.includes(language));
  expect(blocksOf(page).flatMap((block) => (isClear(block) ? [] : block.place))).toEqual([]);
});

test.each([
  ['/srv/salt/a.sls', 'a: {file.managed: [mdoe: 644, contents: a]}\nb: {pkg.instaled: []}', 'instaled'],
  ['/srv/salt/a.sls', '{{ pillar.missing }}', 'missing'],
  ['/srv/pillar/top.sls', "base: {'*': [missing]}", 'missing'],
  ['/srv/reactor/a.sls', 'a: {local.state.aply: [tgt: web1]}', 'aply'],
  ['/etc/salt/master.d/a.conf', 'auto_acept: True', 'auto_acept'],
  ['/etc/salt/minion', 'undo_max_runs: many', 'undo_max_runs'],
])('%s with %j would not pass as an example', async (path, text, fault) => {
  expect((await faultsOf({ path, text, language: 'yaml' }, [])).join()).toContain(fault);
});
