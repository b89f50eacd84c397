import type { Context } from '@saltern/kit';

export type Action = 'start' | 'stop' | 'restart' | 'reload' | 'force-reload';

/** A static service has no say in whether it starts at boot: other units pull it in. */
export type BootSetting = 'enabled' | 'disabled' | 'static';

export interface Run {
  /** It changes when the service dies and the manager starts it again. */
  /** Absent while it has no process, and is about to get another. */
  readonly id?: string;
  /** The service itself says when it has started, so a start that succeeded has got that far. */
  readonly reportsReady: boolean;
}

/** An init system. What changes the machine takes a full context, so a state cannot call it while it inspects. */
export interface ServiceManager {
  /** systemd is installed but has not booted this machine, as in a chroot or an image that is being built. */
  readonly offline: boolean;
  /** Whether it can mask a service. */
  readonly masking?: boolean;
  isAvailable(name: string): Promise<boolean>;
  isRunning(name: string): Promise<boolean>;
  /** On its way up, as is a unit that keeps failing and being restarted: it neither runs nor is dead. */
  isStarting?(name: string): Promise<boolean>;
  /** All that run, instances of templates included, where one question can tell. */
  listRunning?(): Promise<string[]>;
  /** Whether it is a unit that runs once, and did so without a fault. */
  endedWell?(name: string): Promise<boolean>;
  /** Of a service whose process runs, where the manager keeps track of that. */
  currentRun?(name: string): Promise<Run | undefined>;
  /** Whether its definition has changed since the manager read it. */
  isOutdated?(name: string): Promise<boolean>;
  bootSetting(name: string): Promise<BootSetting>;
  /** Every service, with `masked` for those that are. */
  list(): Promise<ReadonlyMap<string, BootSetting | 'masked'>>;
  /** Whether it worked. systemd, which can say why not, throws a `UserError` instead. */
  control(context: Context, action: Action, name: string, noBlock?: boolean): Promise<boolean>;
  setEnabled(context: Context, name: string, enabled: boolean): Promise<void>;
}
