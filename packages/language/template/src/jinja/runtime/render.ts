import { posix } from 'node:path';
import type { Getter, RenderEnvironment, RenderRequest } from '../../environment.ts';
import type { Masks } from '../../provenance/masks.ts';
import { trusted } from '../../provenance/provenance.ts';
import { GLOBALS } from '../builtins/globals.ts';
import { compile } from '../compile.ts';
import { after, type Eventually, firstResult } from '../eventually.ts';
import { fail } from '../faults.ts';
import { Budget, grouped, LIMITS } from '../limits.ts';
import type { Origin, Output } from '../output.ts';
import type { JinjaOptions } from '../syntax/options.ts';
import type { Program } from '../syntax/tree.ts';
import { type Loaded, Template } from '../template.ts';
import type { Item, RenderState, Run } from '../values/item.ts';
import type { Module } from '../values/module.ts';
import { Nesting } from '../values/nesting.ts';
import { Scope } from '../values/scope.ts';
import { operate } from './operate.ts';
import { standardVariables } from './variables.ts';

const VARYING_GLOBALS = ['lipsum', 'show_full_context'];

/** The state of one render, which the files that it pulls in share. */
export class Render implements RenderState {
  readonly budget = new Budget();
  readonly getters = new Map<string, Getter | undefined>();
  readonly nesting = new Nesting();
  readonly lenient: boolean;
  /** What every file sees, even one imported without context. */
  readonly globals: Scope;
  /** The statement that is running. Nothing in a template catches an error, so after one these still point at it. */
  template: Template;
  line = 1;
  /** The includes, imports and calls that led there, the outermost first. */
  readonly callers: Origin[] = [];
  captured: Output | undefined;
  /** Templates imported without context, which run once. */
  readonly modules = new Map<Loaded, Module>();
  private readonly files = new Map<string, Loaded | undefined>();

  constructor(
    readonly request: RenderRequest,
    readonly environment: RenderEnvironment,
    main: Template,
    private readonly options: JinjaOptions,
    readonly masks: Masks | undefined,
  ) {
    this.template = main;
    this.lenient = request.lenient ?? environment.settings.allow_undefined;
    this.globals = new Scope(new Scope(undefined, GLOBALS), standardVariables(request, environment, this.lenient));
  }

  get followsTexts(): boolean {
    return this.masks !== undefined || this.environment.provenance?.marks.areInUse === true;
  }

  operate(name: string, inputs: readonly Item[], run: Run, isPure = false): Eventually<Item> {
    return this.followsTexts ? operate(name, inputs, run, this, isPure) : run(inputs);
  }

  /** Runs something that is written in `template`, and comes back to the current statement. */
  within<T>(template: Template, run: () => Eventually<T>): Eventually<T> {
    this.budget.step();
    if (this.callers.length >= LIMITS.callDepth) {
      fail(
        `maximum recursion depth exceeded: macros and templates nest deeper than the limit of ${LIMITS.callDepth} levels`,
      );
    }
    const caller = { template: this.template, line: this.line };
    this.callers.push(caller);
    this.template = template;
    this.line = 1;
    return after(run(), (result) => {
      this.callers.pop();
      this.template = caller.template;
      this.line = caller.line;
      return result;
    });
  }

  blame({ template, line }: Origin): void {
    this.callers.push({ template: this.template, line: this.line });
    this.template = template;
    this.line = line;
  }

  /** A name that starts with `./` or `../` is looked for beside the file that holds the statement, then in `tpldir`. */
  load(name: string, tpldir: string): Eventually<Loaded | undefined> {
    if (!isRelative(name)) return this.read(name);
    return firstResult([posix.dirname(this.template.path ?? ''), tpldir], (folder) =>
      this.read(posix.join(folder, name)),
    );
  }

  private read(path: string): Eventually<Loaded | undefined> {
    if (this.files.has(path)) return this.files.get(path);
    this.budget.step();
    if (this.files.size >= LIMITS.files)
      fail(`the template asked for more files than the limit of ${grouped(LIMITS.files)}`);
    return this.budget
      .waitFor(() => this.environment.readTemplate(path, this.request.saltenv))
      .then(async (source) => {
        const template = source === undefined ? undefined : new Template(trusted(source, this.environment), path);
        const file = template && {
          template,
          program: await this.within(template, () => compile(template, this.options)),
        };
        this.files.set(path, file);
        return file;
      });
  }

  /** Errs towards no: any filter counts as one that may look outside, as `seal` and `random` do. */
  isConstant({ names, usesFilterOrTest }: Program): boolean {
    if (usesFilterOrTest || this.files.size > 0) return false;
    for (const name of names) if (this.globals.names.has(name) || VARYING_GLOBALS.includes(name)) return false;
    return true;
  }

  pulledInMention(name: string): boolean {
    return [...this.files.values()].some((file) => file?.program.names.has(name));
  }
}

export const isRelative = (name: string): boolean => name.startsWith('./') || name.startsWith('../');
