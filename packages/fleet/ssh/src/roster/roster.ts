import { lookup } from 'node:dns/promises';
import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Logger, type MasterConfig, throwWithoutPasswords } from '@saltern/config';
import { readIfPresent } from '@saltern/disk';
import type { Targeting } from '@saltern/jobs';
import { parseTarget, TimeLimit } from '@saltern/targeting';
import { mapping, repr, str, UserError } from '@saltern/values';
import { readFlatRoster } from './flat.ts';
import { hostOf, type RosterEntry, type RosterHost } from './host.ts';
import { expandHome, readSshConfigRoster } from './ssh-config.ts';

/** The hosts that ssh can reach, by id. */
export class Roster {
  private readonly warned = new Set<string>();

  private constructor(
    private readonly entries: ReadonlyMap<string, RosterEntry>,
    /** Where they were looked for. */
    readonly files: readonly string[],
    private readonly config: MasterConfig,
    private readonly log: Logger,
  ) {}

  static async read(config: MasterConfig, log: Logger): Promise<Roster> {
    const { roster, roster_file, ssh_config_file = '~/.ssh/config', config_dir } = config.settings;
    const [entries, files]: [[string, RosterEntry][], string[]] = [[], []];
    for (const kind of roster.split(',').map((name) => name.trim())) {
      if (kind !== 'flat' && kind !== 'sshconfig')
        throw new UserError(`Saltern has no roster '${kind}', only flat and sshconfig`);
      const named = kind === 'flat' ? roster_file : ssh_config_file;
      const file = named ? resolve(expandHome(named)) : join(config_dir, 'roster');
      if (existsSync(file) ? statSync(file).isDirectory() : named)
        throw new UserError(`Roster file "${file}" not found`);
      files.push(file);
      const bytes = readIfPresent(file) ?? new Uint8Array();
      const found =
        kind === 'flat'
          ? await readFlatRoster(file, bytes, config, log).catch(throwWithoutPasswords)
          : readSshConfigRoster(file);
      entries.push(...found);
    }
    return new Roster(new Map(entries), files, config, log);
  }

  /** A fault in the entry of any that match is thrown, before one of them is reached. */
  select(targeting: Targeting): RosterHost[] {
    return this.idsOf(targeting).map((id) => this.listed(id));
  }

  /** For a target that an operator has typed. It may be `USER@ID`, or if no id matches, `[USER@]NAME` of any host. */
  async selectTyped(targeting: Targeting): Promise<RosterHost[]> {
    const { target, targetType } = targeting;
    const names = targetType === 'glob' || targetType === 'list' ? [target].flat() : [];
    const withUser = names.flatMap((name) => {
      const [, user, id = ''] = /^(.+)@(.+)$/.exec(name) ?? [];
      return this.entries.has(id) && !this.entries.has(name) ? this.listed(id, user) : [];
    });
    const listed = [...new Map([...this.select(targeting), ...withUser].map((host) => [host.id, host])).values()];
    const hosts = listed.length > 0 ? listed : (await Promise.all(names.map((name) => this.unlisted(name)))).flat();
    const ids = new Set(hosts.map(({ id }) => id));
    const missing =
      targetType === 'list' ? names.filter((name) => !ids.has(name) && !ids.has(name.replace(/.*@/, ''))) : [];
    if (missing.length > 0) this.log.warn(`Not in the roster: ${missing.join(', ')}`);
    return hosts;
  }

  private listed(id: string, user?: string): RosterHost {
    const entry = this.entries.get(id) as RosterEntry;
    const keys = new Map([...this.config.settings.roster_defaults, ...entry.keys, ...mapping({ user })]);
    return this.host(id, { ...entry, keys });
  }

  private async unlisted(name: string): Promise<RosterHost[]> {
    const [, user, host] = /^(?:(.+)@)?(\w[\w.:-]*)$/.exec(name) ?? [];
    if (host === undefined || !(await lookup(host).catch(() => undefined))) return [];
    return [this.host(host, { keys: mapping({ host, user }), placeOf: () => undefined })];
  }

  private host(id: string, entry: RosterEntry): RosterHost {
    const warn = (message: string): void => {
      if (!this.warned.has(message)) this.log.warn(message);
      this.warned.add(message);
    };
    return hostOf(id, entry, this.config.settings, { warn });
  }

  private idsOf({ target, targetType }: Targeting): string[] {
    if (targetType === 'nodegroup') {
      const members = this.config.settings.ssh_list_nodegroups.get(str(target as string));
      if (members === undefined) throw new UserError(`'ssh_list_nodegroups' has no group ${repr(String(target))}`);
      const ids = [members ?? []].flat().flatMap((member) => str(member).split(/\s*,\s*/));
      return this.idsOf({ target: ids, targetType: 'list' });
    }
    const parsed = parseTarget(target, targetType, { timeLimit: new TimeLimit() });
    return [...this.entries.keys()].filter((id) => {
      const matches = parsed.matches({ id, grains: undefined, pillar: undefined });
      if (matches !== undefined) return matches;
      throw new UserError("A roster's hosts can be targeted only by their ids, not by grains, pillar or addresses");
    });
  }
}
