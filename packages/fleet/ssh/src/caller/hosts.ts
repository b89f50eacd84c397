import { currentUser } from '@saltern/client';
import { filteredLog, type Logger, type MasterConfig } from '@saltern/config';
import { type Call, nextJid } from '@saltern/jobs';
import { loadWithoutDaemon } from '@saltern/master';
import { describeError, isMapping, type Mapping, str, UserError, type Value } from '@saltern/values';
import { type LoginOptions, withLogin } from '../client/login.ts';
import { defaultKey } from '../client/own-files.ts';
import { runRaw } from '../client/raw.ts';
import type { RemoteShell } from '../client/shell.ts';
import type { RosterHost } from '../roster/host.ts';
import type { Roster } from '../roster/roster.ts';
import { RuntimeSupply } from '../runtime/supply.ts';
import { converse, type Handlers } from './conversation.ts';
import { BrokenRuntimeError, launch } from './launch.ts';
import type { RosterMine } from './mine.ts';
import type { HostOutcome } from './outcome.ts';
import type { Trees } from './trees.ts';

/** As Salt calls it. Its one argument is a line for the login shell. */
export const RAW_FUNCTION = 'ssh._raw';

interface HostsOptions extends Pick<LoginOptions, 'deploysKey'> {
  readonly config: MasterConfig;
  readonly log: Logger;
  readonly roster: Roster;
  /** The command that calls `runRenderWorker`. */
  readonly workerCommand: readonly string[];
  /** Each job gets a `thin_dir` of its own. */
  readonly hasRandomFolder?: boolean;
  /** Under those of `ssh_minion_opts` and the roster. */
  readonly minionSettings?: Mapping;
}

interface HostJob {
  readonly call: Call;
  readonly jid?: string;
  readonly mustBeUndoable?: boolean;
  /** Asked when all is ready. With a no, nothing is run. */
  mayStart?(): boolean;
  readonly signal?: AbortSignal;
  /** In place of those for the mine. */
  readonly requests?: Handlers;
}

const merged = (...layers: (Value | undefined)[]): Mapping =>
  new Map(layers.flatMap((layer) => (isMapping(layer) ? [...layer] : [])));

/** Runs jobs on a roster's hosts, each over a connection of its own. */
export class Hosts {
  readonly supply: RuntimeSupply;
  private readonly defaultKey?: string;
  private trees?: Promise<Trees>;
  private mine?: Promise<RosterMine>;

  constructor(readonly options: HostsOptions) {
    this.supply = new RuntimeSupply(options.config.settings);
    this.defaultKey = defaultKey(options.config.settings, options.log);
  }

  withShell<T>(
    host: RosterHost,
    work: (shell: RemoteShell) => Promise<T>,
    more: { isRaw?: boolean; signal?: AbortSignal } = {},
  ): Promise<T> {
    const { config, deploysKey } = this.options;
    return withLogin(this.withKey(host), { settings: config.settings, deploysKey, ...more }, work);
  }

  /** It never rejects. */
  async run(host: RosterHost, job: HostJob): Promise<HostOutcome> {
    let hasStarted = false;
    const start = (): void => {
      hasStarted = job.mayStart?.() ?? true;
      if (!hasStarted) throw new UserError('The job was withdrawn');
    };
    const attempt = (isAfresh: boolean) => this.runFunction(host, job, start, isAfresh);
    try {
      if (job.call.fun === RAW_FUNCTION) return await this.runRaw(host, job, start);
      return await attempt(false).catch((error) =>
        error instanceof BrokenRuntimeError ? attempt(true) : Promise.reject(error),
      );
    } catch (error) {
      return { condition: hasStarted ? 'interrupted' : 'not_connected', value: describeError(error), retcode: 1 };
    }
  }

  async close(): Promise<void> {
    (await this.trees)?.close();
  }

  private withKey(host: RosterHost): RosterHost {
    return { priv: this.defaultKey, ...host };
  }

