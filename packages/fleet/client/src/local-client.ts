import { loadMasterConfig } from '@saltern/config';
import { splitArguments } from '@saltern/jobs';
import { type Loose, type LooseRecord, mapping, type Plain, toPlain, toValue } from '@saltern/values';
import type { Credentials } from './credentials.ts';
import { currentUser, MasterSocket } from './master-socket.ts';
import { LEFT_OUT, noReturnText } from './no-return.ts';
import {
  type Call,
  type Condition,
  isAtWork,
  type JobRequest,
  type JobUpdate,
  type RolloutOptions,
  type UndoStage,
} from './protocol.ts';

export interface JobOptions extends Omit<RolloutOptions, 'healthCheck' | 'batch' | 'maxFailures'> {
  /** `glob`, the default, or `list`, `pcre`, `grain`, `pillar`, `compound`, `nodegroup` and so on. */
  readonly targetType?: string;
  /** What separates the keys of a grain or pillar target. */
  readonly delimiter?: string;
  /** The function's keyword arguments. */
  readonly kwargs?: LooseRecord;
  /** Any data to store with the job. */
  readonly metadata?: Loose;
  readonly returners?: readonly string[];
  /** As `salt --timeout`. */
  readonly timeoutSeconds?: number;
  readonly batch?: string | number;
  readonly maxFailures?: string | number;
  /** A function and its arguments. */
  readonly healthCheck?: readonly [string, ...Loose[]];
}

/** How a job ended for one minion. It has this shape for every minion, in batches or not. */
export interface MinionResult<T = Plain> {
  readonly minion: string;
  readonly jid: string;
  readonly condition: Condition;
  /** The function's result when the condition is `returned`; else a sentence that says why there is none. */
  readonly return: T | string;
  readonly retcode: number;
  /** It returned with status 0, and passed its health check if there was one. No undo was called for. */
  readonly success: boolean;
  /** What `undoOnFailure` made of its run. */
  readonly undo?: UndoStage;
  /** It was drained, and not restored. */
  readonly isDrained?: boolean;
}

type Target = string | readonly string[];

const callOf = (fun: string, args: readonly Loose[]): Call => ({ fun, ...splitArguments(args) });

function requestOf(target: Target, fun: string, args: readonly Loose[], options: JobOptions): JobRequest {
  const { kwargs, metadata, batch, maxFailures, healthCheck, targetType, ...rest } = options;
  return {
    ...rest,
    target,
    targetType: targetType ?? (typeof target === 'string' ? 'glob' : 'list'),
    calls: [callOf(fun, [...args, mapping({ ...kwargs, __kwarg__: true })])],
    compound: false,
    user: currentUser(),
    metadata: metadata === undefined ? undefined : toValue(metadata),
    batch: batch?.toString(),
    maxFailures: maxFailures?.toString(),
    healthCheck: healthCheck && callOf(healthCheck[0], healthCheck.slice(1)),
  };
}

/** Gives each minion's result once nothing more will be learnt of it. */
async function* resultsOf<T>(updates: AsyncIterable<JobUpdate>): AsyncGenerator<MinionResult<T>> {
  const open = new Map<string, MinionResult<T>>();
  const given = new Set<string>();
  let [jid, mayUndo] = ['', false];
  for await (const update of updates) {
    if (update.type === 'accepted') {
      [jid, mayUndo] = [update.jid ?? '', update.mayUndo === true];
      for (const minion of update.leftOut ?? [])
        yield { minion, jid, condition: 'skipped', return: LEFT_OUT as T, retcode: 1, success: false };
    }
    if (update.type !== 'target' || given.has(update.minion)) continue;
    const { minion, condition, failed, hold, value, retcode, undo, isDrained } = update;
    const isReturn = condition === 'returned' || condition === 'interrupted';
    const earlier = isReturn ? open.get(minion) : undefined;
    const returned = value === undefined ? earlier?.return : (toPlain(value) as T);
    const result = {
      minion,
      jid,
      condition,
      return:
        returned === undefined ? (noReturnText(condition, jid) ?? 'The job was not sent to this minion') : returned,
      retcode: retcode ?? earlier?.retcode ?? 1,
      success: condition === 'returned' && !failed && !undo,
      ...(undo && { undo }),
      ...(isDrained && { isDrained }),
    };
    open.set(minion, result);
    if (mayUndo || isAtWork(hold) || ['running', 'silent', 'parked', 'waiting'].includes(condition)) continue;
    open.delete(minion);
    given.add(minion);
    yield result;
  }
  yield* open.values();
}

export interface ClientOptions {
  /** The folder of the `master` config file; else `SALT_CONFIG_DIR`, else `/etc/salt`. */
  readonly configDir?: string;
  /** Acts as a user of `external_auth`, and not as the user of this process. */
  readonly login?:
    | { readonly eauth: string; readonly username: string; readonly password: string }
    | { readonly token: string };
}

/** Sends jobs through the master that runs on this machine, as the `salt` command does. */
export class LocalClient {
  private readonly socket: MasterSocket;

  constructor({ configDir, login }: ClientOptions = {}) {
    const credentials: Credentials | undefined =
      login && ('token' in login ? { ...login, kind: 'token' } : { ...login, kind: 'password' });
    this.socket = new MasterSocket(loadMasterConfig({ configDir }).settings.sock_dir, { credentials });
  }

  /** Each minion's return by its id. A minion without one has the sentence that says why. */
  async cmd<T = Plain>(
    target: Target,
    fun: string,
    args: readonly Loose[] = [],
    options: JobOptions = {},
  ): Promise<Record<string, T | string>> {
    const returns: [string, T | string][] = [];
    for await (const result of this.cmdIter<T>(target, fun, args, options))
      returns.push([result.minion, result.return]);
    return Object.fromEntries(returns);
  }

  /** One result for every targeted minion, as they come. Leaving the loop does not stop the job. */
  cmdIter<T = Plain>(
    target: Target,
    fun: string,
    args: readonly Loose[] = [],
    options: JobOptions = {},
  ): AsyncGenerator<MinionResult<T>> {
    return resultsOf<T>(this.socket.follow(requestOf(target, fun, args, options)));
  }

  /** The job's id, as soon as it is stored; `undefined` when no minion matched. */
  async cmdAsync(
    target: Target,
    fun: string,
    args: readonly Loose[] = [],
    options: JobOptions = {},
  ): Promise<string | undefined> {
    const accepted = await this.socket.ask('submit', { job: requestOf(target, fun, args, options), watch: false });
    return accepted.type === 'accepted' ? accepted.jid : undefined;
  }

  /** The results of an earlier job, waiting for those that are still to come. */
  results<T = Plain>(jid: string): AsyncGenerator<MinionResult<T>> {
    return resultsOf<T>(this.socket.follow(jid));
  }

  /** What a runner returns, as from `salt-run`. */
  async runner<T = Plain>(fun: string, ...args: Loose[]): Promise<T> {
    return toPlain((await this.socket.ask('runner', { ...callOf(fun, args), user: currentUser() })).value) as T;
  }
}
