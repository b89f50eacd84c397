import { createLogger, loadMinionConfig } from '@saltern/config';
import { splitArguments } from '@saltern/jobs';
import { type Loose, type LooseRecord, type Plain, str, toPlain, UserError } from '@saltern/values';
import { type Minion, openMinion } from './open-minion.ts';

export interface CallerOptions {
  /** The folder of the `minion` config file; else `SALT_CONFIG_DIR`, else `/etc/salt`. */
  readonly configDir?: string;
  /** Runs without a master, as `salt-call --local` does. */
  readonly local?: boolean;
  /** Minion settings that win over the config files. */
  readonly settings?: LooseRecord;
}

/** What a function gave, with the exit status that its job would have had. */
export interface CallResult<T = Plain> {
  readonly return: T;
  readonly retcode: number;
  readonly success: boolean;
}

/** Marks the keyword arguments of a call: `caller.cmd('state.apply', 'web', keywords({ test: true }))`. */
export const keywords = (named: LooseRecord): LooseRecord => ({ ...named, __kwarg__: true });

/** Runs a minion's functions in this process, as `salt-call` does. Each call sees what the ones before it changed. */
export class Caller {
  private minion?: Promise<Minion>;
  private callsUnderWay = 0;

  constructor(private readonly options: CallerOptions = {}) {}

  /** What the function returns. Rejects when it is unknown, is given wrong arguments or raises an error. */
  async cmd<T = Plain>(fun: string, ...args: Loose[]): Promise<T> {
    return (await this.run<T>(fun, ...args)).return;
  }

  /** The same as `cmd`, under its other name in Salt. */
  function<T = Plain>(fun: string, ...args: Loose[]): Promise<T> {
    return this.cmd<T>(fun, ...args);
  }

  /** As `cmd`, and tells whether the function succeeded: a failed state or command is a result, not an error. */
  async run<T = Plain>(fun: string, ...args: Loose[]): Promise<CallResult<T>> {
    this.minion ??= this.open();
    const minion = await this.minion;
    this.callsUnderWay++;
    try {
      const { value, retcode, success, fault } = await minion.run({ fun, ...splitArguments(args) });
      if (fault) throw new UserError(str(value));
      return { return: toPlain(value) as T, retcode, success };
    } finally {
      // An open session would keep the program from ending.
      if (--this.callsUnderWay === 0) await minion.close();
    }
  }

  private async open(): Promise<Minion> {
    const { configDir, local, settings } = this.options;
    const config = await loadMinionConfig({
      configDir,
      overrides: { __cli: 'salt-call', ...settings, ...(local && { file_client: 'local' }) },
    });
    const log = createLogger({ level: config.settings.log_level, format: config.settings.log_format });
    for (const warning of config.warnings) log.warn(warning);
    return openMinion(config, log);
  }
}
