import type { Context, Module } from '@saltern/engine';
import { isMapping, type LooseRecord, type Mapping, messageOf } from '@saltern/values';
import { callerIn } from './callers.ts';
import { functionDefinition } from './function-definition.ts';
import type { Caller, Interpreter, PythonFiles, Returned } from './interpreter.ts';
import { PythonError } from './python-error.ts';
import type { PythonFunction } from './python-function.ts';
import { Signature } from './signature.ts';
import { stateDefinition } from './state-definition.ts';

/** What came of loading a file. */
export interface LoadedFile {
  /** The modules that it answers to. None if it declined or failed. */
  readonly names: readonly string[];
  readonly functions: readonly PythonFunction[];
  /** Why it has no names: what `__virtual__` said, which may be nothing, or the fault. */
  readonly reason?: string;
  /** It did not decline, but raised an error, crashed or hung. */
  readonly hasFailed?: boolean;
  /** It crashed or hung, so asking again would be costly. */
  readonly isHopeless?: boolean;
}

const NOTHING: LoadedFile = { names: [], functions: [] };

/** The user's Python files as one sync left them. Each is loaded when it is first asked for. */
export class Library {
  private readonly loaded = new Map<string, LoadedFile>();
  private readonly modules = new WeakMap<LoadedFile, Module>();

  constructor(
    private readonly interpreter: Interpreter,
    private readonly files: PythonFiles,
  ) {}

  call(operation: string, details: LooseRecord, caller: Caller): Promise<Returned> {
    return this.interpreter.call(operation, details, this.files, caller);
  }

  known(path: string): LoadedFile | undefined {
    return this.loaded.get(path);
  }

  /**
   * With `again`, a file that declined is asked once more, since a state may have brought what it missed.
   * Only outcomes are kept, never promises: a `__virtual__` may ask for the very module that it belongs to.
   */
  async load(path: string, caller: Caller, again = false): Promise<LoadedFile> {
    const known = this.loaded.get(path);
    if (known && (!again || known.reason === undefined || known.isHopeless)) return known;
    let loaded: LoadedFile;
    try {
      const { value } = await this.call('describe', { path }, caller);
      if (value === null) return NOTHING;
      loaded = isMapping(value) ? this.fileOf(path, value) : { ...NOTHING, reason: value as string };
    } catch (error) {
      const isException = error instanceof PythonError;
      const reason = isException ? error.reason : messageOf(error);
      if (reason !== known?.reason) caller.log.error(`Failed to load ${path}: ${reason}`);
      loaded = { ...NOTHING, reason, hasFailed: true, isHopeless: !isException };
    }
    this.loaded.set(path, loaded);
    return loaded;
  }

  /** What a file of `_modules/` or `_states/` brings to the module of this name, if anything. */
  async module(path: string, name: string, context: Context, again: boolean): Promise<Module | undefined> {
    const file = await this.load(path, callerIn(context), again);
    if (!file.names.includes(name)) return undefined;
    const module = this.modules.get(file) ?? moduleOf(file, path.startsWith('_states/'));
    this.modules.set(file, module);
    return module;
  }

  private fileOf(path: string, described: Mapping): LoadedFile {
    const functions = [...(described.get('functions') as Map<string, Mapping>)].map(
      ([name, signature]): PythonFunction => ({
        path,
        name,
        signature: new Signature(signature),
        call: (operation, details, caller) => this.call(operation, { path, name, ...details }, caller),
      }),
    );
    return { names: described.get('names') as string[], functions };
  }
}

function moduleOf({ functions }: LoadedFile, isStates: boolean): Module {
  if (!isStates) return { functions: Object.fromEntries(functions.map((own) => [own.name, functionDefinition(own)])) };
  const reaction = functions.find(({ name }) => name === 'mod_watch');
  return { states: Object.fromEntries(functions.map((own) => [own.name, stateDefinition(own, reaction)])) };
}