  private async runRaw(host: RosterHost, { call }: HostJob, start: () => void): Promise<HostOutcome> {
    if (this.options.deploysKey || host.ssh_pre_hook) await this.withShell(host, async () => {}, { isRaw: true });
    start();
    const result = await runRaw(this.withKey(host), this.options.config.settings, str(call.args[0] ?? ''));
    return { ...result, condition: 'returned' };
  }

  private runFunction(listed: RosterHost, job: HostJob, start: () => void, isAfresh: boolean): Promise<HostOutcome> {
    const { config, hasRandomFolder } = this.options;
    const thin_dir =
      listed.thin_dir ?? (hasRandomFolder ? `/var/tmp/.${Math.random().toString(36).slice(2)}` : undefined);
    const wipes = (config.settings.ssh_wipe || hasRandomFolder === true) && !listed.disable_wipe;
    const work = async (shell: RemoteShell): Promise<HostOutcome> => {
      await launch(shell, this.supply, { fun: job.call.fun, wipes, isAfresh });
      start();
      const result = await this.giveOrder(shell, job);
      if (result && !wipes) return { ...result, condition: 'returned' };
      const status = await shell.end();
      if (result) return { ...result, condition: 'returned' };
      throw new UserError(`The connection was lost during the job, which may be half done: ${shell.whyEnded(status)}`);
    };
    // Done while ssh signs in. A fault shows when the result is needed.
    setImmediate(() =>
      Promise.allSettled([this.openTrees(), this.supply.for({ architecture: process.arch, libc: 'glibc' })]),
    );
    return this.withShell({ ...listed, thin_dir }, work, { signal: job.signal });
  }

  private async giveOrder({ host, ssh }: RemoteShell, job: HostJob) {
    const { config, log } = this.options;
    const { ssh_minion_opts, ssh_grains, log_level, log_level_logfile } = config.settings;
    const { id } = host;
    const settings = merged(this.options.minionSettings, ssh_minion_opts, host.minion_opts);
    const fixedGrains = merged(ssh_grains, host.grains);
    settings.set('grains', merged(settings.get('grains'), fixedGrains));
    settings.set(
      'mine_functions',
      merged(config.given.get('mine_functions'), settings.get('mine_functions'), host.mine_functions),
    );

    const trees = await this.openTrees();
    const served = trees.serve(id, fixedGrains);
    const readMine: Handlers['readMine'] = async (query) => ({
      entries: await (await this.openMine()).read(query, id, served.grains()),
    });
    const changeMine: Handlers['changeMine'] = async (change) => {
      const configured = merged(served.pillar().get('mine_functions'), settings.get('mine_functions'));
      (await this.openMine()).change(change, id, [...configured.keys()].map(str));
      return {};
    };
    const order = {
      id,
      jid: job.jid ?? nextJid('own'),
      call: { ...job.call, args: [...job.call.args] },
      user: currentUser(),
      mustBeUndoable: job.mustBeUndoable,
      settings,
      mayHaveCode: await trees.mayHaveCode(),
      isVerbose: [log_level, log_level_logfile].some((level) =>
        /^(all|garbage|trace|debug|profile|info)$/.test(level ?? ''),
      ),
    };
    return converse(ssh.process, order, {
      onKey: served.onKey,
      requests: { ...served.requests, ...(job.requests ?? { readMine, changeMine }) },
      log: filteredLog(log.child({ minion: id }), (message) => `${id}: ${message}`),
    });
  }

  private openTrees(): Promise<Trees> {
    const { config, log, workerCommand } = this.options;
    this.trees ??= Promise.all([import('./trees.ts'), loadWithoutDaemon()]).then(
      ([{ Trees }, master]) => new Trees(config, log, master, workerCommand),
    );
    return this.trees;
  }

  private openMine(): Promise<RosterMine> {
    const { roster, config, log } = this.options;
    const call = { fun: 'mine.update', args: [], kwargs: new Map() };
    this.mine ??= import('./mine.ts').then(
      ({ RosterMine }) => new RosterMine(roster, config, log, (host, requests) => this.run(host, { call, requests })),
    );
    return this.mine;
  }
}
