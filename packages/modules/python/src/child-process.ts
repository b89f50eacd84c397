import { Child, ChildEndedError, type Timeout } from '@saltern/channel';
import { type Logger, type Severity, silentLog } from '@saltern/config';
import { errorCode, messageOf, str, UserError, type Value } from '@saltern/values';
import { BOOT_COMMAND, bootInput } from './boot.ts';
import { TAGGED_JSON } from './codec.ts';

/** Time for Python to write its stack. */
const LAST_WORDS_MS = 500;
/** The innermost frame of a user's file in the stack of a crash. Libraries have absolute paths. */
const USERS_FRAME = /^ {2}File "(?!\/|<|_saltern\/|salt\/)(.+)", line (\d+)/m;

/** A call, or the answer to Python's question. Each is replied to with a result, a fault or another question. */
export type PythonMessage = [kind: 'call' | 'answer' | 'refusal', ...details: Value[]];

type Calls = Record<PythonMessage[0], (...details: Value[]) => Value[]>;

/** One `python3`, which is sent a message and sends one back. */
export class PythonProcess {
  private readonly child: Child<Calls, { log(severity: Severity, text: Value): void }>;
  private log: Logger = silentLog;
  private killing?: NodeJS.Timeout;

  constructor(
    private readonly executable: string,
    private readonly hasSalt: boolean,
  ) {
    // The closing of the lifeline kills its process group: see child/channel.py.
    this.child = new Child([executable, '-B', '-X', 'utf8', '-c', BOOT_COMMAND], {
      codec: TAGGED_JSON,
      input: bootInput(hasSalt),
      keepsErrors: true,
      hasLifeline: true,
      notices: { log: (severity, text) => this.log[severity](str(text)) },
      kill: () => {
        this.child.process.kill('SIGTERM');
        this.killing = setTimeout(() => this.killGroup(), LAST_WORDS_MS);
      },
    });
    this.child.process.once('exit', () => this.killGroup());
  }

  get isAlive(): boolean {
    return this.child.isAlive;
  }

  get ended(): Promise<unknown> {
    return this.child.ended;
  }

  /** Rejects when the process ends first, and ends it when the time is up. What it logs meanwhile goes to `log`. */
  async exchange([kind, ...details]: PythonMessage, log: Logger, timeout: Timeout): Promise<Value[]> {
    this.log = log;
    try {
      return await this.child.call(kind, details, timeout);
    } catch (error) {
      throw error instanceof ChildEndedError ? this.explain(error) : error;
    }
  }

  async stop(): Promise<void> {
    await this.child.kill();
  }

  private killGroup(): void {
    const { pid } = this.child.process;
    clearTimeout(this.killing);
    try {
      if (pid !== undefined) process.kill(-pid, 'SIGKILL');
    } catch {
      // Nothing of it is left.
    }
  }

  private explain({ cause, message }: ChildEndedError): UserError {
    const { child, executable } = this;
    if (cause) {
      const why = errorCode(cause) === 'ENOENT' ? 'it is not installed' : messageOf(cause);
      const setting = this.hasSalt ? 'borrow_from' : 'python_executable';
      return new UserError(`Python files need '${executable}', but ${why}. '${setting}' can name another`);
    }
    const [, file, line] = USERS_FRAME.exec(child.errorOutput) ?? [];
    if (file) return new UserError(`${file}:${line}: Python ${message}`);
    const lastLine = child.killedFor ? '' : child.lastErrorLine();
    return new UserError(lastLine ? `Python ${message}: ${lastLine}` : `Python ${message}`);
  }
}
