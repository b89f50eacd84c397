import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseYaml } from '@saltern/codecs';
import { lookup } from '@saltern/values';
import { expect, test } from 'vitest';
import { scratchFolder, writeFiles } from '../support/scratch.ts';
import { REPOSITORY } from './saltern.ts';

const JOB = parseYaml(readFileSync(join(REPOSITORY, 'examples/merge-request/gitlab-ci.yml'), 'utf8')).get('states');

/** Runs the job's script on examples/, with these edits as the merge request. */
function runJob(edits) {
  const cwd = scratchFolder({ 'grains.json': '{"web2": {"id": "web2", "roles": ["web"]}}' });
  cpSync(join(REPOSITORY, 'examples'), cwd, { recursive: true });
  cpSync(join(cwd, 'merge-request/master'), join(cwd, 'ci/master'));
  const commit = 'git init -q && git add . && git -c user.name=a -c user.email=a@example.test commit -qm a';
  execFileSync('sh', ['-c', commit], { cwd });
  writeFiles(cwd, edits);
  const env = {
    PATH: `${join(REPOSITORY, 'dist/bin')}:${process.env.PATH}`,
    CI_MERGE_REQUEST_DIFF_BASE_SHA: 'HEAD',
    FLEET_GRAINS: 'grains.json',
  };
  const { status, stderr } = spawnSync('sh', ['-ec', JOB.get('script').join('\n')], { cwd, env, encoding: 'utf8' });
  expect(stderr).toBe('');
  expect(readdirSync(join(cwd, 'reports'))).toEqual([
    'check.sarif',
    'check.xml',
    'impact.md',
    'test.sarif',
    'test.xml',
  ]);
  const junit = lookup(JOB, 'artifacts:reports:junit').map((path) => readFileSync(join(cwd, path), 'utf8'));
  return { status, junit: junit.join(''), impact: readFileSync(join(cwd, 'reports/impact.md'), 'utf8') };
}

test('a harmless merge request passes, and its impact is kept', () => {
  const { status, junit, impact } = runJob({ 'salt/web/files/site/robots.txt': 'User-agent: none\n' });
  expect(status).toBe(0);
  expect(junit).toContain('a web server gets the shop (rocky9)');
  expect(impact).toContain('+User-agent: none');
});

test('one that breaks a test fails, and still has every report', () => {
  const { status, junit, impact } = runJob({ 'pillar/shop.sls': 'shop: {release: 9.9.9}\n' });
  expect(status).toBe(1);
  expect(junit).toContain('The argument target of');
  expect(junit + impact).not.toContain('9.9.9');
  expect(impact).toContain('shop:release');
});
