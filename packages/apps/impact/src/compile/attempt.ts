import { loggerOf } from '@saltern/config';
import { CompileError } from '@saltern/engine';
import type { Overseer } from '@saltern/template';
import { type Place, UserError, type Value } from '@saltern/values';
import type { Answers } from '../fleet.ts';

const ONLY_THERE = 'cannot be answered without the machine that it is meant for';

/** saltclass names its file first, and the line last. */
const IN_SALTCLASS = /^Failed to load ext_pillar saltclass: ((?:classes|nodes)\/[\w./-]+\.ya?ml)(?::.*?; line (\d+))?/;

export interface Fault {
  /** Of the tree, so neither it nor the line is a secret. */
  readonly file?: string;
  readonly line?: number;
  /** These two may hold a value of the pillar. */
  readonly source?: string;
  readonly message: string;
  readonly isOfPillar?: boolean;
}

export const placed = ({ file, line, isOfPillar }: Fault, words: string): string =>
  [[isOfPillar && 'pillar ', file, file && line && `:${line}`].filter(Boolean).join('').trim(), words]
    .filter(Boolean)
    .join(': ');

/** What goes wrong in one compile of a pillar or of states, and what it would have asked of a machine. */
export class Attempt implements Overseer {
  readonly #failures = new Set<UserError>();
  readonly #faults: Fault[] = [];
  #asked: string | undefined;
  /** A top file's entry for such a group is passed over with only a warning. */
  hasUnknownGroup = false;
  /** It keeps no line, as one may hold a value of the pillar. */
  readonly log = loggerOf((_level, message) => {
    this.hasUnknownGroup ||= message.includes('is not defined in nodegroups');
  });

  /** `isInTree` says whether a path is that of a file which the compile has read. */
  constructor(
    readonly decrypt: Overseer['decrypt'],
    private readonly isInTree: (path: string) => boolean,
    private readonly isOfPillar: boolean,
    private readonly distrustsLocalCode: boolean,
    readonly answers?: Answers,
  ) {}

  answerTo(filter: string, operand: Value): Value | undefined {
    return this.answers?.to(filter, [operand], new Map());
  }

  /** It is noted too, since users' code may catch the error. */
  beforeVarying(what: string): never {
    this.#asked ??= what;
    throw new UserError(`${what} ${ONLY_THERE}`);
  }

  beforeConfiguredCommand(what: string): void {
    if (this.distrustsLocalCode) this.beforeVarying(what);
  }

  onFault(error: UserError, at?: Place): void {
    if (this.#failures.has(error)) return;
    const { file, line, source } = (error.place?.file === undefined ? at : error.place) ?? {};
    // A text that is no file is told of by whoever asked for its render.
    if (file === undefined) return;
    this.#failures.add(error);
    this.add({ file, line, source, message: error.message });
  }

  add(fault: Fault): void {
    const [message = ''] = fault.message.split(/\n+---\n/);
    this.#faults.push({ ...fault, message, isOfPillar: this.isOfPillar });
  }

  /** For what the compilers have made text of. A failed render is known already, and with its place. */
  addMessage(message: string, place: () => Omit<Fault, 'message'> | undefined = () => undefined): void {
    const isKnown = ({ message: known }: UserError): boolean => message.includes(known.split('\n')[0] as string);
    if ([...this.#failures].some(isKnown)) return;
    const named =
      IN_SALTCLASS.exec(message) ??
      [...message.matchAll(/^(\S+?):(\d+)(?::|$)/gm)].find(([, file = '']) => this.isInTree(file));
    const { file, line } = named ? { file: named[1], line: Number(named[2]) || undefined } : (place() ?? {});
    this.add({ file, line, message });
  }

  /** Gives `undefined` for work that fails by the user's fault, which is noted. */
  async tries<T>(work: () => T | Promise<T>, place?: () => Omit<Fault, 'message'> | undefined): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof UserError || (error instanceof Error && 'syscall' in error))) throw error;
      for (const message of error instanceof CompileError ? error.faults : [error.message])
        this.addMessage(message, place);
      return undefined;
    }
  }

  /** Those that it would have on its own machine too. */
  get faults(): Fault[] {
    const first = this.#faults.findIndex(({ message }) => message.includes(ONLY_THERE));
    if (this.#asked !== undefined && first < 0) return [];
    return this.#faults.filter(({ message }) => !message.includes(ONLY_THERE));
  }

  /** The first thing that it asked, with the place. */
  get unknown(): string | undefined {
    if (this.#asked === undefined) return undefined;
    const fault = this.#faults.find(({ message }) => message.includes(ONLY_THERE));
    return placed(fault ?? { message: '', isOfPillar: this.isOfPillar }, `${this.#asked} ${ONLY_THERE}`);
  }
}
