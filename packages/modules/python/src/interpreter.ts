import { AsyncLocalStorage } from 'node:async_hooks';
import { ArgumentError } from '@saltern/arguments';
import type { Logger, MinionSettings } from '@saltern/config';
import { pythonAt } from '@saltern/registry';
import {
  describeError,
  type Loose,
  type LooseRecord,
  type Mapping,
  mapping,
  toValue,
  UserError,
  type Value,
} from '@saltern/values';
import { type PythonMessage, PythonProcess } from './child-process.ts';
import { PythonError } from './python-error.ts';
import { answerLibrary } from './salt/answers.ts';

type PythonSettings = Pick<MinionSettings, 'python_executable' | 'python_timeout' | 'borrow_from'>;

/** The user's Python files by path, such as `_modules/shop.py`. A new map means that they are loaded afresh. */
export type PythonFiles = Map<string, string>;

/** Whom Python works for during one call. */
export interface Caller {
  readonly log: Logger;
  /** The calls of one job share `__context__`. Empty outside a job. */
  readonly jid: string;
  /** In place of `python_timeout`. */
  readonly limitSeconds?: number;
  answer(question: string, details: Value[]): Promise<Loose>;
}

export interface Returned {
  readonly value: Value;
  /** What it left in `__context__['retcode']`. */
  readonly retcode: Value;
}

/** A time during which Python waits for an answer, and so can take another call. */
interface Turn {
  readonly child: PythonProcess;
  readonly depth: number;
  isOpen: boolean;
  nested?: Promise<unknown>;
}

const MOST_PROCESSES = 16;
const DEEPEST_NESTING = 40;

/**
 * Runs calls in Python. A call that Python itself has led to goes to the process that waits for it. One that only
 * happens at the same time, as with `parallel: True`, gets another, so that neither can stall or crash the other.
 */
export class Interpreter {
  private readonly turns = new AsyncLocalStorage<Turn>();
  /** Each with the files that it has been sent, oldest first. */
  private readonly children = new Map<PythonProcess, PythonFiles | undefined>();
  private readonly busy = new Map<PythonProcess, Promise<unknown>>();

  constructor(private readonly settings: PythonSettings) {}

  /** Rejects with a `PythonError` for an exception, and with a `UserError` for a crash or a hang. */
  async call(operation: string, details: LooseRecord, files: PythonFiles, caller: Caller): Promise<Returned> {
    const turn = this.turns.getStore();
    const depth = (turn?.depth ?? 0) + 1;
    if (depth > DEEPEST_NESTING) throw new UserError(`Calls into Python are nested more than ${DEEPEST_NESTING} deep`);
    const work = async (child: PythonProcess): Promise<Returned> => {
      if (this.children.get(child) !== files) await this.converse(child, depth, caller, 'files', { sources: files });
      if (child.isAlive) this.children.set(child, files);
      return this.converse(child, depth, caller, operation, details);
    };
    if (turn?.isOpen && !turn.nested && turn.child.isAlive) {
      const nested = work(turn.child).finally(() => {
        turn.nested = undefined;
      });
      turn.nested = nested.catch(() => {});
      return nested;
    }
    // One that is nested must not wait, since those that it would wait for may be waiting for it.
    while (!turn && this.busy.size >= MOST_PROCESSES) await Promise.race(this.busy.values());
    const child = [...this.children.keys()].find((one) => one.isAlive && !this.busy.has(one)) ?? this.start();
    const done = work(child).finally(() => this.busy.delete(child));
    this.busy.set(
      child,
      done.catch(() => {}),
    );
    return done;
  }

  /** Ends the processes that have no call. A later call starts another. */
  async rest(): Promise<void> {
    if (this.busy.size === 0) this.turns.disable();
    await Promise.all([...this.children.keys()].map((child) => (this.busy.has(child) ? undefined : child.stop())));
  }

  private start(): PythonProcess {
    const { python_executable: own, borrow_from: lender } = this.settings;
    const child = new PythonProcess(lender === undefined ? own : pythonAt(lender), lender !== undefined);
    this.children.set(child, undefined);
    void child.ended.then(() => this.children.delete(child));
    return child;
  }

  /** Only the time that Python has the word counts against the limit: a `cmd.run` of its asking may take hours. */
  private async converse(
    child: PythonProcess,
    depth: number,
    caller: Caller,
    operation: string,
    details: LooseRecord,
  ): Promise<Returned> {
    const seconds = caller.limitSeconds ?? this.settings.python_timeout;
    const whose = caller.limitSeconds === undefined ? ", the limit of 'python_timeout'" : '';
    const reason = `was stopped after ${seconds} seconds${whose}`;
    let leftMs = seconds * 1000 || Infinity;
    let message: PythonMessage = ['call', caller.jid, process.umask(), operation, mapping(details)];
    for (;;) {
      const began = performance.now();
      const [kind, first = null, ...others] = await child.exchange(message, caller.log, { ms: leftMs, reason });
      leftMs -= performance.now() - began;
      if (kind === 'result') return { value: first, retcode: others[0] ?? null };
      if (kind === 'fault') throw new PythonError(first as Mapping);
      const turn: Turn = { child, depth, isOpen: true };
      message = await this.turns.run(turn, () => answerTo(caller, first as string, others));
      turn.isOpen = false;
      await turn.nested;
    }
  }
}

async function answerTo(caller: Caller, question: string, details: Value[]): Promise<PythonMessage> {
  try {
    return [
      'answer',
      toValue(question === 'library' ? answerLibrary(details) : await caller.answer(question, details)),
    ];
  } catch (error) {
    return [
      'refusal',
      error instanceof ArgumentError ? 'SaltInvocationError' : 'CommandExecutionError',
      describeError(error),
    ];
  }
}
