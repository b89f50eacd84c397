import { Registry } from '@saltern/registry';
import { loadNunjucks, parseJinja, parsePipe, renderersOf, shebangOf } from '@saltern/template';
import { type Mapping, type Place, UserError } from '@saltern/values';
import { checkCalls } from './jinja/calls.ts';
import type { Scope } from './jinja/known-values.ts';
import { type Line, Page, UNKNOWN } from './jinja/page.ts';
import { type Parsed, Sketcher, scopeOf } from './jinja/sketch.ts';
import { type Outline, outlineOf } from './outline.ts';
import { checkPython } from './python.ts';
import type { SourceFile, SourceTree } from './source-tree.ts';
import type { Tools } from './tools.ts';

/** The names in a pipe of renderers. Those that are lacking are reported, if there is a place to. */
export function pipeOf(text: string, { knownModules, settings }: Tools, place?: Place): string[] {
  const known = renderersOf({ own: knownModules.tree, settings });
  const find = (name: string) => {
    if (place) knownModules.checkExtension(known, name, 'renderer', place);
    return { takesOptions: true };
  };
  const tree = { names: () => [], find: () => undefined, borrowed: { names: () => [], find } };
  return parsePipe(text, new Registry<{ takesOptions?: boolean }>('renderers', { ours: known, tree }), settings, {});
}

/** What any other renderer makes of a text cannot be told without running it. */
const READABLE = ['jinja', 'yaml', 'json', 'text', 'gpg', 'py', 'pyobjects', 'pydsl'];

const OPAQUE: Outline = { entries: [], isOpen: true };

/** Reads the templates of one tree, and checks what they call and pull in. */
export class Templates {
  constructor(
    readonly tree: SourceTree,
    private readonly tools: Tools,
  ) {}

  /** What a file of data may render to, by its `#!` line or the default renderers. */
  async outline(source: SourceFile, sls?: string): Promise<Outline> {
    const { findings, knownModules, settings } = this.tools;
    const shebang = shebangOf(source.text);
    // The setting is reported once, with the config.
    const place = shebang === undefined ? undefined : { file: source.file, line: 1 };
    let pipe: readonly string[];
    try {
      pipe = pipeOf(shebang ?? settings.renderer, this.tools, place);
    } catch (error) {
      if (place) findings.addError('renderer', error, place);
      return OPAQUE;
    }
    if (pipe[0] === 'nunjucks') await this.checkNunjucks(source);
    if (pipe.some((name) => !READABLE.includes(name) || knownModules.tree('renderers').find(name))) return OPAQUE;
    const pages = pipe.includes('jinja') ? await this.sketch(source, scopeOf(source.path, sls)) : [linesOf(source)];
    if (pipe.some((name) => ['py', 'pyobjects', 'pydsl'].includes(name))) await checkPython(source, this.tools);
    if (!pages || !(pipe.includes('yaml') || pipe.includes('json'))) return OPAQUE;
    const isEncrypted = pipe.includes('gpg') && pipe.indexOf('gpg') < pipe.findIndex((name) => /yaml|json/.test(name));
    const outlines = pages.map((lines) => outlineOf(isEncrypted ? lines.map(withUnknownPlaintext) : lines, findings));
    if (outlines.length === 1) return outlines[0] as Outline;
    return { entries: outlines.flatMap(({ entries }) => entries), isOpen: outlines.some(({ isOpen }) => isOpen) };
  }

  /** Its syntax alone. */
  async checkNunjucks({ text, file }: SourceFile): Promise<void> {
    const { compileNunjucks } = await loadNunjucks();
    try {
      compileNunjucks(text, file);
    } catch (error) {
      this.tools.findings.addError('syntax', error);
    }
  }

  /** For a file that a state renders. The state's own variables win over `tpldir` and its kin, so none is known. */
  async checkTemplate(source: SourceFile): Promise<void> {
    const { memo } = this.tools;
    memo.templates.add(source.file);
    await this.tree.step(`render ${source.file}`, source, async () => {
      await this.sketch(source, new Map());
    });
  }

  /** For a file that may be a template: nothing is said of it unless it parses. */
  async checkPossibleTemplate(source: SourceFile): Promise<void> {
    await this.parse(source, this.tree.options.jinjaOptions.others, false);
  }

  private async sketch(source: SourceFile, scope: Scope): Promise<Line[][] | undefined> {
    const options = scope.has('sls') ? this.tree.options.jinjaOptions.sls : this.tree.options.jinjaOptions.others;
    const template = await this.parse(source, options, true);
    if (!template) return undefined;
    const sketcher = new Sketcher((paths, from, isWanted) =>
      this.load(source.saltenv, paths, options, isWanted ? from : undefined),
    );
    const { pages } = await sketcher.sketches(template, scope);
    if (sketcher.isCutShort) {
      const message = 'The template has more branches than are followed';
      this.tools.findings.add('undecided', { kind: 'syntax', place: { file: source.file }, message });
    }
    return pages;
  }

  private async load(
    saltenv: string,
    paths: readonly string[],
    options: Mapping,
    wantedAt?: Place,
  ): Promise<Parsed | undefined> {
    for (const path of paths) {
      const source = await this.tree.readImported(saltenv, path);
      if (!source) continue;
      this.tools.memo.templates.add(source.file);
      return this.parse(source, options, true);
    }
    const [path] = paths;
    const message = `There is no template '${path}' in the environment '${saltenv}'`;
    if (wantedAt) this.tree.reportMissing({ kind: 'include', place: wantedAt, subject: path, message });
    return undefined;
  }

  private async parse(source: SourceFile, options: Mapping, isTemplate: boolean): Promise<Parsed | undefined> {
    const { findings, memo } = this.tools;
    const step = options === this.tree.options.jinjaOptions.sls ? 'parse SLS' : 'parse';
    const { template, error } = await this.tree.step(`${step} ${source.file}`, source, async () => {
      memo.reads(source.file);
      let template: Parsed;
      try {
        template = { ...source, body: parseJinja(source.text, source.file, options).body };
      } catch (error) {
        return { error };
      }
      await checkCalls(template, this.tools);
      return { template };
    });
    if (!template && (isTemplate || !(error instanceof UserError))) {
      const kind = error instanceof UserError && /No (filter|test) named/.test(error.message) ? 'filter' : 'syntax';
      findings.addError(kind, error);
    }
    return template;
  }
}

/** What a message holds takes its place before the text is parsed, and only the master's key tells what that is. */
const withUnknownPlaintext = (line: Line): Line => ({
  ...line,
  text: line.text.replace(/-----(BEGIN|END) PGP MESSAGE-----/g, `$&${UNKNOWN}`),
});

function linesOf({ file, text }: SourceFile): Line[] {
  const page = new Page();
  page.write(text, { file, line: 1, conditions: [] }, true);
  return page.finish();
}
