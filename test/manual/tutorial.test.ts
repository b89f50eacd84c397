import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePorts } from '../../scripts/free-ports.mjs';
import { DIST, eventually, launch } from '../support/fleet.ts';
import { scratchFolder } from '../support/scratch.ts';
import { blocksOf } from './pages.ts';

const NEXT = '=== next block ===';

/** A reader takes a moment, in which the minions send their keys. */
const afterAMoment = (script) =>
  script.startsWith('salt-key --list')
    ? `until [ $(salt-key -l unaccepted | wc -l) = 5 ]; do sleep 0.1; done\n${script}`
    : script;

const pidFilesIn = (folder) => readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('.pid'));

test('the tutorial runs as it is written, and prints what it shows', async () => {
  const home = scratchFolder();
  onTestFinished(() => {
    for (const path of pidFilesIn(home)) process.kill(Number(readFileSync(join(home, path), 'utf8')), 'SIGKILL');
  });
  const steps = [];
  for (const { language, text, path } of blocksOf('docs/tutorial.md')) {
    if (language === 'text') steps.at(-1).shown = text.trim().split('\n');
    else steps.push({ script: language === 'sh' ? text : `cat >${path} <<'END'\n${text}END\n`, shown: [] });
  }
  const script = steps.map((step) => `${afterAMoment(step.script)}echo '${NEXT}'`).join('\n');
  const env = { HOME: home, PATH: `${join(DIST, 'bin')}:${dirname(process.execPath)}:/usr/bin:/bin` };
  const { status, stdout, stderr } = await launch('bash', ['-ec', script.replaceAll('4607', await freePorts())], {
    env,
  }).ended;
  expect(status, stdout + stderr).toBe(0);

  const printed = stdout.split(NEXT).map((text) => text.split('\n').map((line) => line.trim()));
  for (const [index, { shown }] of steps.entries())
    expect(printed[index]).toEqual(expect.arrayContaining(shown.map((line) => line.trim())));
  await eventually(() => pidFilesIn(home).length === 0, 'the daemons to stop');
});
