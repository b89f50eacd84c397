import type { Context, Module } from '@saltern/engine';
import type { Extension, GrainsRequest, Interpreter, Library, LoadedFile } from '@saltern/python';
import { ANY_NAME, type KindName, SYNCED_KINDS } from '@saltern/registry';
import type { PythonScript } from '@saltern/template';
import type { Mapping, Value } from '@saltern/values';
import type { OwnCode, OwnCodeSettings } from './own-code.ts';
import { markOwnCodeRun } from './own-code-mark.ts';

const loadPackage = () => import('@saltern/python');

/** `thorough` is for a member that nobody else has: files that declined, or whose name is computed, are asked too. */
export type Search = 'quick' | 'thorough';

/** The files that may answer to one of the names, those that are named for the first before the others. */
export function pathsOf({ python }: OwnCode, names: readonly string[]): string[] {
  const isNamedForIt = (path: string): number => Number(path.split(/[/.]/)[1] === names[0]);
  const paths = python.filter((file) => file.names.some((name) => names.includes(name))).map(({ path }) => path);
  return paths.sort((one, other) => isNamedForIt(other) - isNamedForIt(one));
}

/** As the library knows a file of the borrowed Salt: its kind's folder, and then its absolute path. */
export const borrowedPath = (kind: KindName, file: string): string => `_${kind}/${file}`;

/** The way to the user's Python. Neither its package nor a process is there before a Python file is needed. */
export class OwnPython {
  private interpreter?: Interpreter;
  private latest?: { readonly codes: readonly OwnCode[]; readonly library: Library };

  constructor(
    private readonly settings: OwnCodeSettings,
    readonly codeOf: (kind: KindName) => OwnCode,
    /** Only on a master. */
    private readonly masterId?: () => Promise<string>,
  ) {}

  /** What the files of one kind bring to a module, the one that is named for it first. */
  parts(code: OwnCode, name: string, context: () => Context, search: Search): Promise<Module[]> {
    return this.partsIn(pathsOf(code, search === 'quick' ? [name] : [name, ANY_NAME]), name, context, search);
  }

  async partsIn(paths: readonly string[], name: string, context: () => Context, search: Search): Promise<Module[]> {
    const parts: Module[] = [];
    for (const path of paths) {
      const part = await (await this.library()).module(path, name, context(), search === 'thorough');
      if (part) parts.push(part);
    }
    return parts;
  }

  /** What came of loading a file, if that has been tried. */
  known(path: string): LoadedFile | undefined {
    return this.latest?.library.known(path);
  }

  /** Calls a method of the definition that Python files stand for. */
  async use(extension: Omit<Extension, 'masterId'>, method: string, args: unknown[]): Promise<unknown> {
    const { useExtension } = await loadPackage();
    return useExtension(await this.library(), { ...extension, masterId: this.masterId }, method, args);
  }

  /** All files are loaded afresh, the borrowed ones too. */
  reload(): void {
    this.latest = undefined;
  }

  /** Every name that files of this kind may answer to. */
  async names(code: OwnCode, context: () => Context): Promise<string[]> {
    await this.parts(code, ANY_NAME, context, 'quick');
    return code.python.flatMap(
      ({ path, names }) => this.known(path)?.names ?? names.filter((name) => name !== ANY_NAME),
    );
  }

  /** In Salt's words, which are the same for a file that fails to load. */
  whyMissing(code: OwnCode, name: string): string | undefined {
    const reasons = pathsOf(code, [name]).map((path) => this.known(path)?.reason);
    if (reasons.length === 0 || reasons.includes(undefined)) return undefined;
    return `'${name}' __virtual__ returned False${reasons[0] ? `: ${reasons[0]}` : ''}`;
  }

  isBroken(code: OwnCode, name: string): boolean {
    return pathsOf(code, [name]).some((path) => this.known(path)?.hasFailed);
  }

  async grains(request: Omit<GrainsRequest, 'paths'>): Promise<Mapping> {
    const paths = this.codeOf('grains').python.flatMap(({ path, names }) => (names.length > 0 ? [path] : []));
    if (paths.length === 0) return new Map();
    return (await loadPackage()).collectGrains(await this.library(), { ...request, paths: paths.sort() });
  }

  async run(script: PythonScript, context: Context): Promise<Value> {
    return (await loadPackage()).runScript(await this.library(), script, context);
  }

  /** Ends the Python processes that are idle. */
  async rest(): Promise<void> {
    await this.interpreter?.rest();
  }

  private async library(): Promise<Library> {
    const { Interpreter, Library } = await loadPackage();
    markOwnCodeRun();
    this.interpreter ??= new Interpreter(this.settings);
    const codes = SYNCED_KINDS.map(this.codeOf);
    if (!this.latest?.codes.every((code, index) => code === codes[index])) {
      const files = new Map(codes.flatMap(({ python }) => python.map(({ path, source }) => [path, source] as const)));
      this.latest = { codes, library: new Library(this.interpreter, files) };
    }
    return this.latest.library;
  }
}
