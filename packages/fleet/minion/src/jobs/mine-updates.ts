import { nextJid } from '@saltern/jobs';
import { describeError, str, timerMs, UserError } from '@saltern/values';
import type { AssembledMinion } from '../assemble.ts';
import { Journal } from './journal.ts';
import { runInProcess } from './supervise.ts';

/** Runs `mine.update` at the first sign-in and then every `mine_interval`, as a job of the minion's own. */
export class MineUpdates {
  private timer?: NodeJS.Timeout;
  private isUpdating = false;
  private isSent = false;

  constructor(
    private readonly minion: AssembledMinion,
    private readonly command: readonly string[],
  ) {}

  /** At each sign-in. */
  begin(isNewToTheMaster: boolean): void {
    const { mine_enabled, mine_interval } = this.minion.config.settings;
    if (!mine_enabled) return;
    const everyMs = timerMs(Math.max(mine_interval * 60_000, 1000));
    this.timer ??= setInterval(() => void this.update(), everyMs).unref();
    if (isNewToTheMaster || !this.isSent) void this.update();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private async update(): Promise<void> {
    if (this.isUpdating) return;
    this.isUpdating = true;
    const { config, log, grains, upstream } = this.minion;
    const journal = new Journal(config.settings);
    const jid = nextJid('own');
    try {
      this.isSent = true;
      // Most minions have no mine, and should not start a process to learn that.
      if (config.settings.mine_functions.size === 0 && !(await upstream.pillar({}, 'kept')).has('mine_functions'))
        return;
      const calls = [{ fun: 'mine.update', args: [], kwargs: new Map() }];
      const offer = { jid, calls, compound: false, user: 'root', target: config.settings.id, targetType: 'glob' };
      const { value, retcode } = await runInProcess(offer, {
        config,
        journal,
        command: this.command,
        baseGrains: await grains.base(),
      });
      journal.forget(jid);
      if (retcode !== 0) throw new UserError(str(value));
    } catch (error) {
      this.isSent = false;
      log.warn(`The mine was not updated: ${describeError(error)}`);
    } finally {
      this.isUpdating = false;
    }
  }
}
