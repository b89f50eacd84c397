import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { loadMinionConfig, loggerOf } from '@saltern/config';
import { splitArguments } from '@saltern/jobs';
import { keywords, openMinion } from '@saltern/minion';
import { toPlain } from '@saltern/values';
import { scratchFolder, writeFiles } from './scratch.ts';

export { keywords };

/**
 * A masterless minion in this process, in a folder that lasts for one test. Its config is in `etc/`, its states in
 * `salt/` and its pillar in `pillar/`; `ROOT` in a file's text stands for the folder.
 */
export async function scratchMinion(files = {}, settings = {}) {
  const root = scratchFolder(files);
  mkdirSync(join(root, 'pillar'), { recursive: true });
  const roots = { file_roots: { base: [join(root, 'salt')] }, pillar_roots: { base: [join(root, 'pillar')] } };
  const overrides = {
    id: 'minion1',
    root_dir: root,
    file_client: 'local',
    enable_fqdns_grains: false,
    ...roots,
    ...settings,
  };
  const logged = [];
  const log = loggerOf((level, message) => logged.push(`${level}: ${message}`));
  const minion = await openMinion(await loadMinionConfig({ configDir: join(root, 'etc'), overrides }), log);

  /** The whole outcome, with `value` as plain data. */
  async function run(fun, ...args) {
    const outcome = await minion.run({ fun, ...splitArguments(args) });
    return { ...outcome, value: toPlain(outcome.value) };
  }

  async function call(fun, ...args) {
    const { value, fault } = await run(fun, ...args);
    if (fault) throw new Error(value);
    return value;
  }

  /** The result of one state. */
  async function state(fun, args) {
    const results = await call('state.single', fun, keywords(args));
    if (Array.isArray(results)) throw new Error(results.join('\n'));
    return Object.values(results)[0];
  }

  return { root, logged, run, call, state, write: (more) => writeFiles(root, more) };
}
