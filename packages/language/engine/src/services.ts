import type { HandedDownSettings } from '@saltern/config';
import type { Mapping, Value } from '@saltern/values';

export interface PillarRequest {
  readonly saltenv?: string;
  readonly pillarenv?: string;
  /** `pillar=` from the command line, merged over the result. */
  readonly override?: Mapping;
  /** The master must not answer from its `pillar_cache`. */
  readonly isRefresh?: boolean;
}

/** The minion's own sealing key. */
export interface Secrets {
  seal(plaintext: string): Promise<string>;
  /**
   * Replaces each token in the text by its plaintext, which `onOpened` is told of, so that it can be redacted.
   * For the engine alone. Throws a `UserError` for a token that does not open.
   */
  open(text: string, onOpened: (plaintext: string) => void): Promise<string>;
}

export interface SyncRequest {
  /** Such as `modules` and `grains`, or `all`. */
  readonly kinds: readonly string[];
  /** A later one's file replaces an earlier one's. Without any, `base` and those that the top file gives. */
  readonly saltenvs?: readonly string[];
  /** Whether to collect the grains again. Without it, only if their code changed. */
  readonly refresh?: boolean;
  /** In place of `extmod_whitelist` and `extmod_blacklist`. */
  readonly whitelist?: Value;
  readonly blacklist?: Value;
}

export interface SaltclassQuery {
  readonly view: 'tree' | 'explain';
  readonly key?: string;
}

export interface RunningJob {
  readonly jid: string;
  readonly pid: number;
  /** What `saltutil.running` shows of it. */
  readonly description: Mapping;
  /** Signals the job's process and the commands that it is running. */
  signal(signal: number): void;
}

export interface MineEntry {
  readonly name: string;
  readonly value: Value;
  /** The minions that may read it; without this, all. */
  readonly allow?: { readonly target: string | string[]; readonly type: string };
}

interface PeerCall {
  readonly call: { readonly fun: string; readonly args: readonly Value[]; readonly kwargs: Mapping };
  readonly timeoutSeconds: number;
}

interface PeerReturn {
  readonly minion: string;
  readonly value: Value;
  readonly retcode: number;
  readonly outputter?: string;
}

/** What only a master can do for a minion. */
export interface MasterServices {
  sendEvent(tag: string, data: Value): Promise<void>;
  /** Removes this minion's entries of these names, or all, and then stores the new ones. */
  changeMine(change: { readonly remove: string[] | 'all'; readonly store: MineEntry[] }): Promise<void>;
  /** By name, and under each by minion, the entries of the targeted minions that this one may read. */
  readMine(query: {
    readonly target: string | string[];
    readonly type: string;
    readonly names: string[];
  }): Promise<Mapping>;
  /** Runs a function on other minions, once at most. With a `refusal`, `peer` did not allow it, and nothing ran. */
  publish(
    job: PeerCall & { readonly target: string | string[]; readonly targetType: string; readonly returners?: string[] },
  ): Promise<{ readonly jid?: string; readonly refusal?: string; readonly returns: readonly PeerReturn[] }>;
  /** The same for a runner, and `peer_run`. */
  runner(run: PeerCall): Promise<{ readonly refusal?: string; readonly value: Value; readonly success: boolean }>;
  /** Sends a file to this minion's folder on the master, under a relative path. */
  push(path: string, chunks: AsyncIterable<Uint8Array>): Promise<void>;
  /** Deletes this minion's key, and so ends its sessions. False if the master does not allow that. */
  revokeKey(): Promise<boolean>;
  /** Signs in once more, which hands the master a key that was just rotated. */
  signInAnew?(): Promise<void>;
  /** Of the built-in runners, by name. */
  runnerDocs(): Promise<Mapping>;
  /**
   * Only in a rollout, which then waits for the minion's next boot. Gives the means to take that back, for a reboot
   * that could not be begun.
   */
  announceReboot?(delaySeconds: number): Promise<() => void>;
  /** The settings that the master has for state runs, as they came with the latest pillar. */
  stateSettings?(): HandedDownSettings;
  /**
   * For a job of the daemon: the keys that restrict jobs, from the minion's latest pillar. They are kept on the minion,
   * so they hold while the master is away.
   */
  restrictions?(): Mapping;
  /** Says which state the job has reached. It is sent when it can be, and never waited for. */
  reportProgress(progress: { readonly state: string; readonly done: number; readonly total: number }): void;
}
