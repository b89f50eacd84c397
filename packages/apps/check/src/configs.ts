import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  loadMasterConfig,
  loadMinionConfig,
  loggerOf,
  type MasterConfig,
  type MinionConfig,
  readConfigFiles,
} from '@saltern/config';
import { externalPillars, externalSources, topsSources } from '@saltern/pillar';
import { loadGit, warnOfBackends } from '@saltern/tree';
import { type LooseRecord, type Place, str } from '@saltern/values';
import type { Findings } from './findings.ts';
import { pipeOf } from './templates.ts';
import type { Tools } from './tools.ts';

export type Role = 'master' | 'minion';

export interface ReadConfig {
  readonly role: Role;
  readonly config: MasterConfig | MinionConfig;
  placeOf(key: string, entry?: string): Place;
}

export const rolesIn = (configDir: string): Role[] =>
  (['master', 'minion'] as const).filter((role) =>
    [role, `${role}.d`].some((name) => existsSync(join(configDir, name))),
  );

export const isMasterless = ({ config: { settings } }: ReadConfig): boolean =>
  'file_client' in settings && settings.file_client === 'local';

/** Loads a config as its daemon would, and reports what that would warn of. One that it would refuse gives nothing. */
export async function readConfig(
  role: Role,
  configDir: string,
  overrides: LooseRecord,
  findings: Findings,
): Promise<ReadConfig | undefined> {
  const file = join(configDir, role);
  try {
    // With an id, the minion's config needs no look-up of the host's name.
    const config =
      role === 'master'
        ? loadMasterConfig({ configDir, overrides })
        : await loadMinionConfig({ configDir, overrides: { ...overrides, id: 'minion' } });
    const files = readConfigFiles(file, `${role}.d/*.conf`);
    for (const warning of config.warnings) {
      const [, where = file, line, message = warning] = /^(\/.*?)(?::(\d+))?: (.*)$/s.exec(warning) ?? [];
      const place = { file: where, line: line === undefined ? undefined : Number(line) };
      findings.add('warning', { kind: 'setting', place, subject: /'([^']+)'/.exec(message)?.[1], message });
    }
    return { role, config, placeOf: (key, entry) => files.placeOf(key, entry) ?? { file } };
  } catch (error) {
    findings.addError('setting', error);
    return undefined;
  }
}

/** The settings that say where states and pillar come from. No remote is asked and no command run. */
export async function checkTreeSettings({ config, placeOf }: ReadConfig, tools: Tools): Promise<void> {
  const { findings, knownModules, lender } = tools;
  const { settings, given } = config;
  const sources = { own: knownModules.tree, settings };
  const { fault } = lender;
  if (fault)
    findings.add('error', { kind: 'setting', place: placeOf('borrow_from'), subject: 'borrow_from', message: fault });
  for (const { kind } of externalSources(settings))
    knownModules.checkExtension(externalPillars(sources), kind, 'setting', placeOf('ext_pillar', kind));
  for (const kind of [...settings.master_tops.keys()].map(str))
    knownModules.checkExtension(topsSources(sources), kind, 'setting', placeOf('master_tops', kind));

  const log = loggerOf((_level, message) =>
    findings.add('warning', { kind: 'setting', place: placeOf('fileserver_backend'), message }),
  );
  warnOfBackends(settings, log);
  try {
    new (await loadGit()).GitSources(settings, log);
  } catch (error) {
    findings.addError('setting', error, placeOf(given.has('gitfs_remotes') ? 'gitfs_remotes' : 'ext_pillar'));
  }
  try {
    pipeOf(settings.renderer, tools, placeOf('renderer'));
  } catch (error) {
    findings.addError('renderer', error, placeOf('renderer'));
  }
  for (const setting of ['file_roots', 'pillar_roots'] as const) {
    for (const [saltenv, folders] of given.has(setting) ? settings[setting] : []) {
      for (const folder of folders.filter((path) => !/[*?[]|__env__/.test(path) && !existsSync(path))) {
        const message = `The folder ${folder} of ${setting} is not on this machine`;
        findings.add('warning', { kind: 'setting', place: placeOf(setting, saltenv), subject: setting, message });
      }
    }
  }
}
