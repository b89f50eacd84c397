import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { impact } from '@saltern/impact';
import { onTestFinished } from 'vitest';

const COMMON = {
  'salt/top.sls': "base:\n  '*': [app]\n",
  'pillar/top.sls': "base:\n  '*': [app]\n",
  'pillar/app.sls': '{}\n',
};

/** A repository with `first` committed. `ROOT` in a file or the config stands for its folder. */
export function repositoryOf(first, { config = '', minions = ['web1'] } = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'impact-test-')));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const repo = join(home, 'srv');
  function write(files) {
    for (const [name, text] of Object.entries<string | Buffer | null>(files)) {
      const path = join(repo, name);
      mkdirSync(dirname(path), { recursive: true });
      if (text === null) rmSync(path);
      else writeFileSync(path, typeof text === 'string' ? text.replaceAll('ROOT', repo) : text);
    }
  }
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.test', ...args], {
      cwd: repo,
      encoding: 'utf8',
    });
  function commit() {
    git('add', '.');
    git('commit', '-qm', 'a');
  }
  const roots = config.includes('file_roots') ? '' : 'file_roots: {base: [ROOT/salt]}\n';
  write({
    ...COMMON,
    ...first,
    '../etc/master': `root_dir: ${home}/root\npillar_roots: {base: [ROOT/pillar]}\n${roots}${config}`,
    '../grains.json': JSON.stringify(Object.fromEntries(minions.map((id) => [id, { id }]))),
  });
  git('init', '-q', '-b', 'main');
  commit();
  const options = { configDir: join(home, 'etc'), repo, from: 'HEAD', grains: join(home, 'grains.json') };
  return { home, repo, write, git, commit, impact: (more = {}) => impact({ ...options, ...more }) };
}

/** The impact of editing the working tree. */
export function impactOf(first, edits, setup = {}) {
  const repository = repositoryOf(first, setup);
  repository.write(edits);
  return repository.impact();
}

export const TEMPLATED = {
  'salt/app.sls':
    'conf:\n  file.managed:\n    - name: /etc/app.conf\n    - source: salt://app.conf\n    - template: jinja\n',
};

export const signedLines = (diff) => diff.split('\n').filter((line) => /^[-+]/.test(line));
