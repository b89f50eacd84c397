import { posix } from 'node:path';
import type { RenderEnvironment, RenderRequest } from '../../environment.ts';
import { after, type Eventually } from '../eventually.ts';
import { fail } from '../faults.ts';
import { Budget, LIMITS } from '../limits.ts';
import type { JinjaOptions } from '../syntax/options.ts';
import type { Loaded, Scope } from './frame.ts';
import type { Module } from './imports.ts';
import type { Origin, Output } from './output.ts';
import { Template } from './template.ts';

/** The state of one render, which the files that it pulls in share. */
export class Render {
  readonly budget = new Budget();
  readonly lenient: boolean;
  /** The statement that is running. Nothing in a template catches an error, so after one these still point at it. */
  template: Template;
  line = 1;
  /** The includes, imports and calls that led there, the outermost first. */
  readonly callers: Origin[] = [];
  /** What the last macro or block wrote, for the statement that prints it. */
  captured: Output | undefined;
  /** Templates imported without context, which run once. */
  readonly modules = new Map<Loaded, Module>();
  private readonly files = new Map<string, Loaded | undefined>();

  constructor(
    readonly request: RenderRequest,
    readonly environment: RenderEnvironment,
    readonly main: Template,
    readonly globals: Scope,
    private readonly options: JinjaOptions,
  ) {
    this.template = main;
    this.lenient = request.lenient ?? environment.settings.allow_undefined;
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

  /** Puts the error that is about to be thrown at another place than the running statement. */
  blame({ template, line }: Origin): void {
    this.callers.push({ template: this.template, line: this.line });
    this.template = template;
    this.line = line;
  }

  /** A name that starts with `./` or `../` is relative to the file that holds the statement. */
  load(name: string): Eventually<Loaded | undefined> {
    const path = isRelative(name) ? posix.join(posix.dirname(this.template.path ?? ''), name) : name;
    if (this.files.has(path)) return this.files.get(path);
    this.budget.step();
    return this.budget
      .waitFor(() => this.environment.readTemplate(path, this.request.saltenv))
      .then(async (source) => {
        const template = source === undefined ? undefined : new Template(source, path);
        const file = template && {
          template,
          program: await this.within(template, () => template.compile(this.options)),
        };
        this.files.set(path, file);
        return file;
      });
  }

  pulledInMention(name: string): boolean {
    return [...this.files.values()].some((file) => file?.program.names.has(name));
  }
}

const isRelative = (name: string): boolean => name.startsWith('./') || name.startsWith('../');
